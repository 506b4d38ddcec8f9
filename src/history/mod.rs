//! The history: every study, task and trial, in SQLite on disk or in memory, or on a
//! PostgreSQL server.

mod access;
mod backend;
mod change;
mod database;
mod fault;
mod file;
mod folders;
mod forks;
mod formats;
mod journal;
mod location;
mod locks;
mod open;
pub(crate) mod private;
mod queries;
mod receipt;
mod records;
#[cfg(feature = "postgres")]
mod server;
mod snapshot;
mod sql;
mod store;
mod waiting;
mod workers;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use records::{Resolution, StoredTask, Study};

pub(crate) use backend::Writing;
pub(crate) use change::{Applied, Change, Deed, Run};
pub(crate) use fault::Stored;
pub(crate) use forks::hold_off as hold_off_forks;
pub(crate) use snapshot::is_database;
#[cfg(feature = "report")]
pub(crate) use store::activity::Activity;
pub(crate) use store::{MOST_TRIALS, Store, now};
pub(crate) use waiting::without_waiting;
pub(crate) use workers::NOBODY;
#[cfg(feature = "files")]
pub(crate) use {backend::once, fault::Fault, snapshot::snapshot};

use crate::error::{Error, Result};
use access::Access;
use backend::Backend;
use database::Database;
use file::HistoryFile;
use journal::Journal;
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
    access: Arc<Access>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.access.close();
        if self.path.is_some() || self.url.is_some() {
            forks::unwatch(&self.access);
        }
    }
}

/// What is asked of a history when it is opened.
#[derive(Clone, Copy, PartialEq)]
enum Opening {
    Create,
    Existing,
    /// It is to take a [`Change`], even if it is away.
    #[cfg_attr(
        not(any(feature = "cli", feature = "postgres")),
        expect(dead_code, reason = "it is for `scot tell`")
    )]
    ForChange,
}

impl History {
    /// The format of the files that this release writes. It reads every earlier one too.
    pub const FORMAT: u32 = formats::CURRENT;

    /// Opens a history file, and creates it and its folder if they are not there. The path may be
    /// a URL such as `sqlite:///team.db`. A server is named as in `psql`, by
    /// `postgresql://user@host/database` or by `host=db dbname=tuning`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_as(path.as_ref(), Opening::Create)
    }

    /// Opens a history file without ever creating one: a missing file is an error of the kind
    /// [`NotFound`](crate::ErrorKind::NotFound). A read-only file can be read.
    pub fn open_existing(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_as(path.as_ref(), Opening::Existing)
    }

    /// For one step or result, which goes to the journal if a history that has worked is away.
    #[cfg(feature = "cli")]
    pub(crate) fn open_for_change(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_as(path.as_ref(), Opening::ForChange)
    }

    fn open_as(place: &Path, opening: Opening) -> Result<Self> {
        let history = match location::server_url(place) {
            Some(url) => Self::on_server(url, opening)?,
            None => Self::on_disk(location::file_of(place)?, opening)?,
        };
        match opening {
            Opening::Create if history.path().is_some() => drop(history.change(open::prepare)?),
            Opening::Create | Opening::Existing => history.read(|_| Ok(()))?,
            Opening::ForChange => {}
        }
        Ok(history)
    }

    /// A history that ends with its last clone.
    pub fn in_memory() -> Self {
        let backend = Backend::Sqlite(Box::new(Database::new(None)));
        let access = Access::new("the history in memory".into(), backend, Journal::default());
        Self(Arc::new(Shared { path: None, url: None, access }))
    }

    fn on_disk(path: PathBuf, opening: Opening) -> Result<Self> {
        let create = || if opening == Opening::Create { open::create(&path) } else { Ok(()) };
        let file = forks::hold_off(create).and_then(|()| HistoryFile::at(&path));
        let file = file.map_err(|fault| fault.explain(path.display()))?;
        let journal = Journal::of_file(&file.real);
        let backend = Backend::Sqlite(Box::new(Database::new(Some(file))));
        let access = Access::new(path.display().to_string(), backend, journal);
        forks::watch(access.clone());
        Ok(Self(Arc::new(Shared { path: Some(path), url: None, access })))
    }

    #[cfg(feature = "postgres")]
    fn on_server(url: &str, opening: Opening) -> Result<Self> {
        let address = server::Address::of(url)?;
        let (url, journal) = (address.url.clone(), Journal::of_server(&address.database()));
        let is_known = opening == Opening::ForChange && journal.was_used();
        let server = server::Server::new(address, opening == Opening::Create, is_known);
        let access = Access::new(url.clone(), Backend::Server(Box::new(server)), journal);
        forks::watch(access.clone());
        Ok(Self(Arc::new(Shared { path: None, url: Some(url), access })))
    }

    #[cfg(not(feature = "postgres"))]
    fn on_server(_: &str, _: Opening) -> Result<Self> {
        Err(Error::argument(
            "this scot was built without PostgreSQL; turn on the feature `postgres`",
        ))
    }

    /// If a place is a PostgreSQL server, its URL with no password: what may be shown of it.
    pub fn server_of(place: impl AsRef<Path>) -> Option<String> {
        location::server_url(place.as_ref()).map(location::shown)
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
        let found = found.or(self.0.access.with(|backend| Ok(backend.upgraded_from()))?);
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

    /// Sets, for the whole process, how scot tells of an outage and what ends a wait for one.
    /// Both are called on the waiting thread. The default prints to stderr, and waits to the end.
    pub fn on_outage(
        say: impl Fn(&str) + Send + Sync + 'static,
        is_interrupted: impl Fn() -> bool + Send + Sync + 'static,
    ) {
        waiting::set_hooks(waiting::Hooks {
            say: Box::new(say),
            is_interrupted: Box::new(is_interrupted),
        });
    }

    /// Waits out an outage between calls of `work` and not within one, so that the locks that it
    /// takes keep no other thread's results waiting. It must be safe to begin again.
    pub fn patiently<T>(work: impl FnMut() -> Result<T>) -> Result<T> {
        waiting::patiently(work)
    }

    /// Works on one consistent view, which holds up no writer. Like `write`, it waits out an outage,
    /// and begins the work again if that was cut short.
    pub(crate) fn read<T>(&self, work: impl FnMut(&mut Store) -> Stored<T>) -> Result<T> {
        self.0.access.read(work)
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
        self.0.access.write(writing, work)
    }

    /// Makes a change within a study, and has `then` go on in its transaction. `None` if the store
    /// is away, and the change waits in the journal.
    pub(crate) fn submit<T>(
        &self,
        change: &Change,
        study: Option<i64>,
        then: impl FnMut(&mut Store, Applied) -> Stored<T>,
    ) -> Result<Option<T>> {
        self.0.access.submit(change, study, then)
    }

    /// Changes a SQLite history outside the usual transactions. `None` on a server.
    fn change<T>(&self, work: impl Fn(&rusqlite::Connection) -> Stored<T>) -> Result<Option<T>> {
        self.0.access.with(|backend| {
            let change =
                |database: &mut Database| database.change(true, |connection, _| work(connection));
            backend.sqlite().map(change).transpose()
        })
    }
}

/// Where it is, with no password.
impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.access.name)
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
