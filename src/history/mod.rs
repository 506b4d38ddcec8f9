//! The history: every study, task and trial, in SQLite on disk or in memory, or on a
//! PostgreSQL server.

mod backend;
mod database;
mod fault;
mod file;
mod forks;
mod formats;
mod location;
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod locks;
mod open;
pub(crate) mod private;
mod queries;
mod records;
#[cfg(feature = "postgres")]
mod server;
mod snapshot;
mod sql;
mod store;
mod workers;

/// Elsewhere SQLite keeps its own locks. A log that is lost through them is still noticed.
#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
mod locks {
    pub(super) fn install() {}

    pub(super) fn read_start(
        path: &std::path::Path,
        start: &mut [u8],
        is_database: fn(&[u8]) -> bool,
    ) -> std::io::Result<bool> {
        std::io::Read::read_exact(&mut std::fs::File::open(path)?, start)?;
        Ok(is_database(start))
    }

    pub(super) struct NameClaim;

    impl NameClaim {
        pub fn of(_: &std::path::Path) -> Option<Self> {
            Some(Self)
        }
    }
}

use std::fmt;
use std::path::{Path, PathBuf};
#[cfg(feature = "postgres")]
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

pub use records::{Resolution, StoredTask, Study};

pub(crate) use backend::Writing;
pub(crate) use fault::{NOT_A_HISTORY, Stored};
pub(crate) use forks::hold_off as hold_off_forks;
#[allow(unused_imports)]
pub(crate) use snapshot::is_database;
pub(crate) use store::{MOST_TRIALS, Store, now};
pub(crate) use workers::NOBODY;
#[cfg(feature = "files")]
pub(crate) use {backend::once, fault::Fault, snapshot::snapshot};

use crate::error::{Error, Result};
use backend::{Backend, lock};
use database::Database;
use file::HistoryFile;
use location::{Identity, beside};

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
    /// A server's, with no password.
    url: Option<String>,
    /// The process in which a thread keeps the server's connection up.
    #[cfg(feature = "postgres")]
    kept_alive_in: AtomicU32,
    backend: Arc<Mutex<Backend>>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        forks::hold_off(|| {
            let mut backend = std::mem::replace(&mut *lock(&self.backend), Backend::in_memory());
            backend.sqlite().into_iter().for_each(Database::disconnect);
            if self.path.is_some() || self.url.is_some() {
                forks::unwatch(&self.backend);
            }
        });
    }
}

impl History {
    /// The format of the files that this release writes. It reads every earlier one too.
    pub const FORMAT: u32 = formats::CURRENT;

