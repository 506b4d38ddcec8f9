//! The tuner: ask for a setting, try it, tell the result.

mod ask;
mod builder;
mod claims;
mod engine;
mod queue;
mod recommendation;
mod rerun;
mod results;
mod sources;
mod steps;
mod tally;
mod verdict;
mod version;
mod view;
mod warnings;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use builder::TunerBuilder;
pub use recommendation::FirstTrial;

#[cfg(feature = "report")]
pub(crate) use verdict::Inspection;

use crate::advice::Advice;
use crate::error::Result;
use crate::history::{History, MOST_TRIALS, Store, Stored, Writing};
use crate::memory::Sources;
use crate::space::{Params, Space};
use crate::strategy::{Lens, Pacing, Stop};
use crate::task::Neighbour;
use crate::task::Task;
use crate::trial::{Direction, Trial, TrialId};
use claims::Claims;
use engine::Engine;
pub(crate) use tally::Tally;
use version::{Description, Version};

/// Tunes one task, drawing on the other tasks of its study.
///
/// ```
/// use scot::{Direction, History, Param, Space, Task, Tuner};
/// let space = Space::new([("c", Param::float(1e-3, 1e3).log())])?;
/// let history = History::in_memory();
/// let mut tuner = Tuner::builder("svm-error", space, Direction::Minimize)
///     .history(&history)
///     .budget(10)
///     .build(Task::new("wine"))?;
/// while let Some(trial) = tuner.ask()? {
///     let error = trial.params().float("c")?.ln().powi(2);
///     tuner.tell(trial.id(), error)?;
/// }
/// assert_eq!(tuner.trials()?.len(), 10);
/// assert!(tuner.best()?.is_some());
/// # Ok::<(), scot::Error>(())
/// ```
pub struct Tuner {
    job: Job,
    engine: Mutex<Engine>,
    claims: Claims,
    stop: Option<Stop>,
    /// A phrase for each memory in use.
    memories: Vec<String>,
    hint: Option<String>,
    warnings: Vec<String>,
}

/// What is fixed when a tuner is built.
struct Job {
    history: History,
    study_id: i64,
    description: Arc<Description>,
    /// The version that it began on, which leads to any later one.
    first: Version,
    lens: Lens,
    sources: Sources,
    budget: Option<usize>,
    time_budget: Option<Duration>,
    stop_early: bool,
    until_converged: bool,
    pacing: Pacing,
    detached: bool,
    expiry: Option<Duration>,
    gives_up: bool,
    /// The study's name, if each trial gets a folder.
    folders: Option<String>,
    /// Whether a new version may begin with the best setting of the one before.
    may_reuse_best: bool,
    notes: Mutex<Vec<String>>,
    tally: Mutex<Tally>,
}

fn lock<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Job {
    /// Where its trials go, as far as it knows.
    fn version(&self) -> &Version {
        self.first.latest()
    }

    /// Goes on from a version to the one that a committed transaction gave.
    fn advance(&self, from: &Version, mut next: Version) {
        let note = next.note.take();
        if from.lead_to(next) {
            lock(&self.notes).extend(note);
        }
    }

    /// Goes to the version that a check or a result has put this tuner's trials in.
    fn move_to(&self, store: &mut Store, from: &Version, id: i64) -> Stored<Version> {
        from.leave(store)?;
        store.set_sources(id, &self.sources)?;
        self.description.trust(store, id, (id != from.id).then_some("its objective has changed"))
    }

    /// The same as [`version`](Self::version), after looking whether an open check has ended.
    fn follow(&self) -> Result<&Version> {
        let version = self.version();
        if version.check.is_some()
            && let Some(id) = self.history.read(|store| version.outcome(store))?
        {
            self.advance(version, self.write(|store| self.move_to(store, version, id))?);
        }
        Ok(self.version())
    }

    /// Writes while [`version`](Self::version) is sure to be right.
    fn write_to_version<T>(
        &self,
        mut work: impl FnMut(&mut Store, &Version) -> Stored<T>,
    ) -> Result<T> {
        loop {
            let version = self.follow()?;
            let attempt = |store: &mut Store| {
                version.outcome(store)?.is_none().then(|| work(store, version)).transpose()
            };
            if let Some(outcome) = self.write(attempt)? {
                return Ok(outcome);
            }
        }
    }

    fn write<T>(&self, work: impl FnMut(&mut Store) -> Stored<T>) -> Result<T> {
        self.write_as(true, work)
    }

    fn write_as<T>(
        &self,
        is_durable: bool,
        work: impl FnMut(&mut Store) -> Stored<T>,
    ) -> Result<T> {
        self.history.write_as(Writing { study: Some(self.study_id), is_durable }, work)
    }
}

/// How much of the history a tuner can use. A trial is of no use if it shares no parameter with
/// today's space, or has a value with no place there, such as a choice that was dropped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Recall {
    usable: usize,
    total: usize,
    tasks: usize,
}

impl Recall {
    /// The finished trials that inform the model.
    pub fn usable(&self) -> usize {
        self.usable
    }

    /// The study's finished trials, this task's and those in other histories included.
    pub fn total(&self) -> usize {
        self.total
    }

