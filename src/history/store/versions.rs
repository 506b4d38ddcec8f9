//! Finding the stored task that a given one stands for, among `name`, `name@2` and so on.

use super::tasks::read_task;
use super::{Store, check_name, to_json};
use crate::error::Error;
use crate::history::Stored;
use crate::task::{Profile, Task, family, free_name};

impl Store<'_> {
    /// Every version of the task with this name, oldest first.
    pub fn versions(&self, study: i64, name: &str) -> Stored<Vec<(i64, Task)>> {
        // `A` is the character after `@`.
        let mut versions = self.all(
            "SELECT id, name, fingerprint, profile, recipe, features, protocol FROM tasks
             WHERE study = ?1 AND name >= ?2 AND name < ?2 || 'A' ORDER BY id",
            (study, family(name)),
            read_task,
        )?;
        versions.retain(|(_, task)| family(&task.name) == family(name));
        Ok(versions)
    }

    /// The name of the newest version of a task, unless that is the task itself.
    pub fn newer_version(&self, study: i64, name: &str) -> Stored<Option<String>> {
        Ok(self.versions(study, name)?.pop().map(|(_, task)| task.name).filter(|new| new != name))
    }

    /// The stored task that `given` goes on from, or else the name that it would be stored under.
    pub fn find_version(&self, study: i64, given: &Task) -> Stored<Result<(i64, Task), String>> {
        let mut versions = self.versions(study, &given.name)?;
        let free = free_name(&given.name, |name| versions.iter().any(|(_, t)| t.name == name));
        // Scores on unknown folds must not be mixed with those on known ones.
        versions.retain(|(_, task)| given.protocol.is_none() || task.protocol.is_some());
        Ok(given.find_among(&versions, |(_, task)| task).cloned().ok_or(free))
    }

    /// Finds or creates a task, and adds to it what `given` knows about its data.
    pub fn enter_task(&self, study: i64, given: &Task) -> Stored<(i64, Task)> {
        let (id, known) = match self.find_version(study, given)? {
            Ok(found) => found,
            Err(name) => self.create_task(study, name)?,
        };
        Ok((id, self.describe_task(id, &known, given)?))
    }

    pub fn create_task(&self, study: i64, name: String) -> Stored<(i64, Task)> {
        check_name("task", &name)?;
        let sql = "INSERT INTO tasks (study, name) VALUES (?, ?) RETURNING id";
        Ok((self.insert(sql, (study, &name))?, Task::new(name)))
    }

    /// Adds what `given` knows about its data to a stored task.
    pub fn describe_task(&self, id: i64, known: &Task, given: &Task) -> Stored<Task> {
        if given.features.iter().flatten().any(|feature| !feature.is_finite()) {
            let message = format!("task `{}`: every feature must be a finite number", given.name);
            return Err(Error::argument(message).into());
        }
        let task = Task {
            name: known.name.clone(),
            fingerprint: given.fingerprint.clone().or_else(|| known.fingerprint.clone()),
            profile: given.profile.clone().or_else(|| known.profile.clone()),
            features: given.features.clone().or_else(|| known.features.clone()),
            protocol: given.protocol.clone().or_else(|| known.protocol.clone()),
        };
        if task != *known {
            let profile = task.profile.as_ref().map(to_json).transpose()?;
            let recipe = profile.as_ref().map(|_| Profile::RECIPE);
            let features = task.features.as_ref().map(to_json).transpose()?;
            let protocol = task.protocol.as_ref().map(to_json).transpose()?;
            self.execute(
                "UPDATE tasks SET fingerprint = ?, features = ?, profile = coalesce(?, profile),
                                  recipe = coalesce(?, recipe), protocol = ? WHERE id = ?",
                (&task.fingerprint, features, profile, recipe, protocol, id),
            )?;
            self.touch(id)?;
        }
        Ok(task)
    }
}
