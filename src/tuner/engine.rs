//! A strategy together with all that it may see.

use std::sync::Arc;

use super::view::{Past, PastTask, TargetView};
use super::{Job, Recall};
use crate::error::Result;
use crate::history::{Store, Stored};
use crate::space::Point;
use crate::strategy::{Observations, Snapshot, Suggester, Suggestion};
use crate::task::Neighbour;

pub(super) struct Engine {
    suggester: Suggester,
    pub target: TargetView,
    /// Settings and losses that the target is taken to have beside its stored trials.
    pub assumed: Vec<(Point, Option<f64>)>,
    /// Tasks from other histories, which never change.
    memory: Vec<PastTask>,
    past: Past,
    /// Those of `memory` and `past` that have something to tell.
    informative: Vec<Arc<Observations>>,
}

impl Engine {
    pub fn new(suggester: Suggester, job: &Job, memory: Vec<PastTask>) -> Self {
        Self {
            suggester,
            target: TargetView::new(job.task_id, job.task.clone()),
            assumed: Vec::new(),
            memory,
            past: Past::new(job.study_id, Some(job.task_id)),
            informative: Vec::new(),
        }
    }

    fn past_tasks(&self) -> impl Iterator<Item = &PastTask> {
        let target = &self.target.observations.task;
        (self.memory.iter().chain(self.past.tasks.values()))
            .filter(|past| target.may_learn_from(&past.observations.task))
    }

    pub fn sync(&mut self, store: &Store, job: &Job) -> Stored<()> {
        self.target.sync(store, &job.space, job.direction, None)?;
        if self.past.sync(store, &job.space, job.direction)? {
            let all = self.past_tasks().map(|task| &task.observations);
            self.informative =
                all.filter(|observations| observations.usable() > 0).cloned().collect();
        }
        Ok(())
    }

    pub fn forget(&mut self) {
        self.target.forget();
        self.past.forget();
    }

    fn consult<T>(&mut self, question: impl FnOnce(&mut Suggester, Snapshot) -> T) -> T {
        let TargetView { observations: target, next_number: number, .. } = &self.target;
        let extended = (!self.assumed.is_empty()).then(|| target.with(&self.assumed));
        let (target, number) = (extended.as_ref().unwrap_or(target), number + self.assumed.len());
        question(&mut self.suggester, Snapshot { target, past: &self.informative, number })
    }

    pub fn suggest(&mut self) -> Result<Option<Suggestion>> {
        self.consult(Suggester::suggest)
    }

    pub fn neighbours(&mut self) -> Result<Vec<Neighbour>> {
        self.consult(Suggester::neighbours)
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
