//! The tuner: ask for a setting, try it, tell the result.

mod ask;
mod builder;
mod engine;
#[cfg(feature = "report")]
mod inspect;
mod queue;
mod view;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fmt, slice};

pub use builder::TunerBuilder;

#[cfg(feature = "report")]
pub(crate) use inspect::Inspection;

use crate::error::Result;
use crate::history::{History, now};
use crate::space::{Params, Space};
use crate::task::Neighbour;
use crate::task::Task;
use crate::trial::{Direction, Origin, Trial, TrialId};
use ask::Claims;
use engine::Engine;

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
}

/// What is fixed when a tuner is built.
struct Job {
    history: History,
    study_id: i64,
    task_id: i64,
    task: Task,
    space: Space,
    direction: Direction,
    budget: Option<usize>,
    detached: bool,
}

/// Why [`Tuner::ask`] gave no trial.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The task has as many trials as its budget allows.
    Budget,
    /// Every setting has been tried or is being tried.
    Exhausted,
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

    /// The study's finished trials, this task's and the memory's included.
    pub fn total(&self) -> usize {
        self.total
    }

    /// The other tasks that have a usable trial.
    pub fn tasks(&self) -> usize {
        self.tasks
    }
}

impl Tuner {
    /// Stores a running trial's value. NaN or an infinity makes it a failed trial.
    pub fn tell(&self, id: TrialId, value: f64) -> Result<Trial> {
        self.job.history.write(|store| store.finish(id, Some(self.job.task_id), Ok(value)))
    }

    /// Ends a running trial without a value. The search then ranks its setting worst.
    pub fn fail(&self, id: TrialId, reason: impl Into<String>) -> Result<Trial> {
        self.job.history.write(|store| store.finish(id, Some(self.job.task_id), Err(reason.into())))
    }

    /// Gives a running trial back, to be handed out again. Dropping a tuner does this to all of
    /// its trials, unless it is detached.
    pub fn release(&self, id: TrialId) -> Result<()> {
        self.job.history.write(|store| store.release(id, self.job.task_id))
    }

    /// For a task on which nothing has worked, as when the objective itself was broken: has its
    /// failed trials handed out again, and gives their number. Does nothing once a trial is
    /// complete, or while one is being run.
    pub fn retry_failures(&self) -> Result<usize> {
        let task = self.job.task_id;
        self.job.history.write(|store| {
            let all_in_vain = store.count_unfailed(task)? == store.abandoned(task)?.len();
            if all_in_vain { store.reopen_failures(task) } else { Ok(0) }
        })
    }

    /// Deletes a running trial, which then counts for nothing. Its id and number are not used again.
    pub fn discard(&self, id: TrialId) -> Result<()> {
        self.job.history.write(|store| store.discard(id, self.job.task_id))
    }

    /// Replaces a running trial's setting by the one really used, which may lie outside the space.
    pub fn amend(&self, id: TrialId, params: Params) -> Result<()> {
        self.job.history.write(|store| store.amend(id, self.job.task_id, &params))
    }

    /// Has a setting tried before any that the strategy chooses, even if it was tried already.
    /// The strategy fills in the parameters that are left out.
    pub fn enqueue(&self, params: Params) -> Result<()> {
        let params = queue::with_parents(&self.job.space, &params)?;
        self.job.history.write(|store| store.enqueue(self.job.task_id, &params))
    }

    /// Stores the result of a setting that was not asked for. It may repeat an earlier one.
    pub fn record(&self, params: Params, value: f64) -> Result<Trial> {
        self.adopt(self.job.space.check(&params)?, Ok(value))
    }

    /// Stores a trial that another tuner ran, with its value or the reason why it failed.
    /// Unlike [`record`](Self::record), it takes a setting that is partly outside the space.
    pub fn adopt(&self, params: Params, result: Result<f64, String>) -> Result<Trial> {
        let mut trial = Trial::unsaved(params, Origin::User).ended(result);
        trial.finished = now();
        let Job { history, task_id, .. } = &self.job;
        history.write(|store| store.add_trials(*task_id, slice::from_mut(&mut trial), None))?;
        Ok(trial)
    }

    /// Runs up to `trials` more trials and gives the best so far. An error from the objective
    /// fails that trial, and the search goes on.
    ///
    /// ```
    /// use scot::{Direction, Param, Space, Task, Tuner};
    /// let space = Space::new([("depth", Param::int(1, 6))])?;
    /// let mut tuner = Tuner::builder("tree", space, Direction::Maximize).build(Task::new("iris"))?;
    /// let best = tuner.optimize(20, |params| Ok(-(params.float("depth")? - 4.0).abs()))?;
    /// assert_eq!(best.unwrap().params().int("depth")?, 4);
    /// # Ok::<(), scot::Error>(())
    /// ```
    pub fn optimize(
        &mut self,
        trials: usize,
        mut objective: impl FnMut(&Params) -> Result<f64, Box<dyn std::error::Error>>,
    ) -> Result<Option<Trial>> {
        for _ in 0..trials {
            let Some(trial) = self.ask()? else { break };
            match objective(&trial.params) {
                Ok(value) => self.tell(trial.id, value)?,
                Err(cause) => self.fail(trial.id, cause.to_string())?,
            };
        }
        self.best()
    }

    /// This task's best trial among the settings that today's space allows; the first of equals.
    pub fn best(&self) -> Result<Option<Trial>> {
        let Job { history, space, direction, .. } = &self.job;
        let target = &mut self.engine().target;
        history.read(|store| target.sync(store, space, *direction, None))?;
        Ok(target.best.clone())
    }

    /// This task's trials, in the order of their numbers.
    pub fn trials(&self) -> Result<Vec<Trial>> {
        self.job.history.read(|store| store.trials(self.job.task_id))
    }

    /// This task's trial with this id.
    pub fn trial(&self, id: TrialId) -> Result<Trial> {
        self.job.history.read(|store| Ok(store.trial(id, Some(self.job.task_id))?.0))
    }

    /// The past tasks that the strategy draws on now, heaviest first.
    pub fn neighbours(&self) -> Result<Vec<Neighbour>> {
        self.current_engine()?.neighbours()
    }

    /// How many finished trials there are to learn from, and how many of them fit today's space.
    pub fn recall(&self) -> Result<Recall> {
        Ok(self.current_engine()?.recall())
    }

    /// Why the last [`ask`](Self::ask) gave no trial; `None` if it gave one.
    pub fn stop(&self) -> Option<Stop> {
        self.stop
    }

    /// The task as it is stored. If its data has changed, it has a new name, such as `wine@2`.
    pub fn task(&self) -> &Task {
        &self.job.task
    }

    /// The space being searched.
    pub fn space(&self) -> &Space {
        &self.job.space
    }

    /// The history that the trials go to.
    pub fn history(&self) -> &History {
        &self.job.history
    }

    fn engine(&self) -> MutexGuard<'_, Engine> {
        self.engine.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn current_engine(&self) -> Result<MutexGuard<'_, Engine>> {
        let mut engine = self.engine();
        self.job.history.read(|store| engine.sync(store, &self.job))?;
        Ok(engine)
    }
}

impl Drop for Tuner {
    fn drop(&mut self) {
        if let Some(owner) = &self.claims.owner {
            // If this fails, the trials come free when the history is closed.
            let _ = self.job.history.write(|store| store.release_all(self.job.task_id, owner));
        }
    }
}

impl fmt::Debug for Tuner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Job { task, history, .. } = &self.job;
        (f.debug_struct("Tuner").field("task", &task.name).field("history", history))
            .finish_non_exhaustive()
    }
}
