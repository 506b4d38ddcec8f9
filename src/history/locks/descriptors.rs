//! The descriptors that scot has of databases.
//!
//! Closing any descriptor of a file drops all of the process's POSIX locks on it, and those may be
//! another SQLite's. So a descriptor that is no longer needed is closed only while nobody has a lock
//! on its file. Until then it is used again, so their number is bounded by the files in use.

#![expect(unsafe_code, reason = "the standard library has none of these locks")]

use std::ffi::{CString, c_int};
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::history::forks::Inherited;
use crate::history::location::inode;

/// SQLite locks only bytes below this.
const LOCKED_BYTES: i64 = 1 << 31;

struct Descriptor {
    file: File,
    inode: (u64, u64),
    is_writable: bool,
    /// SQLite's connections to one file all share a descriptor, and so its locks.
    is_sqlites: bool,
    users: usize,
}

static ALL: Mutex<Vec<Descriptor>> = Mutex::new(Vec::new());

fn all() -> MutexGuard<'static, Vec<Descriptor>> {
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// As `open(2)`. Call it while forks are held off, and [`give_back`] the descriptor.
pub(super) fn take(path: &Path, flags: c_int, mode: c_int, for_sqlite: bool) -> io::Result<RawFd> {
    let (mut all, is_writable) = (all(), flags & libc::O_ACCMODE != libc::O_RDONLY);
    let wanted = fs::symlink_metadata(path).ok().as_ref().map(inode);
    let suits = |own: &&mut Descriptor| {
        Some(own.inode) == wanted
            && (own.is_writable || !is_writable)
            && (own.users == 0 || own.is_sqlites && for_sqlite)
    };
    if let Some(own) = all.iter_mut().filter(suits).max_by_key(|own| own.users) {
        (own.is_sqlites, own.users) = (for_sqlite, own.users + 1);
        return Ok(own.file.as_raw_fd());
    }
    let name = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the name ends in a zero.
    let descriptor = unsafe { libc::open(name.as_ptr(), flags | libc::O_CLOEXEC, mode) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new.
    let file = unsafe { File::from_raw_fd(descriptor) };
    // SQLite refuses the number of a standard stream, and would be given it again and again.
    let file = if descriptor > 2 { file } else { file.try_clone()? };
    let (descriptor, inode) = (file.as_raw_fd(), inode(&file.metadata()?));
    all.push(Descriptor { file, inode, is_writable, is_sqlites: for_sqlite, users: 1 });
    Ok(descriptor)
}

/// False if the descriptor is not one of these.
pub(super) fn give_back(descriptor: RawFd) -> bool {
    let mut all = all();
    let Some(own) = all.iter_mut().find(|own| own.file.as_raw_fd() == descriptor) else {
        return false;
    };
    own.users = own.users.saturating_sub(1);
    if own.users == 0 {
        let _ = lock(descriptor, libc::F_OFD_SETLK, libc::F_UNLCK, 0, 0);
        close_unused(&mut all);
    }
    true
}

/// The descriptor that holds SQLite's locks on a file.
pub(super) fn holder_of(inode: (u64, u64)) -> Option<RawFd> {
    let holds = |own: &&Descriptor| own.inode == inode && own.is_sqlites && own.users > 0;
    all().iter().find(holds).map(|own| own.file.as_raw_fd())
}

fn close_unused(all: &mut Vec<Descriptor>) {
    for inode in all.iter().map(|own| own.inode).collect::<Vec<_>>() {
        let same = || all.iter().filter(|own| own.inode == inode);
        let last = same().max_by_key(|own| own.is_writable);
        if let Some(last) = last.filter(|last| same().all(|own| own.users == 0) && last.seal()) {
            let last = last.file.as_raw_fd();
            all.retain(|own| own.inode != inode || own.file.as_raw_fd() == last);
            all.retain(|own| own.inode != inode);
        }
    }
}

impl Descriptor {
    /// Whether nobody has a lock on the file. If it may be written, nobody can take one either until
    /// this descriptor is closed.
    fn seal(&self) -> bool {
        let command = if self.is_writable { libc::F_OFD_SETLK } else { libc::F_OFD_GETLK };
        match lock(self.file.as_raw_fd(), command, libc::F_WRLCK, 0, LOCKED_BYTES) {
            Ok(found) => self.is_writable || found == libc::F_UNLCK,
            Err(cause) => !matches!(cause.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)),
        }
    }
}

/// Gives the kind of lock that the call leaves in its argument.
pub(super) fn lock(
    descriptor: RawFd,
    command: c_int,
    kind: c_int,
    start: i64,
    length: i64,
) -> io::Result<c_int> {
    let mut lock =
        libc::flock { l_type: kind as _, l_whence: 0, l_start: start, l_len: length, l_pid: 0 };
    // SAFETY: the argument is a `flock`.
    match unsafe { libc::fcntl(descriptor, command, &mut lock) } {
        0 => Ok(lock.l_type.into()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// A child would share its parent's locks through them, and has no POSIX locks to lose.
pub(super) struct ClosedInChild;

impl Inherited for ClosedInChild {
    fn before_fork(&self) {}

    fn in_child(&self) {
        if let Ok(mut all) = ALL.try_lock() {
            all.clear();
        }
    }
}
