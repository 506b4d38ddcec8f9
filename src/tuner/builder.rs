//! Setting a tuner up.

use std::sync::Mutex;
use std::time::Duration;

use super::ask::Claims;
use super::engine::Engine;
use super::sources::Sources;
use super::{Job, Tuner};
use crate::error::{Error, Result};
use crate::history::History;
use crate::space::{Params, Space};
use crate::strategy::{Strategy, Suggester};
use crate::task::Task;
use crate::trial::Direction;

/// The options of a [`Tuner`]; see [`Tuner::builder`].
#[derive(Debug, Clone)]
#[must_use]
pub struct TunerBuilder {
    pub(super) study: String,
    pub(super) space: Space,
    pub(super) direction: Direction,
    pub(super) history: Option<History>,
    pub(super) sources: Sources,
    pub(super) seed: u64,
    pub(super) strategy: Strategy,
    pub(super) candidates: Option<Vec<Params>>,
    pub(super) budget: Option<usize>,
    pub(super) detached: bool,
    pub(super) expiry: Option<Duration>,
    pub(super) command: Option<String>,
}

impl Tuner {
    /// Starts to set up a tuner for a study: one model and metric, on any number of tasks.
    pub fn builder(study: impl Into<String>, space: Space, direction: Direction) -> TunerBuilder {
        TunerBuilder {
            study: study.into(),
            space,
            direction,
            history: None,
            sources: Sources::default(),
            seed: 0,
            strategy: Strategy::default(),
            candidates: None,
            budget: None,
            detached: false,
            expiry: None,
            command: None,
        }
    }
}

impl TunerBuilder {
    /// Where trials are stored and past tasks are found. The default is a new history in memory.
    pub fn history(mut self, history: &History) -> Self {
        self.history = Some(history.clone());
        self
    }

    /// The same seed and history give the same suggestions within one release. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// How settings are chosen. The default is [`Strategy::Scot`].
    pub fn strategy(mut self, strategy: Strategy) -> Self {
        self.strategy = strategy;
        self
    }

    /// Suggests only these settings.
    pub fn candidates(mut self, candidates: Vec<Params>) -> Self {
        self.candidates = Some(candidates);
        self
    }

    /// The task's total number of trials, counting earlier runs and other workers.
    pub fn budget(mut self, trials: usize) -> Self {
        self.budget = Some(trials);
        self
    }

    /// Lets trials outlive the tuner and its process, to be told by id from anywhere.
    /// Otherwise a trial that is still running then is handed out again.
    pub fn detached(mut self, detached: bool) -> Self {
        self.detached = detached;
        self
    }

    /// Has a trial handed out again if it has no result this long after this tuner gave it out.
    /// That counts as one of its three attempts. A late result is still taken, if it is the first.
    pub fn expiry(mut self, expiry: Duration) -> Self {
        self.expiry = Some(expiry);
        self
    }

    /// The command line that runs the trials. It is stored with the task, and a tuner that has
    /// another one gets a [warning](Tuner::warnings).
    pub fn command(mut self, command: impl Into<String>) -> Self {
        self.command = Some(command.into());
        self
    }

    /// Makes the tuner of one task, which goes on from that task's stored trials.
    pub fn build(self, task: Task) -> Result<Tuner> {
        self.build_all([task])?.pop().ok_or_else(|| Error::argument("there is no task to tune"))
    }

    /// Makes one tuner for each task, all on one history, so that each sees the others' newest
    /// results. Ask them in turn.
    pub fn build_all(self, tasks: impl IntoIterator<Item = Task>) -> Result<Vec<Tuner>> {
        let tasks: Vec<Task> = tasks.into_iter().collect();
        let suggesters = (tasks.iter())
            .map(|_| {
                Suggester::new(self.strategy, &self.space, self.seed, self.candidates.as_deref())
            })
            .collect::<Result<Vec<_>>>()?;
        let read = self.read_histories()?;
        let borrowed: Vec<_> =
            tasks.iter().map(|task| self.borrow(task, &read)).collect::<Result<_>>()?;
        let jobs = self.register(&tasks)?.into_iter().zip(suggesters).zip(borrowed);
        let tuners = jobs.map(|(((job, mut warnings), suggester), borrowed)| {
            warnings.extend(borrowed.warnings);
            let engine = Mutex::new(Engine::new(suggester, &job, borrowed.tasks));
            Tuner {
                job,
                engine,
                claims: Claims::default(),
                stop: None,
                memories: borrowed.memories,
                warnings,
            }
        });
        Ok(tuners.collect())
    }

    /// Enters the study, its space and the tasks in the history, all or none. Each job comes
    /// with its warnings.
    fn register(&self, tasks: &[Task]) -> Result<Vec<(Job, Vec<String>)>> {
        let history = self.history.clone().unwrap_or_else(History::in_memory);
        history.write(|store| {
            let mut near_miss = store.near_miss(&self.study)?;
            let study_id = store.enter_study(&self.study, self.direction)?.id;
            store.set_study_space(study_id, &self.space, false)?;
            let jobs = tasks.iter().map(|given| {
                let (task_id, task) = store.enter_task(study_id, given)?;
                store.set_task_space(task_id, &self.space)?;
                let job = Job {
                    history: history.clone(),
                    study_id,
                    task_id,
                    task,
                    space: self.space.clone(),
                    direction: self.direction,
                    budget: self.budget,
                    detached: self.detached,
                    expiry: self.expiry,
                    command: self.command.clone(),
                };
                let mut warnings = Vec::from_iter(near_miss.take());
                warnings.extend(job.take_stock(store, given)?);
                Ok((job, warnings))
            });
            jobs.collect()
        })
    }
}
