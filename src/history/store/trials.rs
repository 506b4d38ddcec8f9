//! The `trials` table.

use std::collections::HashMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use xxhash_rust::xxh3::xxh3_128;

use super::{Row, Store, count, from_json, from_json_or_empty, from_word, to_json, to_json_unless};
use crate::error::{Error, ErrorKind};
use crate::history::Stored;
use crate::measurement::Measurement;
use crate::secret::masked;
use crate::space::{Params, Space};
use crate::trial::{Origin, State, Trial, TrialId};

pub(crate) const MOST_TRIALS: usize = 100_000;

macro_rules! select_trials {
    ($rest:literal) => {
        concat!(
            "SELECT id, number, state, origin, params, value, failure, started, finished, \
             metrics, step, seconds, attempts, task, curve, recheck, dir, active FROM trials ",
            $rest
        )
    };
}

/// The time, as exactly as the history keeps it.
pub(crate) fn now() -> Option<SystemTime> {
    to_time(to_micros(Some(SystemTime::now())))
}

pub(super) fn to_micros(time: Option<SystemTime>) -> Option<i64> {
    time?.duration_since(UNIX_EPOCH).ok()?.as_micros().try_into().ok()
}

pub(super) fn to_time(micros: Option<i64>) -> Option<SystemTime> {
    UNIX_EPOCH.checked_add(Duration::from_micros(micros?.try_into().ok()?))
}

fn read_trial(row: &Row) -> Stored<Trial> {
    let mut trial = Trial::unsaved(from_json(row, 4)?, from_word(row, 3)?);
    (trial.id, trial.number) = (TrialId(row.get(0)?), count(row, 1)?);
    (trial.state, trial.attempts) = (from_word(row, 2)?, row.get(12)?);
    (trial.started, trial.check) = (to_time(row.get(7)?), row.get(15)?);
    trial.dir = row.get::<Option<String>>(16)?.map(Into::into);
    // A failure that is to be run again keeps its old result in the row.
    if trial.state == State::Running {
        trial.active = to_time(row.get(17)?);
    } else {
        trial.value = row.get(5)?;
        // Earlier formats stored it as it was printed.
        trial.failure = row.get::<Option<String>>(6)?.as_deref().map(masked);
        trial.finished = to_time(row.get(8)?);
        trial.metrics = from_json_or_empty(row, 9)?;
        trial.curve = from_json_or_empty(row, 14)?;
        trial.step = row.get::<Option<i64>>(10)?.map(i64::cast_unsigned);
        trial.seconds = row.get(11)?;
    }
    Ok(trial)
}

fn metrics_json(trial: &Trial) -> Stored<Option<String>> {
    to_json_unless(trial.metrics.is_empty(), &trial.metrics)
}

fn curve_json(trial: &Trial) -> Stored<Option<String>> {
    to_json_unless(trial.curve.is_empty() || trial.state == State::Running, &trial.curve)
}

/// JSON would silently turn a number that is not finite into null.
pub(crate) fn params_json(params: &Params) -> Stored<String> {
    match params.iter().find(|(_, value)| !value.is_finite()) {
        None => to_json(params),
        Some((name, value)) => {
            let message = format!("parameter `{name}`: {value} cannot be stored; write it as text");
            Err(Error::argument(message).into())
        }
    }
}

