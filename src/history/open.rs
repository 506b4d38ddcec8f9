//! Opening a history file: telling what it is before anything is written, and creating it.

use std::fmt::Write;
use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};

use super::fault::{Fault, NOT_A_HISTORY, Stored, storage};
use super::{formats, locks, private};
use crate::error::Error;

pub(super) fn in_memory() -> Stored<Connection> {
    let connection = configure(Connection::open_in_memory()?)?;
    migrate(&connection)?;
    Ok(connection)
}

/// Makes sure that a file is there and may be written.
pub(super) fn create(path: &Path) -> Stored<()> {
    check_writable(path)?;
    if private::data_folder().is_some_and(|own| path.parent() == Some(&own)) {
        private::create_history(path).map_err(|cause| Error::io(path, &cause))?;
    } else if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(|cause| Error::io(folder, &cause))?;
    }
    connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE, "").map(drop)
}

/// Opens a history, or a blank file, that is already there.
pub(super) fn writable(path: &Path) -> Stored<Connection> {
    check_writable(path)?;
    let connection = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE, "")?;
    if connection.is_readonly("main")? {
        return Err(Fault::ReadOnly);
    }
    format(&connection)?;
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
    Ok(connection)
}

/// Readies a file for several workers, and lays it out if it is blank.
pub(super) fn prepare(connection: &Connection) -> Stored<()> {
    connection.pragma_update(None, "journal_mode", "WAL")?;
    if format(connection)? == formats::BLANK {
        migrate(connection)?;
    }
    Ok(())
}

/// A file that is marked read-only is respected even for the superuser.
pub(super) fn check_writable(path: &Path) -> Stored<()> {
    match std::fs::metadata(path) {
        Ok(file) if file.is_dir() => {
            Err(storage(path.display(), "this is a folder; name a file for the history").into())
        }
        // SQLite takes a file of one byte for an empty one, and would overwrite it.
        Ok(file) if !file.is_file() || file.len() == 1 => {
            Err(storage(path.display(), NOT_A_HISTORY).into())
        }
        Ok(file) if file.permissions().readonly() => Err(Fault::ReadOnly),
        _ => Ok(()),
    }
}

/// Goes through a URI, so that a file named `:memory:` or `file:x` is just a file.
pub(super) fn connect(path: &Path, flags: OpenFlags, options: &str) -> Stored<Connection> {
    locks::install();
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
    connection.busy_handler(Some(locks::pause))?;
    connection.set_prepared_statement_cache_capacity(64);
    // Otherwise SQLite plans some statements again whenever their arguments change.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.pragma_update(None, "foreign_keys", true)?;
    Ok(connection)
}

pub(super) fn format(connection: &Connection) -> Stored<u32> {
    formats::of(&*connection.unchecked_transaction()?)
}

/// Brings a database to the current format in one transaction, and gives the format that it had.
pub(super) fn migrate(connection: &Connection) -> Stored<u32> {
    let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    let found = formats::migrate(&transaction)?;
    transaction.commit()?;
    Ok(found)
}

/// A copy of what an open transaction sees.
pub(super) fn copy_in_memory(source: &Connection) -> Stored<Connection> {
    let mut copy = configure(Connection::open_in_memory()?)?;
    rusqlite::backup::Backup::new(source, &mut copy)?.step(-1)?;
    Ok(copy)
}
