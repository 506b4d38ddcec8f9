//! A tuner's copy of its task, kept up to date by reading only what has changed.

use std::collections::HashSet;

use super::steps::RunningCurves;
use crate::history::{Store, Stored};
use crate::memory::NEVER;
use crate::space::Point;
use crate::strategy::{Lens, Observations};
use crate::task::Task;
use crate::trial::{Origin, State, Trial, TrialId};

/// The task being tuned.
pub(super) struct TargetView {
    pub id: i64,
    /// The open check that the tuner's own trials wait for.
    pub check: Option<i64>,
    seen: i64,
    pub observations: Observations,
    pub next_number: usize,
    pub best: Option<Trial>,
    pub finished: usize,
    /// How many of the finished trials have a place in the space.
    pub usable: usize,
    /// Whether it has a trial that was not the user's own idea.
    pub is_opened: bool,
    /// The time that the finished trials took, and that runs with no result did.
    seconds: (f64, f64),
    running: HashSet<TrialId>,
    pub curves: RunningCurves,
}

impl TargetView {
    pub fn new(id: i64, task: Task) -> Self {
        Self {
            id,
            check: None,
            seen: NEVER,
            observations: Observations::new(task),
            next_number: 0,
            best: None,
            finished: 0,
            usable: 0,
            is_opened: false,
            seconds: (0.0, 0.0),
            running: HashSet::new(),
            curves: RunningCurves::new(id),
        }
    }

    /// Makes the next `sync` read the whole task again.
    pub fn forget(&mut self) {
        self.seen = NEVER;
    }

    /// The number of trials, in any state.
    pub fn count(&self) -> usize {
        self.finished + self.running.len()
    }

    /// The training time so far.
    pub fn seconds(&self) -> f64 {
        self.seconds.0 + self.seconds.1
    }

    /// Catches up, and says whether `wanted` is among the settings just read.
    pub fn sync(&mut self, store: &Store, lens: &Lens, wanted: Option<&Point>) -> Stored<bool> {
        let progress = store.progress(self.id)?;
        if progress.revision == self.seen {
            return Ok(false);
        }
        if progress.rewritten > self.seen {
            *self =
                Self { check: self.check, ..Self::new(self.id, self.observations.task.clone()) };
        }
        // After a read that fails halfway, the next one starts afresh.
        let seen = std::mem::replace(&mut self.seen, NEVER);
        let mut taken = false;
        store.changed_trials(self.id, seen, |trial| {
            taken |= wanted.is_some() && lens.space.locate(&trial.params).as_ref() == wanted;
            self.add(lens, trial);
        })?;
        (self.seen, self.next_number) = (progress.revision, progress.next_number);
        self.seconds.1 = progress.interrupted;
        Ok(taken)
    }

    fn add(&mut self, lens: &Lens, trial: Trial) {
        self.is_opened |= trial.origin != Origin::User;
        if trial.state == State::Running {
            self.observations.record(lens, &trial);
            self.running.insert(trial.id);
            return;
        }
        self.running.remove(&trial.id);
        self.curves.remove(trial.id);
        self.seconds.0 += trial.time_spent().unwrap_or(0.0);
        // Another program's result may be another objective's, and the tuner's own has to wait.
        let trial = match trial.check {
            None => trial,
            check if check == self.check => Trial { state: State::Running, value: None, ..trial },
            _ => return,
        };
        self.finished += 1;
        self.usable += usize::from(self.observations.record(lens, &trial));
        let Lens { space, direction, goal } = lens;
        if goal.prefers(&trial, self.best.as_ref(), *direction)
            && space.check_point(&trial.params).is_ok()
        {
            self.best = Some(Trial { value: goal.value(&trial), ..trial });
        }
    }
}