impl Store<'_> {
    /// In the order of their numbers.
    pub fn each_trial(&self, task: i64, mut visit: impl FnMut(Trial) -> Stored<()>) -> Stored<()> {
        let sql = select_trials!("WHERE task = ? ORDER BY number");
        let mut running = Vec::new();
        let with_steps = "SELECT DISTINCT trial FROM steps WHERE task = ?";
        for id in self.all(with_steps, [task], |row| Ok(TrialId(row.get(0)?)))? {
            running.push((id, self.steps(id)?));
        }
        let mut runs: HashMap<u128, usize> = HashMap::new();
        self.each(sql, [task], |row| {
            let mut trial = read_trial(row)?;
            let earlier = runs.entry(xxh3_128(row.get_ref(4)?.as_bytes()?)).or_default();
            (trial.repeat, *earlier) = (*earlier, *earlier + 1);
            if let Some(index) = running.iter().position(|(id, _)| *id == trial.id) {
                trial.curve = running.swap_remove(index).1;
                trial.step = trial.curve.last_step();
            }
            visit(trial)
        })
    }

    pub fn trials(&self, task: i64) -> Stored<Vec<Trial>> {
        let mut trials = Vec::new();
        self.each_trial(task, |trial| {
            trials.push(trial);
            Ok(())
        })?;
        Ok(trials)
    }

    /// The task's trials that were added or that finished after a revision.
    pub fn changed_trials(
        &self,
        task: i64,
        after: i64,
        mut visit: impl FnMut(Trial),
    ) -> Stored<()> {
        let sql = select_trials!("WHERE task = ? AND revision > ?");
        self.each(sql, [task, after], |row| read_trial(row).map(&mut visit))
    }

    /// A trial and its task, which must be a version of `within` if that is given.
    pub fn trial(&self, id: TrialId, within: Option<i64>) -> Stored<(Trial, i64)> {
        let read = |row: &Row| Ok((read_trial(row)?, row.get(13)?));
        let message = match self.first(select_trials!("WHERE id = ?"), [id.0], read)? {
            Some((trial, task)) if within.map_or(Ok(true), |own| self.are_kin(own, task))? => {
                return Ok((trial, task));
            }
            Some(_) => format!("trial {id} belongs to another task; use that task's tuner"),
            None => format!("the history has no trial with the id {id}; use an id that ask gave"),
        };
        Err(Error::new(ErrorKind::NotFound, message).into())
    }

    /// How many of a task's trials before this number have a setting.
    pub fn count_runs(&self, task: i64, params: &Params, before: usize) -> Stored<usize> {
        let sql = "SELECT count(*) FROM trials WHERE task = ? AND number < ? AND params = ?";
        let arguments = (task, before as i64, params_json(params)?);
        Ok(self.first(sql, arguments, |row| count(row, 0))?.unwrap_or(0))
    }

    /// Fills in [`Trial::repeat`]. Trials of other origins never repeat a setting.
    pub fn with_repeat(&self, mut trial: Trial, task: i64) -> Stored<Trial> {
        if matches!(trial.origin, Origin::User | Origin::Rerun | Origin::Repeat) {
            trial.repeat = self.count_runs(task, &trial.params, trial.number)?;
        }
        Ok(trial)
    }

    /// The trials that wait for a check, in the order of their numbers.
    pub fn waiting(&self, task: i64, check: i64) -> Stored<Vec<Trial>> {
        self.all(
            select_trials!("WHERE task = ? AND recheck = ? ORDER BY number"),
            [task, check],
            read_trial,
        )
    }

    pub(super) fn set_check(&self, trial: &Trial) -> Stored<()> {
        self.execute("UPDATE trials SET recheck = ? WHERE id = ?", (trial.check, trial.id.0))
            .map(drop)
    }

    pub fn set_dir(&self, trial: &Trial) -> Stored<()> {
        let dir = trial.dir().and_then(|dir| dir.to_str());
        self.execute("UPDATE trials SET dir = ? WHERE id = ?", (dir, trial.id.0)).map(drop)
    }

    /// The same as [`trial`](Self::trial), with a running trial's steps so far.
    pub fn whole_trial(&self, id: TrialId, within: Option<i64>) -> Stored<Trial> {
        let (mut trial, task) = self.trial(id, within)?;
        if trial.state == State::Running {
            trial.curve = self.steps(id)?;
            trial.step = trial.curve.last_step();
        }
        self.with_repeat(trial, task)
    }

    pub fn running_trial(&self, id: TrialId, within: Option<i64>) -> Stored<(Trial, i64)> {
        let (trial, task) = self.trial(id, within)?;
        let result = match (trial.state, trial.value) {
            (State::Running, _) => return Ok((trial, task)),
            (_, Some(value)) => format!("already has the value {value:?}"),
            (State::Stopped, _) => "was stopped early".to_owned(),
            (_, None) => "has already failed".to_owned(),
        };
        let message = format!("trial {id} {result}, and a result is final; ask for a new trial");
        Err(Error::new(ErrorKind::Conflict, message).into())
    }

    /// Appends trials to a task and gives each its id. Each takes the next number, or keeps its
    /// own if that is higher. `owner` runs those that have not finished.
    pub fn add_trials(&self, task: i64, trials: &mut [Trial], owner: Option<&str>) -> Stored<()> {
        let revision = self.touch(task)?;
        let mut next_number = self.progress(task)?.next_number;
        let sql =
            "INSERT INTO trials (task, number, state, origin, params, value, failure, started,
                                 finished, metrics, step, seconds, attempts, owner, revision, curve)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id";
        for trial in trials {
            trial.number = trial.number.max(next_number);
            if trial.number >= MOST_TRIALS {
                let message =
                    format!("a task holds at most {MOST_TRIALS} trials; start a new task");
                return Err(Error::new(ErrorKind::TooLarge, message).into());
            }
            trial.id = TrialId(self.insert(
                sql,
                (
                    task,
                    trial.number as i64,
                    trial.state.name(),
                    trial.origin.name(),
                    params_json(&trial.params)?,
                    trial.value,
                    &trial.failure,
                    to_micros(trial.started),
                    to_micros(trial.finished),
                    metrics_json(trial)?,
                    trial.step.map(u64::cast_signed),
                    trial.seconds,
                    trial.attempts,
                    owner.filter(|_| trial.state == State::Running),
                    revision,
                    curve_json(trial)?,
                ),
            )?);
            if trial.check.is_some() {
                self.set_check(trial)?;
            }
            if trial.dir.is_some() {
                self.set_dir(trial)?;
            }
            for &(step, value) in trial.curve().iter().filter(|_| trial.state == State::Running) {
                self.add_step(trial.id, task, step, value.unwrap_or(f64::NAN))?;
            }
            next_number = trial.number + 1;
        }
        let sql = "UPDATE tasks SET next_number = ? WHERE id = ?";
        self.execute(sql, [next_number as i64, task]).map(drop)
    }

    /// Gives a running trial its result, which may move it to another version of its task.
    pub fn finish(
        &self,
        id: TrialId,
        result: Measurement,
        at: Option<SystemTime>,
    ) -> Stored<Trial> {
        let (trial, task) = self.running_trial(id, None)?;
        let result = self.goal(task)?.judge(result.checked()?);
        let metric = result.value_of.clone();
        let mut trial = Trial { curve: self.steps(id)?, finished: at, ..trial }.measured(result);
        let sql = "SELECT earlier FROM trials WHERE id = ? AND earlier IS NOT NULL";
        if let Some(earlier) = self.first(sql, [id.0], |row| row.get::<f64>(0))? {
            trial.seconds = Some(earlier + trial.time_spent().unwrap_or(0.0));
            self.add_interrupted(task, -earlier)?;
        }
        if !trial.curve.is_empty() {
            self.delete_steps(id)?;
        }
        self.execute(
            "UPDATE trials SET state = ?, value = ?, failure = ?, finished = ?, metrics = ?,
                               step = ?, seconds = ?, curve = ?, revision = ?, owner = NULL,
                               expires = NULL, stopping = NULL, earlier = NULL, active = NULL
             WHERE id = ?",
            (
                trial.state.name(),
                trial.value,
                &trial.failure,
                to_micros(trial.finished),
                metrics_json(&trial)?,
                trial.step.map(u64::cast_signed),
                trial.seconds,
                curve_json(&trial)?,
                self.touch(task)?,
                id.0,
            ),
        )?;
        match self.review(&trial, task, metric.as_deref())? {
            true => self.whole_trial(id, None),
            false => self.with_repeat(trial, task),
        }
    }

    pub fn amend(&self, id: TrialId, task: i64, params: &Params) -> Stored<()> {
        let (trial, task) = self.running_trial(id, Some(task))?;
        if trial.params == *params {
            return Ok(());
        }
        self.execute("UPDATE trials SET params = ? WHERE id = ?", (params_json(params)?, id.0))?;
        self.mark_rewritten(task)
    }

    pub fn discard(&self, id: TrialId, task: i64) -> Stored<()> {
        self.delete_trial(id, self.running_trial(id, Some(task))?.1)
    }

    pub fn delete_trial(&self, id: TrialId, task: i64) -> Stored<()> {
        self.execute("DELETE FROM trials WHERE id = ?", [id.0])?;
        self.mark_rewritten(task)
    }

    /// Puts a later record of a trial in its place, under the same number.
    #[cfg(feature = "files")]
    pub fn replace_trial(&self, task: i64, old: &Trial, new: Trial) -> Stored<()> {
        let (sql, next) =
            ("UPDATE tasks SET next_number = ? WHERE id = ?", self.progress(task)?.next_number);
        self.delete_trial(old.id, task)?;
        self.execute(sql, [0, task])?;
        self.add_trials(
            task,
            &mut [Trial { number: old.number, ..new }],
            Some(crate::history::NOBODY),
        )?;
        self.execute(sql, [next as i64, task]).map(drop)
    }

    pub fn count_trials(&self, task: i64, state: State) -> Stored<usize> {
        let sql = "SELECT count(*) FROM trials WHERE task = ? AND state = ?";
        Ok(self.first(sql, (task, state.name()), |row| count(row, 0))?.unwrap_or(0))
    }

    /// Whether some trial's result or curve counts.
    pub fn has_results(&self, task: i64) -> Stored<bool> {
        let sql = "SELECT id FROM trials WHERE task = ? AND state IN ('complete', 'stopped')
                     AND recheck IS NULL LIMIT 1";
        Ok(self.first(sql, [task], |_| Ok(()))?.is_some())
    }

    /// The task's complete trials within a space, but for those that wait for a check.
    pub fn complete(&self, task: i64, space: Option<&Space>) -> Stored<Vec<Trial>> {
        let mut trials = self.trials(task)?;
        trials.retain(|trial| trial.counts_in(space));
        Ok(trials)
    }
}
