//! What keeps a history safe from other code in the same process.
//!
//! SQLite takes POSIX locks, which belong to the process. A second copy of SQLite in it, such as
//! Python's, does not see them, and closing any descriptor of the file drops them all. Either way
//! the log is deleted under a live writer. On 64-bit Linux scot takes [better locks](ofd), and
//! Windows has them anyway. Elsewhere a [child process](keeper) holds them.

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod descriptors;
mod keeper;
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod ofd;

#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
mod ofd {
    use std::io::{self, Read};
    use std::path::Path;

    pub fn install() {}

    pub fn read_start(path: &Path, start: &mut [u8], is_it: fn(&[u8]) -> bool) -> io::Result<bool> {
        std::fs::File::open(path)?.read_exact(start).map(|()| is_it(start))
    }

    pub struct NameClaim;

    impl NameClaim {
        pub fn of(_: &Path) -> Option<Self> {
            Some(Self)
        }
    }
}

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

pub(super) use keeper::Keeper;

use super::location::has_other_names;

const PAUSE: Duration = Duration::from_millis(2);
/// One attempt waits for a lock for a quarter of a second.
const MOST_PAUSES: i32 = 125;

/// Waits a moment for a lock, and says whether to try again.
pub(super) fn pause(pauses_so_far: i32) -> bool {
    std::thread::sleep(PAUSE);
    pauses_so_far < MOST_PAUSES
}

/// Whether there are only POSIX locks. A history then has a [`Keeper`] and is closed after each
/// transaction, a result is moved out of the log before it is acknowledged, and other databases are
/// read through a child.
pub(super) fn are_fragile() -> bool {
    let has_better = cfg!(any(windows, all(target_os = "linux", target_pointer_width = "64")));
    // So that the tests can take that path on Linux.
    !has_better || cfg!(debug_assertions) && std::env::var_os("SCOT_TEST_FRAGILE_LOCKS").is_some()
}

/// Call it before opening a database.
pub(super) fn install() {
    if !are_fragile() {
        ofd::install();
    }
}

/// Runs a standard tool on a file, so that this process never has a descriptor of it to close.
pub(super) fn through_child(tool: &[&str], file: &Path, out: Stdio) -> io::Result<Vec<u8>> {
    let mut command = Command::new("/usr/bin/env");
    let done = command.args(tool).arg(std::path::absolute(file)?).stdout(out).output()?;
    let complaint = || io::Error::other(String::from_utf8_lossy(&done.stderr).trim());
    done.status.success().then_some(()).ok_or_else(complaint).map(|()| done.stdout)
}

/// Fills `start` from the start of a file, and says whether `is_database` accepts that.
pub(super) fn read_start(
    path: &Path,
    start: &mut [u8],
    is_database: fn(&[u8]) -> bool,
) -> io::Result<bool> {
    if !are_fragile() {
        return ofd::read_start(path, start, is_database);
    }
    let bytes = through_child(&["head", "-c", &start.len().to_string()], path, Stdio::piped())?;
    io::Read::read_exact(&mut &bytes[..], start).map(|()| is_database(start))
}

/// Says under which name a database is in use. SQLite keeps a log for each name, so two hard links
/// in use at once would destroy the file.
pub(super) struct NameClaim {
    _held: Option<ofd::NameClaim>,
}

impl NameClaim {
    /// `None` if the file is in use under another name, or has one and that cannot be told.
    pub fn of(path: &Path) -> Option<Self> {
        match cfg!(target_os = "linux") && !are_fragile() {
            true => Some(Self { _held: Some(ofd::NameClaim::of(path)?) }),
            false => (!has_other_names(path)).then_some(Self { _held: None }),
        }
    }
}
