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
use scot::memory::{self, MeasuredTask};
use scot::{Direction, Task, Tuner};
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
        let [mut firsts, mut defaults, mut bests, mut randoms] = [const { Vec::new() }; 4];
        for target in &tasks {
            let scores = tune(&args, learner, target, &tasks)?;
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
        for (table, own, rival) in [(&mut first, firsts, defaults), (&mut fifth, bests, randoms)] {
            let means = [&own, &rival].map(|scores| format!("{:.4}", mean(scores)));
            table.add(learner.name(), means.into_iter().chain(against(&own, &rival)));
        }
    }
    println!("Mean {}\n\n{first}\n{fifth}", args.metric);
    Ok(())
}

/// The scores of the first trials, really cross-validated on the folds of the stored scores.
fn tune(
    args: &Args,
    learner: Learner,
    target: &MeasuredTask,
    all: &[MeasuredTask],
) -> scot::Result<Vec<f64>> {
    let file = format!("{}/{}.arff", target.collection(), target.name());
    let Sample { profile, folds } = Sample::read(&args.data.join(file))?;
    let study = format!("{learner}-{}", args.metric);
    let memory = memory::builtin(learner, args.metric, &profile)?;
    for twin in all.iter().filter(|task| twins::same_data(task.name(), target.name())) {
        memory.delete(&study, Some(&format!("builtin/{}", twin.name())))?;
    }
    let mut tuner = Tuner::builder(study, learner.space(), Direction::Maximize)
        .memory(&memory)
        .budget(TRIALS)
        .build(Task::new(target.name()).with_profile(profile))?;
    let mut scores = Vec::new();
    while let Some(trial) = tuner.ask()? {
        let score = folds.evaluate(learner, trial.params())?.value(args.metric);
        tuner.tell(trial.id(), score)?;
        scores.push(score);
    }
    Ok(scores)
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