    /// The other tasks that have a usable trial.
    pub fn tasks(&self) -> usize {
        self.tasks
    }

    /// What to tell the user if most of the trials are of no use.
    pub fn warning(&self) -> Option<String> {
        let Self { usable, total, .. } = self;
        (2 * usable < *total).then(|| {
            format!(
                "only {usable} of {total} past trials fit this space; the others have none of its \
                 parameters, or values that it lacks, so compare the names and the choices"
            )
        })
    }
}

impl Tuner {
    /// Has a setting tried before any that the strategy chooses, even if it was tried already.
    /// The strategy fills in the parameters that are left out.
    pub fn enqueue(&self, params: Params) -> Result<()> {
        let params = self.job.admit(&params)?;
        self.job.write_to_version(|store, version| store.enqueue(version.id, &params))
    }

    /// The same unless the task has had such a trial or is about to, so that a command can be run again.
    #[cfg(feature = "cli")]
    pub(crate) fn enqueue_once(&self, params: &Params) -> Result<()> {
        let params = self.job.admit(params)?;
        self.job.write_to_version(|store, version| {
            let is_due = store.next_queued(version.id, |own| *own == params)?.is_some();
            let is_run = store.trials(version.id)?.iter().any(|own| own.params.includes(&params));
            if is_due || is_run { Ok(()) } else { store.enqueue(version.id, &params) }
        })
    }

    /// Has the strategy reckon with settings that the history does not hold, in place of any given
    /// before: each with its value, or with none while it is being tried elsewhere. They are not
    /// suggested, and not stored.
    pub fn assume(&mut self, trials: impl IntoIterator<Item = (Params, Option<f64>)>) {
        let Lens { space, direction, .. } = &self.job.lens;
        let place = |(params, value): (Params, Option<f64>)| {
            let loss =
                |value: f64| if value.is_finite() { direction.loss(value) } else { f64::INFINITY };
            Some((space.locate(&params)?, value.map(loss)))
        };
        self.engine().assumed = trials.into_iter().filter_map(place).collect();
    }

    /// As [`TunerBuilder::experiment`], for a caller that learns of its code only after the build.
    /// No check is due if the caller `vouches` that the stored results are that code's.
    #[doc(hidden)]
    pub fn set_experiment(&mut self, id: &str, vouches: bool) -> Result<()> {
        let (job, description) = (&self.job, self.job.description.with_experiment(id));
        let version = job.follow()?;
        let next = job.write(|store| match version.leave(store).map(|()| vouches)? {
            true => description.trust(store, version.id, None),
            false => description.enter(store, job.study_id),
        })?;
        job.advance(version, next);
        self.job.description = Arc::new(description);
        Ok(())
    }

    /// As [`TunerBuilder::give_up`]. A tuner that has given up counts its failures afresh.
    #[doc(hidden)]
    pub fn give_up(&mut self, give_up: bool) -> &mut Self {
        if self.stop.take() == Some(Stop::Failing) {
            *lock(&self.job.tally) = Tally::default();
        }
        self.job.gives_up = give_up;
        self
    }

    /// This task's best feasible trial among the settings that today's space allows; the first of
    /// equals. There is none while scot checks whether the objective has changed. For a
    /// [noisy](TunerBuilder::noisy) task it is the first run of the setting with the best
    /// [estimate](Trial::estimate), and has that as its value.
    pub fn best(&self) -> Result<Option<Trial>> {
        let Lens { goal, direction, .. } = &self.job.lens;
        if goal.is_noisy {
            let best =
                self.current_engine()?.assess(&self.job, |own| own.settings().best(*direction))?;
            return Ok(verdict::estimated(goal, self.complete()?, best));
        }
        let (version, mut engine) = (self.job.follow()?, self.engine());
        self.job.history.read(|store| {
            engine.sync_target(store, &self.job)?;
            let best = engine.target.best.clone().filter(|_| version.check.is_none());
            best.map(|best| store.with_repeat(best, version.id)).transpose()
        })
    }

    /// This task's feasible trials that no other beats on every objective, best first on the first.
    ///
    /// ```
    /// use scot::{Direction, Measurement, Objective, Param, Space, Task, Tuner};
    /// let space = Space::new([("depth", Param::int(1, 6))])?;
    /// let mut tuner = Tuner::builder("tree", space, Direction::Maximize)
    ///     .objectives([Objective::maximize("accuracy"), Objective::minimize("size")])
    ///     .constraints(["size<=8".parse()?])
    ///     .build(Task::new("iris"))?;
    /// while let Some(trial) = tuner.ask()? {
    ///     let depth = trial.params().float("depth")?;
    ///     let metrics = [("accuracy", 1.0 - 0.5 / depth), ("size", depth.exp2())];
    ///     tuner.report(trial.id(), Measurement::from_metrics(metrics))?;
    /// }
    /// assert_eq!(tuner.front()?.len(), 3);
    /// assert_eq!(tuner.best()?.unwrap().params().int("depth")?, 3);
    /// # Ok::<(), scot::Error>(())
    /// ```
    pub fn front(&self) -> Result<Vec<Trial>> {
        verdict::front(&self.job.lens.goal, self.complete()?, self.direction(), || self.best())
    }

