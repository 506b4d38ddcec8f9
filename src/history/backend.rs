//! Where a history's transactions go, and what a fork or its end does to them.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::database::{Database, Flush};
use super::fault::Stored;
use super::forks;
#[cfg(feature = "postgres")]
use super::server::{HEARTBEAT, Server};
use super::store::Store;

pub(super) enum Backend {
    Sqlite(Box<Database>),
    #[cfg(feature = "postgres")]
    Server(Box<Server>),
}

/// What a write touches, and how surely it must last.
#[derive(Clone, Copy)]
pub(crate) struct Writing {
    /// If it keeps to one study, writes to others need not wait for it on a server.
    #[cfg_attr(not(feature = "postgres"), expect(dead_code, reason = "SQLite has one writer"))]
    pub study: Option<i64>,
    /// False for a change to a file that a power cut may undo. The next durable write flushes it too.
    pub is_durable: bool,
}

/// A panic rolls its transaction back, so what it leaves behind is sound.
pub(super) fn lock(backend: &Mutex<Backend>) -> MutexGuard<'_, Backend> {
    backend.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For work that cannot be begun again after a lost connection.
#[cfg(feature = "files")]
pub(crate) fn once<T>(
    work: impl FnOnce(&mut Store) -> Stored<T>,
) -> impl FnMut(&mut Store) -> Stored<T> {
    let mut work = Some(work);
    move |store| {
        let lost = || {
            super::Fault::Unusable(
                "the connection was lost midway, and nothing was changed; try again".into(),
            )
        };
        work.take().ok_or_else(lost)?(store)
    }
}

impl Backend {
    pub fn in_memory() -> Self {
        Self::Sqlite(Box::new(Database::new(None)))
    }

    pub fn read<T>(&mut self, work: impl FnMut(&mut Store) -> Stored<T>) -> Stored<T> {
        match self {
            Self::Sqlite(database) => database.read(work),
            #[cfg(feature = "postgres")]
            Self::Server(server) => server.read(work),
        }
    }

    pub fn write<T>(
        &mut self,
        writing: Writing,
        work: impl FnMut(&mut Store) -> Stored<T>,
    ) -> Stored<T> {
        match self {
            Self::Sqlite(database) => database
                .write(if writing.is_durable { Flush::Now } else { Flush::WithTheNext }, work),
            #[cfg(feature = "postgres")]
            Self::Server(server) => server.write(writing, work),
        }
    }

    pub fn sqlite(&mut self) -> Option<&mut Database> {
        match self {
            Self::Sqlite(database) => Some(database),
            #[cfg(feature = "postgres")]
            Self::Server(_) => None,
        }
    }
}

/// Has a thread keep a server's connection up, for as long as the history is open.
#[cfg(feature = "postgres")]
pub(super) fn keep_alive(backend: std::sync::Weak<Mutex<Backend>>) {
    let beat = move || {
        forks::hold_off(|| {
            let backend = backend.upgrade()?;
            // If it is in use, whoever uses it connects again.
            if let Ok(Backend::Server(server)) = backend.try_lock().as_deref_mut() {
                server.keep_alive();
            }
            Some(())
        })
    };
    // With no thread, the next ask or tell connects again.
    let _ = std::thread::Builder::new().spawn(move || {
        while beat().is_some() {
            std::thread::sleep(HEARTBEAT);
        }
    });
}

impl forks::Inherited for Mutex<Backend> {
    fn before_fork(&self) {
        lock(self).sqlite().into_iter().for_each(Database::disconnect);
    }

    fn in_child(&self) {
        match &mut *lock(self) {
            Backend::Sqlite(database) => database.leave_parent(),
            #[cfg(feature = "postgres")]
            Backend::Server(server) => server.leave_parent(),
        }
    }
}
