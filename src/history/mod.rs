//! The history: every study, task and trial, in one SQLite database on disk or in memory.

mod fault;
mod open;
mod records;
mod store;
mod workers;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rusqlite::Connection;

pub use records::{StoredTask, Study};

pub(crate) use fault::Stored;
pub(crate) use store::{Store, now};
pub(crate) use workers::NOBODY;
#[cfg(feature = "files")]
pub(crate) use {fault::Fault, open::read_only as open_read_only, store::MOST_TRIALS};

use crate::error::{Error, Result};
use crate::space::Params;
use crate::task::Task;
use crate::trial::{Direction, Origin, Trial, TrialId};
use workers::Workers;

const IN_MEMORY: &str = "the history in memory";

/// Stores studies, tasks and trials. Clones share one store, and so may threads and processes.
///
/// ```
/// use scot::{Direction, History, Params, Task};
/// let history = History::in_memory();
/// let results = [0.1, 1.0, 10.0].map(|c: f64| (Params::new().with("c", c), c.ln().abs()));
/// history.add_task("svm-error", Direction::Minimize, Task::new("wine"), results)?;
/// assert_eq!(history.best("svm-error", "wine")?.map(|trial| trial.number()), Some(1));
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Clone)]
pub struct History(Arc<Shared>);

struct Shared {
    path: Option<PathBuf>,
    /// A history in memory is set up at its first use, which has a way to report an error.
    state: Mutex<(Option<Connection>, Workers)>,
}

impl History {
    /// Opens a history file, and creates it and its folder if they are not there.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::on_disk(path.as_ref(), open::writable)
    }

    /// Opens a history file without ever creating one: a missing file is an error of the kind
    /// [`NotFound`](crate::ErrorKind::NotFound). A read-only file can be read.
    pub fn open_existing(path: impl AsRef<Path>) -> Result<Self> {
        Self::on_disk(path.as_ref(), open::existing)
    }

    /// A history that ends with its last clone.
    pub fn in_memory() -> Self {
        Self(Arc::new(Shared { path: None, state: Mutex::new((None, Workers::new(None))) }))
    }

    fn on_disk(path: &Path, open: fn(&Path) -> Stored<Connection>) -> Result<Self> {
        if path.as_os_str().is_empty() {
            return Err(Error::argument("the history's path is empty; name a file"));
        }
        let connection = open(path).map_err(|fault| fault.explain(path.display()))?;
        // Workers must agree on where the lock files are, whichever link they came through.
        let real = std::fs::canonicalize(path).map_err(|cause| Error::io(path, &cause))?;
        let state = Mutex::new((Some(connection), Workers::new(Some(real))));
        Ok(Self(Arc::new(Shared { path: Some(path.to_owned()), state })))
    }

    /// The file as it was named, or `None` in memory.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// Every study, oldest first.
    pub fn studies(&self) -> Result<Vec<Study>> {
        self.read(|store| store.studies())
    }

    /// The study of this name.
    pub fn study(&self, name: &str) -> Result<Study> {
        self.read(|store| store.study(name))
    }

    /// A study's tasks, oldest first.
    pub fn tasks(&self, study: &str) -> Result<Vec<StoredTask>> {
        self.read(|store| store.tasks(store.study(study)?.id))
    }

    /// One task of a study.
    pub fn task(&self, study: &str, task: &str) -> Result<StoredTask> {
        self.read(|store| store.task(&store.study(study)?, task))
    }

    /// A task's trials, in the order of their numbers.
    pub fn trials(&self, study: &str, task: &str) -> Result<Vec<Trial>> {
        self.read(|store| store.trials(store.task(&store.study(study)?, task)?.id))
    }

    /// The trial with this id.
    pub fn trial(&self, id: TrialId) -> Result<Trial> {
        self.read(|store| Ok(store.trial(id, None)?.0))
    }

    /// A task's best trial within the space that it was last tuned in; the first of equals.
    pub fn best(&self, study: &str, task: &str) -> Result<Option<Trial>> {
        self.read(|store| {
            let study = store.study(study)?;
            let task = store.task(&study, task)?;
            let mut best = None;
            store.each_trial(task.id, |trial| {
                if trial.beats(best.as_ref(), study.direction)
                    && task.space().is_none_or(|space| space.check(&trial.params).is_ok())
                {
                    best = Some(trial);
                }
                Ok(())
            })?;
            Ok(best)
        })
    }

    /// Gives a running trial its value. NaN or an infinity makes it a failed trial.
    pub fn tell(&self, id: TrialId, value: f64) -> Result<Trial> {
        self.write(|store| store.finish(id, None, Ok(value)))
    }

    /// Ends a running trial without a value.
    pub fn fail(&self, id: TrialId, reason: impl Into<String>) -> Result<Trial> {
        self.write(|store| store.finish(id, None, Err(reason.into())))
    }

    /// Adds finished trials to a task, all or none, and creates the study and the task if need be.
    /// A value that is not finite makes a failed trial.
    pub fn add_task(
        &self,
        study: &str,
        direction: Direction,
        task: Task,
        results: impl IntoIterator<Item = (Params, f64)>,
    ) -> Result<()> {
        let mut trials: Vec<Trial> = (results.into_iter())
            .map(|(params, value)| Trial::unsaved(params, Origin::User).ended(Ok(value)))
            .collect();
        self.write(|store| {
            let (task, _) = store.enter_task(store.enter_study(study, direction)?.id, &task)?;
            store.add_trials(task, &mut trials, None)
        })
    }

    /// Deletes one task with its trials, or with `None` the whole study.
    pub fn delete(&self, study: &str, task: Option<&str>) -> Result<()> {
        self.write(|store| {
            let study = store.study(study)?;
            match task {
                Some(task) => store.delete_task(study.id, store.task(&study, task)?.id),
                None => store.delete_study(study.id),
            }
        })
    }

    /// Works on one consistent view, which holds up no writer.
    pub(crate) fn read<T>(&self, work: impl FnOnce(&mut Store) -> Stored<T>) -> Result<T> {
        self.transact("BEGIN", None, work)
    }

    /// Works as the only writer, and has it on the disk before it returns.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&mut Store) -> Stored<T>) -> Result<T> {
        self.transact("BEGIN IMMEDIATE", Some("FULL"), work)
    }

    /// As `write`, for a change that a power cut may undo. The next `write` flushes it too.
    pub(crate) fn write_unflushed<T>(
        &self,
        work: impl FnOnce(&mut Store) -> Stored<T>,
    ) -> Result<T> {
        self.transact("BEGIN IMMEDIATE", Some("NORMAL"), work)
    }

    fn transact<T>(
        &self,
        begin: &str,
        synchronous: Option<&str>,
        work: impl FnOnce(&mut Store) -> Stored<T>,
    ) -> Result<T> {
        // A panic rolls its transaction back, so what it leaves behind is sound.
        let (connection, workers) =
            &mut *self.0.state.lock().unwrap_or_else(PoisonError::into_inner);
        let attempt = || -> Stored<T> {
            let connection = match connection {
                Some(connection) => connection,
                None => connection.insert(open::in_memory()?),
            };
            if let (Some(level), Some(_)) = (synchronous, self.path()) {
                connection.pragma_update(None, "synchronous", level)?;
            }
            let mut store = Store::begin(connection, workers, begin)?;
            let outcome = work(&mut store)?;
            store.commit()?;
            Ok(outcome)
        };
        attempt()
            .map_err(|fault| fault.explain(self.path().unwrap_or(IN_MEMORY.as_ref()).display()))
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("History").field("path", &self.path()).finish_non_exhaustive()
    }
}
