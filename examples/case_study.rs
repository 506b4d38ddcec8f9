//! The case study of Bardenet, Brendel, Kégl and Sebag (2013), on AdaBoost or on perceptrons.
//!
//!     cargo run --release --example case_study

#[path = "common/memory_table.rs"]
mod memory_table;
#[path = "common/table.rs"]
mod table;
#[path = "common/twins.rs"]
mod twins;

use std::error::Error;
use std::path::PathBuf;

use clap::Parser;
use scot::learners::{Learner, Metric};
use scot::memory::measured_tasks;
use scot::meta_features::Group;
use scot::replay::{self, Replay, Score};
use scot::report::CurvesPage;
use scot::{Strategy, Task};
use table::Table;

const FOLDS: usize = 5;
const TRIALS: usize = 30;
/// The memory has 30 settings a set.
const MLP_TRIALS: usize = 15;
const STRATEGIES: [Strategy; 6] = [
    Strategy::Scot,
    Strategy::ScotClassic,
    Strategy::GlobalDefault,
    Strategy::CollaborativeDefault,
    Strategy::Separate,
    Strategy::Random,
];

type Curve = fn(&Score) -> &[(f64, f64)];

/// Compares six strategies by 5-fold cross-validation over problems. The problems of a fold are
/// tuned together, with those of the other folds as their history.
#[derive(Parser)]
struct Args {
    /// A replay table's folder [default: the built-in AdaBoost grid on the 29 Weka problems]
    table: Option<PathBuf>,
    /// Use the multilayer perceptrons of the built-in memory `mlp`, on its classification sets
    #[arg(long, conflicts_with = "table")]
    mlp: bool,
    /// Describe those by statistical meta-features too, from the folder that holds `medium` and `uci`
    #[arg(long, value_name = "DATA", requires = "mlp")]
    statistical: Option<PathBuf>,
    /// How often the problems are dealt into folds
    #[arg(long, default_value_t = 1)]
    seeds: usize,
    /// The most settings that the history holds of each problem
    #[arg(long, default_value_t = 128)]
    history_size: usize,
    /// Where to write the plots and tables
    #[arg(long, default_value = "case-study.html")]
    html: PathBuf,
    /// Where to write the plot of the regret alone
    #[arg(long)]
    svg: Option<PathBuf>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let args = Args::parse();
    let (problems, trials) = if args.mlp {
        let records = memory_table::records("mlp")?;
        let measure = |data| memory_table::meta_features(&records, data, Group::Statistical);
        let features = args.statistical.as_deref().map(measure).transpose()?.unwrap_or_default();
        (memory_table::table("mlp", &records, &features)?, MLP_TRIALS)
    } else {
        (args.table.as_ref().map_or_else(weka_grid, replay::Table::read)?, TRIALS)
    };
    let shown_trials = [1, 2, 3, 5, 10, trials];
    let replay = Replay::new(&problems).strategies(STRATEGIES).folds(FOLDS).trials(trials);
    let scores = replay.seeds(args.seeds).history_size(args.history_size).run(|| ())?.scores();

    let mut page = CurvesPage::new("Collaborative tuning: the case study").note(format!(
        "{} problems in {FOLDS} folds, seeds: {}. Bands are one standard error over the problems.",
        problems.tasks().len(),
        args.seeds
    ));
    let measures: [(&str, Curve, usize); 3] = [
        ("Regret", Score::regret, 2),
        ("Mean rank", Score::rank, 2),
        ("Mean error", Score::loss, 4),
    ];
    for (measure, curve, places) in measures {
        let columns = shown_trials.map(|trial| format!("Trial {trial}"));
        let mut table =
            Table::new([&[measure.to_owned()], &columns[..], &["Mean".to_owned()]].concat());
        for score in &scores {
            let (name, points) = (score.strategy().name(), curve(score));
            let mean = points.iter().map(|point| point.0).sum::<f64>() / trials as f64;
            let shown = shown_trials.iter().map(|trial| points[trial - 1].0).chain([mean]);
            table.add(name, shown.map(|value| format!("{value:.places$}")));
            page = page.curve(measure, name, points.to_vec());
        }
        println!("{table}");
        page = page.table(table.header, table.rows);
    }
    page = page.log_scale("Regret");
    std::fs::write(&args.html, page.html()?)?;
    eprintln!("The plots are in {}", args.html.display());
    if let Some(path) = &args.svg {
        std::fs::write(path, page.svg("Regret")?)?;
    }
    Ok(())
}

/// The cross-validated error of every setting of the grid. The profiles give the four descriptors.
fn weka_grid() -> scot::Result<replay::Table> {
    let measured = measured_tasks(Learner::AdaBoost)?;
    let problems = measured.iter().filter(|task| task.collection() == "weka").map(|task| {
        let errors =
            task.results(Metric::Accuracy).into_iter().map(|(at, score)| (at, 1.0 - score));
        (Task::new(task.name()).with_profile(task.profile().clone()), errors.collect())
    });
    replay::Table::new(Learner::AdaBoost.space(), problems)
}
