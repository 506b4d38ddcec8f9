//! Opening a history file: telling what it is before anything is written, and creating it.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::fault::{Fault, NOT_A_HISTORY, READ_ONLY, Stored, storage};
use super::formats;
use crate::error::{Error, ErrorKind};

const PAUSE: Duration = Duration::from_millis(2);
/// Two minutes in all, which outlasts the largest import.
const MOST_PAUSES: i32 = 60_000;

pub(super) fn in_memory() -> Stored<Connection> {
    let mut connection = configure(Connection::open_in_memory()?)?;
    create_tables(&mut connection)?;
    Ok(connection)
}

/// Opens a file for writing, and creates it and its folder if need be.
pub(super) fn writable(path: &Path) -> Stored<Connection> {
    if is_protected(path)? {
        return Err(storage(path.display(), READ_ONLY).into());
    }
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(|cause| Error::io(folder, &cause))?;
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
    let mut connection = connect(path, flags, "")?;
    if connection.is_readonly("main")? {
        return Err(storage(path.display(), READ_ONLY).into());
    }
    let blank = is_blank(&connection)?;
    make_durable(&connection)?;
    use_write_ahead_log(&connection)?;
    if blank {
        create_tables(&mut connection)?;
    }
    Ok(connection)
}

/// Opens a file that is already there, for writing too if its permissions allow.
pub(super) fn existing(path: &Path) -> Stored<Connection> {
    if !path.try_exists().map_err(|cause| Error::io(path, &cause))? {
        let message = "there is no history here; name another, or tune or import something first";
        return Err(Error::new(ErrorKind::NotFound, message).at(path.display()).into());
    }
    let inspect = |connection: Connection| {
        if is_blank(&connection)? {
            // Nobody has stored anything yet, and a reader must not be the one to lay it out.
            let empty = in_memory()?;
            empty.pragma_update(None, "query_only", true)?;
            return Ok(empty);
        }
        make_durable(&connection)?;
        Ok::<_, Fault>(connection)
    };
    if !is_protected(path)? {
        let connection = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE, "")?;
        if !connection.is_readonly("main")? {
            match inspect(connection) {
                Err(fault) if is_denied(&fault) => {}
                outcome => return outcome,
            }
        }
    }
    inspect(read_only(path)?)
}

/// Opens any SQLite file without changing it or its folder.
pub(crate) fn read_only(path: &Path) -> Stored<Connection> {
    let file = std::fs::canonicalize(path).map_err(|cause| Error::io(path, &cause))?;
    let has_journal = ["-wal", "-journal"].iter().any(|suffix| {
        let mut journal = file.clone().into_os_string();
        journal.push(suffix);
        Path::new(&journal).exists()
    });
    // A plain reader would leave a read-only log behind, which then locks every writer out.
    connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY, if has_journal { "" } else { "?immutable=1" })
}

fn is_denied(fault: &Fault) -> bool {
    matches!(fault.code(), Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen))
}

/// Whether the file is marked read-only, which scot respects even for the superuser.
/// Only its metadata is read: closing a handle of our own would drop SQLite's POSIX locks.
fn is_protected(path: &Path) -> Stored<bool> {
    match std::fs::metadata(path) {
        Ok(file) if file.is_dir() => {
            Err(storage(path.display(), "this is a folder; name a file for the history").into())
        }
        // SQLite takes a file of one byte for an empty one, and would overwrite it.
        Ok(file) if !file.is_file() || file.len() == 1 => {
            Err(storage(path.display(), NOT_A_HISTORY).into())
        }
        Ok(file) => Ok(file.permissions().readonly()),
        Err(_) => Ok(false),
    }
}

/// Goes through a URI, so that a file named `:memory:` or `file:x` is just a file.
fn connect(path: &Path, flags: OpenFlags, options: &str) -> Stored<Connection> {
    let absolute = std::path::absolute(path).map_err(|cause| Error::io(path, &cause))?;
    let mut uri = String::from("file:");
    for byte in absolute.as_os_str().as_encoded_bytes() {
        let _ = write!(uri, "%{byte:02x}");
    }
    let flags = flags | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    configure(Connection::open_with_flags(uri + options, flags)?)
}

fn configure(mut connection: Connection) -> Stored<Connection> {
    // SQLite's own handler backs off to 100 ms, which lets newcomers overtake those who wait.
    connection.busy_handler(Some(pause))?;
    connection.set_prepared_statement_cache_capacity(64);
    connection.pragma_update(None, "foreign_keys", true)?;
    Ok(connection)
}

fn pause(pauses_so_far: i32) -> bool {
    std::thread::sleep(PAUSE);
    pauses_so_far < MOST_PAUSES
}

fn make_durable(connection: &Connection) -> Stored<()> {
    Ok(connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?)
}

/// SQLite does not wait when two processes switch the journal at once, so this does.
fn use_write_ahead_log(connection: &Connection) -> Stored<()> {
    let deadline = std::time::Instant::now() + PAUSE * MOST_PAUSES.unsigned_abs();
    loop {
        match connection.pragma_update(None, "journal_mode", "WAL") {
            Err(cause)
                if cause.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && std::time::Instant::now() < deadline =>
            {
                std::thread::sleep(PAUSE);
            }
            outcome => return Ok(outcome?),
        }
    }
}

fn is_blank(connection: &Connection) -> Stored<bool> {
    let view = connection.unchecked_transaction()?;
    Ok(formats::of(&view)? == formats::BLANK)
}

fn create_tables(connection: &mut Connection) -> Stored<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    formats::migrate(&transaction)?;
    Ok(transaction.commit()?)
}

/// A copy in memory, in the current format, of what an open transaction sees.
pub(super) fn migrated_copy(source: &Connection) -> Stored<Connection> {
    let mut copy = configure(Connection::open_in_memory()?)?;
    rusqlite::backup::Backup::new(source, &mut copy)?.step(-1)?;
    create_tables(&mut copy)?;
    Ok(copy)
}
