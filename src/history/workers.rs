//! Who is alive. A worker holds a lock on a file beside the history, and the operating system
//! lets go of it however the process ends, so there is no heartbeat and no timeout. On a server,
//! the lock is one that its connection holds.

use std::collections::HashSet;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::fault::Stored;
use super::location::beside;
use super::private;
use super::sql::Connection;
use crate::error::{Error, Result};

/// How often a worker looks whether its store is still there, or back.
pub(super) const HEARTBEAT: Duration = Duration::from_millis(400);

/// The owner of a trial that anybody may take.
pub(crate) const NOBODY: &str = "";

/// This open history as a worker, and its view of the others.
#[derive(Debug)]
pub(crate) struct Workers {
    /// `None` in memory, where there are no others, and on a server.
    history: Option<PathBuf>,
    pub(super) name: String,
    lock: Option<File>,
    tuners: u64,
}

impl Workers {
    pub(super) fn new(history: Option<PathBuf>) -> Self {
        let name = format!("{:016x}", RandomState::new().hash_one(std::process::id()));
        Self { history, name, lock: None, tuners: 0 }
    }

    fn lock_file(&self, worker: &str) -> Option<PathBuf> {
        Some(beside(self.history.as_ref()?, &format!("-worker-{worker}")))
    }

    /// Makes a forked process a worker of its own, which neither ends nor prolongs its parent's.
    pub(super) fn leave_parent(&mut self) {
        self.lock = None;
        *self = Self::new(self.history.clone());
    }

    /// Whether `enlist` gave this name here, and not before a fork.
    pub fn has_enlisted(&self, owner: &str) -> bool {
        owner.starts_with(&self.name)
    }

    #[cfg(feature = "postgres")]
    pub(super) fn has_tuners(&self) -> bool {
        self.tuners > 0
    }

    /// A name for a tuner to own trials under. Call it inside a write transaction, so that
    /// nobody sweeps the new lock file away before it is locked.
    pub fn enlist(&mut self) -> Result<String> {
        if let (None, Some(path)) = (&self.lock, self.lock_file(&self.name)) {
            self.sweep();
            let locked = private::create_file(&path, self.history.as_deref());
            let locked = locked.and_then(|file| file.lock().map(|()| file));
            self.lock = Some(locked.map_err(|cause| Error::io(&path, &cause))?);
        }
        self.tuners += 1;
        Ok(format!("{}.{}", self.name, self.tuners))
    }

    /// Those of some trials' owners that can no longer report a result.
    pub(super) fn gone<'a>(
        &self,
        connection: Connection,
        owners: impl Iterator<Item = &'a str>,
    ) -> Stored<HashSet<&'a str>> {
        let worker =
            |owner: &'a str| Some(owner.split_once('.')?.0).filter(|name| is_worker_name(name));
        let mut others: HashSet<&str> =
            owners.filter(|owner| worker(owner) != Some(&self.name)).collect();
        match connection {
            Connection::Sqlite(_) => others.retain(|owner| {
                worker(owner)
                    .and_then(|name| self.lock_file(name))
                    .is_none_or(|path| is_unlocked(&path))
            }),
            #[cfg(feature = "postgres")]
            Connection::Server(session) => {
                let absent =
                    session.absent(others.iter().filter_map(|owner| worker(owner)).collect())?;
                others.retain(|owner| worker(owner).is_none_or(|name| absent.contains(name)));
            }
        }
        Ok(others)
    }

    /// Removes the lock files of killed workers. One that stays does no harm.
    fn sweep(&self) {
        let Some(prefix) = self.lock_file("") else { return };
        let Some(Ok(entries)) = prefix.parent().map(fs::read_dir) else { return };
        let prefix = prefix.to_string_lossy();
        for path in entries.flatten().map(|entry| entry.path()) {
            let is_lock = path.to_string_lossy().strip_prefix(&*prefix).is_some_and(is_worker_name);
            if is_lock && is_unlocked(&path) {
                let _ = fs::remove_file(&path);
            }
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        if let (Some(_), Some(path)) = (self.lock.take(), self.lock_file(&self.name)) {
            let _ = fs::remove_file(path);
        }
    }
}

fn is_worker_name(name: &str) -> bool {
    name.len() == 16 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// When in doubt a worker counts as alive. The probe is shared, so two never see each other.
fn is_unlocked(path: &Path) -> bool {
    match File::open(path) {
        Ok(file) => file.try_lock_shared().is_ok(),
        Err(cause) => cause.kind() == ErrorKind::NotFound,
    }
}
