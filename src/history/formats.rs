//! The formats of a history, and the migrations from each to the next.

use rusqlite::Connection;

use super::fault::{Fault, NOT_A_HISTORY, Stored};
use super::sql;
use super::store::Store;
use super::workers::Workers;

/// Entry `n` turns format `n` into format `n + 1`, and format 0 is an empty database. The list only
/// grows.
const MIGRATIONS: &[&str] =
    &[include_str!("formats/1.sql"), include_str!("formats/2.sql"), include_str!("formats/3.sql")];
/// The same on a server, each with the format that it leads to.
#[cfg(feature = "postgres")]
pub(super) const ON_SERVER: &[(u32, &str)] =
    &[(2, include_str!("formats/server-2.sql")), (3, include_str!("formats/server-3.sql"))];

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
        let (file, own) = (
            connection.path().filter(|path| !path.is_empty()),
            sql::Connection::Sqlite(connection),
        );
        // Such a worker would refuse the new format, with a result in hand.
        if found > BLANK && Store::new(own, &mut Workers::new(file.map(Into::into))).is_in_use()? {
            let message = "an earlier release of scot is running trials in this history, so it cannot be upgraded; let them end, and try again";
            return Err(Fault::Unusable(message.into()));
        }
        for migration in &MIGRATIONS[found as usize..] {
            connection.execute_batch(migration)?;
        }
        convert(own, found)?;
        connection.pragma_update(None, "application_id", APPLICATION_ID)?;
        connection.pragma_update(None, "user_version", CURRENT)?;
    }
    Ok(found)
}

/// Once the tables have the current format, brings the rows of the format `found` to it.
pub(super) fn convert(connection: sql::Connection, found: u32) -> Stored<()> {
    let mut nobody = Workers::new(None);
    if found < 3 { Store::new(connection, &mut nobody).convert_to_3() } else { Ok(()) }
}
