//! SQLite's errors, put in the user's terms.

use std::fmt::Display;

use rusqlite::ErrorCode;

use crate::error::{Error, ErrorKind};

pub(crate) type Stored<T> = Result<T, Fault>;

/// Why a transaction ended early. Its own type keeps SQLite out of the public [`Error`].
#[derive(Debug)]
pub(crate) enum Fault {
    Sqlite(rusqlite::Error),
    /// A row holds what scot never writes.
    Damaged(String),
    /// The file as a whole cannot serve, for this reason.
    Unusable(String),
    ReadOnly,
    /// Another worker has the history to itself for now.
    Locked,
    Refused(Error),
    /// The connection to the server is gone, for this reason, and with it the transaction.
    #[cfg(feature = "postgres")]
    Lost(String),
    /// The store is there, but some other workers need a little more time.
    TooEarly,
}

impl From<rusqlite::Error> for Fault {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Sqlite(cause)
    }
}

impl From<rusqlite::types::FromSqlError> for Fault {
    fn from(cause: rusqlite::types::FromSqlError) -> Self {
        Self::Damaged(cause.to_string())
    }
}

impl From<serde_json::Error> for Fault {
    fn from(cause: serde_json::Error) -> Self {
        Self::Damaged(cause.to_string())
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

pub(crate) const NOT_A_HISTORY: &str =
    "this is not a scot history; name another file, or read this one with `scot history import`";
const LOCKED: &str = "another program keeps the history locked";
const READ_ONLY: &str =
    "the history is read-only; make it and its folder writable, or work on a copy";

pub(super) fn storage(place: impl Display, message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Storage, message).at(place)
}

impl Fault {
    fn code(&self) -> Option<ErrorCode> {
        if let Self::Sqlite(cause) = self { cause.sqlite_error_code() } else { None }
    }

    /// Whether waiting may be all that it takes.
    pub(super) fn may_pass(&self) -> bool {
        match self {
            #[cfg(feature = "postgres")]
            Self::Lost(_) => true,
            Self::Locked | Self::TooEarly => true,
            other => other.code() == Some(ErrorCode::DatabaseBusy),
        }
    }

    /// A quota shows as a failed write.
    pub(super) fn is_full(&self) -> bool {
        matches!(self.code(), Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure))
    }

    /// Whether permissions or a full disk are the cause, so that the file may still be read.
    pub(super) fn is_denied(&self) -> bool {
        matches!(self, Self::ReadOnly)
            || matches!(self.code(), Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen))
            || self.is_full()
    }

    pub(super) fn explain(&self, place: impl Display) -> Error {
        let damaged = |cause: &dyn Display| {
            format!("the history is damaged ({cause}); restore it from a backup or an export")
        };
        let message = match self {
            Self::Refused(error) => return error.clone(),
            Self::Unusable(reason) => reason.clone(),
            #[cfg(feature = "postgres")]
            Self::Lost(cause) => format!("the server is down or cannot be reached ({cause})"),
            Self::Locked => LOCKED.to_owned(),
            Self::TooEarly => "other workers are still connecting".to_owned(),
            Self::ReadOnly => READ_ONLY.to_owned(),
            Self::Damaged(cause) => damaged(&cause),
            Self::Sqlite(cause) => match cause.sqlite_error_code() {
                Some(ErrorCode::NotADatabase) => NOT_A_HISTORY.to_owned(),
                Some(ErrorCode::ReadOnly) => READ_ONLY.to_owned(),
                Some(ErrorCode::DiskFull) => "the disk is full; free some space".to_owned(),
                Some(ErrorCode::SystemIoFailure) => {
                    "the disk refused a read or a write; check that it is not full or over its quota".to_owned()
                }
                Some(ErrorCode::DatabaseBusy) => LOCKED.to_owned(),
                Some(ErrorCode::CannotOpen) => {
                    "cannot open the history; check the permissions of it and its folder".to_owned()
                }
                Some(ErrorCode::DatabaseCorrupt | ErrorCode::Unknown) | None => damaged(&cause),
                Some(_) => format!("cannot use the history: {cause}"),
            },
        };
        storage(place, message)
    }
}
