//! Refuses a text file with too many rows soon after it is opened, not when the memory is spent.

use std::fs::File;
use std::io::Seek;
use std::path::PathBuf;

use super::source::Source;
use super::{ReadOptions, limits};
use crate::Result;

/// Checks a table's shape as its rows arrive, and looks ahead if it is on course to pass a limit.
#[derive(Default)]
pub(super) struct Gauge {
    /// A pipe has no size, and cannot be read twice.
    file: Option<Watched>,
}

struct Watched {
    /// Shares its position with the handle that is being read.
    handle: File,
    bytes: u64,
    path: PathBuf,
    options: ReadOptions,
}

impl Gauge {
    pub fn watch(file: &File, path: PathBuf, options: &ReadOptions) -> Self {
        let watched = || {
            let bytes = file.metadata().ok().filter(std::fs::Metadata::is_file)?.len();
            Some(Watched { handle: file.try_clone().ok()?, bytes, path, options: options.clone() })
        };
        Self { file: watched() }
    }

    /// `rows` rows of `columns` features have been read, up to `line`.
    pub fn check(&mut self, rows: usize, columns: usize, line: usize) -> Result<()> {
        limits::check_shape(rows, columns)?;
        if !rows.is_power_of_two() {
            return Ok(());
        }
        let is_on_course = |file: &mut Watched| {
            let read = file.handle.stream_position().unwrap_or(file.bytes).max(1);
            // Later rows may be shorter than the first, hence the margin.
            let expected = 1.5 * rows as f64 * file.bytes as f64 / read as f64;
            limits::check_shape(expected as usize, columns).is_err()
        };
        self.file
            .take_if(is_on_course)
            .map_or(Ok(()), |file| file.count_on(rows, columns, line))?;
        // The columns are full, and the next row doubles them.
        limits::check_room(rows * columns * size_of::<f64>())
    }
}

impl Watched {
    /// Counts the rows after `line` without keeping them.
    fn count_on(&self, mut rows: usize, columns: usize, line: usize) -> Result<()> {
        #[allow(irrefutable_let_patterns, reason = "the other sources are optional features")]
        let Source::Text(text) = Source::open(&self.path, &self.options)? else { return Ok(()) };
        let mut counted = Ok(());
        let visited = text.each_line(|text, number| {
            let is_blank = text.bytes().all(|byte| b",;|\t \n".contains(&byte));
            rows += usize::from(number > line && !is_blank && !text.starts_with(['%', '#']));
            counted = limits::check_shape(rows, columns);
            counted.clone()
        });
        counted.and(visited)
    }
}
