//! The `tasks` table.

use rusqlite::Row;

use super::{Store, check_name, count, from_json, to_json};
use crate::error::{Error, ErrorKind, name_hint};
use crate::history::{Stored, StoredTask, Study};
use crate::space::Space;
use crate::task::Neighbour;
use crate::task::{Profile, Task};

/// Where a task stands, for a tuner that follows it.
pub(crate) struct Progress {
    pub revision: i64,
    pub rewritten: i64,
    pub next_number: usize,
}

/// Reads `id, name, fingerprint, profile, recipe, features`.
fn read_task(row: &Row) -> Stored<(i64, Task)> {
    // Spectra from two recipes cannot be compared.
    let comparable = row.get::<_, Option<i64>>(4)? == Some(Profile::RECIPE.into());
    let task = Task {
        name: row.get(1)?,
        fingerprint: row.get(2)?,
        profile: if comparable { from_json(row, 3)? } else { None },
        features: from_json(row, 5)?,
    };
    Ok((row.get(0)?, task))
}

fn read_stored_task(row: &Row) -> Stored<StoredTask> {
    let (id, task) = read_task(row)?;
    Ok(StoredTask {
        id,
        task,
        space: from_json(row, 6)?,
        neighbours: from_json(row, 7)?,
        running: count(row, 8)?,
        complete: count(row, 9)?,
        failed: count(row, 10)?,
    })
}

fn deleted() -> Error {
    let message = "the task was deleted from the history during this run; start it again";
    Error::new(ErrorKind::NotFound, message)
}

impl Store<'_> {
    fn stored_tasks(&self, only: &str, params: impl rusqlite::Params) -> Stored<Vec<StoredTask>> {
        let sql = format!(
            "SELECT tasks.id, name, fingerprint, profile, recipe, features, space, neighbours,
                    count(*) FILTER (WHERE state = 'running'),
                    count(*) FILTER (WHERE state = 'complete'),
                    count(*) FILTER (WHERE state = 'failed')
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
        if let Some(task) = self.stored_tasks("study = ? AND name = ?", (study.id, name))?.pop() {
            return Ok(task);
        }
        let hint = name_hint(name, self.tasks(study.id)?.iter().map(StoredTask::name));
        let message = format!("study `{}` has no task `{name}`; {hint}", study.name);
        Err(Error::new(ErrorKind::NotFound, message).into())
    }

    pub fn task_ids(&self, study: i64) -> Stored<Vec<i64>> {
        self.all("SELECT id FROM tasks WHERE study = ? ORDER BY id", [study], |row| Ok(row.get(0)?))
    }

    /// The study's tasks that changed after a revision, but for one, and whether each was rewritten.
    pub fn changed_tasks(
        &self,
        study: i64,
        after: i64,
        except: i64,
    ) -> Stored<Vec<(i64, Task, bool)>> {
        let sql =
            "SELECT id, name, fingerprint, profile, recipe, features, rewritten > ?2 FROM tasks
                   WHERE study = ?1 AND revision > ?2 AND id != ?3";
        self.all(sql, [study, after, except], |row| {
            let (id, task) = read_task(row)?;
            Ok((id, task, row.get(6)?))
        })
    }

    /// Finds or creates a task, and adds to it what `given` knows about its data.
    pub fn enter_task(&self, study: i64, given: &Task) -> Stored<(i64, Task)> {
        check_name("task", &given.name)?;
        if given.features.iter().flatten().any(|feature| !feature.is_finite()) {
            let message = format!("task `{}`: every feature must be a finite number", given.name);
            return Err(Error::argument(message).into());
        }
        let (id, known) = self.find_version(study, given)?;
        let task = Task {
            name: known.name.clone(),
            fingerprint: given.fingerprint.clone().or_else(|| known.fingerprint.clone()),
            profile: given.profile.clone().or_else(|| known.profile.clone()),
            features: given.features.clone().or_else(|| known.features.clone()),
        };
        if task != known {
            let profile = task.profile.as_ref().map(to_json).transpose()?;
            let recipe = profile.as_ref().map(|_| Profile::RECIPE);
            let features = task.features.as_ref().map(to_json).transpose()?;
            self.execute(
                "UPDATE tasks SET fingerprint = ?, features = ?, profile = coalesce(?, profile),
                                  recipe = coalesce(?, recipe) WHERE id = ?",
                (&task.fingerprint, features, profile, recipe, id),
            )?;
            self.touch(id)?;
        }
        Ok((id, task))
    }

    /// Among `name`, `name@2` and so on, the task with these contents, or else a new one.
    fn find_version(&self, study: i64, given: &Task) -> Stored<(i64, Task)> {
        // `A` is the character after `@`.
        let mut versions = self.all(
            "SELECT id, name, fingerprint, profile, recipe, features FROM tasks
             WHERE study = ?1 AND name >= ?2 AND name < ?2 || 'A'
               AND (name = ?2 OR rtrim(name, '0123456789') = ?2 || '@') ORDER BY id",
            (study, &given.name),
            read_task,
        )?;
        let same_contents =
            |task: &Task| given.fingerprint.is_some() && task.fingerprint == given.fingerprint;
        let no_contradiction = |task: &Task| {
            task.name == given.name && (given.fingerprint.is_none() || task.fingerprint.is_none())
        };
        let found = (versions.iter().position(|(_, task)| same_contents(task)))
            .or_else(|| versions.iter().position(|(_, task)| no_contradiction(task)));
        if let Some(index) = found {
            return Ok(versions.swap_remove(index));
        }
        let mut name = given.name.clone();
        let mut version = 1;
        while versions.iter().any(|(_, task)| task.name == name) {
            version += 1;
            name = format!("{}@{version}", given.name);
        }
        self.execute("INSERT INTO tasks (study, name) VALUES (?, ?)", (study, &name))?;
        Ok((self.connection.last_insert_rowid(), Task::new(name)))
    }

    pub fn set_task_space(&self, task: i64, space: &Space) -> Stored<()> {
        let sql = "UPDATE tasks SET space = ?2 WHERE id = ?1 AND space IS NOT ?2";
        self.execute(sql, (task, to_json(space)?)).map(drop)
    }

    pub fn set_neighbours(&self, task: i64, neighbours: &[Neighbour]) -> Stored<()> {
        let sql = "UPDATE tasks SET neighbours = ? WHERE id = ?";
        self.execute(sql, (to_json(neighbours)?, task)).map(drop)
    }

    pub fn progress(&self, task: i64) -> Stored<Progress> {
        let sql = "SELECT revision, rewritten, next_number FROM tasks WHERE id = ?";
        let progress = self.first(sql, [task], |row| {
            let next_number = count(row, 2)?;
            Ok(Progress { revision: row.get(0)?, rewritten: row.get(1)?, next_number })
        })?;
        Ok(progress.ok_or_else(deleted)?)
    }

    /// Tells the tuners that follow the study that this task has changed. Gives the new revision.
    pub(super) fn touch(&self, task: i64) -> Stored<i64> {
        let sql = "SELECT study, studies.revision + 1 FROM tasks JOIN studies ON studies.id = study
                   WHERE tasks.id = ?";
        let (study, revision): (i64, i64) =
            self.first(sql, [task], |row| Ok(row.try_into()?))?.ok_or_else(deleted)?;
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
