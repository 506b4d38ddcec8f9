//! The `steps` table: the curves of running trials. A step changes no revision that a model
//! depends on.

use super::{Store, from_json, to_json};
use crate::curve::{Curve, check_step};
use crate::history::Stored;
use crate::trial::TrialId;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Its revision, trial, step and value.
type ChangedStep = (i64, TrialId, u64, Option<f64>);

impl Store<'_> {
    /// Adds a value to a running trial's curve, or replaces the one of that step.
    pub fn add_step(&self, id: TrialId, task: i64, step: u64, value: f64) -> Stored<()> {
        let sql = "UPDATE tasks SET curve_revision = curve_revision + 1 WHERE id = ?";
        self.execute(sql, [task])?;
        self.execute(
            "INSERT INTO steps (trial, step, value, task, revision)
             VALUES (?1, ?2, ?3, ?4, (SELECT curve_revision FROM tasks WHERE id = ?4))
             ON CONFLICT (trial, step) DO UPDATE SET value = excluded.value, revision = excluded.revision",
            (id.0, check_step(step)?, value.is_finite().then_some(value), task),
        )
        .map(drop)
    }

    pub fn steps(&self, id: TrialId) -> Stored<Curve> {
        let read = |row: &super::Row| Ok((row.get::<i64>(0)?.cast_unsigned(), row.get(1)?));
        Ok(self.all("SELECT step, value FROM steps WHERE trial = ?", [id.0], read)?.into())
    }

    /// The task's steps after a revision of its curves, in the order in which they came: each
    /// with its revision, its trial, its number and its value.
    pub fn changed_steps(&self, task: i64, after: i64) -> Stored<Vec<ChangedStep>> {
        let sql = "SELECT revision, trial, step, value FROM steps WHERE task = ? AND revision > ?
                   ORDER BY revision";
        self.all(sql, [task, after], |row| {
            let step = row.get::<i64>(2)?.cast_unsigned();
            Ok((row.get(0)?, TrialId(row.get(1)?), step, row.get(3)?))
        })
    }

    /// True if there were any.
    pub(super) fn delete_steps(&self, id: TrialId) -> Stored<bool> {
        Ok(self.execute("DELETE FROM steps WHERE trial = ?", [id.0])? > 0)
    }

    /// Keeps the rule for stopping a trial whose steps will come with no tuner at hand.
    pub fn set_stopping(&self, id: TrialId, rule: &impl Serialize) -> Stored<()> {
        self.execute("UPDATE trials SET stopping = ? WHERE id = ?", (to_json(rule)?, id.0))
            .map(drop)
    }

    pub fn stopping<T: DeserializeOwned>(&self, id: TrialId) -> Stored<Option<T>> {
        let sql = "SELECT stopping FROM trials WHERE id = ?";
        Ok(self.first(sql, [id.0], |row| from_json(row, 0))?.flatten())
    }
}
