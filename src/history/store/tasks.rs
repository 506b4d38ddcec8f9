//! The `tasks` table.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Row, Store, count, from_json, from_json_or_empty, from_word, to_json, to_json_unless};
use crate::error::{Error, ErrorKind, name_hint};
use crate::goal::Goal;
use crate::history::{Stored, StoredTask, Study};
use crate::space::Space;
use crate::task::Neighbour;
use crate::task::{Profile, Task};
use crate::trial::Direction;

/// Where a task stands, for a tuner that follows it.
pub(crate) struct Progress {
    pub revision: i64,
    pub rewritten: i64,
    pub next_number: usize,
    /// The training time of runs that ended with no result.
    pub interrupted: f64,
}

/// The columns that [`read_task`] reads.
pub(super) const TASK: &str =
    "tasks.id, name, fingerprint, profile, recipe, features, protocol, fixed, objective";

pub(super) fn read_task(row: &Row) -> Stored<(i64, Task)> {
    // Spectra from two recipes cannot be compared.
    let comparable = row.get::<Option<i64>>(4)? == Some(Profile::RECIPE.into());
    let task = Task {
        name: row.get(1)?,
        fingerprint: row.get(2)?,
        profile: if comparable { from_json(row, 3)? } else { None },
        features: from_json(row, 5)?,
        protocol: from_json(row, 6)?,
        fixed: from_json(row, 7)?,
        objective: row.get(8)?,
    };
    Ok((row.get(0)?, task))
}

fn read_stored_task(row: &Row) -> Stored<StoredTask> {
    let (id, task) = read_task(row)?;
    Ok(StoredTask {
        id,
        task,
        space: from_json(row, 9)?,
        neighbours: from_json(row, 10)?,
        running: count(row, 11)?,
        complete: count(row, 12)?,
        failed: count(row, 13)?,
        stopped: count(row, 14)?,
        goal: from_json_or_empty(row, 15)?,
    })
}

pub(super) fn deleted() -> Error {
    let message = "the task was deleted from the history during this run; start it again";
    Error::new(ErrorKind::NotFound, message)
}

