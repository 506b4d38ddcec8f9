//! A strategy together with all that it may see.

use std::sync::{Arc, Mutex};

use super::view::TargetView;
use super::{Job, Recall, lock};
use crate::error::Result;
use crate::history::{Store, Stored, hold_off_forks};
use crate::memory::{Past, PastTask};
use crate::space::Point;
use crate::strategy::{
    Assessment, Observations, Snapshot, Stop, Stopper, StoppingRule, Suggester, Suggestion,
    TimeBudget,
};
use crate::task::Neighbour;
use crate::trial::Trial;

pub(super) struct Engine {
    suggester: Suggester,
    stopper: Stopper,
    pub target: TargetView,
    /// Settings and losses that the target is taken to have beside its stored trials.
    pub assumed: Vec<(Point, Option<f64>)>,
    /// Tasks from other histories, which never change.
    memory: Vec<PastTask>,
    /// Tuners that were built together share it, so that each result is read once.
    past: Arc<Mutex<Past>>,
    /// The [version](Past::version) of it that `others` is from.
    version: u64,
    others: Vec<PastTask>,
    /// Those of `memory` and `others` that have something to tell.
    informative: Vec<Arc<Observations>>,
}

impl Engine {
    pub fn new(
        suggester: Suggester,
        job: &Job,
        memory: Vec<PastTask>,
        past: Arc<Mutex<Past>>,
    ) -> Self {
        Self {
            suggester,
            stopper: Stopper::default(),
            target: TargetView::new(job.version().id, job.version().task.clone()),
            assumed: Vec::new(),
            memory,
            past,
            version: 0,
            others: Vec::new(),
            informative: Vec::new(),
        }
    }

    fn past_tasks(&self) -> impl Iterator<Item = &PastTask> {
        let target = &self.target.observations.task;
        (self.memory.iter().chain(&self.others))
            .filter(|past| target.may_learn_from(&past.observations.task))
    }

    pub fn sync_target(&mut self, store: &Store, job: &Job) -> Stored<()> {
        let version = job.version();
        if (self.target.id, self.target.check) != (version.id, version.check) {
            // The version that it has left is a past task now.
            lock(&self.past).replace_target(self.target.id, version.id);
            self.target = TargetView::new(version.id, version.task.clone());
            self.target.check = version.check;
        }
        self.target.sync(store, &job.lens, None).map(drop)
    }

    pub fn sync(&mut self, store: &Store, job: &Job) -> Stored<()> {
        self.sync_target(store, job)?;
        // After a panic in the middle of a `sync`, the next one starts afresh.
        let mut past = lock(&self.past);
        past.sync(store, &job.lens)?;
        if std::mem::replace(&mut self.version, past.version) != past.version {
            let others = past.tasks.iter().filter(|(id, _)| **id != self.target.id);
            self.others = others.map(|(_, task)| task.clone()).collect();
            let all = self.past_tasks().map(|task| &task.observations);
            self.informative =
                all.filter(|observations| observations.usable() > 0).cloned().collect();
        }
        Ok(())
    }

    pub fn forget(&mut self) {
        self.target.forget();
        hold_off_forks(|| lock(&self.past).forget());
    }

    fn consult<T>(&mut self, job: &Job, question: impl FnOnce(&mut Suggester, Snapshot) -> T) -> T {
        let TargetView { observations: target, next_number: number, .. } = &self.target;
        let extended = (!self.assumed.is_empty()).then(|| target.with(&self.assumed));
        let (target, number) = (extended.as_ref().unwrap_or(target), number + self.assumed.len());
        let time = (job.time_budget)
            .map(|total| TimeBudget { total: total.as_secs_f64(), spent: self.target.seconds() });
        let (past, goal) = (&self.informative, &job.lens.goal);
        let budget = job.budget.filter(|_| !job.until_converged);
        question(&mut self.suggester, Snapshot { target, past, number, goal, time, budget })
    }

    pub fn assess<T>(&mut self, job: &Job, read: impl FnOnce(&Assessment) -> T) -> Result<T> {
        self.consult(job, |suggester, snapshot| Ok(read(&suggester.assess(snapshot)?)))
    }

    pub fn suggest(&mut self, job: &Job) -> Result<Result<Suggestion, Stop>> {
        if job.until_converged && self.assess(job, |model| model.has_converged())? {
            return Ok(Err(Stop::Converged));
        }
        self.consult(job, Suggester::suggest)
    }

    pub fn neighbours(&mut self, job: &Job) -> Result<Vec<Neighbour>> {
        self.consult(job, Suggester::neighbours)
    }

    pub fn has_time(&mut self, job: &Job) -> Result<bool> {
        self.consult(job, Suggester::has_time)
    }

    /// `None` for a trial that is to run to its end.
    pub fn stopping_rule(&mut self, job: &Job, trial: &Trial) -> Result<Option<StoppingRule>> {
        let Some(setting) = job.stoppable(trial) else { return Ok(None) };
        let tasks = (&self.target.observations, &self.informative[..]);
        Ok(Some(self.stopper.learn(tasks, &job.lens, job.pacing, &setting)?.0))
    }

    /// Whether a trial should be stopped after the steps that it has stored.
    pub fn verdict(&mut self, store: &Store, job: &Job, trial: &Trial) -> Stored<bool> {
        let Some(setting) = job.stoppable(trial) else { return Ok(false) };
        self.sync(store, job)?;
        let tasks = (&self.target.observations, &self.informative[..]);
        let (rule, front) = self.stopper.learn(tasks, &job.lens, job.pacing, &setting)?;
        self.target.curves.verdict(store, job.lens.direction, trial.id, (&rule, front))
    }

    pub fn count_unframed(&self) -> usize {
        self.informative.iter().filter(|task| !task.is_framed()).count()
    }

    pub fn recall(&self) -> Recall {
        let (usable, total) = (self.target.usable, self.target.finished);
        let own = Recall { usable, total, tasks: self.informative.len() };
        self.past_tasks().filter(|task| !task.observations.is_framed()).fold(own, |recall, task| {
            Recall {
                usable: recall.usable + task.observations.usable(),
                total: recall.total + task.finished,
                ..recall
            }
        })
    }
}
