//! Laying out a history's tables on a server, and upgrading them.

use super::session::Session;
use crate::error::{Error, ErrorKind};
use crate::history::fault::{Fault, Stored};
use crate::history::formats;
use crate::history::sql::Connection;

/// Brings the tables to the current format, and with `may_create` lays them out if they are not
/// there. `begin` starts a transaction that shuts out every other writer. Gives the format that it found.
pub(super) fn prepare(
    session: &Session,
    may_create: bool,
    begin: impl Fn() -> Stored<()>,
) -> Stored<u32> {
    let has = |what: &str| Ok::<_, Fault>(!session.numbers(what, &[])?.is_empty());
    let format = || {
        if !has(
            "SELECT 1::bigint FROM pg_tables WHERE schemaname = 'scot' AND tablename = 'format'",
        )? {
            return Ok(formats::BLANK);
        }
        formats::check(session.numbers("SELECT version FROM format", &[])?.pop().unwrap_or(0))
    };
    match format()? {
        formats::CURRENT => return Ok(formats::CURRENT),
        formats::BLANK if !may_create => {
            let message = "this database has no history yet; tune or import something first";
            return Err(Error::new(ErrorKind::NotFound, message).into());
        }
        _ => begin()?,
    }
    if !has("SELECT 1::bigint FROM pg_namespace WHERE nspname = 'scot'")? {
        session.run("CREATE SCHEMA scot")?;
    }
    // Another worker may have been quicker.
    let found = format()?;
    for (_, migration) in formats::ON_SERVER.iter().filter(|(format, _)| *format > found) {
        session.run(migration)?;
    }
    formats::convert(Connection::Server(session), found)?;
    session.run("COMMIT").map(|()| found)
}
