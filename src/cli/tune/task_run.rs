//! One task of a run: its tuner, and how it is faring.

use std::ops::Add;
use std::path::PathBuf;

use crate::cli::trial_log::LogFile;
use crate::tuner::Tally;
use crate::{History, State, Task, Trial, TrialId, Tuner, TunerBuilder};

use super::args::Args;
use super::plan::Plan;
use crate::cli::output::{self, Outcome, counted, shell_word};

pub struct TaskRun {
    pub tuner: Tuner,
    study: String,
    /// The version of the task that `earlier` is about.
    name: String,
    /// The logs of this run's trials, which follow them to a new version.
    written: Vec<(TrialId, PathBuf)>,
    /// The trials that were over before this run, or that somebody else ended during it.
    pub earlier: usize,
    /// The complete trials that reported no step.
    pub silent: usize,
    /// The tally when it came to this version.
    base: Tally,
    pub running: usize,
    /// Whether a trial has ended since the last ask, which may have changed the answer.
    pub has_news: bool,
    pub last_failure: Option<Trial>,
}

impl TaskRun {
    /// Makes the task's tuner, and says what it starts from.
    pub fn open(plan: &Plan, task: &Task, history: &History, args: &Args) -> Outcome<Self> {
        let mut builder = Tuner::builder(&plan.study, plan.space.clone(), plan.direction)
            .history(history)
            .give_up(true)
            .seed(args.seed)
            .strategy(args.strategy);
        builder = plan.budget.into_iter().fold(plan.aims.apply(builder), TunerBuilder::budget);
        builder =
            if args.no_builtin { builder.model("none") } else { builder.learners_memory(task)? };
        builder = args.memories.apply(builder, args.reading.kind)?;
        if !args.command.is_empty() {
            let mut words: Vec<String> = args.command.iter().map(|word| shell_word(word)).collect();
            // What is read of a program decides its results too.
            words.extend(args.read.iter().map(|place| format!("<{place} {:?}", args.result)));
            builder.has_folders = true;
            let filled = args.command.iter().map(|word| word.replace("{task}", task.name()));
            builder = builder.command(words.join(" ")).files(filled);
        }
        let tuner = builder.build(task.clone())?;
        tuner.warnings().iter().for_each(output::warn);
        tuner.take_notes().iter().for_each(output::note);
        tuner.retry_failures()?;
        args.first.apply(&tuner)?;
        let name = tuner.task().name();
        let stored = history.task(&plan.study, name)?;
        let run = Self {
            study: plan.study.clone(),
            earlier: stored.total() - stored.count(State::Running),
            name: name.to_owned(),
            written: Vec::new(),
            silent: 0,
            base: Tally::default(),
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
        let retried = self.tuner.tally().retried;
        if retried > 0 {
            let failures = counted(retried, "failed trial");
            note(format!("nothing has succeeded yet, so running {failures} again"));
        }
        let earlier = counted(self.earlier, "trial");
        if self.tuner.is_checking()? {
            return Ok(());
        } else if self.earlier >= budget {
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

    pub fn log_path(&self, trial: &Trial) -> PathBuf {
        self.tuner.history().log(&self.study, &self.name, trial.number()).unwrap_or_default()
    }

    /// Where a trial that is about to start writes its log.
    pub fn log_of(&mut self, trial: &Trial) -> LogFile {
        let path = self.log_path(trial);
        self.written.push((trial.id(), path.clone()));
        LogFile { path, history: self.tuner.history().path().map(Into::into) }
    }

    /// Catches up with the tuner, which an ask or a result may have moved to a new version.
    pub fn follow(&mut self) -> Outcome {
        if self.name == self.name() {
            return Ok(());
        }
        let trials = self.tuner.trials()?;
        self.name = self.name().to_owned();
        for (id, log) in std::mem::take(&mut self.written) {
            if let Some(trial) = trials.iter().find(|trial| trial.id() == id) {
                self.log_of(trial).take_from(&log);
            }
        }
        self.base = self.tuner.tally();
        self.earlier = trials.iter().filter(|trial| trial.state() != State::Running).count();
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
        self.earlier + self.tuner.tally().total() - self.base.total()
    }

    pub fn wants_trials(&self) -> bool {
        self.tuner.stop().is_none_or(|_| self.has_news)
    }
}

/// The results of this run, over all its tasks.
pub fn tally(runs: &[TaskRun]) -> Tally {
    runs.iter().map(|run| run.tuner.tally()).fold(Tally::default(), Add::add)
}