    /// Opens a history file, and creates it and its folder if they are not there. The path may be
    /// a URL such as `sqlite:///team.db`, or `postgresql://user@host/database` for a server. That
    /// takes its password from the URL or from `PGPASSWORD`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        if let Some(url) = location::server_url(path.as_ref()) {
            return Self::on_server(url, true);
        }
        let path = location::file_of(path.as_ref())?;
        forks::hold_off(|| open::create(&path)).map_err(|fault| fault.explain(path.display()))?;
        let history = Self::on_disk(path)?;
        history.change(open::prepare)?;
        Ok(history)
    }

    /// Opens a history file without ever creating one: a missing file is an error of the kind
    /// [`NotFound`](crate::ErrorKind::NotFound). A read-only file can be read.
    pub fn open_existing(path: impl AsRef<Path>) -> Result<Self> {
        if let Some(url) = location::server_url(path.as_ref()) {
            return Self::on_server(url, false);
        }
        let history = Self::on_disk(location::file_of(path.as_ref())?)?;
        history.read(|_| Ok(()))?;
        Ok(history)
    }

    /// A history that ends with its last clone.
    pub fn in_memory() -> Self {
        Self::of(Backend::in_memory(), None, None)
    }

    fn of(backend: Backend, path: Option<PathBuf>, url: Option<String>) -> Self {
        let backend = Arc::new(Mutex::new(backend));
        if path.is_some() || url.is_some() {
            forks::watch(backend.clone());
        }
        Self(Arc::new(Shared {
            path,
            url,
            #[cfg(feature = "postgres")]
            kept_alive_in: 0.into(),
            backend,
        }))
    }

    fn on_disk(path: PathBuf) -> Result<Self> {
        let file = HistoryFile::at(&path).map_err(|fault| fault.explain(path.display()))?;
        Ok(Self::of(Backend::Sqlite(Box::new(Database::new(Some(file)))), Some(path), None))
    }

    #[cfg(feature = "postgres")]
    fn on_server(url: &str, may_create: bool) -> Result<Self> {
        let address = server::Address::of(url)?;
        let url = address.url.clone();
        forks::hold_off(|| {
            let server =
                server::Server::open(address, may_create).map_err(|fault| fault.explain(&url))?;
            Ok(Self::of(Backend::Server(Box::new(server)), None, Some(url)))
        })
    }

    #[cfg(not(feature = "postgres"))]
    fn on_server(_: &str, _: bool) -> Result<Self> {
        Err(Error::argument(
            "this scot was built without PostgreSQL; turn on the feature `postgres`",
        ))
    }

    /// If a place is a PostgreSQL server, its URL with no password: what may be shown of it.
    pub fn server_of(place: impl AsRef<Path>) -> Option<String> {
        location::server_url(place.as_ref()).map(|url| location::split_password(url).0)
    }

    /// The file that a path or a URL such as `sqlite:///team.db` names.
    pub fn file_of(place: impl AsRef<Path>) -> Result<PathBuf> {
        location::file_of(place.as_ref())
    }

    /// The history that the `scot` command uses: `$SCOT_HISTORY`, or else `scot/history.db` in the
    /// user's data directory. It may be a URL with a password, so show only [`server_of`](Self::server_of) it.
    #[cfg(feature = "cli")]
    pub fn default_path() -> Result<PathBuf> {
        match std::env::var_os("SCOT_HISTORY").filter(|path| !path.is_empty()) {
            Some(url) if Self::server_of(&url).is_some() => Ok(url.into()),
            Some(given) => Self::file_of(given),
            None => Ok(private::data_folder()
                .ok_or_else(|| {
                    Error::argument("there is no home directory for the history; name a file")
                })?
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

    /// The file as it was named, or `None` in memory or on a server.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// A server's URL, with no password.
    pub fn url(&self) -> Option<&str> {
        self.0.url.as_deref()
    }

    /// Brings a file of an earlier release to [`FORMAT`](Self::FORMAT), as its first change would.
    /// Gives the format that it had, or `None` if there was nothing to do.
    pub fn upgrade(&self) -> Result<Option<u32>> {
        let found = self.change(|connection| match open::format(connection)? {
            formats::BLANK | Self::FORMAT => Ok(Self::FORMAT),
            _ => open::migrate(connection),
        })?;
        Ok(found.filter(|found| *found < Self::FORMAT))
    }

    /// What to tell the user if this is a file that workers cannot safely share.
    pub(crate) fn warning(&self) -> Option<String> {
        let system = location::network_file_system(self.path()?)?;
        Some(format!(
            "{self} is on a network file system ({system}), where SQLite can lose results if several \
             machines use it; keep it on a local disk, or use a postgresql:// history"
        ))
    }

    /// Works on one consistent view, which holds up no writer. Like `write`, it begins the work again
    /// if the connection to a server is lost.
    pub(crate) fn read<T>(&self, work: impl FnMut(&mut Store) -> Stored<T>) -> Result<T> {
        self.with(|backend| backend.read(work))
    }

    /// Works as the only writer, and has it on the disk before it returns.
    pub(crate) fn write<T>(&self, work: impl FnMut(&mut Store) -> Stored<T>) -> Result<T> {
        self.write_as(Writing { study: None, is_durable: true }, work)
    }

    pub(crate) fn write_as<T>(
        &self,
        writing: Writing,
        work: impl FnMut(&mut Store) -> Stored<T>,
    ) -> Result<T> {
        // A thread does not survive a fork.
        #[cfg(feature = "postgres")]
        if self.0.url.is_some()
            && self.0.kept_alive_in.swap(std::process::id(), Ordering::Relaxed)
                != std::process::id()
        {
            backend::keep_alive(Arc::downgrade(&self.0.backend));
        }
        self.with(|backend| backend.write(writing, work))
    }

    /// Changes a SQLite history outside the usual transactions. `None` on a server.
    fn change<T>(
        &self,
        work: impl FnOnce(&rusqlite::Connection) -> Stored<T>,
    ) -> Result<Option<T>> {
        self.with(|backend| {
            backend
                .sqlite()
                .map(|database| database.change(|connection, _| work(connection)))
                .transpose()
        })
    }

    fn with<T>(&self, work: impl FnOnce(&mut Backend) -> Stored<T>) -> Result<T> {
        forks::hold_off(|| work(&mut lock(&self.0.backend))).map_err(|fault| fault.explain(self))
    }
}

/// Where it is, with no password.
impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path() {
            Some(path) => path.display().fmt(f),
            None => f.write_str(self.url().unwrap_or("the history in memory")),
        }
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("History")
            .field("path", &self.path())
            .field("url", &self.url())
            .finish_non_exhaustive()
    }
}
