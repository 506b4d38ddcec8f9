//! The history: every study, task and trial, in one SQLite database on disk or in memory.

mod fault;
mod formats;
mod open;
mod queries;
mod records;
mod store;
mod workers;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rusqlite::{Connection, Transaction, TransactionBehavior};

pub use records::{Resolution, StoredTask, Study};

pub(crate) use fault::Stored;
pub(crate) use store::{MOST_TRIALS, Store, now};
pub(crate) use workers::NOBODY;
#[cfg(feature = "files")]
pub(crate) use {fault::Fault, open::read_only as open_read_only};

use crate::error::{Error, Result};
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
    state: Mutex<(Option<Connection>, Workers, MigratedCopy)>,
}

/// What a reader of an earlier format works on, and the file's `data_version` when it was made.
type MigratedCopy = Option<(i64, Connection)>;

impl History {
    /// The format of the files that this release writes. It reads every earlier one too.
    pub const FORMAT: u32 = formats::CURRENT;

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
        Self(Arc::new(Shared { path: None, state: Mutex::new((None, Workers::new(None), None)) }))
    }

    fn on_disk(path: &Path, open: fn(&Path) -> Stored<Connection>) -> Result<Self> {
        if path.as_os_str().is_empty() {
            return Err(Error::argument("the history's path is empty; name a file"));
        }
        let connection = open(path).map_err(|fault| fault.explain(path.display()))?;
        // Workers must agree on where the lock files are, whichever link they came through.
        let real = std::fs::canonicalize(path).map_err(|cause| Error::io(path, &cause))?;
        let state = Mutex::new((Some(connection), Workers::new(Some(real)), None));
        Ok(Self(Arc::new(Shared { path: Some(path.to_owned()), state })))
    }

    /// The file as it was named, or `None` in memory.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// Brings a file of an earlier release to [`FORMAT`](Self::FORMAT), as its first change would.
    /// Gives the format that it had, or `None` if there was nothing to do.
    pub fn upgrade(&self) -> Result<Option<u32>> {
        self.with(|connection, _, _| {
            if formats::of(&*connection.unchecked_transaction()?)? == Self::FORMAT {
                return Ok(None);
            }
            let transaction =
                Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
            let found = formats::migrate(&transaction)?;
            transaction.commit()?;
            Ok((found < Self::FORMAT).then_some(found))
        })
    }

    /// Works on one consistent view, which holds up no writer.
    pub(crate) fn read<T>(&self, work: impl FnOnce(&mut Store) -> Stored<T>) -> Result<T> {
        self.with(|connection, workers, copy| {
            let mut store = Store::begin(connection, workers, "BEGIN")?;
            if formats::of(connection)? == Self::FORMAT {
                *copy = None;
                return work(&mut store);
            }
            let version = connection.pragma_query_value(None, "data_version", |row| row.get(0))?;
            let (_, copy) = match copy.take().filter(|(copied, _)| *copied == version) {
                Some(fresh) => copy.insert(fresh),
                None => copy.insert((version, open::migrated_copy(connection)?)),
            };
            drop(store);
            work(&mut Store::begin(copy, workers, "BEGIN")?)
        })
    }

    /// Works as the only writer, and has it on the disk before it returns.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&mut Store) -> Stored<T>) -> Result<T> {
        self.change("FULL", work)
    }

    /// As `write`, for a change that a power cut may undo. The next `write` flushes it too.
    pub(crate) fn write_unflushed<T>(
        &self,
        work: impl FnOnce(&mut Store) -> Stored<T>,
    ) -> Result<T> {
        self.change("NORMAL", work)
    }

    fn change<T>(&self, flush: &str, work: impl FnOnce(&mut Store) -> Stored<T>) -> Result<T> {
        self.with(|connection, workers, _| {
            if self.path().is_some() {
                connection.pragma_update(None, "synchronous", flush)?;
            }
            let mut store = Store::begin(connection, workers, "BEGIN IMMEDIATE")?;
            formats::migrate(connection)?;
            let outcome = work(&mut store)?;
            store.commit()?;
            Ok(outcome)
        })
    }

    fn with<T>(
        &self,
        work: impl FnOnce(&Connection, &mut Workers, &mut MigratedCopy) -> Stored<T>,
    ) -> Result<T> {
        // A panic rolls its transaction back, so what it leaves behind is sound.
        let (connection, workers, copy) =
            &mut *self.0.state.lock().unwrap_or_else(PoisonError::into_inner);
        let attempt = || match connection {
            Some(connection) => work(connection, workers, copy),
            None => work(connection.insert(open::in_memory()?), workers, copy),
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
