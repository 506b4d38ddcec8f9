//! One open SQLite history, in a file or in memory, and its transactions.

use rusqlite::Connection;

use super::fault::Stored;
use super::file::HistoryFile;
use super::snapshot::{Stamp, snapshot, stamp};
use super::sql;
use super::store::Store;
use super::workers::Workers;
use super::{formats, locks, open};

/// What a copy was made of.
#[derive(PartialEq)]
enum Source {
    /// A file of an earlier format, at this `data_version`.
    Earlier(i64),
    /// A file that cannot be written.
    Protected(Stamp),
}

pub(super) struct Database {
    file: Option<HistoryFile>,
    /// Set up at its first use, which has a way to report an error.
    in_memory: Option<Connection>,
    /// What is read in the file's place: in memory, and in the current format.
    copy: Option<(Source, Connection)>,
    workers: Workers,
}

fn connection<'a>(
    file: &'a mut Option<HistoryFile>,
    in_memory: &'a mut Option<Connection>,
) -> Stored<&'a Connection> {
    Ok(match (file, in_memory) {
        (Some(file), _) => file.connection()?,
        (_, Some(connection)) => connection,
        (_, unused) => unused.insert(open::in_memory()?),
    })
}

fn copy_of(
    kept: &mut Option<(Source, Connection)>,
    source: Source,
    make: impl FnOnce() -> Stored<Connection>,
) -> Stored<&Connection> {
    let copy = match kept.take() {
        Some((copied, copy)) if copied == source => copy,
        _ => make().and_then(|copy| open::migrate(&copy).map(|_| copy))?,
    };
    Ok(&kept.insert((source, copy)).1)
}

/// Rolled back unless it is committed. Unlike rusqlite's, it keeps its statements prepared.
struct Transaction<'a>(&'a Connection);

impl<'a> Transaction<'a> {
    fn begin(connection: &'a Connection, statement: &str) -> Stored<Self> {
        let transaction = Self(connection);
        transaction.run(statement).map(|()| transaction)
    }

    fn run(&self, statement: &str) -> Stored<()> {
        Ok(self.0.prepare_cached(statement)?.execute([]).map(drop)?)
    }

    fn store<'s>(&'s self, workers: &'s mut Workers) -> Store<'s> {
        Store::new(sql::Connection::Sqlite(self.0), workers)
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        if !self.0.is_autocommit() {
            // If this fails too, SQLite still never shows the uncommitted changes to anyone.
            let _ = self.run("ROLLBACK");
        }
    }
}

impl Database {
    pub fn new(file: Option<HistoryFile>) -> Self {
        let workers = Workers::new(file.as_ref().map(|file| file.real.clone()));
        Self { file, in_memory: None, copy: None, workers }
    }

    pub fn read<T>(&mut self, work: impl FnOnce(&mut Store) -> Stored<T>) -> Stored<T> {
        let outcome = self.read_file_or_copy(work);
        self.rest();
        outcome
    }

    /// Between transactions, a lock that anything in the process can drop is worse than none.
    fn rest(&mut self) {
        if locks::are_fragile() {
            self.file.iter().for_each(HistoryFile::leave_log);
            self.disconnect();
        }
    }

    fn read_file_or_copy<T>(&mut self, work: impl FnOnce(&mut Store) -> Stored<T>) -> Stored<T> {
        let Self { file, in_memory, copy, workers } = self;
        let copy = match connection(file, in_memory) {
            Ok(connection) => {
                let transaction = Transaction::begin(connection, "BEGIN")?;
                if formats::of(connection)? == formats::CURRENT {
                    *copy = None;
                    return work(&mut transaction.store(workers));
                }
                let version =
                    connection.pragma_query_value(None, "data_version", |row| row.get(0))?;
                copy_of(copy, Source::Earlier(version), || open::copy_in_memory(connection))?
            }
            Err(fault) => match file {
                Some(HistoryFile { real, .. }) if fault.is_denied() => {
                    copy_of(copy, Source::Protected(stamp(real)), || snapshot(real))?
                }
                _ => return Err(fault),
            },
        };
        work(&mut Transaction::begin(copy, "BEGIN")?.store(workers))
    }

    pub fn write<T>(
        &mut self,
        is_durable: bool,
        work: impl FnOnce(&mut Store) -> Stored<T>,
    ) -> Stored<T> {
        let is_file = self.file.is_some();
        self.change(is_durable, |connection, workers| {
            if is_file {
                let level = if is_durable { "FULL" } else { "NORMAL" };
                connection.pragma_update(None, "synchronous", level)?;
            }
            let transaction = Transaction::begin(connection, "BEGIN IMMEDIATE")?;
            formats::migrate(connection)?;
            let outcome = work(&mut transaction.store(workers))?;
            transaction.run("COMMIT")?;
            Ok(outcome)
        })
    }

    /// Runs what may commit, and vouches that the named file holds the result.
    pub fn change<T>(
        &mut self,
        is_durable: bool,
        work: impl FnOnce(&Connection, &mut Workers) -> Stored<T>,
    ) -> Stored<T> {
        self.file.iter_mut().try_for_each(HistoryFile::check)?;
        let outcome = work(connection(&mut self.file, &mut self.in_memory)?, &mut self.workers);
        let confirm = |file: &mut HistoryFile| file.confirm(is_durable);
        let outcome =
            outcome.and_then(|done| self.file.iter_mut().try_for_each(confirm).map(|()| done));
        self.rest();
        outcome
    }

    /// Closes the file until it is needed again.
    pub fn disconnect(&mut self) {
        self.file.iter_mut().for_each(HistoryFile::close);
        // A `data_version` means nothing to another connection.
        self.copy.take_if(|(source, _)| matches!(source, Source::Earlier(_)));
    }

    pub fn leave_parent(&mut self) {
        self.workers.leave_parent();
    }
}
