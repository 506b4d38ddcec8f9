//! Ending a trial, giving it back, and storing one that was not asked for.

use std::time::Instant;

use super::version::Version;
use super::{Tuner, lock};
use crate::error::{ErrorKind, Result};
use crate::history::{Deed, Store, without_waiting};
use crate::measurement::Measurement;
use crate::space::Params;
use crate::trial::{Origin, State, Trial, TrialId};

impl Tuner {
    /// Stores a running trial's value. NaN or an infinity makes it a failed trial.
    pub fn tell(&self, id: TrialId, value: f64) -> Result<Trial> {
        self.report(id, value.into())
    }

    /// Stores a running trial's value together with its metrics, step and training time.
    ///
    /// While the history is away, the result waits in a local file, and this gives the trial as it
    /// will be stored. The same goes for a step, and for every other way to end a trial.
    pub fn report(&self, id: TrialId, result: Measurement) -> Result<Trial> {
        let (job, version) = (&self.job, self.job.version());
        let change = self.change(id, Deed::Finish(result.clone(), self.claims.steps(id)));
        let stored = self.submit(&change, |store, applied| {
            job.description.learn_from(store, version, &applied.trial)?;
            let moved = Some(store.trial(id, None)?.1);
            let moved = moved.filter(|&now| now != applied.task && now != version.id);
            let next =
                version.outcome(store)?.or(moved).map(|next| job.move_to(store, version, next));
            Ok((applied.trial, next.transpose()?))
        })?;
        let (trial, next) = stored.unwrap_or_else(|| {
            let running = Trial { finished: change.at, ..self.claims.trial(id) };
            (running.measured(job.lens.goal.judge(result)), None)
        });
        self.claims.remove(id);
        next.into_iter().for_each(|next| job.advance(version, next));
        lock(&job.tally).count(trial.state);
        Ok(trial)
    }

    /// Ends a running trial without a value. The search avoids regions where trials fail.
    pub fn fail(&self, id: TrialId, reason: impl Into<String>) -> Result<Trial> {
        self.report(id, Measurement::failed(reason))
    }

    /// Gives a running trial back, to be handed out again. Its time so far counts in a time budget.
    /// Dropping a tuner gives back all of its trials, unless it is detached.
    pub fn release(&self, id: TrialId) -> Result<()> {
        self.make(id, Deed::Release).map(drop)
    }

    /// Gives back a trial whose setting may be why it was cut off. This counts as an attempt, as
    /// the death of its worker does, and the third attempt fails it.
    pub fn abandon(&self, id: TrialId, cause: &str) -> Result<Trial> {
        let trial = self.make(id, Deed::Abandon(cause.to_owned()))?;
        let trial = trial.unwrap_or_else(|| self.claims.trial(id));
        lock(&self.job.tally).count(trial.state);
        Ok(trial)
    }

    /// For a task on which nothing has worked, as when the objective itself was broken: has its
    /// failed trials handed out again, and gives their number. Those outside today's space or out
    /// of attempts stay failed. Does nothing once a trial is complete, or while one is being run.
    pub fn retry_failures(&self) -> Result<usize> {
        let retried = self.job.write_to_version(|store, &Version { id, check, .. }| {
            let is_complete = |trial: &Trial| trial.state == State::Complete;
            let has_worked = match check {
                Some(check) => store.waiting(id, check)?.iter().any(is_complete),
                None => store.count_trials(id, State::Complete)? > 0,
            };
            let is_idle = store.count_trials(id, State::Running)? == store.abandoned(id)?.len();
            if is_idle && !has_worked {
                store.reopen_failures(id, self.space(), check)
            } else {
                Ok(0)
            }
        })?;
        lock(&self.job.tally).retried += retried;
        Ok(retried)
    }

    /// Deletes a running trial, which then counts for nothing. Its id and number are not used again.
    pub fn discard(&self, id: TrialId) -> Result<()> {
        self.make(id, Deed::Discard).map(|_| self.claims.remove(id))
    }

    /// Replaces a running trial's setting by the one really used, which may lie outside the space.
    pub fn amend(&self, id: TrialId, params: Params) -> Result<()> {
        self.make(id, Deed::Amend(params)).map(drop)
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
        let (result, program) = (self.job.lens.goal.judge(result), self.job.version().in_doubt());
        let unsaved = Trial::unsaved(params.clone(), origin).measured(result.clone());
        let adopted = self.make(unsaved.id, Deed::Adopt { origin, params, result, program })?;
        Ok(adopted.unwrap_or(unsaved))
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
        let (owner, version) = (self.claims.owner.as_ref(), self.job.version());
        if owner.is_none() && !version.runs_a_command() {
            return;
        }
        // If this fails, the trials come free when the history is closed.
        let leave = |store: &mut Store| {
            version.leave(store)?;
            let Some(owner) = owner.filter(|owner| store.workers.has_enlisted(owner)) else {
                return Ok(());
            };
            for (id, task) in store.owned_by(owner)? {
                if std::thread::panicking() {
                    store.count_attempt(id, task, "its worker panicked")?;
                } else {
                    store.release(id)?;
                }
            }
            Ok(())
        };
        let _ = without_waiting(|| self.job.write(leave));
    }
}
