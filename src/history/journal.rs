//! The local file in which changes wait while their history cannot take them.
//!
//! All processes that use a history append to one journal, a change to a line, and any of them
//! delivers it. Call these functions while forks are held off, or a child could keep the file locked.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::UNIX_EPOCH;

use same_file::Handle;
use xxhash_rust::xxh3::xxh3_128;

use super::location::{beside, inode};
use super::private;

/// This many changes share a transaction, so that other workers never wait long.
const BATCH: usize = 500;

#[derive(Default)]
pub(super) struct Journal {
    /// The file that it lies beside, and takes its permissions from.
    history: Option<PathBuf>,
    /// The later ones serve when the earlier ones cannot, and so hold later changes.
    files: Vec<PathBuf>,
    /// What no file could take.
    memory: Mutex<Vec<u8>>,
}

/// The oldest changes that wait.
pub(super) struct Batch {
    /// `None` for the memory.
    file: Option<PathBuf>,
    start: usize,
    bytes: Vec<u8>,
    pub is_last: bool,
}

impl Batch {
    fn of(file: Option<PathBuf>, all: &[u8], has_more: bool) -> Self {
        let start = all.iter().take_while(|&&byte| byte == b'\n').count();
        // Each line has a break at both ends.
        let lines = all[start..].split_inclusive(|&byte| byte == b'\n').take(2 * BATCH);
        let end = start + lines.map(<[u8]>::len).sum::<usize>();
        Self {
            file,
            start,
            bytes: all[start..end].to_vec(),
            is_last: end == all.len() && !has_more,
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.split(|&byte| byte == b'\n').filter(|line| !line.is_empty())
    }
}

/// A file in the user's data directory, for the history that `key` stands for.
fn in_data_folder(key: &str) -> Option<PathBuf> {
    let folder = format!("{:032x}", xxh3_128(key.as_bytes()));
    Some(private::data_folder()?.join("pending").join(folder).join("changes.jsonl"))
}

fn holds_changes(file: &Path) -> bool {
    private::options().open(file).and_then(|file| file.metadata()).is_ok_and(|file| file.len() > 0)
}

/// Locks the file that has this name, which whoever had the lock before may have removed.
fn locked(path: &Path, open: impl Fn() -> io::Result<File>) -> io::Result<File> {
    loop {
        let file = open()?;
        // Some network file systems have no locks.
        let _ = file.lock();
        let held = Handle::from_file(file.try_clone()?)?;
        if Handle::from_path(path).is_ok_and(|named| named == held) {
            return Ok(file);
        }
    }
}

fn contents(path: &Path) -> io::Result<(File, Vec<u8>)> {
    let (mut file, mut all) = (locked(path, || private::options().open(path))?, Vec::new());
    file.read_to_end(&mut all).map(|_| (file, all))
}

impl Journal {
    /// The second file is for when the history's disk is full, or the history has been moved. It
    /// goes by the history's identity, and so is found under any name.
    pub fn of_file(history: &Path) -> Self {
        let key = fs::metadata(history).ok().map(|file| match inode(&file) {
            (0, 0) => history.display().to_string(),
            (device, number) => {
                let born =
                    file.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
                format!("{device} {number} {}", born.unwrap_or_default().as_nanos())
            }
        });
        let files = [Some(beside(history, "-pending")), key.as_deref().and_then(in_data_folder)];
        let files = files.into_iter().flatten().collect();
        Self { history: Some(history.to_owned()), files, ..Self::default() }
    }

    #[cfg(feature = "postgres")]
    pub fn of_server(database: &str) -> Self {
        Self { files: Vec::from_iter(in_data_folder(database)), ..Self::default() }
    }

    /// Notes that a server's address is right, by making the journal's folder.
    pub fn mark_as_used(&self) {
        // Without it, an outage looks like a wrong address to a new process, which says so.
        let _ = self.files.first().and_then(|file| file.parent()).map(private::create_folder);
    }

    #[cfg(feature = "postgres")]
    pub fn was_used(&self) -> bool {
        self.files.first().and_then(|file| file.parent()).is_some_and(Path::is_dir)
    }

    pub fn memory(&self) -> MutexGuard<'_, Vec<u8>> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first file in which changes wait.
    pub fn file(&self) -> Option<&Path> {
        self.files.iter().map(PathBuf::as_path).find(|file| holds_changes(file))
    }

    pub fn is_empty(&self) -> bool {
        self.file().is_none() && self.memory().is_empty()
    }

    /// Gives the file that took the line. If none did, it stays in memory.
    pub fn append(&self, line: &str, is_durable: bool) -> Option<&Path> {
        let mut memory = self.memory();
        let is_durable = is_durable || !memory.is_empty();
        // The first break ends a line that a crash has torn.
        memory.extend(format!("\n{line}\n").bytes());
        let newest = self.files.iter().rposition(|file| holds_changes(file)).unwrap_or(0);
        let takes = |file: &&PathBuf| self.write(file, &memory, is_durable).is_ok();
        let file = self.files[newest..].iter().find(takes)?;
        memory.clear();
        Some(file)
    }

    fn write(&self, path: &Path, bytes: &[u8], is_durable: bool) -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        let history = self.history.as_deref().filter(|history| history.parent() == Some(folder));
        match history {
            // A history that is gone gets no journal.
            Some(history) => _ = history.metadata()?,
            None => private::create_folder(folder)?,
        }
        let mut file = locked(path, || private::create_file(path, history))?;
        let length = file.seek(SeekFrom::End(0))?;
        let flush = |file: &File| if is_durable { file.sync_data() } else { Ok(()) };
        file.write_all(bytes).and_then(|()| flush(&file)).inspect_err(|_| {
            let _ = if length == 0 { fs::remove_file(path) } else { file.set_len(length) };
        })?;
        // Not every system can flush a folder.
        let _ = File::open(folder).and_then(|folder| flush(&folder));
        Ok(())
    }

    pub fn batch(&self) -> io::Result<Batch> {
        let mut files = self.files.iter().filter(|file| holds_changes(file));
        while let Some(file) = files.next() {
            let all = match contents(file) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => continue,
                found => found?.1,
            };
            let has_more = files.next().is_some() || !self.memory().is_empty();
            return Ok(Batch::of(Some(file.clone()), &all, has_more));
        }
        Ok(Batch::of(None, &self.memory(), false))
    }

    /// Takes delivered changes out, unless somebody else has. It needs no space on the disk.
    pub fn remove(&self, Batch { file, start, bytes, .. }: &Batch) -> io::Result<()> {
        let end = start + bytes.len();
        let is_in = |all: &[u8]| all.get(*start..end) == Some(bytes);
        let Some(path) = file else {
            let mut memory = self.memory();
            let delivered = if is_in(&memory) { end } else { 0 };
            memory.drain(..delivered);
            return Ok(());
        };
        match contents(path) {
            Ok((_, all)) if !is_in(&all) => Ok(()),
            Ok((file, all)) if all.len() == end => {
                fs::remove_file(path).or_else(|_| file.set_len(0))
            }
            Ok((mut file, _)) => {
                file.seek(SeekFrom::Start(*start as u64))?;
                file.write_all(&vec![b'\n'; bytes.len()])
            }
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(cause) => Err(cause),
        }
    }
}
