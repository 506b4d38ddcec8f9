//! A task's versions: which one a name means, and which one a description leads to.

use super::tasks::{TASK, read_task};
use super::{Store, check_name, from_json, to_json};
use crate::error::Error;
use crate::history::Stored;
use crate::task::{Likeness, Neighbour, Profile, Task, family, next_name, original};

impl Store<'_> {
    /// Every version of the task with this name, the newest last.
    pub fn versions(&self, study: i64, name: &str) -> Stored<Vec<(i64, Task)>> {
        // `A` is the character after `@`.
        let sql = format!(
            "SELECT {TASK} FROM tasks WHERE study = ?1 AND name >= ?2 AND name < ?2 || 'A'
             ORDER BY recency, id"
        );
        let mut versions = self.all(&sql, (study, family(name)), read_task)?;
        versions.retain(|(_, task)| family(&task.name) == family(name));
        Ok(versions)
    }

    /// The version that a name means: the newest, unless the name has a number.
    pub fn named_version(&self, study: i64, name: &str) -> Stored<Option<(i64, Task)>> {
        let mut versions = self.versions(study, name)?.into_iter();
        Ok(versions
            .rfind(|(_, task)| name == family(name) || original(&task.name) == original(name)))
    }

    /// A task by its id, with the id of its study.
    pub fn version(&self, id: i64) -> Stored<(i64, Task)> {
        let sql = format!("SELECT {TASK}, study FROM tasks WHERE id = ?");
        let found = self.first(&sql, [id], |row| Ok((row.get(9)?, read_task(row)?.1)))?;
        Ok(found.ok_or_else(super::tasks::deleted)?)
    }

    /// Whether two tasks are versions of one.
    pub(super) fn are_kin(&self, one: i64, other: i64) -> Stored<bool> {
        if one == other {
            return Ok(true);
        }
        let (one, other) = (self.version(one)?, self.version(other)?);
        Ok(one.0 == other.0 && family(&one.1.name) == family(&other.1.name))
    }

    /// The versions that `given` could go on from, the likeliest first.
    pub fn matching_versions(&self, study: i64, given: &Task) -> Stored<Vec<(i64, Task)>> {
        let is_bare = given.name == family(&given.name);
        let Some((named, _)) = self.named_version(study, &given.name)? else {
            return Ok(Vec::new());
        };
        let mut matching = Vec::new();
        for (id, task) in self.versions(study, &given.name)?.into_iter().rev() {
            let likeness = given.likeness(&task);
            let is_possible = match likeness {
                Likeness::Same => true,
                Likeness::Unknown => id == named || is_bare && !given.has_data(),
                Likeness::Different => false,
            };
            let naming = || given.objective.as_ref().map(|name| self.naming(id, &task, name));
            if is_possible && naming().transpose()? != Some(Likeness::Different) {
                let doubts = (
                    !is_bare && id != named,
                    likeness != Likeness::Same,
                    given.has_data() && given.fingerprint != task.fingerprint,
                    given.protocol.is_some() && task.protocol.is_none(),
                );
                matching.push((doubts, (id, task)));
            }
        }
        let least = matching.iter().map(|(doubts, _)| *doubts).min();
        Ok(matching
            .into_iter()
            .filter(|(doubts, _)| Some(*doubts) == least)
            .map(|(_, one)| one)
            .collect())
    }

    /// Whether a task's values are those of the metric `name`. Without a record, its trials tell.
    pub fn naming(&self, id: i64, task: &Task, name: &str) -> Stored<Likeness> {
        if let Some(known) = &task.objective {
            return Ok(if known == name { Likeness::Same } else { Likeness::Different });
        }
        let mut likeness = Likeness::Same;
        for trial in self.complete(id, None)? {
            match trial.metric(name) {
                metric if metric == trial.value => {}
                None if trial.metrics.values().all(|&other| Some(other) != trial.value) => {
                    likeness = Likeness::Unknown;
                }
                _ => return Ok(Likeness::Different),
            }
        }
        Ok(likeness)
    }

    /// The name that a new version would get: this one if it is free, and else the next number.
    pub fn free_name(&self, study: i64, name: &str) -> Stored<String> {
        if self.named_version(study, name)?.is_none() {
            return Ok(name.to_owned());
        }
        let versions = self.versions(study, name)?;
        Ok(next_name(family(name), versions.iter().map(|(_, task)| task.name())))
    }

    /// Finds or creates a task, and adds to it what `given` knows.
    pub fn enter_task(&self, study: i64, given: &Task) -> Stored<(i64, Task)> {
        let found = self.matching_versions(study, given)?.into_iter().next();
        let (id, known) = found.map_or_else(|| self.create_task(study, &given.name), Ok)?;
        Ok((id, self.describe_task(id, &known, given)?))
    }

    /// Makes a task, or a version that is its newest.
    pub fn create_task(&self, study: i64, name: &str) -> Stored<(i64, Task)> {
        check_name("task", name)?;
        let name = self.free_name(study, name)?;
        let sql = "INSERT INTO tasks (study, name) VALUES (?, ?) RETURNING id";
        let id = self.insert(sql, (study, &name))?;
        self.number_first_version(study, &name)?;
        self.make_newest(id)?;
        Ok((id, Task::new(name)))
    }

    /// Has the bare name mean this version.
    pub fn make_newest(&self, id: i64) -> Stored<()> {
        let (study, task) = self.version(id)?;
        match self.versions(study, &task.name)?.pop() {
            Some((newest, _)) if newest != id => self.set_recency(id, self.recency(newest)? + 1),
            _ => Ok(()),
        }
    }

    /// Orders a task's versions. Of equals, the one that was made later is the newer.
    pub fn recency(&self, id: i64) -> Stored<i64> {
        Ok(self
            .first("SELECT recency FROM tasks WHERE id = ?", [id], |row| row.get(0))?
            .unwrap_or(0))
    }

    pub fn set_recency(&self, id: i64, recency: i64) -> Stored<()> {
        self.execute("UPDATE tasks SET recency = ? WHERE id = ?", [recency, id])?;
        self.touch(id).map(drop)
    }

    /// Renames `acme` to `acme@1` once there is another version, since `acme` then means the newest.
    pub(super) fn number_first_version(&self, study: i64, name: &str) -> Stored<()> {
        let (bare, versions) = (family(name), self.versions(study, name)?);
        let first = versions.iter().find(|(_, task)| task.name == bare);
        let Some(&(id, _)) = first.filter(|_| versions.len() > 1) else { return Ok(()) };
        let (mut numbered, taken) =
            (format!("{bare}@1"), || versions.iter().map(|(_, task)| task.name()));
        if taken().any(|name| name == numbered) {
            numbered = next_name(bare, taken());
        }
        self.execute("UPDATE tasks SET name = ? WHERE id = ?", (&numbered, id))?;
        let sql = "SELECT id, neighbours FROM tasks WHERE study = ?";
        let lists: Vec<(i64, Vec<Neighbour>)> =
            self.all(sql, [study], |row| Ok((row.get(0)?, from_json(row, 1)?)))?;
        for (other, mut neighbours) in lists {
            if let Some(neighbour) = neighbours.iter_mut().find(|one| one.task == bare) {
                neighbour.task.clone_from(&numbered);
                self.set_neighbours(other, &neighbours)?;
            }
        }
        self.touch(id).map(drop)
    }

    /// Adds what `given` knows to a stored task.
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
            fixed: given.fixed.clone().or_else(|| known.fixed.clone()),
            objective: given.objective.clone().or_else(|| known.objective.clone()),
        };
        if task != *known {
            let profile = task.profile.as_ref().map(to_json).transpose()?;
            let recipe = profile.as_ref().map(|_| Profile::RECIPE);
            let features = task.features.as_ref().map(to_json).transpose()?;
            let protocol = task.protocol.as_ref().map(to_json).transpose()?;
            let fixed = task.fixed.as_ref().map(to_json).transpose()?;
            self.execute(
                "UPDATE tasks SET fingerprint = ?, features = ?, profile = coalesce(?, profile),
                                  recipe = coalesce(?, recipe), protocol = ?, fixed = ?, objective = ?
                 WHERE id = ?",
                (&task.fingerprint, features, profile, recipe, protocol, fixed, &task.objective, id),
            )?;
            self.touch(id)?;
        }
        Ok(task)
    }
}