impl Store<'_> {
    fn stored_tasks(&self, only: &str, params: impl super::Arguments) -> Stored<Vec<StoredTask>> {
        let sql = format!(
            "SELECT {TASK}, space, neighbours,
                    count(*) FILTER (WHERE state = 'running'),
                    count(*) FILTER (WHERE state = 'complete'),
                    count(*) FILTER (WHERE state = 'failed'),
                    count(*) FILTER (WHERE state = 'stopped'), goal
             FROM tasks LEFT JOIN trials ON trials.task = tasks.id
             WHERE {only} GROUP BY tasks.id ORDER BY tasks.id"
        );
        self.all(&sql, params, read_stored_task)
    }

    /// Oldest first.
    pub fn tasks(&self, study: i64) -> Stored<Vec<StoredTask>> {
        self.stored_tasks("study = ?", [study])
    }

    pub fn task(&self, study: &Study, name: &str) -> Stored<StoredTask> {
        if let Some((id, _)) = self.named_version(study.id, name)?
            && let Some(task) = self.stored_tasks("tasks.id = ?", [id])?.pop()
        {
            return Ok(task);
        }
        let hint = name_hint(name, self.tasks(study.id)?.iter().map(StoredTask::name));
        let message = format!("study `{}` has no task `{name}`; {hint}", study.name);
        Err(Error::new(ErrorKind::NotFound, message).into())
    }

    pub fn task_ids(&self, study: i64) -> Stored<Vec<i64>> {
        self.all("SELECT id FROM tasks WHERE study = ? ORDER BY id", [study], |row| row.get(0))
    }

    /// The study's tasks that changed after a revision, but for one, and whether each was rewritten.
    pub fn changed_tasks(
        &self,
        study: i64,
        after: i64,
        except: i64,
    ) -> Stored<Vec<(i64, Task, bool)>> {
        let sql = format!(
            "SELECT {TASK}, rewritten > ?2 FROM tasks WHERE study = ?1 AND revision > ?2 AND id != ?3"
        );
        self.all(&sql, [study, after, except], |row| {
            let (id, task) = read_task(row)?;
            Ok((id, task, row.get(9)?))
        })
    }

    pub fn task_space(&self, task: i64) -> Stored<Option<Space>> {
        let sql = "SELECT space FROM tasks WHERE id = ?";
        Ok(self.first(sql, [task], |row| from_json(row, 0))?.flatten())
    }

    pub fn set_task_space(&self, task: i64, space: &Space) -> Stored<()> {
        let sql = "UPDATE tasks SET space = ?2 WHERE id = ?1 AND space IS DISTINCT FROM ?2";
        self.execute(sql, (task, to_json(space)?)).map(drop)
    }

    pub fn goal(&self, task: i64) -> Stored<Goal> {
        let sql = "SELECT goal FROM tasks WHERE id = ?";
        Ok(self.first(sql, [task], |row| from_json_or_empty(row, 0))?.unwrap_or_default())
    }

    pub fn set_goal(&self, task: i64, goal: &Goal) -> Stored<()> {
        let sql = "UPDATE tasks SET goal = ?2 WHERE id = ?1 AND goal IS DISTINCT FROM ?2";
        self.execute(sql, (task, to_json_unless(goal.is_empty(), goal)?)).map(drop)
    }

    /// The direction of the task's study.
    pub fn direction(&self, task: i64) -> Stored<Direction> {
        let sql =
            "SELECT direction FROM tasks JOIN studies ON studies.id = study WHERE tasks.id = ?";
        Ok(self.first(sql, [task], |row| from_word(row, 0))?.ok_or_else(deleted)?)
    }

    /// What the task was last tuned with beside its own history.
    pub fn sources<T: DeserializeOwned>(&self, task: i64) -> Stored<Option<T>> {
        let sql = "SELECT sources FROM tasks WHERE id = ?";
        Ok(self.first(sql, [task], |row| from_json(row, 0))?.flatten())
    }

    pub fn set_sources(&self, task: i64, sources: &impl Serialize) -> Stored<()> {
        let sql = "UPDATE tasks SET sources = ?2 WHERE id = ?1 AND sources IS DISTINCT FROM ?2";
        self.execute(sql, (task, to_json(sources)?)).map(drop)
    }

    /// Charges the task for training that gave no result.
    pub fn add_interrupted(&self, task: i64, seconds: f64) -> Stored<()> {
        self.execute(
            "UPDATE tasks SET interrupted = interrupted + ? WHERE id = ?",
            (seconds, task),
        )?;
        self.touch(task).map(drop)
    }

    pub fn set_neighbours(&self, task: i64, neighbours: &[Neighbour]) -> Stored<()> {
        let sql = "UPDATE tasks SET neighbours = ? WHERE id = ?";
        self.execute(sql, (to_json(neighbours)?, task)).map(drop)
    }

    pub fn progress(&self, task: i64) -> Stored<Progress> {
        let sql = "SELECT revision, rewritten, next_number, interrupted FROM tasks WHERE id = ?";
        let progress = self.first(sql, [task], |row| {
            let next_number = count(row, 2)?;
            Ok(Progress {
                revision: row.get(0)?,
                rewritten: row.get(1)?,
                next_number,
                interrupted: row.get(3)?,
            })
        })?;
        Ok(progress.ok_or_else(deleted)?)
    }

    /// Tells the tuners that follow the study that this task has changed. Gives the new revision.
    pub(super) fn touch(&self, task: i64) -> Stored<i64> {
        let sql = "SELECT study, studies.revision + 1 FROM tasks JOIN studies ON studies.id = study
                   WHERE tasks.id = ?";
        let (study, revision): (i64, i64) =
            self.first(sql, [task], |row| Ok((row.get(0)?, row.get(1)?)))?.ok_or_else(deleted)?;
        self.execute("UPDATE studies SET revision = ? WHERE id = ?", [revision, study])?;
        self.execute("UPDATE tasks SET revision = ? WHERE id = ?", [revision, task])?;
        Ok(revision)
    }

    /// Tells the task's tuners to read it again from the start.
    pub(super) fn mark_rewritten(&self, task: i64) -> Stored<()> {
        let revision = self.touch(task)?;
        self.execute("UPDATE tasks SET rewritten = ? WHERE id = ?", [revision, task]).map(drop)
    }

    pub fn delete_task(&self, study: i64, task: i64) -> Stored<()> {
        let revision = self.touch(task)?;
        self.execute("UPDATE studies SET pruned = ? WHERE id = ?", [revision, study])?;
        self.execute("DELETE FROM tasks WHERE id = ?", [task]).map(drop)
    }
}
