//! File locks that nothing else in the process can ignore or drop, and that drop nobody else's.
//!
//! The locks on scot's databases are taken on one open file description for each file. To our SQLite
//! that behaves as POSIX locks do, and it conflicts with everybody else's. Other databases of the
//! same SQLite are left alone.

#![expect(
    unsafe_code,
    reason = "SQLite's system calls can only be replaced through its C interface"
)]

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::fs::{self, File};
use std::io;
use std::mem::{ManuallyDrop, transmute};
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Arc, Once};

use rusqlite::ffi;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::descriptors::{self, lock};
use crate::history::forks;
use crate::history::location::inode;

pub(super) fn install() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        forks::watch(Arc::new(descriptors::ClosedInChild));
        let calls = [
            (c"close", close as *const ()),
            (c"fcntl", fcntl as *const ()),
            (c"open", open as *const ()),
        ];
        // SAFETY: each replacement has the C signature of the call that it is named for. On 64-bit
        // Linux a variadic argument is passed as a fixed one is.
        unsafe {
            let vfs = ffi::sqlite3_vfs_find(c"unix".as_ptr());
            let Some(replace) = vfs.as_ref().and_then(|vfs| vfs.xSetSystemCall) else { return };
            for (name, call) in calls {
                replace(vfs, name.as_ptr(), transmute::<*const (), ffi::sqlite3_syscall_ptr>(call));
            }
        }
    });
}

/// The descriptor must be open, and is not closed here.
fn borrowed(descriptor: RawFd) -> ManuallyDrop<File> {
    // SAFETY: see above.
    ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) })
}

unsafe extern "C" fn open(name: *const c_char, flags: c_int, mode: c_int) -> c_int {
    // SAFETY: these are SQLite's own arguments.
    let path = Path::new(OsStr::from_bytes(unsafe { CStr::from_ptr(name) }.to_bytes()));
    if !forks::are_held_off() || flags & libc::O_EXCL != 0 || path.is_dir() {
        // SAFETY: the same.
        return unsafe { libc::open(name, flags, mode) };
    }
    // A write lock needs write access, and a later connection may want one.
    let take = |flags| descriptors::take(path, flags, mode, true);
    take(flags | libc::O_RDWR).or_else(|_| take(flags)).unwrap_or_else(|cause| {
        // SAFETY: `errno` is this thread's.
        unsafe { *libc::__errno_location() = cause.raw_os_error().unwrap_or(libc::EIO) };
        -1
    })
}

unsafe extern "C" fn fcntl(descriptor: c_int, command: c_int, argument: *mut c_void) -> c_int {
    let for_description = match command {
        libc::F_GETLK => Some(libc::F_OFD_GETLK),
        libc::F_SETLK => Some(libc::F_OFD_SETLK),
        _ => None,
    };
    let holder = || descriptors::holder_of(inode(&borrowed(descriptor).metadata().ok()?));
    // SAFETY: with those commands the argument is a `flock`.
    unsafe {
        match for_description.and_then(|command| Some((holder()?, command))) {
            Some((holder, command)) => {
                (*argument.cast::<libc::flock>()).l_pid = 0;
                libc::fcntl(holder, command, argument)
            }
            None => libc::fcntl(descriptor, command, argument),
        }
    }
}

unsafe extern "C" fn close(descriptor: c_int) -> c_int {
    // SAFETY: any other descriptor is SQLite's to close.
    if descriptors::give_back(descriptor) { 0 } else { unsafe { libc::close(descriptor) } }
}

/// A descriptor of a file that may be a database, with locks of its own.
struct Handle(RawFd);

impl Handle {
    fn open(path: &Path, access: c_int) -> io::Result<Self> {
        install();
        descriptors::take(&path.canonicalize()?, access, 0, false).map(Self)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        descriptors::give_back(self.0);
    }
}

pub(super) fn read_start(
    path: &Path,
    start: &mut [u8],
    is_database: fn(&[u8]) -> bool,
) -> io::Result<bool> {
    let handle = Handle::open(path, libc::O_RDONLY)?;
    borrowed(handle.0).read_exact_at(start, 0)?;
    // Only with write access can others be kept from locking it just as it is closed.
    Ok(is_database(start).then(|| Handle::open(path, libc::O_RDWR)).is_some())
}

pub(super) struct NameClaim {
    _holder: Option<Handle>,
}

impl NameClaim {
    /// `None` if the file is in use under another name.
    pub fn of(path: &Path) -> Option<Self> {
        // Each name locks one of this many bytes, which start as far into the file.
        const NAMES: i64 = 1 << 48;
        let handle = path.is_file().then(|| Handle::open(path, libc::O_RDONLY));
        let (Some(Ok(handle)), Some(Ok(folder)), Some(name)) =
            (handle, path.parent().map(fs::metadata), path.file_name())
        else {
            return Some(Self { _holder: None });
        };
        // Containers may mount one folder under several paths.
        let own = NAMES + (xxh3_64_with_seed(name.as_bytes(), inode(&folder).1) >> 16) as i64;
        let _ = lock(handle.0, libc::F_OFD_SETLK, libc::F_RDLCK, own, 1);
        let is_taken = |(start, end): (i64, i64)| {
            let found = lock(handle.0, libc::F_OFD_GETLK, libc::F_WRLCK, start, end - start);
            found.is_ok_and(|kind| kind == libc::F_RDLCK)
        };
        let is_rivalled = [(NAMES - 1, own), (own + 1, 2 * NAMES + 1)].into_iter().any(is_taken);
        (!is_rivalled).then_some(Self { _holder: Some(handle) })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_lock_is_left_when_connections_come_and_go_during_a_read() {
        let folder = tempfile::tempdir().unwrap();
        let connect = || rusqlite::Connection::open(folder.path().join("history.db")).unwrap();
        super::install();
        crate::history::forks::hold_off(|| {
            let reader = connect();
            drop(connect());
            reader.execute_batch("BEGIN; SELECT * FROM sqlite_schema").unwrap();
            let writer = connect();
            reader.execute_batch("COMMIT").unwrap();
            assert_eq!(writer.execute_batch("CREATE TABLE written (x)"), Ok(()));
        });
    }
}
