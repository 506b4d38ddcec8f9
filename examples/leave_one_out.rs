//! What the built-in memory is worth on data that it has not seen.
//!
//!     cargo run --release --example leave_one_out -- DATA

#[path = "common/protocol.rs"]
mod protocol;
#[path = "common/statistics.rs"]
mod statistics;
#[path = "common/table.rs"]
mod table;
#[path = "common/twins.rs"]
mod twins;

use std::error::Error;
use std::path::PathBuf;

use clap::Parser;
use protocol::{Sample, UNIFORM_SETTINGS};
use scot::learners::{Learner, Metric};
use scot::memory::{self, Memory};
use scot::{Direction, Param, Space, Strategy, Task, Tuner};
use statistics::{against, mean};
use table::Table;

const TRIALS: usize = 5;
const RANDOM_TRIALS: usize = 20;

/// Tunes each data set of the built-in memory, with itself and its twin left out of that memory.
#[derive(Parser)]
struct Args {
    /// The folder that holds `uci` and `weka`
    data: PathBuf,
    #[arg(long, value_delimiter = ',', default_values_t = Learner::ALL.to_vec())]
    learner: Vec<Learner>,
    #[arg(long, default_value_t)]
    metric: Metric,
}

fn main() -> Result<(), Box<dyn Error>> {
    let args = Args::parse();
    let [lead, record] = ["Lead", "Wins/ties/losses"];
    let mut first = Table::new(["Learner", "First trial", "Defaults", lead, record]);
    let mut fifth = Table::new(["Learner", "5 trials", "20 random trials", lead, record]);
    for &learner in &args.learner {
        let tasks = memory::measured_tasks(learner)?;
        let [mut firsts, mut defaults, mut bests, mut randoms, mut linear] =
            [const { Vec::new() }; 5];
        for target in &tasks {
            let file = format!("{}/{}.arff", target.collection(), target.name());
            let sample = Sample::read(&args.data.join(file))?;
            let scores = tune(&sample, learner, args.metric, target.name())?;
            if learner == Learner::Tree {
                linear.push(search_linear_leaves(&sample, args.metric, linear.len() as u64)?);
            }
            let stored: Vec<f64> =
                target.results(args.metric).iter().map(|result| result.1).collect();
            let uniform = match learner {
                Learner::AdaBoost => &stored[..],
                _ => &stored[1..=UNIFORM_SETTINGS],
            };
            eprintln!("{learner} {}: {scores:.3?}, defaults {:.3}", target.name(), stored[0]);
            firsts.push(scores[0]);
            defaults.push(stored[0]);
            bests.push(scores.into_iter().fold(0.0, f64::max));
            randoms.push(expected_best(uniform, RANDOM_TRIALS));
        }
        first.add(learner.name(), compare(&firsts, &defaults));
        fifth.add(learner.name(), compare(&bests, &randoms));
        if !linear.is_empty() {
            fifth.add("tree, random `min_leaf` on a linear scale", compare(&bests, &linear));
        }
    }
    println!("{first}\n{fifth}");
    Ok(())
}

fn compare(own: &[f64], rival: &[f64]) -> impl Iterator<Item = String> + use<> {
    [own, rival].map(|scores| format!("{:.4}", mean(scores))).into_iter().chain(against(own, rival))
}

/// The scores of the first trials, really cross-validated on the folds of the stored scores.
fn tune(
    Sample { profile, folds }: &Sample,
    learner: Learner,
    metric: Metric,
    target: &str,
) -> scot::Result<Vec<f64>> {
    let is_other = |name: &str| !twins::same_data(name.trim_start_matches("builtin/"), target);
    let all = Memory::builtin(memory::of_learner(learner.name()))?;
    let mut tuner = Tuner::builder(learner.study(metric), learner.space(), Direction::Maximize)
        .memory_file(&all.select(is_other))
        .metric(metric.to_string())
        .budget(TRIALS)
        .build(Task::new(target).with_profile(profile.clone()))?;
    let mut scores = Vec::new();
    while let Some(trial) = tuner.ask()? {
        let score = folds.evaluate(learner, trial.params())?.value(metric);
        tuner.tell(trial.id(), score)?;
        scores.push(score);
    }
    Ok(scores)
}

/// Random search over the tree's ranges with no log scale, which rarely draws a small leaf.
fn search_linear_leaves(sample: &Sample, metric: Metric, seed: u64) -> scot::Result<f64> {
    let space = Space::new(Learner::Tree.space().iter().map(|(name, param)| {
        (name, if name == "min_leaf" { Param::int(1, 50) } else { param.clone() })
    }))?;
    let builder = Tuner::builder("random", space, Direction::Maximize).strategy(Strategy::Random);
    let best =
        builder.seed(seed).build(Task::new("sample"))?.optimize(RANDOM_TRIALS, |params| {
            Ok(sample.folds.evaluate(Learner::Tree, params)?.value(metric))
        })?;
    Ok(best.and_then(|trial| trial.value()).unwrap_or(f64::NAN))
}

/// The mean, over all ways to draw that many different scores, of the best one drawn.
fn expected_best(scores: &[f64], draws: usize) -> f64 {
    let mut falling = scores.to_vec();
    falling.sort_by(|a, b| b.total_cmp(a));
    let (mut expected, mut none_better) = (0.0, 1.0);
    for (better, score) in falling.iter().enumerate() {
        let drawn = (draws as f64 / (falling.len() - better) as f64).min(1.0);
        expected += none_better * drawn * score;
        none_better *= 1.0 - drawn;
    }
    expected
}
