//! `scot ask`.

use std::path::PathBuf;
use std::time::Duration;

use crate::{Direction, ErrorKind, History, Stop, Strategy, Study, Task, Tuner, TunerBuilder};
use serde_json::json;

use crate::adapter::{Aims, SpaceFile, parse_seconds};
use crate::cli::data_options::DataOptions;
use crate::cli::enqueue_option::EnqueueOption;
use crate::cli::history_option::HistoryOption;
use crate::cli::memory_options::MemoryOptions;
use crate::cli::output::{self, Failure, Outcome};

/// Get the next setting to try, as JSON; report its result with `scot tell`
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scot ask --study churn --task acme --space space.toml --maximize
  scot ask --study churn --task acme

With no --objective and no --constraint, the task keeps its own. A noisy task stays so.
The exit status is 3 when no untried setting is left, or --trials or --time-budget is used up.")]
pub struct Args {
    /// The study: one model and metric
    #[arg(long, value_name = "NAME")]
    study: String,
    /// The task: the study on one data set
    #[arg(long, value_name = "NAME")]
    task: String,
    /// The search space, in TOML [default: the task's own, or else the study's last]
    #[arg(long, value_name = "FILE")]
    space: Option<PathBuf>,
    /// The task's data set, so that the nearest past tasks count most
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// Higher values are better [default: the study's direction, or else lower]
    #[arg(long)]
    maximize: bool,
    /// The seed of the suggestions
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How settings are chosen
    #[arg(long, value_name = "NAME", default_value_t)]
    strategy: Strategy,
    /// The task's total number of trials [default: no limit]
    #[arg(long, value_name = "COUNT")]
    trials: Option<usize>,
    /// Hand the trial out again if it has no result after this long [default: never]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, allow_negative_numbers = true)]
    expiry: Option<Duration>,
    #[command(flatten)]
    history: HistoryOption,
    #[command(flatten)]
    goal: Aims,
    #[command(flatten)]
    first: EnqueueOption,
    #[command(flatten)]
    memories: MemoryOptions,
    #[command(flatten)]
    data_options: DataOptions,
}

pub fn run(args: Args) -> Outcome {
    let mut tuner = args.tuner()?;
    tuner.warnings().iter().for_each(output::warn);
    args.first.apply(&tuner)?;
    let trial = tuner.ask()?;
    tuner.take_notes().iter().for_each(output::note);
    let Some(trial) = trial else {
        let task = tuner.task().name();
        return Err(Failure::Exhausted(match tuner.stop() {
            Some(Stop::Budget) => format!("task `{task}` has all its trials; raise --trials"),
            Some(Stop::Time) => {
                format!("task `{task}` has no time for another trial; raise --time-budget")
            }
            Some(Stop::Converged) => {
                format!("task `{task}` has converged; drop --until-converged for more")
            }
            Some(Stop::Checking) => format!(
                "task `{task}` has no trial to give until its rerun has shown whether the objective has changed; tell that result first"
            ),
            _ => format!("task `{task}` has no untried setting left; widen the space"),
        }));
    };
    if trial.number() == 0 {
        tuner
            .borrowing()?
            .iter()
            .for_each(|line| output::note(format_args!("{}: {line}", tuner.task().name())));
    }
    let recall = tuner.recall()?;
    if recall.usable() < recall.total() {
        let (usable, total) = (recall.usable(), recall.total());
        output::note(format_args!(
            "Using {usable} of {total} past trials; the rest do not fit this space."
        ));
    }
    output::print_json(
        &json!({ "id": trial.id(), "number": trial.number(), "params": trial.params(), "repeat": trial.repeat() }),
    )
}

impl Args {
    fn tuner(&self) -> Outcome<Tuner> {
        self.memories.check()?;
        let stated = self.maximize.then_some(Direction::Maximize);
        let file = self.space.as_deref().map(SpaceFile::read).transpose()?;
        let (aims, stated) = self.goal.beside(file.as_ref(), stated).map_err(Failure::usage)?;
        let given_space = file.map(|file| file.space);
        let task = match &self.data {
            Some(path) => self.data_options.describe(&self.task, path)?,
            None => Task::new(&self.task),
        };
        // Without a space there is nothing to start a history with.
        let history = match given_space {
            Some(_) => self.history.open()?,
            None => self.history.open_or_empty()?,
        };
        let study = self.stored_study(&history)?;
        let direction =
            stated.or(study.as_ref().map(Study::direction)).unwrap_or(Direction::Minimize);
        let stored = history.resolve(&self.study, &task)?;
        let space = given_space.or_else(|| stored.space().cloned());
        let space = space.ok_or_else(|| {
            Failure::Usage(format!("study `{}` has no space yet; give --space FILE", self.study))
        })?;
        self.first.check(&space)?;
        let builder =
            Tuner::builder(&self.study, space, direction).history(&history).detached(true);
        let mut builder = aims.apply(builder).noisy(aims.noisy || stored.goal.is_noisy);
        if aims.objectives.is_empty() && aims.constraints.is_empty() {
            builder = builder
                .objectives(stored.objectives().to_vec())
                .constraints(stored.constraints().to_vec());
        }
        let builder = self
            .memories
            .apply(builder.seed(self.seed).strategy(self.strategy), self.data_options.kind)?;
        let builder = self.trials.into_iter().fold(builder, TunerBuilder::budget);
        Ok(self.expiry.into_iter().fold(builder, TunerBuilder::expiry).build(task)?)
    }

    fn stored_study(&self, history: &History) -> Outcome<Option<Study>> {
        match history.study(&self.study) {
            Err(error) if error.kind() == ErrorKind::NotFound => match self.space {
                Some(_) => Ok(None),
                None => Err(Failure::Usage(format!("{error} (a new study needs --space FILE)"))),
            },
            found => Ok(Some(found?)),
        }
    }
}
