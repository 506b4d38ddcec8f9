//! Who runs a trial, and what becomes of it when a run ends with no result.

use std::time::{Duration, SystemTime};

use super::Store;
use super::trials::{now, to_micros};
use crate::history::{NOBODY, Stored};
use crate::measurement::Measurement;
use crate::space::Space;
use crate::trial::{MOST_ATTEMPTS, State, Trial, TrialId};

const DIED: &str = "its worker died";

/// A running trial that nobody is running.
pub(crate) struct Abandoned {
    pub id: TrialId,
    /// Why its last run ended, if that has yet to be counted as an attempt.
    lost: Option<&'static str>,
}

impl Store<'_> {
    /// The task's trials that were given back, expired or lost their worker, oldest first.
    pub fn abandoned(&self, task: i64) -> Stored<Vec<Abandoned>> {
        let sql = "SELECT id, owner, expires <= ?2 FROM trials INDEXED BY claimed_trials
                   WHERE task = ?1 AND state = 'running'
                     AND (owner IS NOT NULL OR expires IS NOT NULL) ORDER BY number";
        let claimed: Vec<(i64, Option<String>, Option<bool>)> =
            self.all(sql, (task, to_micros(now())), |row| {
                Ok((row.get(0)?, row.get(1)?, row.get(2)?))
            })?;
        let owners = claimed
            .iter()
            .filter_map(|(_, owner, _)| owner.as_deref())
            .filter(|owner| *owner != NOBODY);
        let gone = self.workers.gone(self.connection, owners)?;
        let abandoned = claimed.iter().filter_map(|(id, owner, has_expired)| {
            let lost = match owner.as_deref() {
                Some(NOBODY) => None,
                Some(owner) if gone.contains(owner) => Some(DIED),
                _ if *has_expired == Some(true) => Some("it expired"),
                _ => return None,
            };
            Some(Abandoned { id: TrialId(*id), lost })
        });
        Ok(abandoned.collect())
    }

    /// Counts an attempt for each trial that expired or lost its worker. Gives those that fail.
    pub fn count_lost_attempts(&self, task: i64) -> Stored<Vec<Trial>> {
        let mut failed = Vec::new();
        for Abandoned { id, lost } in self.abandoned(task)? {
            let Some(cause) = lost else { continue };
            // Its last step is the last time that it is known to have trained.
            if let Some(until) = self.trial(id, None)?.0.active.filter(|_| cause == DIED) {
                self.charge(id, until)?;
            }
            let trial = self.count_attempt(id, task, cause)?;
            failed.extend((trial.state == State::Failed).then_some(trial));
        }
        Ok(failed)
    }

    /// Gives a trial back after a run with no result, or fails it if that was its last attempt.
    /// A run that got further than the one before starts the count again.
    pub fn count_attempt(&self, id: TrialId, task: i64, cause: &str) -> Stored<Trial> {
        let (trial, _) = self.running_trial(id, Some(task))?;
        let sql = "SELECT reached FROM trials WHERE id = ?";
        let before: Option<i64> = self.first(sql, [id.0], |row| row.get(0))?.flatten();
        let reached = self.steps(id)?.last_step().map(u64::cast_signed);
        let attempts = if reached > before { 1 } else { trial.attempts.saturating_add(1) };
        let sql = "UPDATE trials SET attempts = ?, reached = ? WHERE id = ?";
        self.execute(sql, (attempts, reached, id.0))?;
        if attempts >= MOST_ATTEMPTS {
            let reason = format!("no result in {attempts} attempts; in the last, {cause}");
            return self.finish(id, Measurement::failed(reason), now());
        }
        self.release(id)?;
        Ok(Trial { attempts, ..trial })
    }

    /// Starts an abandoned trial again under a new owner, to wait for `check`. It keeps its curve and
    /// its folder, unless they may be another objective's.
    pub fn restart(
        &self,
        trial: Trial,
        task: i64,
        owner: Option<&str>,
        check: Option<i64>,
    ) -> Stored<Trial> {
        let is_stale = trial.check != check;
        if is_stale && self.delete_steps(trial.id)? {
            self.mark_rewritten(task)?;
        }
        let (curve, dir) = (self.steps(trial.id)?, trial.dir.filter(|_| !is_stale));
        let step = curve.last_step();
        let trial = Trial { started: now(), active: None, check, curve, step, dir, ..trial };
        let sql = "UPDATE trials SET owner = ?, started = ?, expires = NULL, stopping = NULL,
                                     active = NULL
                   WHERE id = ?";
        self.execute(sql, (owner, to_micros(trial.started), trial.id.0))?;
        self.set_check(&trial).map(|()| trial)
    }

    /// Has a trial handed out again if it has no result after this long.
    pub fn set_expiry(&self, id: TrialId, expiry: Duration) -> Stored<()> {
        let expires = to_micros(SystemTime::now().checked_add(expiry));
        self.execute("UPDATE trials SET expires = ? WHERE id = ?", (expires, id.0)).map(drop)
    }

    /// Gives back the task's failed trials that fit a space and have attempts left, and counts
    /// them. Each keeps its reason until it has a new result, for `withdraw`. Only those that
    /// wait for `check` are the caller's objective's.
    pub fn reopen_failures(&self, task: i64, space: &Space, check: Option<i64>) -> Stored<usize> {
        let mut failures = self.trials(task)?;
        failures.retain(|trial| {
            trial.state == State::Failed
                && trial.check == check
                && trial.attempts < MOST_ATTEMPTS
                && space.check(&trial.params).is_ok()
        });
        for trial in &failures {
            let sql = "UPDATE trials SET state = 'running', owner = ? WHERE id = ?";
            self.execute(sql, (NOBODY, trial.id.0))?;
        }
        if !failures.is_empty() {
            self.mark_rewritten(task)?;
        }
        Ok(failures.len())
    }

    /// Ends an abandoned trial that can no longer be run. One that was reopened gets its failure
    /// back, and any other is deleted. True if the trial is kept.
    pub fn withdraw(&self, id: TrialId, task: i64) -> Stored<bool> {
        let sql = "UPDATE trials SET state = 'failed', owner = NULL
                   WHERE id = ? AND failure IS NOT NULL";
        match self.execute(sql, [id.0])? {
            0 => self.discard(id, task).map(|()| false),
            _ => self.mark_rewritten(task).map(|()| true),
        }
    }

    pub fn set_active(&self, id: TrialId, at: Option<SystemTime>) -> Stored<()> {
        self.execute("UPDATE trials SET active = ? WHERE id = ?", (to_micros(at), id.0)).map(drop)
    }

    pub fn release(&self, id: TrialId) -> Stored<()> {
        let sql = "UPDATE trials SET owner = ?, expires = NULL WHERE id = ?";
        self.execute(sql, (NOBODY, id.0)).map(drop)
    }

    /// Charges a running trial's task for the time from its start until it was cut off.
    pub fn charge(&self, id: TrialId, until: SystemTime) -> Stored<()> {
        let (trial, task) = self.running_trial(id, None)?;
        let time = trial.started.and_then(|started| until.duration_since(started).ok());
        let Some(seconds) = time.map(|time| time.as_secs_f64()) else { return Ok(()) };
        let sql = "UPDATE trials SET earlier = coalesce(earlier, 0) + ? WHERE id = ?";
        self.execute(sql, (seconds, id.0))?;
        self.add_interrupted(task, seconds)
    }

    /// Makes a trial that was handed out again its earlier run's once more, with no curve.
    pub fn restore(&self, id: TrialId, task: i64, started: Option<SystemTime>) -> Stored<()> {
        let sql = "UPDATE trials SET started = coalesce(?, started) WHERE id = ?";
        self.execute(sql, (to_micros(started), id.0))?;
        if self.delete_steps(id)? { self.mark_rewritten(task) } else { Ok(()) }
    }

    pub fn owner(&self, id: TrialId) -> Stored<Option<String>> {
        Ok(self.first("SELECT owner FROM trials WHERE id = ?", [id.0], |row| row.get(0))?.flatten())
    }

    /// Whether this trial, or else any that was not asked for, got its result in this very microsecond.
    pub fn has_ended_at(&self, id: Option<TrialId>, time: Option<SystemTime>) -> Stored<bool> {
        if let Some(id) = id {
            return Ok(self.trial(id, None)?.0.finished.is_some_and(|own| Some(own) == time));
        }
        let sql = "SELECT id FROM trials WHERE finished = ? AND started IS NULL LIMIT 1";
        Ok(self.first(sql, (to_micros(time),), |_| Ok(()))?.is_some())
    }

    /// The trials that a tuner is running, each with its task.
    pub fn owned_by(&self, owner: &str) -> Stored<Vec<(TrialId, i64)>> {
        let sql = "SELECT id, task FROM trials INDEXED BY owned_trials WHERE owner = ? AND state = 'running'";
        self.all(sql, (owner,), |row| Ok((TrialId(row.get(0)?), row.get(1)?)))
    }
}
