//! Laying out a history's tables on a server.

use super::session::Session;
use crate::error::{Error, ErrorKind};
use crate::history::fault::{Fault, Stored};
use crate::history::formats;

/// With `may_create`, lays the tables out if they are not there. `begin` starts a transaction that
/// shuts out every other writer.
pub(super) fn prepare(
    session: &Session,
    may_create: bool,
    begin: impl Fn() -> Stored<()>,
) -> Stored<()> {
    let has = |what: &str| Ok::<_, Fault>(!session.numbers(what, &[])?.is_empty());
    let has_tables = || {
        has("SELECT 1::bigint FROM pg_tables WHERE schemaname = 'scot' AND tablename = 'format'")
    };
    if !has_tables()? {
        if !may_create {
            let message = "this database has no history yet; tune or import something first";
            return Err(Error::new(ErrorKind::NotFound, message).into());
        }
        begin()?;
        if !has("SELECT 1::bigint FROM pg_namespace WHERE nspname = 'scot'")? {
            session.run("CREATE SCHEMA scot")?;
        }
        if !has_tables()? {
            session.run(include_str!("../formats/server-2.sql"))?;
        }
        session.run("COMMIT")?;
    }
    formats::check(session.numbers("SELECT version FROM format", &[])?.pop().unwrap_or(0)).map(drop)
}
