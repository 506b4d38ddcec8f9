//! A consistent copy in memory of a database that is not ours to write.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::fault::{Fault, Stored};
use super::location::beside;
use super::{forks, locks, open};
use crate::error::Error;

const ATTEMPTS: usize = 20;
const RESTLESS: &str = "it changes while it is read, and cannot be locked; read a copy";
/// What ends the names of a database's files.
const ENDS: [&str; 3] = ["", "-wal", "-journal"];

/// The length and time of a database and of its logs, which change whenever the contents do.
pub(super) type Stamp = [Option<(u64, SystemTime)>; 3];

pub(super) fn stamp(file: &Path) -> Stamp {
    ENDS.map(|end| {
        let file = fs::metadata(beside(file, end)).ok().filter(|file| file.len() > 0)?;
        Some((file.len(), file.modified().ok()?))
    })
}

/// Copies any SQLite file without changing it or its folder, even while it is being written.
pub(crate) fn snapshot(path: &Path) -> Stored<Connection> {
    let file = fs::canonicalize(path).map_err(|cause| Error::io(path, &cause))?;
    if locks::are_fragile() {
        return snapshot_of_copy(&file);
    }
    let read_only = |options| open::connect(&file, OpenFlags::SQLITE_OPEN_READ_ONLY, options);
    for attempt in 0..ATTEMPTS {
        // Otherwise a reader would make the log's index. A read-only one then locks writers out.
        if !uses_log(&file) || beside(&file, "-shm").exists() {
            match read_only("").and_then(|source| copy(&source)) {
                Err(fault) if fault.is_denied() && uses_log(&file) => {}
                // A journal looks abandoned for as long as this process has dropped its own locks.
                Err(fault) if fault.is_denied() && attempt + 1 < ATTEMPTS => {
                    std::thread::sleep(Duration::from_millis(20));
                    continue;
                }
                outcome => return outcome,
            }
        }
        let before = stamp(&file);
        let no_locks = if cfg!(windows) { "?vfs=win32-none" } else { "?vfs=unix-none" };
        let unlocked = if before[1].is_some() { no_locks } else { "?immutable=1" };
        let source = read_only(unlocked)?;
        source.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        // In this mode the index of the log is built in memory.
        source.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
        let outcome = copy(&source);
        if stamp(&file) == before {
            return outcome;
        }
    }
    Err(Fault::Unusable(RESTLESS.into()))
}

/// To open the file itself would drop the locks that another SQLite in this process has on it.
fn snapshot_of_copy(file: &Path) -> Stored<Connection> {
    let failed = |cause| Error::io(file, &cause);
    for _ in 0..10 * ATTEMPTS {
        let (folder, before) = (tempfile::tempdir().map_err(failed)?, stamp(file));
        let twin = folder.path().join("copy");
        let take = |end: &str| {
            let out = fs::File::create(beside(&twin, end))?;
            locks::through_child(&["cat"], &beside(file, end), out.into()).map(drop)
        };
        let mut ends = ENDS.iter().zip(before).filter(|(end, own)| end.is_empty() || own.is_some());
        let taken = ends.try_for_each(|(end, _)| take(end));
        if stamp(file) == before {
            taken.map_err(failed)?;
            return copy(&open::connect(&twin, OpenFlags::SQLITE_OPEN_READ_WRITE, "")?);
        }
    }
    Err(Fault::Unusable(RESTLESS.into()))
}

/// The start of a file, if it is a SQLite database.
fn header(file: &Path) -> Option<[u8; 19]> {
    let (mut header, is_sqlite) = ([0; 19], |start: &[u8]| start.starts_with(b"SQLite format 3\0"));
    let read = || locks::read_start(file, &mut header, is_sqlite).unwrap_or(false);
    (file.is_file() && forks::hold_off(read)).then_some(header)
}

/// Ask this before opening a file that may be a database: to close one in the usual way drops the
/// locks that another SQLite in this process has on it.
pub(crate) fn is_database(file: &Path) -> bool {
    header(file).is_some()
}

fn uses_log(file: &Path) -> bool {
    header(file).is_some_and(|header| header[18] == 2)
}

fn copy(source: &Connection) -> Stored<Connection> {
    source.busy_timeout(Duration::from_secs(120))?;
    source.execute_batch("BEGIN")?;
    source.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
    open::copy_in_memory(source)
}
