//! Where a history is: a path or a URL, and whether the file is still there.

pub(super) mod conninfo;
mod spelling;

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::{Error, Result};
use conninfo::Conninfo;

/// The text of a place, if it is meant for the address of a PostgreSQL database.
pub(super) fn server_url(given: &Path) -> Option<&str> {
    given.to_str().filter(|text| spelling::scheme(text).is_some() || spelling::has_keywords(text))
}

/// A server's address as a URL with no password. Nothing is shown of one that cannot be read.
pub(super) fn shown(address: &str) -> String {
    Conninfo::read(address, &conninfo::variable).map_or("postgresql:...".into(), |read| read.url)
}

/// The name of the network file system that a file is on, if it is on one.
#[cfg(target_os = "linux")]
pub(super) fn network_file_system(path: &Path) -> Option<&'static str> {
    Some(match rustix::fs::statfs(path).ok()?.f_type as u32 {
        0x6969 => "NFS",
        0x517b | 0xff53_4d42 | 0xfe53_4d42 => "SMB",
        0x0bd0_0bd0 => "Lustre",
        0x4750_4653 => "GPFS",
        0x1983_0326 => "BeeGFS",
        0x00c3_6400 => "Ceph",
        0x5346_414f | 0x6b41_4653 => "AFS",
        0x0102_1997 => "9P",
        _ => return None,
    })
}

#[cfg(not(target_os = "linux"))]
pub(super) fn network_file_system(_: &Path) -> Option<&'static str> {
    None
}

/// The file that a path or a URL names. As in SQLAlchemy, and so in Optuna, `sqlite:///a.db` is
/// relative and `sqlite:////a.db` absolute.
pub(crate) fn file_of(given: &Path) -> Result<PathBuf> {
    if given.as_os_str().is_empty() {
        return Err(Error::argument("the history's path is empty; name a file"));
    }
    if server_url(given).is_some() {
        return Err(Error::argument(
            "this takes a file, and not the address of a server; name a file",
        ));
    }
    let is_scheme =
        |word: &str| word.len() > 1 && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
    let text = given.to_string_lossy();
    let Some((scheme, rest)) = text.split_once("://").filter(|(scheme, _)| is_scheme(scheme))
    else {
        if given.is_relative() && !text.starts_with('.') && spelling::may_hold_password(&text) {
            return Err(Error::argument(
                "this looks like a server's address, in a form that scot does not read; write \
                 postgresql://USER@HOST/DATABASE, or begin a file's name with ./",
            ));
        }
        return Ok(given.to_owned());
    };
    let database = scheme.split('+').next().unwrap_or(scheme);
    if !database.eq_ignore_ascii_case("sqlite") {
        // The rest may hold a password.
        let message = format!(
            "scot cannot use a `{scheme}://` database; name a SQLite file or a postgresql:// URL"
        );
        return Err(Error::argument(message));
    }
    match rest.strip_prefix('/') {
        Some(file) if !["", ":memory:"].contains(&file) && !file.contains('?') => Ok(file.into()),
        _ => Err(Error::argument(
            "this is not the URL of a file; write sqlite:///team.db or sqlite:////home/team.db, \
             with no options",
        )),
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
        // Windows does not let an open database be moved or replaced.
        Some(Self { inode: inode(&file), created: file.created().ok().filter(|_| cfg!(unix)) })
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

#[cfg(not(unix))]
pub(super) fn inode(_: &Metadata) -> (u64, u64) {
    (0, 0)
}

#[cfg(not(unix))]
pub(super) fn has_other_names(path: &Path) -> bool {
    let about = winapi_util::Handle::from_path_any(path).and_then(winapi_util::file::information);
    about.is_ok_and(|file| file.number_of_links() > 1)
}
