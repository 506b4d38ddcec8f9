//! Which stored task, if any, an imported one is. A shared name is not enough: two people may each
//! have an `acme`.

use std::collections::HashSet;

use xxhash_rust::xxh3::xxh3_128;

use super::batch::{Columns, TaskBatch};
use crate::history::{Store, Stored};
use crate::space::{Params, Value};
use crate::task::{Likeness, Task, original};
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
    /// The stored tasks that earlier ones of the file went to.
    pub taken: HashSet<i64>,
    pub notes: Vec<String>,
}

impl Placement<'_> {
    /// Finds or creates the task that a batch goes to. True if it is new.
    pub fn enter(&mut self, batch: &TaskBatch) -> Stored<(i64, Task, bool)> {
        let given = batch.details.task(&batch.name);
        let mut versions = self.store.versions(self.study, &given.name)?;
        versions.retain(|(id, task)| {
            !self.taken.contains(id) && given.likeness(task) != Likeness::Different
        });
        versions.sort_by_key(|(_, task)| original(&task.name) != original(&given.name));
        let found = self.find(batch, &given, versions)?;
        let is_new = found.is_none();
        let (id, known) =
            found.map_or_else(|| self.store.create_task(self.study, &given.name), Ok)?;
        if is_new && known.name != given.name {
            self.notes.push(format!(
                "the history has another task `{}`, so the file's is kept apart as `{}`",
                given.name, known.name
            ));
        }
        self.taken.insert(id);
        Ok((id, self.store.describe_task(id, &known, &given)?, is_new))
    }

    /// Among the versions that the data does not rule out, the namesake first.
    fn find(
        &mut self,
        batch: &TaskBatch,
        given: &Task,
        versions: Vec<(i64, Task)>,
    ) -> Stored<Option<(i64, Task)>> {
        let mut uncontradicted = None;
        for (id, task) in versions {
            let is_namesake = original(&task.name) == original(&given.name);
            // Where only one of the two records its folds, the same rows prove nothing.
            let has_same_data = given.likeness(&task) == Likeness::Same
                && given.protocol.is_some() == task.protocol.is_some();
            if has_same_data || (is_namesake && self.is_directed) {
                return Ok(Some((id, task)));
            }
            let stored = self.store.trials(id)?;
            let are_both_filled = !stored.is_empty() && !batch.entries.is_empty();
            match self.compare(batch, &stored) {
                Likeness::Same => return Ok(Some((id, task))),
                Likeness::Unknown
                    if given.is_copied_by(&task) && !(self.has_whole_tasks && are_both_filled) =>
                {
                    uncontradicted = Some((id, task, are_both_filled));
                }
                _ => {}
            }
        }
        if let Some((_, task, true)) = &uncontradicted {
            self.notes.push(format!(
                "the file shares no trial with the stored task `{}`, and is added to it by name; \
                 --task NAME imports a task under another name",
                task.name
            ));
        }
        Ok(uncontradicted.map(|(id, task, _)| (id, task)))
    }

    /// Two tasks are the same if they share the very run of a trial. Otherwise the settings that
    /// both have completed vote, by whether their values agree.
    fn compare(&self, batch: &TaskBatch, stored: &[Trial]) -> Likeness {
        let (mut runs, mut settings, mut results) =
            (HashSet::new(), HashSet::new(), HashSet::new());
        for trial in stored {
            let setting = setting_digest(&trial.params);
            runs.extend(trial.started.map(|started| (setting, started)));
            if let Some(value) = trial.value {
                settings.insert(setting);
                results.insert((setting, bits(value)));
            }
        }
        let (mut votes, mut is_compared, mut unmatched) = (0_i64, false, results.clone());
        for entry in &batch.entries {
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

/// Identifies a trial by its setting and result. Times do not count.
pub(super) fn digest(trial: &Trial) -> (u128, State, u64) {
    (setting_digest(&trial.params), trial.state, bits(trial.value.unwrap_or(0.0)))
}

/// The same from every format: 2 is 2.0, and a null is a blank.
fn setting_digest(params: &Params) -> u128 {
    let mut bytes = Vec::new();
    for (name, value) in params.iter().filter(|(_, value)| **value != Value::Null) {
        // 0xfe and 0xff occur in no UTF-8.
        bytes.extend(name.bytes());
        match value.as_f64() {
            Some(value) => bytes.extend([0xfe].into_iter().chain(bits(value).to_le_bytes())),
            None => {
                bytes.extend([0xff].into_iter().chain(value.clone().respelt().quoted().bytes()))
            }
        }
    }
    xxh3_128(&bytes)
}

/// The same for both zeros.
fn bits(number: f64) -> u64 {
    (number + 0.0).to_bits()
}
