//! What each trial's command printed, in files of bounded size beside the history or, for a
//! server, in the user's data directory.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::history::private;
use crate::task::original;

/// A log keeps this many bytes from the start of the output, and as many from its end.
const KEPT: usize = 512 * 1024;

/// The folder with the logs of a study, or of one of its tasks.
pub fn folder(history: &Path, study: &str, task: Option<&str>) -> PathBuf {
    let mut folder = history.as_os_str().to_owned();
    folder.push(".logs");
    let mut folder = PathBuf::from(folder).join(file_name(study));
    folder.extend(task.map(original).map(file_name));
    folder
}

pub fn file(folder: &Path, trial: usize) -> PathBuf {
    folder.join(format!("{trial}.log"))
}

/// Where a trial's log goes. It is as private as its history, or with none the user's alone.
pub struct LogFile {
    pub path: PathBuf,
    pub history: Option<PathBuf>,
}

impl LogFile {
    /// Those of the task, of the study and of all logs. The last shields older logs too.
    fn create_folders(&self) -> io::Result<()> {
        let folders: Vec<&Path> = self.path.ancestors().skip(1).take(3).collect();
        folders
            .into_iter()
            .rev()
            .try_for_each(|folder| private::keep_folder(folder, self.history.as_deref()))
    }

    /// Takes over another log, even one that is being written. If that fails it stays where it is.
    pub fn take_from(&self, other: &Path) {
        if other.exists() {
            let _ = self.create_folders().and_then(|()| fs::rename(other, &self.path));
        }
    }
}

/// A name that is safe as one part of a path. A hash keeps altered names apart.
pub fn file_name(name: &str) -> String {
    let is_safe = |letter: char| letter.is_alphanumeric() || "-_@+".contains(letter);
    let safe: String = name.chars().take(50).map(|c| if is_safe(c) { c } else { '_' }).collect();
    if safe == name && !name.is_empty() {
        return safe;
    }
    format!("{safe}.{:08x}", xxhash_rust::xxh3::xxh3_64(name.as_bytes()) as u32)
}

/// The start goes to disk at once, for `tail -f`; the end follows when the trial is over.
pub struct Log {
    /// The first error stays here, since a full disk must not cost the trial its result.
    file: io::Result<File>,
    length: u64,
    end: VecDeque<u8>,
}

impl Log {
    pub fn create(log: &LogFile) -> Self {
        // An earlier attempt's file may have other permissions.
        let _ = fs::remove_file(&log.path);
        let file = log
            .create_folders()
            .and_then(|()| private::create_file(&log.path, log.history.as_deref()));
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
