//! File locks that nothing else in the process can ignore or drop.
//!
//! SQLite takes POSIX locks, which belong to the process. A second copy of SQLite in it, such as
//! Python's, does not see them, and closing any descriptor of the file drops them all. Either way
//! the log is deleted under a live writer. So the locks on scot's databases are taken on one open
//! file description for each file. To our SQLite that behaves as POSIX locks do, and it conflicts
//! with everybody else's. Other databases of the same SQLite are left alone.

#![expect(
    unsafe_code,
    reason = "SQLite's system calls can only be replaced through its C interface"
)]

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::fs::{self, File};
use std::mem::{ManuallyDrop, transmute};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use rusqlite::ffi;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::forks;
use super::location::inode;

/// The description that holds a file's locks.
struct Holder {
    file: File,
    /// SQLite's descriptors of the file. The holder must outlast them all, or a lock could be taken
    /// as a POSIX lock and then released on a new holder, which would leave it in place.
    descriptors: BTreeSet<c_int>,
}

/// By device and inode.
static HOLDERS: Mutex<BTreeMap<(u64, u64), Holder>> = Mutex::new(BTreeMap::new());

fn holders() -> MutexGuard<'static, BTreeMap<(u64, u64), Holder>> {
    HOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Call it before opening a database.
pub(super) fn install() {
    static ONCE: Once = Once::new();
    // SAFETY: each replacement has the C signature of the call that it is named for. On 64-bit
    // Linux a variadic argument is passed as a fixed one is.
    ONCE.call_once(|| unsafe {
        let vfs = ffi::sqlite3_vfs_find(c"unix".as_ptr());
        let Some(replace) = vfs.as_ref().and_then(|vfs| vfs.xSetSystemCall) else { return };
        let calls = [
            (c"close", close as *const ()),
            (c"fcntl", fcntl as *const ()),
            (c"open", open as *const ()),
        ];
        for (name, call) in calls {
            replace(vfs, name.as_ptr(), transmute::<*const (), ffi::sqlite3_syscall_ptr>(call));
        }
    });
}

fn inode_of(descriptor: c_int) -> Option<(u64, u64)> {
    // SAFETY: the descriptor is open during SQLite's call, and is not closed here.
    let file =
        (descriptor >= 0).then(|| ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) }))?;
    file.metadata().ok().as_ref().map(inode)
}

unsafe extern "C" fn open(path: *const c_char, flags: c_int, mode: c_int) -> c_int {
    // SAFETY: these are SQLite's own arguments.
    let (descriptor, path) = unsafe { (libc::open(path, flags, mode), CStr::from_ptr(path)) };
    let path = Path::new(OsStr::from_bytes(path.to_bytes()));
    if forks::are_held_off()
        && let Some(inode) = inode_of(descriptor)
    {
        let mut holders = holders();
        // A write lock needs write access, and a later connection may want one.
        let reopen =
            || File::options().read(true).write(true).open(path).or_else(|_| File::open(path));
        if let Some(holder) = holders.get_mut(&inode) {
            holder.descriptors.insert(descriptor);
        } else if let Ok(file) = reopen() {
            holders.insert(inode, Holder { file, descriptors: [descriptor].into() });
        }
    }
    descriptor
}

unsafe extern "C" fn fcntl(descriptor: c_int, command: c_int, argument: *mut c_void) -> c_int {
    let for_description = match command {
        libc::F_GETLK => Some(libc::F_OFD_GETLK),
        libc::F_SETLK => Some(libc::F_OFD_SETLK),
        _ => None,
    };
    let holder = || holders().get(&inode_of(descriptor)?).map(|holder| holder.file.as_raw_fd());
    // SAFETY: with those commands the argument is a `flock`. The holder stays open as long as
    // the descriptor does.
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
    if let Some(inode) = inode_of(descriptor)
        && let Entry::Occupied(mut holder) = holders().entry(inode)
        && holder.get_mut().descriptors.remove(&descriptor)
        && holder.get().descriptors.is_empty()
    {
        // A child that is being spawned may still have a copy of the descriptor.
        lock(&holder.remove().file, libc::F_OFD_SETLK, libc::F_UNLCK, 0, 0);
    }
    // SAFETY: the descriptor is SQLite's to close.
    unsafe { libc::close(descriptor) }
}

/// The kind of lock that the call leaves in its argument, if it succeeds.
fn lock(file: &File, command: c_int, kind: c_int, start: i64, length: i64) -> Option<c_int> {
    let mut lock =
        libc::flock { l_type: kind as _, l_whence: 0, l_start: start, l_len: length, l_pid: 0 };
    // SAFETY: the file is open and the argument is a `flock`.
    (unsafe { libc::fcntl(file.as_raw_fd(), command, &mut lock) } == 0)
        .then_some(lock.l_type.into())
}

/// Says under which name a database is in use. SQLite keeps a log for each name, so two hard links
/// in use at once would destroy the file.
pub(super) struct NameClaim(Option<File>);

impl NameClaim {
    /// `None` if the file is in use under another name.
    pub fn of(path: &Path) -> Option<Self> {
        // Each name locks one of this many bytes, which start as far into the file.
        const NAMES: i64 = 1 << 48;
        let (Ok(file), Some(Ok(folder)), Some(name)) =
            (File::open(path), path.parent().map(fs::metadata), path.file_name())
        else {
            return Some(Self(None));
        };
        // Containers may mount one folder under several paths.
        let own = NAMES + (xxh3_64_with_seed(name.as_bytes(), inode(&folder).1) >> 16) as i64;
        lock(&file, libc::F_OFD_SETLK, libc::F_RDLCK, own, 1);
        let is_taken = |(start, end): (i64, i64)| {
            lock(&file, libc::F_OFD_GETLK, libc::F_WRLCK, start, end - start) == Some(libc::F_RDLCK)
        };
        let is_rivalled = [(NAMES - 1, own), (own + 1, 2 * NAMES + 1)].into_iter().any(is_taken);
        (!is_rivalled).then_some(Self(Some(file)))
    }
}

impl Drop for NameClaim {
    fn drop(&mut self) {
        if let Some(file) = &self.0 {
            lock(file, libc::F_OFD_SETLK, libc::F_UNLCK, 0, 0);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_lock_is_left_when_connections_come_and_go_during_a_read() {
        let folder = tempfile::tempdir().unwrap();
        let connect = || rusqlite::Connection::open(folder.path().join("history.db")).unwrap();
        super::install();
        super::forks::hold_off(|| {
            let reader = connect();
            drop(connect());
            reader.execute_batch("BEGIN; SELECT * FROM sqlite_schema").unwrap();
            let writer = connect();
            reader.execute_batch("COMMIT").unwrap();
            assert_eq!(writer.execute_batch("CREATE TABLE written (x)"), Ok(()));
        });
    }
}
