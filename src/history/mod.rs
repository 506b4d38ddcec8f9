//! The history: every study, task and trial, in one SQLite database on disk or in memory.

mod database;
mod fault;
mod file;
mod forks;
mod formats;
mod location;
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod locks;
mod open;
mod queries;
mod records;
mod snapshot;
mod store;
mod workers;

/// Elsewhere SQLite keeps its own locks. A log that is lost through them is still noticed.
#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
mod locks {
    pub(super) fn install() {}

    pub(super) struct NameClaim;

    impl NameClaim {
        pub fn of(_: &std::path::Path) -> Option<Self> {
            Some(Self)
        }
    }
}

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use records::{Resolution, StoredTask, Study};

pub(crate) use fault::{NOT_A_HISTORY, Stored};
pub(crate) use store::{MOST_TRIALS, Store, now};
pub(crate) use workers::NOBODY;
#[cfg(feature = "files")]
pub(crate) use {fault::Fault, forks::hold_off as hold_off_forks, snapshot::snapshot};

use crate::error::{Error, Result};
use database::{Database, Flush};
use file::HistoryFile;
use location::{Identity, beside};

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
    database: Arc<Mutex<Database>>,
}

/// A panic rolls its transaction back, so what it leaves behind is sound.
fn lock(database: &Mutex<Database>) -> MutexGuard<'_, Database> {
    database.lock().unwrap_or_else(PoisonError::into_inner)
}

impl forks::Inherited for Mutex<Database> {
    fn before_fork(&self) {
        lock(self).disconnect();
    }

    fn in_child(&self) {
        lock(self).leave_parent();
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        forks::hold_off(|| {
            let mut database = std::mem::replace(&mut *lock(&self.database), Database::new(None));
            database.disconnect();
            if self.path.is_some() {
                forks::unwatch(&self.database);
            }
        });
    }
}

impl History {
    /// The format of the files that this release writes. It reads every earlier one too.
    pub const FORMAT: u32 = formats::CURRENT;

    /// Opens a history file, and creates it and its folder if they are not there. The path may be
    /// a URL such as `sqlite:///team.db`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = location::file_of(path.as_ref())?;
        forks::hold_off(|| open::create(&path)).map_err(|fault| fault.explain(path.display()))?;
        let history = Self::on_disk(path)?;
        history.with(|database| database.change(|connection, _| open::prepare(connection)))?;
        Ok(history)
    }

    /// Opens a history file without ever creating one: a missing file is an error of the kind
    /// [`NotFound`](crate::ErrorKind::NotFound). A read-only file can be read.
    pub fn open_existing(path: impl AsRef<Path>) -> Result<Self> {
        let history = Self::on_disk(location::file_of(path.as_ref())?)?;
        history.read(|_| Ok(()))?;
        Ok(history)
    }

    /// A history that ends with its last clone.
    pub fn in_memory() -> Self {
        Self(Arc::new(Shared { path: None, database: Arc::new(Mutex::new(Database::new(None))) }))
    }

    fn on_disk(path: PathBuf) -> Result<Self> {
        let file = HistoryFile::at(&path).map_err(|fault| fault.explain(path.display()))?;
        let database = Arc::new(Mutex::new(Database::new(Some(file))));
        forks::watch(database.clone());
        Ok(Self(Arc::new(Shared { path: Some(path), database })))
    }

    /// The file that a path or a URL such as `sqlite:///team.db` names.
    pub fn file_of(place: impl AsRef<Path>) -> Result<PathBuf> {
        location::file_of(place.as_ref())
    }

    /// The history that the `scot` command uses: `$SCOT_HISTORY`, or else `scot/history.db` in the
    /// user's data directory.
    #[cfg(feature = "cli")]
    pub fn default_path() -> Result<PathBuf> {
        match std::env::var_os("SCOT_HISTORY").filter(|path| !path.is_empty()) {
            Some(given) => Self::file_of(given),
            None => Ok(dirs::data_dir()
                .ok_or_else(|| {
                    Error::argument("there is no home directory for the history; name a file")
                })?
                .join("scot")
                .join("history.db")),
        }
    }

    /// Refuses a file to be written if it is this history, under any name, or its log.
    pub fn check_output(&self, output: impl AsRef<Path>) -> Result<()> {
        let (output, real) =
            (output.as_ref(), self.path().and_then(|path| path.canonicalize().ok()));
        let mut own =
            real.iter().flat_map(|real| ["", "-wal", "-shm"].map(|end| beside(real, end)));
        match Identity::at(output) {
            found @ Some(_) if own.any(|path| Identity::at(&path) == found) => {
                Err(Error::argument(format!(
                    "{} is the history itself; name another file",
                    output.display()
                )))
            }
            _ => Ok(()),
        }
    }

    /// The file as it was named, or `None` in memory.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// Brings a file of an earlier release to [`FORMAT`](Self::FORMAT), as its first change would.
    /// Gives the format that it had, or `None` if there was nothing to do.
    pub fn upgrade(&self) -> Result<Option<u32>> {
        let found = self.with(|database| {
            database.change(|connection, _| match open::format(connection)? {
                formats::BLANK | Self::FORMAT => Ok(Self::FORMAT),
                _ => open::migrate(connection),
            })
        })?;
        Ok((found < Self::FORMAT).then_some(found))
    }

    /// Works on one consistent view, which holds up no writer.
    pub(crate) fn read<T>(&self, work: impl FnOnce(&mut Store) -> Stored<T>) -> Result<T> {
        self.with(|database| database.read(work))
    }

    /// Works as the only writer, and has it on the disk before it returns.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&mut Store) -> Stored<T>) -> Result<T> {
        self.with(|database| database.write(Flush::Now, work))
    }

    /// As `write`, for a change that a power cut may undo. The next `write` flushes it too.
    pub(crate) fn write_unflushed<T>(
        &self,
        work: impl FnOnce(&mut Store) -> Stored<T>,
    ) -> Result<T> {
        self.with(|database| database.write(Flush::WithTheNext, work))
    }

    fn with<T>(&self, work: impl FnOnce(&mut Database) -> Stored<T>) -> Result<T> {
        forks::hold_off(|| work(&mut lock(&self.0.database)))
            .map_err(|fault| fault.explain(self.path().unwrap_or(IN_MEMORY.as_ref()).display()))
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("History").field("path", &self.path()).finish_non_exhaustive()
    }
}
