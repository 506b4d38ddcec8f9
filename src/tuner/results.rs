//! Ending a trial, giving it back, and storing one that was not asked for.

use std::slice;
use std::time::Instant;

use super::{Job, Tuner};
use crate::error::{ErrorKind, Result};
use crate::history::{Store, Stored, now};
use crate::measurement::Measurement;
use crate::space::Params;
use crate::trial::{Origin, State, Trial, TrialId};

impl Tuner {
    /// Stores a running trial's value. NaN or an infinity makes it a failed trial.
    pub fn tell(&self, id: TrialId, value: f64) -> Result<Trial> {
        self.report(id, value.into())
    }

    /// Stores a running trial's value together with its metrics, step and training time.
    pub fn report(&self, id: TrialId, result: Measurement) -> Result<Trial> {
        let Job { task_id, command, .. } = &self.job;
        self.job.write(|store| {
            if result.verdict().is_err() {
                self.claims.check(store, id)?;
            }
            let trial = store.finish(id, Some(*task_id), result.clone())?;
            if let (Some(command), State::Complete) = (command, trial.state) {
                store.set_command(*task_id, command)?;
            }
            Ok(trial)
        })
    }

    fn write_own<T>(&self, id: TrialId, work: impl Fn(&Store) -> Stored<T>) -> Result<T> {
        self.job.write(|store| self.claims.check(store, id).and_then(|()| work(store)))
    }

    /// Ends a running trial without a value. The search avoids regions where trials fail.
    pub fn fail(&self, id: TrialId, reason: impl Into<String>) -> Result<Trial> {
        self.report(id, Measurement::failed(reason))
    }

    /// Gives a running trial back, to be handed out again. Dropping a tuner does this to all of
    /// its trials, unless it is detached.
    pub fn release(&self, id: TrialId) -> Result<()> {
        self.write_own(id, |store| store.release(id, Some(self.job.task_id)))
    }

    /// Gives back a trial whose setting may be why it was cut off. This counts as an attempt, as
    /// the death of its worker does, and the third attempt fails it.
    pub fn abandon(&self, id: TrialId, cause: &str) -> Result<Trial> {
        self.write_own(id, |store| store.count_attempt(id, self.job.task_id, cause))
    }

    /// For a task on which nothing has worked, as when the objective itself was broken: has its
    /// failed trials handed out again, and gives their number. Those outside today's space or out
    /// of attempts stay failed. Does nothing once a trial is complete, or while one is being run.
    pub fn retry_failures(&self) -> Result<usize> {
        let Job { task_id: task, lens, .. } = &self.job;
        self.job.write(|store| {
            let all_in_vain = store.count_trials(*task, State::Complete)? == 0
                && store.count_trials(*task, State::Running)? == store.abandoned(*task)?.len();
            if all_in_vain { store.reopen_failures(*task, &lens.space) } else { Ok(0) }
        })
    }

    /// Deletes a running trial, which then counts for nothing. Its id and number are not used again.
    pub fn discard(&self, id: TrialId) -> Result<()> {
        self.write_own(id, |store| store.discard(id, self.job.task_id))
    }

    /// Replaces a running trial's setting by the one really used, which may lie outside the space.
    pub fn amend(&self, id: TrialId, params: Params) -> Result<()> {
        self.job.write(|store| store.amend(id, self.job.task_id, &params))
    }

    /// Stores the result of a setting that was not asked for. It may repeat an earlier one.
    pub fn record(&self, params: Params, value: f64) -> Result<Trial> {
        self.adopt(self.job.lens.space.check(&params)?, Ok(value))
    }

    /// Stores a trial that another tuner ran, with its value or the reason why it failed.
    /// Unlike [`record`](Self::record), it takes a setting that is partly outside the space.
    pub fn adopt(&self, params: Params, result: Result<f64, String>) -> Result<Trial> {
        self.adopt_measured(params, Measurement::of(result))
    }

    /// As [`adopt`](Self::adopt), with metrics, a step and the training time.
    pub fn adopt_measured(&self, params: Params, result: Measurement) -> Result<Trial> {
        self.adopt_from(Origin::User, params, result)
    }

    /// The same for a setting that was not the user's idea, such as a [`FirstTrial`](crate::FirstTrial)'s.
    pub fn adopt_from(&self, origin: Origin, params: Params, result: Measurement) -> Result<Trial> {
        let result = self.job.lens.goal.judge(result.checked()?);
        let unsaved = Trial { finished: now(), ..Trial::unsaved(params, origin).measured(result) };
        self.job.write(|store| {
            let mut trial = unsaved.clone();
            store.add_trials(self.job.task_id, slice::from_mut(&mut trial), None).map(|()| trial)
        })
    }

    /// Runs and times up to `trials` more trials, and gives the best so far. An error from the
    /// objective fails that trial, and the search goes on. It also goes on, with a
    /// [warning](Self::warnings), if somebody else ends a trial first.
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
            let began = Instant::now();
            let result = Measurement::of(objective(&trial.params).map_err(|e| e.to_string()));
            match self.report(trial.id, result.with_seconds(began.elapsed().as_secs_f64())) {
                Err(error) if error.kind() == ErrorKind::Conflict => {
                    self.warnings.push(format!("a result was not stored: {error}"));
                }
                outcome => drop(outcome?),
            }
        }
        self.best()
    }
}

impl Drop for Tuner {
    fn drop(&mut self) {
        let Some(owner) = &self.claims.owner else { return };
        let Job { task_id, .. } = &self.job;
        // If this fails, the trials come free when the history is closed.
        let _ = self.job.write(|store| {
            if !store.workers.has_enlisted(owner) {
                return Ok(());
            }
            for id in store.owned_by(*task_id, owner)? {
                if std::thread::panicking() {
                    store.count_attempt(id, *task_id, "its worker panicked")?;
                } else {
                    store.release(id, None)?;
                }
            }
            Ok(())
        });
    }
}
