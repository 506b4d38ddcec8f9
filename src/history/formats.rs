//! The formats of a history, and the migrations from each to the next.

use rusqlite::Connection;

use super::fault::{Fault, NOT_A_HISTORY, Stored};

/// Entry `n` turns format `n` into format `n + 1`, and format 0 is an empty database. The list only
/// grows. A migration only adds, because workers of the format before may have the file open.
const MIGRATIONS: &[&str] = &[include_str!("formats/1.sql"), include_str!("formats/2.sql")];

/// The format that this release writes.
pub(super) const CURRENT: u32 = MIGRATIONS.len() as u32;
pub(super) const BLANK: u32 = 0;

/// "scot" in ASCII.
const APPLICATION_ID: i64 = 0x7363_6f74;

/// The format of a database, or an error if it is not a history that this release reads.
/// Call it inside a transaction, since another process may be migrating.
pub(super) fn of(connection: &Connection) -> Stored<u32> {
    let number = |sql| connection.prepare_cached(sql)?.query_row([], |row| row.get::<_, i64>(0));
    match (number("PRAGMA application_id")?, number("PRAGMA user_version")?) {
        (APPLICATION_ID, format @ 1..) => check(format),
        (0, 0) if number("SELECT count(*) FROM sqlite_schema")? == 0 => Ok(BLANK),
        _ => Err(Fault::Unusable(NOT_A_HISTORY.to_owned())),
    }
}

/// Refuses the format of a newer release.
pub(super) fn check(format: i64) -> Stored<u32> {
    u32::try_from(format).ok().filter(|format| *format <= CURRENT).ok_or_else(|| {
        Fault::Unusable(format!(
            "the history is from a newer release (format {format}, and this one reads up to \
             {CURRENT}); upgrade scot"
        ))
    })
}

/// Brings a database to the current format as part of the caller's transaction, and gives the
/// format that it had.
pub(super) fn migrate(connection: &Connection) -> Stored<u32> {
    let found = of(connection)?;
    if found < CURRENT {
        for migration in &MIGRATIONS[found as usize..] {
            connection.execute_batch(migration)?;
        }
        connection.pragma_update(None, "application_id", APPLICATION_ID)?;
        connection.pragma_update(None, "user_version", CURRENT)?;
    }
    Ok(found)
}
