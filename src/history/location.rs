//! Where a history is: a path or a URL, and whether the file is still there.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::{Error, Result};

/// The file that a path or a URL names. As in SQLAlchemy, and so in Optuna, `sqlite:///a.db` is
/// relative and `sqlite:////a.db` absolute.
pub(crate) fn file_of(given: &Path) -> Result<PathBuf> {
    if given.as_os_str().is_empty() {
        return Err(Error::argument("the history's path is empty; name a file"));
    }
    let is_scheme =
        |word: &str| word.len() > 1 && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
    let url = given.to_str().and_then(|text| text.split_once("://"));
    let Some((scheme, rest)) = url.filter(|(scheme, _)| is_scheme(scheme)) else {
        return Ok(given.to_owned());
    };
    let database = scheme.split('+').next().unwrap_or(scheme);
    if !database.eq_ignore_ascii_case("sqlite") {
        // The rest may hold a password.
        let message = format!("scot cannot use a `{scheme}://` database; name a SQLite file");
        return Err(Error::argument(message));
    }
    match rest.strip_prefix('/') {
        Some(file) if !["", ":memory:"].contains(&file) && !file.contains('?') => Ok(file.into()),
        _ => Err(Error::argument(format!(
            "`{}` is not the URL of a file; write sqlite:///team.db or sqlite:////home/team.db, \
             with no options",
            given.display()
        ))),
    }
}

/// The name of a file that belongs to a database, such as its `-wal`.
pub(super) fn beside(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Tells a file from another that has taken its name. Only metadata is read, since closing a handle
/// of our own would drop the process's POSIX locks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Identity {
    inode: (u64, u64),
    created: Option<SystemTime>,
}

impl Identity {
    pub fn at(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        Some(Self { inode: inode(&file), created: file.created().ok() })
    }
}

#[cfg(unix)]
pub(super) fn inode(file: &Metadata) -> (u64, u64) {
    use std::os::unix::fs::MetadataExt;
    (file.dev(), file.ino())
}

#[cfg(unix)]
pub(super) fn has_other_names(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| std::os::unix::fs::MetadataExt::nlink(&file) > 1)
}

/// Windows does not let an open database be moved or replaced.
#[cfg(not(unix))]
pub(super) fn inode(_: &Metadata) -> (u64, u64) {
    (0, 0)
}

#[cfg(not(unix))]
pub(super) fn has_other_names(_: &Path) -> bool {
    false
}
