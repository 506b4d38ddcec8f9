//! One task of a run: its tuner, and how it is faring.

use std::ops::Add;
use std::path::PathBuf;

use crate::{History, State, Stop, Trial, Tuner, TunerBuilder};

use super::args::Args;
use super::plan::{Plan, PlannedTask};
use crate::cli::output::{self, Outcome, counted, shell_word};

/// After this many failures and no success, the fault is not likely to lie in the settings.
const FIRST_FEW: usize = 5;

pub struct TaskRun {
    pub tuner: Tuner,
    pub logs: PathBuf,
    /// The trials that were over before this run, or that somebody else ended during it.
    pub earlier: usize,
    pub tally: Tally,
    pub running: usize,
    /// Whether a trial has ended since the last ask, which may have freed some of the time budget.
    pub has_news: bool,
    pub last_failure: Option<Trial>,
}

/// This run's own results.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub complete: usize,
    pub failed: usize,
    pub stopped: usize,
    /// The complete trials that reported no step.
    pub silent: usize,
    /// Earlier failures that are run again. They may well fail again, which proves nothing new.
    retried: usize,
}

impl TaskRun {
    /// Makes the task's tuner, and says what it starts from.
    pub fn open(
        plan: &Plan,
        planned: &PlannedTask,
        history: &History,
        args: &Args,
    ) -> Outcome<Self> {
        let mut builder = Tuner::builder(&plan.study, plan.space.clone(), plan.direction)
            .history(history)
            .seed(args.seed)
            .strategy(args.strategy);
        builder = args.budget().into_iter().fold(args.goal.apply(builder), TunerBuilder::budget);
        if args.no_builtin || args.learner.is_some() {
            builder = builder.model("none");
        }
        builder = args.memories.apply(builder, args.reading.kind)?;
        if let Some(memory) = &planned.memory {
            builder = builder.memory(memory);
        }
        if !args.command.is_empty() {
            let words: Vec<String> = args.command.iter().map(|word| shell_word(word)).collect();
            builder = builder.command(words.join(" "));
        }
        let tuner = builder.build(planned.task.clone())?;
        tuner.warnings().iter().for_each(output::warn);
        let retried = tuner.retry_failures()?;
        let name = tuner.task().name();
        let stored = history.task(&plan.study, name)?;
        let run = Self {
            logs: args.history.logs(&plan.study, Some(name))?,
            earlier: stored.total() - stored.count(State::Running),
            tally: Tally { retried, ..Tally::default() },
            running: 0,
            has_news: false,
            last_failure: None,
            tuner,
        };
        run.introduce()?;
        Ok(run)
    }

    fn introduce(&self) -> Outcome {
        let budget = self.budget();
        let note = |message: String| output::note(format_args!("{}: {message}", self.name()));
        if self.tally.retried > 0 {
            let failures = counted(self.tally.retried, "failed trial");
            note(format!("nothing has succeeded yet, so running {failures} again"));
        }
        let earlier = counted(self.earlier, "trial");
        if self.earlier >= budget {
            note(format!("already has {earlier}; raise --trials for more"));
            return Ok(());
        } else if self.earlier > 0 {
            let goal = self.tuner.budget().map_or(String::new(), |budget| format!(" to {budget}"));
            note(format!("going on from {earlier}{goal}"));
        }
        let recall = self.tuner.recall()?;
        let mut message =
            format!("can use {} of {}", recall.usable(), counted(recall.total(), "past trial"));
        if recall.tasks() > 0 {
            message += &format!(", with {}", counted(recall.tasks(), "other task"));
        }
        if recall.usable() < recall.total() {
            message += "; the rest do not fit today's space";
        }
        match (recall.total(), recall.tasks()) {
            (0, 0) => note("no past trials to learn from".to_owned()),
            (0, _) => {}
            _ => note(message),
        }
        if self.tuner.uses_memory() {
            self.tuner.borrowing()?.into_iter().for_each(note);
        }
        Ok(())
    }

    /// The name in the history.
    pub fn name(&self) -> &str {
        self.tuner.task().name()
    }

    pub fn budget(&self) -> usize {
        self.tuner.budget().unwrap_or(usize::MAX)
    }

    /// The trials that are over, as far as this process knows.
    pub fn finished(&self) -> usize {
        self.earlier + self.tally.total()
    }

    pub fn wants_trials(&self) -> bool {
        self.tuner.stop().is_none_or(|stop| stop == Stop::Time && self.has_news)
            && !self.tally.is_hopeless()
    }
}

impl Tally {
    pub fn of(runs: &[TaskRun]) -> Self {
        runs.iter().map(|run| run.tally).fold(Self::default(), Add::add)
    }

    pub fn total(self) -> usize {
        self.complete + self.failed + self.stopped
    }

    /// No trial starts while this holds, but one that is still running can yet end it.
    pub fn is_hopeless(self) -> bool {
        self.complete == 0 && self.failed >= self.retried + FIRST_FEW
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            complete: self.complete + other.complete,
            failed: self.failed + other.failed,
            stopped: self.stopped + other.stopped,
            silent: self.silent + other.silent,
            retried: self.retried + other.retried,
        }
    }
}