    /// Whether this task is worth more trials, and whether its ranges are right.
    pub fn advice(&self) -> Result<Advice> {
        self.current_engine()?.assess(&self.job, |model| model.advice())
    }

    pub(crate) fn has_converged(&self) -> Result<bool> {
        self.current_engine()?.assess(&self.job, |model| model.has_converged())
    }

    /// If no complete trial keeps the constraints, the one that comes nearest.
    pub fn nearest_infeasible(&self) -> Result<Option<Trial>> {
        Ok(self.job.lens.goal.nearest(self.complete()?))
    }

    fn complete(&self) -> Result<Vec<Trial>> {
        match self.job.follow()? {
            Version { check: Some(_), .. } => Ok(Vec::new()),
            version => {
                self.job.history.read(|store| store.complete(version.id, Some(self.space())))
            }
        }
    }

    /// The training time of this task's trials that have ended, over all runs and workers.
    pub fn time_spent(&self) -> Result<Duration> {
        let seconds = self.current_target()?.target.seconds();
        Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    }

    /// Whether another trial is likely to end within the time budget. True if there is none.
    pub fn has_time(&self) -> Result<bool> {
        self.current_engine()?.has_time(&self.job)
    }

    /// This task's trials, in the order of their numbers.
    pub fn trials(&self) -> Result<Vec<Trial>> {
        let version = self.job.follow()?;
        self.job.history.read(|store| store.trials(version.id))
    }

    /// This task's trial with this id.
    pub fn trial(&self, id: TrialId) -> Result<Trial> {
        self.job.history.read(|store| store.whole_trial(id, Some(self.job.version().id)))
    }

    /// The past tasks that the strategy draws on now, heaviest first.
    pub fn neighbours(&self) -> Result<Vec<Neighbour>> {
        self.current_engine()?.neighbours(&self.job)
    }

    /// How many finished trials there are to learn from, and how many of them fit today's space.
    pub fn recall(&self) -> Result<Recall> {
        Ok(self.current_engine()?.recall())
    }

    /// One line on the memories and the past tasks that this tuner learns from, if there are any,
    /// and on a model that should be named.
    pub fn borrowing(&self) -> Result<Option<String>> {
        let own = match self.current_engine()?.count_unframed() {
            0 => None,
            1 => Some("1 past task of the study".to_owned()),
            count => Some(format!("{count} past tasks of the study")),
        };
        let all: Vec<String> = own.into_iter().chain(self.memories.iter().cloned()).collect();
        let used = (!all.is_empty()).then(|| format!("learning from {}", all.join(" and ")));
        Ok(used.into_iter().chain(self.hint.clone()).reduce(|used, hint| used + "; " + &hint))
    }

    #[cfg(feature = "cli")]
    pub(crate) fn uses_memory(&self) -> bool {
        !self.memories.is_empty() || self.hint.is_some()
    }

    /// Why the last [`ask`](Self::ask) gave no trial; `None` if it gave one.
    pub fn stop(&self) -> Option<Stop> {
        self.stop
    }

    /// The task as it is stored. After a change it is a new version, such as `wine@2`. A result can
    /// show such a change, so the name may change during a run.
    pub fn task(&self) -> &Task {
        &self.job.version().task
    }

    /// Lines for a log that have come up since the last call, such as that a new version has begun.
    pub fn take_notes(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.job.notes))
    }

    /// Whether it is still unknown if the stored results are this tuner's objective's.
    #[cfg(feature = "cli")]
    pub(crate) fn is_checking(&self) -> Result<bool> {
        Ok(self.job.follow()?.check.is_some())
    }

    pub(crate) fn tally(&self) -> Tally {
        *lock(&self.job.tally)
    }

    /// What may not be as the user meant, such as a budget that cannot be met.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The task's total number of trials, lowered to what a task can hold.
    pub fn budget(&self) -> Option<usize> {
        self.job.budget.map(|budget| budget.min(MOST_TRIALS))
    }

    pub(crate) fn direction(&self) -> Direction {
        self.job.lens.direction
    }

    /// The space being searched.
    pub fn space(&self) -> &Space {
        &self.job.lens.space
    }

    /// The history that the trials go to.
    pub fn history(&self) -> &History {
        &self.job.history
    }

    fn engine(&self) -> MutexGuard<'_, Engine> {
        lock(&self.engine)
    }

    fn current_target(&self) -> Result<MutexGuard<'_, Engine>> {
        let (_, mut engine) = (self.job.follow()?, self.engine());
        self.job.history.read(|store| engine.sync_target(store, &self.job))?;
        Ok(engine)
    }

    fn current_engine(&self) -> Result<MutexGuard<'_, Engine>> {
        let (_, mut engine) = (self.job.follow()?, self.engine());
        self.job.history.read(|store| engine.sync(store, &self.job))?;
        Ok(engine)
    }
}

impl fmt::Debug for Tuner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (task, history) = (self.task(), self.history());
        (f.debug_struct("Tuner").field("task", &task.name).field("history", history))
            .finish_non_exhaustive()
    }
}
