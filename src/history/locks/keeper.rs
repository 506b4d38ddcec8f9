//! Locks that nothing in this process can drop, for systems that have only POSIX locks.
//!
//! A `sqlite3` child keeps the history open, so that no other SQLite takes itself for the last user
//! and deletes the log. scot's workers take turns by `flock` on that log, which belongs to its
//! descriptor.

use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use super::pause;
use crate::error::Error;
use crate::history::fault::{Fault, Stored};
use crate::history::location::beside;

/// It prints a number if it can read the file, and `done` in any case.
const GREETING: &str = ".timeout 250\nPRAGMA schema_version;\n.print done\n";

/// Ends with its input, and so with this process.
pub(in crate::history) struct Keeper(Child);

impl Keeper {
    /// `None` if the file has no log to keep, or cannot be read just now.
    pub fn of(history: &Path) -> Stored<Option<Self>> {
        let (keeper, has_read) = Self::start(history).map_err(|cause| {
            Fault::Unusable(format!(
                "on this system scot needs the program `sqlite3` to keep a history safe ({cause}); \
                install it, or use a PostgreSQL server"
            ))
        })?;
        Ok((has_read && beside(history, "-wal").exists()).then_some(keeper))
    }

    fn start(history: &Path) -> io::Result<(Self, bool)> {
        // With a bare name the standard library may fork, which waits for this very history.
        let mut command = Command::new("/usr/bin/env");
        command.args(["sqlite3", "-batch", "-init", "/dev/null"]).arg(history);
        // Results are still stored after a Ctrl-C.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut keeper = Self(command.spawn()?);
        keeper.say(GREETING)?;
        let output = keeper.0.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        for (answers, line) in BufReader::new(output).lines().enumerate() {
            if line? == "done" {
                return Ok((keeper, answers > 0));
            }
        }
        Err(io::Error::other("it did not start"))
    }

    fn say(&mut self, lines: &str) -> io::Result<()> {
        self.0.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(lines.as_bytes())
    }

    /// False in a forked child too, which needs its own.
    pub fn is_alive(&mut self) -> bool {
        matches!(self.0.try_wait(), Ok(None))
    }

    /// Keeps scot's other workers out until the file is closed.
    pub fn turn(&self, history: &Path) -> Stored<File> {
        let path = beside(history, "-wal");
        let log = File::open(&path).map_err(|cause| Error::io(&path, &cause))?;
        for pauses in 0.. {
            match log.try_lock() {
                Ok(()) => return Ok(log),
                Err(TryLockError::Error(cause)) => return Err(Error::io(&path, &cause).into()),
                Err(TryLockError::WouldBlock) if pause(pauses) => {}
                Err(TryLockError::WouldBlock) => break,
            }
        }
        Err(Fault::Locked)
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        // A forked child may hold its input open.
        if self.is_alive() && self.say(".quit\n").is_ok() {
            let _ = self.0.wait();
        }
    }
}
