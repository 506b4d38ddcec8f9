//! The flags of `scot tune`.

use std::path::PathBuf;
use std::time::Duration;

use crate::learners::{Learner, Metric};
use crate::{Problem, Strategy};
use clap::builder::{NonEmptyStringValueParser, RangedU64ValueParser};

use super::external::Pick;
use crate::adapter::{Aims, parse_seconds};
use crate::cli::data_options::DataOptions;
use crate::cli::enqueue_option::EnqueueOption;
use crate::cli::history_option::HistoryOption;
use crate::cli::memory_options::MemoryOptions;

const DEFAULT_TRIALS: usize = 30;
const MOST_JOBS: u64 = 256;
const LEARNER: &str = "A built-in learner";
const COMMAND: &str = "Your own command";

/// Tune a built-in learner on data files, or any command
#[derive(clap::Args)]
#[command(
    override_usage = "scot tune DATA... --learner LEARNER [OPTIONS]
       scot tune --space FILE --study NAME --task NAME... [OPTIONS] -- COMMAND...",
    after_help = "Examples:
  scot tune penguins.csv --target species --learner svm
  scot tune a.csv b.arff --learner tree --trials 50 --holdout 0.2
  scot tune --space space.toml --study churn --task acme globex --maximize --jobs 4 \\
      -- python train.py --customer {task} --rate {rate}"
)]
pub struct Args {
    /// Data files for a built-in learner, tuned in turn; each is a task named after its file
    #[arg(value_name = "DATA", conflicts_with = "command")]
    pub files: Vec<PathBuf>,
    /// The program to run for each trial, which prints `scot: NUMBER`. {NAME} becomes a
    /// parameter's value and {task} the task's name; with no {NAME}, --NAME VALUE is appended
    #[arg(last = true, requires_all = ["space", "study", "tasks"])]
    pub command: Vec<String>,

    /// The search space: a TOML file, a W&B sweep or a Hydra file [default: a built-in learner's own]
    #[arg(long, value_name = "FILE")]
    pub space: Option<PathBuf>,
    /// The tasks to tune in turn, such as customers; with data files, one name for each
    #[arg(long = "task", value_name = "NAME", num_args = 1.., value_parser = NonEmptyStringValueParser::new())]
    pub tasks: Vec<String>,
    /// Each task's total, counting earlier runs and other workers [default: 30; 200 with
    /// --until-converged; no limit with --time-budget]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    pub trials: Option<usize>,
    /// Decides the suggestions, the folds and the held-out rows
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// scot, scot-classic, global-default, collaborative-default, separate, random, grid, pso or
    /// forest
    #[arg(long, value_name = "NAME", default_value_t)]
    pub strategy: Strategy,
    #[command(flatten)]
    pub first: EnqueueOption,
    /// How many trials run at once [default: 1, or one for each of --gpus]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=MOST_JOBS))]
    jobs: Option<usize>,
    /// End the run after this long; unfinished trials are left for the next run
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, allow_negative_numbers = true)]
    pub timeout: Option<Duration>,
    /// Kill a trial after this long, and count it as failed
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, allow_negative_numbers = true)]
    pub trial_timeout: Option<Duration>,
    #[command(flatten)]
    pub history: HistoryOption,
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,

    /// svm, tree or adaboost
    #[arg(long, conflicts_with_all = ["command", "model"], help_heading = LEARNER)]
    pub learner: Option<Learner>,
    /// balanced-accuracy or accuracy
    #[arg(long, default_value_t, conflicts_with = "command", help_heading = LEARNER)]
    pub metric: Metric,
    /// The number of stratified folds
    #[arg(long, value_name = "N", default_value_t = Problem::DEFAULT_FOLDS, value_parser = RangedU64ValueParser::<usize>::new().range(2..), conflicts_with = "command", help_heading = LEARNER)]
    pub folds: usize,
    /// Keep this share of the rows away from tuning, and score the best setting on them
    #[arg(long, value_name = "FRACTION", value_parser = parse_fraction, allow_negative_numbers = true, conflicts_with = "command", help_heading = LEARNER)]
    pub holdout: Option<f64>,
    /// Learn from your own history alone, not from the built-in memory
    #[arg(long, conflicts_with = "model", help_heading = LEARNER)]
    pub no_builtin: bool,

    /// The model and metric being tuned; the tasks of one study learn from each other
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new(), conflicts_with = "learner", help_heading = COMMAND)]
    pub study: Option<String>,
    /// The task's data, so that past tasks with similar data count most; may contain {task}
    #[arg(long, value_name = "FILE", conflicts_with = "learner", help_heading = COMMAND)]
    pub data: Option<PathBuf>,
    /// Higher results are better
    #[arg(long, help_heading = COMMAND)]
    pub maximize: bool,
    /// How long a trial that is stopped or preempted has between SIGTERM and SIGKILL, to save its work
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_seconds, help_heading = COMMAND)]
    pub grace: Duration,
    /// Take the metrics of --objective and --constraint from the command's own `output`, or from
    /// a CSV or JSON file that it writes, such as {dir}/metrics.csv
    #[arg(long, value_name = "output|FILE", value_parser = NonEmptyStringValueParser::new(), conflicts_with = "learner", help_heading = COMMAND)]
    pub read: Option<String>,
    /// Which of the values that are read is the trial's result
    #[arg(long, value_enum, default_value_t, requires = "read", help_heading = COMMAND)]
    pub result: Pick,
    /// Give each running trial one of these as CUDA_VISIBLE_DEVICES
    #[arg(long, value_name = "0,1,…", value_delimiter = ',', value_parser = NonEmptyStringValueParser::new(), conflicts_with = "learner", help_heading = COMMAND)]
    pub gpus: Vec<String>,

    #[command(flatten)]
    pub goal: Aims,
    #[command(flatten)]
    pub memories: MemoryOptions,
    #[command(flatten)]
    pub reading: DataOptions,
}

impl Args {
    pub fn jobs(&self) -> usize {
        self.jobs.unwrap_or(self.gpus.len().clamp(1, MOST_JOBS as usize))
    }

    /// The limit on trials if nothing names one.
    pub fn usual_budget(&self) -> Option<usize> {
        let has_other_end = self.goal.time_budget.is_some() || self.goal.until_converged;
        (!has_other_end).then_some(DEFAULT_TRIALS)
    }
}

fn parse_fraction(text: &str) -> Result<f64, &'static str> {
    let fraction = text.parse().ok().filter(|&fraction| 0.0 < fraction && fraction < 1.0);
    fraction.ok_or("give a share between 0 and 1, such as 0.2")
}
