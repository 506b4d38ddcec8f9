//! Where a history's transactions go. Each call is one short attempt.

use super::database::Database;
use super::fault::Stored;
use super::receipt::Receipt;
#[cfg(feature = "postgres")]
use super::server::Server;
use super::store::Store;

pub(super) enum Backend {
    Sqlite(Box<Database>),
    #[cfg(feature = "postgres")]
    Server(Box<Server>),
}

/// For work that cannot be begun again after a lost connection.
#[cfg(feature = "files")]
pub(crate) fn once<T>(
    work: impl FnOnce(&mut Store) -> Stored<T>,
) -> impl FnMut(&mut Store) -> Stored<T> {
    let mut work = Some(work);
    move |store| {
        let lost = || {
            super::Fault::Unusable(
                "the connection was lost midway, and nothing was changed; try again".into(),
            )
        };
        work.take().ok_or_else(lost)?(store)
    }
}

#[cfg_attr(not(feature = "postgres"), expect(unused_variables, reason = "only a server is lost"))]
impl Backend {
    pub fn read<T>(&mut self, work: impl FnOnce(&mut Store) -> Stored<T>) -> Stored<T> {
        match self {
            Self::Sqlite(database) => database.read(work),
            #[cfg(feature = "postgres")]
            Self::Server(server) => server.read(work),
        }
    }

    pub fn write(
        &mut self,
        writing: Writing,
        receipt: &Receipt,
        work: &mut dyn FnMut(&mut Store) -> Stored<()>,
    ) -> Stored<()> {
        match self {
            Self::Sqlite(database) => database.write(writing.is_durable, work),
            #[cfg(feature = "postgres")]
            Self::Server(server) => server.write(writing.study, receipt, work),
        }
    }

    pub fn sqlite(&mut self) -> Option<&mut Database> {
        match self {
            Self::Sqlite(database) => Some(database),
            #[cfg(feature = "postgres")]
            Self::Server(_) => None,
        }
    }

    /// A server is upgraded when it is opened. Gives once the format that it had then.
    pub fn upgraded_from(&mut self) -> Option<u32> {
        match self {
            Self::Sqlite(_) => None,
            #[cfg(feature = "postgres")]
            Self::Server(server) => server.upgraded_from.take(),
        }
    }

    pub fn keep_alive(&mut self) {
        #[cfg(feature = "postgres")]
        if let Self::Server(server) = self {
            server.keep_alive();
        }
    }

    pub fn disconnect(&mut self) {
        self.sqlite().into_iter().for_each(Database::disconnect);
    }

    pub fn leave_parent(&mut self) {
        match self {
            Self::Sqlite(database) => database.leave_parent(),
            #[cfg(feature = "postgres")]
            Self::Server(server) => server.leave_parent(),
        }
    }
}

/// What a write touches, and how surely it must last.
#[derive(Clone, Copy)]
pub(crate) struct Writing {
    /// If it keeps to one study, writes to others need not wait for it on a server.
    #[cfg_attr(not(feature = "postgres"), expect(dead_code, reason = "SQLite has one writer"))]
    pub study: Option<i64>,
    /// False for a change to a file that a power cut may undo. The next durable write flushes it too.
    pub is_durable: bool,
}
