//! Which stored task, if any, an imported one is. A shared name is not enough: two people may each
//! have an `acme`.

use std::collections::{HashMap, HashSet};
use std::time::SystemTime;

use super::batch::{Columns, Entry, TaskBatch};
use super::merge::{bits, setting_digest};
use crate::history::{Store, Stored};
use crate::task::{Likeness, Task, family, original};
use crate::trial::{State, Trial};

/// Places the tasks of one study of a file.
pub(super) struct Placement<'a> {
    pub store: &'a Store<'a>,
    pub study: i64,
    pub columns: &'a Columns,
    /// An export holds whole tasks. Another file may hold a task's next trials alone.
    pub has_whole_tasks: bool,
    /// Whether the user said which task the trials go to.
    pub is_directed: bool,
    /// Where the file's tasks have gone so far.
    pub placed: Vec<Placed>,
    pub notes: Vec<String>,
}

pub(super) struct Placed {
    pub id: i64,
    given: Task,
    recency: i64,
    is_new: bool,
    /// The version that the bare name meant just before.
    newest: Option<(i64, Task)>,
}

impl Placement<'_> {
    /// Finds or creates the task that a batch goes to. True if it is new.
    pub fn enter(&mut self, batch: &TaskBatch) -> Stored<(i64, bool)> {
        let given = batch.details.task(&batch.name);
        let newest = self.store.named_version(self.study, family(&given.name))?;
        let found = self.find(batch, &given)?;
        let is_new = found.is_none();
        let (id, known) =
            found.map_or_else(|| self.store.create_task(self.study, &given.name), Ok)?;
        if is_new && known.name != given.name {
            self.notes.push(format!(
                "the history has another task `{}`, so the file's is kept apart as `{}`",
                given.name, known.name
            ));
        }
        self.store.describe_task(id, &known, &given)?;
        self.placed.push(Placed { id, given, recency: batch.details.recency, is_new, newest });
        Ok((id, is_new))
    }

    /// Decides which version each bare name means after an export's import. `grown` are the tasks
    /// that got trials.
    pub fn order_versions(&self, grown: &[i64]) -> Stored<()> {
        let mut families: HashMap<&str, Vec<&Placed>> = HashMap::new();
        for placed in &self.placed {
            families.entry(family(&placed.given.name)).or_default().push(placed);
        }
        for mut versions in families.into_values() {
            let before = &versions[0].newest;
            versions.sort_by_key(|version| version.recency);
            let theirs = versions[versions.len() - 1];
            if !versions.iter().any(|version| version.is_new || grown.contains(&version.id)) {
                continue;
            }
            versions.iter().try_for_each(|version| self.store.make_newest(version.id))?;
            // A version that the file lacks stays the newest, unless the data has changed since.
            if let Some((id, ours)) = before
                && versions.iter().all(|version| version.id != *id)
                && !(theirs.given.likeness(ours) == Likeness::Different
                    && self.last_run(theirs.id)? > self.last_run(*id)?)
            {
                self.store.make_newest(*id)?;
            }
        }
        Ok(())
    }

    fn last_run(&self, task: i64) -> Stored<Option<SystemTime>> {
        Ok(self.store.trials(task)?.iter().filter_map(Trial::started).max())
    }

    /// A version whose trials show that it is this task, or else one that its data or its name
    /// vouches for and nothing contradicts. In doubt there is none, since a wrong merge gives a
    /// wrong best.
    fn find(&mut self, batch: &TaskBatch, given: &Task) -> Stored<Option<(i64, Task)>> {
        let named = self.store.named_version(self.study, &given.name)?.map(|(id, _)| id);
        // A bare name means the newest version, but in an export the only one that there was.
        let is_namesake = |(id, task): &(i64, Task)| match self.has_whole_tasks && !self.is_directed
        {
            true => original(&task.name) == original(&given.name),
            false => Some(*id) == named,
        };
        let mut versions = self.store.versions(self.study, &given.name)?;
        versions.retain(|(id, task)| {
            self.placed.iter().all(|placed| placed.id != *id)
                && given.likeness(task) != Likeness::Different
        });
        versions.sort_by_key(is_namesake);
        let mut vouched = None;
        for version in versions.into_iter().rev() {
            let (id, task) = &version;
            let stored = self.store.trials(*id)?;
            let likeness = self.compare(batch, &stored);
            let is_told = is_namesake(&version) && self.is_directed;
            if likeness == Likeness::Same || (is_told && given.name != family(&given.name)) {
                return Ok(Some(version));
            }
            let (programs, theirs) = (self.store.programs(*id)?, &batch.details.programs);
            let shares_a_program = programs.is_empty()
                || theirs.is_empty()
                || programs
                    .iter()
                    .any(|own| theirs.iter().any(|(one, _)| one.repeats(&own.program)));
            // Where only one of the two records its folds, the same rows prove nothing.
            let has_same_data = given.likeness(task) == Likeness::Same
                && given.protocol.is_some() == task.protocol.is_some();
            let are_both_filled = stored.iter().any(|trial| trial.state != State::Running)
                && !batch.entries.is_empty();
            let has_same_name = is_namesake(&version)
                && given.features().zip(task.features()).is_none_or(|(a, b)| a == b)
                && !(self.has_whole_tasks && are_both_filled);
            let is_possible = likeness == Likeness::Unknown && shares_a_program;
            if vouched.is_none() && (is_told || (is_possible && (has_same_data || has_same_name))) {
                vouched = Some((version, are_both_filled && !is_told && !has_same_data));
            }
        }
        if let Some(((_, task), true)) = &vouched {
            self.notes.push(format!(
                "the file shares no trial with the stored task `{}`, and is added to it by name; \
                 --task NAME imports a task under another name",
                task.name
            ));
        }
        Ok(vouched.map(|(version, _)| version))
    }

    /// Two tasks are the same if they share the very run of a trial. Otherwise the settings that
    /// both have completed vote, by whether their values agree.
    fn compare(&self, batch: &TaskBatch, stored: &[Trial]) -> Likeness {
        let (mut runs, mut settings, mut results) =
            (HashSet::new(), HashSet::new(), HashSet::new());
        // One that waits for a check may yet move to another version.
        for trial in stored.iter().filter(|trial| trial.check.is_none()) {
            let setting = setting_digest(&trial.params);
            runs.extend(trial.started.map(|started| (setting, started)));
            if let Some(value) = trial.value {
                settings.insert(setting);
                results.insert((setting, bits(value)));
            }
        }
        let (mut votes, mut is_compared, mut unmatched) = (0_i64, false, results.clone());
        let is_checked = |entry: &&Entry| !batch.details.checks.contains_key(&entry.trial.number);
        for entry in batch.entries.iter().filter(is_checked) {
            let setting = setting_digest(&self.columns.params(entry.cells.clone()));
            if entry.trial.started.is_some_and(|started| runs.contains(&(setting, started))) {
                return Likeness::Same;
            }
            if let Some(value) = entry.trial.value.filter(|_| settings.contains(&setting)) {
                is_compared = true;
                votes += if results.contains(&(setting, bits(value))) { 1 } else { -1 };
                unmatched.remove(&(setting, bits(value)));
            }
        }
        // A file that has grown holds every stored result, however many noisy repeats follow.
        match (is_compared, votes > 0 || unmatched.is_empty()) {
            (false, _) => Likeness::Unknown,
            (true, true) => Likeness::Same,
            (true, false) => Likeness::Different,
        }
    }
}
