//! A history's file while it is in use, and the checks that it is still the one that was named.

use std::fs::File;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::config::DbConfig;

use super::fault::{Fault, Stored};
use super::location::{Identity, beside, has_other_names};
use super::locks::{self, Keeper, NameClaim};
use super::open;
use crate::error::{Error, ErrorKind};

const MOVED: &str = "the history was moved, replaced or deleted while in use, so it takes \
    nothing more; start again with the name that it has now";
const OTHER_NAME: &str = "this file may be in use under another name, through a hard link or \
    because it was moved; give every worker the same name or a symbolic link, or use a copy";
const LOG_LOST: &str = "another program deleted the history's `-wal` file while it was in use, so \
    it takes nothing more; start again";

pub(super) struct HistoryFile {
    /// Absolute, and with its links as they were given.
    named: PathBuf,
    /// Workers must agree on this, whichever link they came through.
    pub real: PathBuf,
    identity: Option<Identity>,
    has_lost_log: bool,
    /// Opened when it is needed.
    open: Option<Open>,
    keeper: Option<Keeper>,
}

struct Open {
    connection: Connection,
    log: Option<Identity>,
    _claim: NameClaim,
    _turn: Option<File>,
}

impl HistoryFile {
    pub fn at(path: &Path) -> Stored<Self> {
        let failed = |cause| Error::io(path, &cause);
        if !path.try_exists().map_err(failed)? {
            let message =
                "there is no history here; name another, or tune or import something first";
            return Err(Error::new(ErrorKind::NotFound, message).at(path.display()).into());
        }
        let (named, real) = (std::path::absolute(path), path.canonicalize());
        let (named, real) = (named.map_err(failed)?, real.map_err(failed)?);
        let identity = Identity::at(&real);
        Ok(Self { identity, named, real, has_lost_log: false, open: None, keeper: None })
    }

    /// The connection for writing. An error [`is_denied`](Fault::is_denied) if a snapshot will do
    /// for reading.
    pub fn connection(&mut self) -> Stored<&Connection> {
        let open = match self.open.take() {
            Some(open) => open,
            None => {
                self.check()?;
                let claim = NameClaim::of(&self.real).ok_or(Fault::Unusable(OTHER_NAME.into()))?;
                let turn = self.turn()?;
                let (connection, log) = (open::writable(&self.real)?, self.log());
                // The file was blank or locked when the keeper looked.
                if locks::are_fragile() && log.is_some() && turn.is_none() {
                    return Err(Fault::Locked);
                }
                Open { connection, log, _claim: claim, _turn: turn }
            }
        };
        Ok(&self.open.insert(open).connection)
    }

    fn turn(&mut self) -> Stored<Option<File>> {
        if locks::are_fragile() && !self.keeper.as_mut().is_some_and(Keeper::is_alive) {
            open::check_writable(&self.real)?;
            self.keeper = Keeper::of(&self.real)?;
        }
        self.keeper.as_ref().map(|keeper| keeper.turn(&self.real)).transpose()
    }

    pub fn close(&mut self) {
        if self.open.is_some() && !self.named.exists() {
            self.checkpoint("TRUNCATE");
        }
        self.open = None;
    }

    /// Closing would otherwise flush every step to the disk.
    pub fn leave_log(&self) {
        let has_changes = beside(&self.real, "-wal").metadata().is_ok_and(|log| log.len() > 0);
        if let (Some(Open { connection, .. }), true) = (&self.open, has_changes) {
            let _ = connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
        }
    }

    fn log(&self) -> Option<Identity> {
        Identity::at(&beside(&self.real, "-wal"))
    }

    /// Moves the log's changes into the file itself, wherever that is now, in one of SQLite's modes.
    fn checkpoint(&self, mode: &str) {
        if let Some(Open { connection, .. }) = &self.open {
            // If this fails, they stay in the log.
            let _ = connection.query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |_| Ok(()));
        }
    }

    /// Fails unless the name leads to the file and the log that are being written.
    pub fn check(&mut self) -> Stored<()> {
        let log = self.log();
        let fault = match &mut self.open {
            _ if Identity::at(&self.named) != self.identity => MOVED,
            _ if self.has_lost_log => LOG_LOST,
            Some(open) if open.log.is_some() && open.log != log => LOG_LOST,
            open => {
                open.iter_mut().for_each(|open| open.log = log);
                return Ok(());
            }
        };
        if fault == LOG_LOST {
            self.has_lost_log = true;
            self.checkpoint("TRUNCATE");
        }
        self.close();
        self.keeper = None;
        Err(Fault::Unusable(fault.into()))
    }

    /// Call it after a commit, and acknowledge the change only if it succeeds.
    pub fn confirm(&mut self, is_durable: bool) -> Stored<()> {
        self.check()?;
        if has_other_names(&self.real) {
            // Whoever comes through a hard link does not see this name's log.
            self.checkpoint("TRUNCATE");
        } else if is_durable && locks::are_fragile() {
            // Another SQLite in this process may be reading the log unseen, so it keeps its length
            // if there is a keeper to remove it in the end.
            self.checkpoint(if self.keeper.is_some() { "FULL" } else { "TRUNCATE" });
        }
        Ok(())
    }
}
