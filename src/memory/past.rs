//! Past tasks, and how those of a history are read and kept up to date.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use crate::error::Result;
use crate::history::{History, Store, Stored};
use crate::strategy::{Lens, Observations};
use crate::trial::State;

/// Lower than any revision.
pub(crate) const NEVER: i64 = -1;

/// The finished trials of a task that is not being tuned here, wherever it comes from.
#[derive(Clone)]
pub(crate) struct PastTask {
    pub observations: Arc<Observations>,
    pub finished: usize,
}

/// A study's tasks, perhaps but for one.
pub(crate) struct Past {
    study: i64,
    except: i64,
    /// If given, the names of the only tasks that are read.
    pub only: Option<HashSet<String>>,
    seen: i64,
    /// Rises whenever `tasks` may have changed.
    pub version: u64,
    /// By id, and so oldest first.
    pub tasks: BTreeMap<i64, PastTask>,
}

impl Past {
    pub fn new(study: i64, except: Option<i64>) -> Self {
        Self {
            study,
            except: except.unwrap_or(NEVER),
            only: None,
            seen: NEVER,
            version: 0,
            tasks: BTreeMap::new(),
        }
    }

    /// A study's tasks in a history that is read once and need not have that study.
    pub fn of_history(
        history: &History,
        remoteness: usize,
        study: &str,
        lens: &Lens,
    ) -> Result<Vec<PastTask>> {
        history.read(|store| {
            let Some(study) = store.matching_study(study, lens.direction)? else {
                return Ok(Vec::new());
            };
            let mut past = Self::new(study.id, None);
            past.sync(store, lens)?;
            for past in past.tasks.values_mut() {
                let task = past.observations.task.clone();
                Arc::make_mut(&mut past.observations).describe(&task, remoteness);
            }
            Ok(past.tasks.into_values().collect())
        })
    }

    pub fn replace_target(&mut self, old: i64, new: i64) {
        if self.except == old {
            self.except = new;
        }
        self.forget();
    }

    /// Makes the next `sync` read every task again.
    pub fn forget(&mut self) {
        self.seen = NEVER;
    }

    /// Catches up. A task with no new result keeps its `Arc`, and so the strategy's fit of it.
    pub fn sync(&mut self, store: &Store, lens: &Lens) -> Stored<()> {
        let Some((revision, pruned)) = store.study_revisions(self.study)? else { return Ok(()) };
        if revision == self.seen {
            return Ok(());
        }
        let seen = std::mem::replace(&mut self.seen, NEVER);
        if seen == NEVER {
            self.tasks.clear();
        } else if pruned > seen {
            let left = store.task_ids(self.study)?;
            self.tasks.retain(|id, _| left.binary_search(id).is_ok());
        }
        let mut changed = store.changed_tasks(self.study, seen, self.except)?;
        changed.retain(|(_, task, _)| {
            self.only.as_ref().is_none_or(|names| names.contains(&task.name))
        });
        self.version += u64::from(pruned > seen || !changed.is_empty());
        for (id, task, rewritten) in changed {
            if rewritten {
                self.tasks.remove(&id);
            }
            let past = self.tasks.entry(id).or_insert_with(|| PastTask {
                observations: Arc::new(Observations::new(task.clone())),
                finished: 0,
            });
            // A copy has another address, which is how a strategy learns of a change.
            let mut copy =
                (past.observations.task != task).then(|| Observations::clone(&past.observations));
            store.changed_trials(id, if rewritten { NEVER } else { seen }, |trial| {
                if trial.state != State::Running && trial.check.is_none() {
                    let copy = copy.get_or_insert_with(|| Observations::clone(&past.observations));
                    copy.record(lens, &trial);
                    past.finished += 1;
                }
            })?;
            if let Some(mut copy) = copy {
                copy.describe(&task, 0);
                past.observations = Arc::new(copy);
            }
        }
        self.seen = revision;
        Ok(())
    }
}
