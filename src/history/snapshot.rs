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

/// The length and time of a database and of its log, which change whenever the contents do.
pub(super) type Stamp = [Option<(u64, SystemTime)>; 2];

pub(super) fn stamp(file: &Path) -> Stamp {
    [file.to_owned(), beside(file, "-wal")].map(|path| {
        let file = fs::metadata(path).ok().filter(|file| file.len() > 0)?;
        Some((file.len(), file.modified().ok()?))
    })
}

/// Copies any SQLite file without changing it or its folder, even while it is being written.
pub(crate) fn snapshot(path: &Path) -> Stored<Connection> {
    let file = fs::canonicalize(path).map_err(|cause| Error::io(path, &cause))?;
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
        let unlocked = if before[1].is_some() { "?vfs=unix-none" } else { "?immutable=1" };
        let source = read_only(unlocked)?;
        source.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        // In this mode the index of the log is built in memory.
        source.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
        let outcome = copy(&source);
        if stamp(&file) == before {
            return outcome;
        }
    }
    Err(Fault::Unusable("it changes while it is read, and cannot be locked; read a copy".into()))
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
