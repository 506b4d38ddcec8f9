//! What each trial's command printed, in files of bounded size.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::history::private;

/// A log keeps this many bytes from the start of the output, and as many from its end.
const KEPT: usize = 512 * 1024;

/// Where a trial's log goes. It is as private as its history, or with none the user's alone.
pub struct LogFile {
    pub path: PathBuf,
    pub history: Option<PathBuf>,
}

impl LogFile {
    /// Creates a folder as private as the log, with those above it up to the root of all, which
    /// shields older files too.
    pub fn create_folder(&self, folder: &Path, depth: usize) -> io::Result<()> {
        let folders: Vec<&Path> = folder.ancestors().take(depth + 1).collect();
        let keep = |folder| private::keep_folder(folder, self.history.as_deref());
        folders.into_iter().rev().try_for_each(keep)
    }

    fn create_folders(&self) -> io::Result<()> {
        self.path.parent().map_or(Ok(()), |task| self.create_folder(task, 2))
    }

    /// Takes over another log, even one that is being written. If that fails it stays where it is.
    pub fn take_from(&self, other: &Path) {
        if other.exists() {
            let _ = self.create_folders().and_then(|()| fs::rename(other, &self.path));
        }
    }
}

/// The start goes to disk at once, for `tail -f`; the end follows when the trial is over.
pub struct Log {
    /// The first error stays here, since a full disk must not cost the trial its result.
    file: io::Result<File>,
    length: u64,
    end: VecDeque<u8>,
}

impl Log {
    /// A trial that `is_resumed` goes on from the log of its earlier runs.
    pub fn create(log: &LogFile, is_resumed: bool) -> Self {
        let earlier = if is_resumed { fs::read(&log.path).unwrap_or_default() } else { Vec::new() };
        // The old file may have other permissions.
        let _ = fs::remove_file(&log.path);
        let file = log.create_folders().and_then(|()| {
            let mut file = private::create_file(&log.path, log.history.as_deref())?;
            file.write_all(&earlier[earlier.len().saturating_sub(4 * KEPT)..]).map(|()| file)
        });
        Self { file, length: 0, end: VecDeque::new() }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        let room = (KEPT as u64).saturating_sub(self.length) as usize;
        let (start, end) = chunk.split_at(room.min(chunk.len()));
        self.length += chunk.len() as u64;
        if let Ok(file) = &mut self.file
            && let Err(cause) = file.write_all(start)
        {
            self.file = Err(cause);
        }
        self.end.extend(end);
        self.end.drain(..self.end.len().saturating_sub(KEPT));
    }

    pub fn finish(mut self) -> io::Result<()> {
        let mut file = self.file?;
        let left_out = self.length.saturating_sub(2 * KEPT as u64);
        if left_out > 0 {
            writeln!(file, "\n[scot left out {left_out} bytes here]")?;
        }
        file.write_all(self.end.make_contiguous())
    }
}

/// The last lines of a log, or nothing if it cannot be read.
pub fn last_lines(path: &Path, count: usize) -> Vec<String> {
    let bytes = fs::read(path).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(200 * count)..]);
    let text = console::strip_ansi_codes(&text);
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(count)..].iter().map(|&line| line.to_owned()).collect()
}
