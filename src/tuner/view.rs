//! A tuner's copy of the history, kept up to date by reading only what has changed.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::steps::RunningCurves;
use crate::error::Result;
use crate::history::{History, Store, Stored};
use crate::space::Point;
use crate::strategy::{Lens, Observations};
use crate::task::Task;
use crate::trial::{Origin, State, Trial, TrialId};

/// Lower than any revision.
const NEVER: i64 = -1;

/// The task being tuned.
pub(super) struct TargetView {
    pub id: i64,
    /// The open check that the tuner's own trials wait for.
    pub check: Option<i64>,
    seen: i64,
    pub observations: Observations,
    pub next_number: usize,
    pub best: Option<Trial>,
    pub finished: usize,
    /// How many of the finished trials have a place in the space.
    pub usable: usize,
    /// Whether it has a trial that was not the user's own idea.
    pub is_opened: bool,
    /// The time that the finished trials took, and that runs with no result did.
    seconds: (f64, f64),
    running: HashSet<TrialId>,
    pub curves: RunningCurves,
}

impl TargetView {
    pub fn new(id: i64, task: Task) -> Self {
        Self {
            id,
            check: None,
            seen: NEVER,
            observations: Observations::new(task),
            next_number: 0,
            best: None,
            finished: 0,
            usable: 0,
            is_opened: false,
            seconds: (0.0, 0.0),
            running: HashSet::new(),
            curves: RunningCurves::new(id),
        }
    }

    /// Makes the next `sync` read the whole task again.
    pub fn forget(&mut self) {
        self.seen = NEVER;
    }

    /// The number of trials, in any state.
    pub fn count(&self) -> usize {
        self.finished + self.running.len()
    }

    /// The training time so far.
    pub fn seconds(&self) -> f64 {
        self.seconds.0 + self.seconds.1
    }

    /// Catches up, and says whether `wanted` is among the settings just read.
    pub fn sync(&mut self, store: &Store, lens: &Lens, wanted: Option<&Point>) -> Stored<bool> {
        let progress = store.progress(self.id)?;
        if progress.revision == self.seen {
            return Ok(false);
        }
        if progress.rewritten > self.seen {
            *self =
                Self { check: self.check, ..Self::new(self.id, self.observations.task.clone()) };
        }
        // After a read that fails halfway, the next one starts afresh.
        let seen = std::mem::replace(&mut self.seen, NEVER);
        let mut taken = false;
        store.changed_trials(self.id, seen, |trial| {
            taken |= wanted.is_some() && lens.space.locate(&trial.params).as_ref() == wanted;
            self.add(lens, trial);
        })?;
        (self.seen, self.next_number) = (progress.revision, progress.next_number);
        self.seconds.1 = progress.interrupted;
        Ok(taken)
    }

    fn add(&mut self, lens: &Lens, trial: Trial) {
        self.is_opened |= trial.origin != Origin::User;
        if trial.state == State::Running {
            self.observations.record(lens, &trial);
            self.running.insert(trial.id);
            return;
        }
        self.running.remove(&trial.id);
        self.curves.remove(trial.id);
        self.seconds.0 += trial.time_spent().unwrap_or(0.0);
        // Another program's result may be another objective's, and the tuner's own has to wait.
        let trial = match trial.check {
            None => trial,
            check if check == self.check => Trial { state: State::Running, value: None, ..trial },
            _ => return,
        };
        self.finished += 1;
        self.usable += usize::from(self.observations.record(lens, &trial));
        let Lens { space, direction, goal } = lens;
        if goal.prefers(&trial, self.best.as_ref(), *direction)
            && space.check_point(&trial.params).is_ok()
        {
            self.best = Some(Trial { value: goal.value(&trial), ..trial });
        }
    }
}

/// The finished trials of a task that is not being tuned here.
#[derive(Clone)]
pub(super) struct PastTask {
    pub observations: Arc<Observations>,
    pub finished: usize,
}

/// A study's tasks, perhaps but for one.
pub(super) struct Past {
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
    pub fn of_memory(
        memory: &History,
        remoteness: usize,
        study: &str,
        lens: &Lens,
    ) -> Result<Vec<PastTask>> {
        memory.read(|store| {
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
