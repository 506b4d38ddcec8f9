//! The one reader of a header and rows of text, for data sets, imports and replay tables.
//!
//! Its errors name the line but not the file, which the caller adds with [`Error::at`].

#[cfg(feature = "xlsx")]
mod archive;
mod delimited;
mod header;
mod number;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "parquet")]
mod parquet_cell;
#[cfg(feature = "parquet")]
mod parquet_size;
mod row;
#[cfg(feature = "xlsx")]
mod workbook;

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

pub(crate) use number::{Numbers, is_missing};
pub(super) use number::{is_placeholder, is_sign};
#[cfg(feature = "parquet")]
pub(super) use parquet::Parquet;
pub(crate) use row::Row;

use super::names::{quoted, same_name};
use super::options::Header;
use super::source::Source;
use super::{ReadOptions, limits};
use crate::{Error, Result};
use header::Layout;

/// A file's rows, as they are.
trait Rows {
    /// Fills `row`, or returns false at the end.
    fn read(&mut self, row: &mut Row) -> Result<bool>;

    /// What was assumed in choosing these rows.
    fn warning(&self) -> Option<String> {
        None
    }
}

/// A table in CSV, TSV, gzip, a workbook or Parquet, read a row at a time.
///
/// Titles, blank rows, repeats of the header and notes under the table are skipped.
pub(crate) struct Sheet {
    rows: Box<dyn Rows>,
    /// Rows read ahead, to find the header or to see whether the table goes on.
    ahead: VecDeque<Row>,
    header: Vec<String>,
    header_row: Option<Row>,
    header_repeated: bool,
    /// A row needs this many cells to reach the last named column.
    least_width: usize,
    numbers: Numbers,
    /// Whether text that could not be decoded is refused, wherever it is.
    strict: bool,
    warnings: Vec<String>,
}

impl Sheet {
    /// Opens a table whose header is the first row with the most of the `expected` names.
    ///
    /// A second row of names, as Optuna can write, is the first row that is read.
    pub fn open(path: &Path, expected: &[&str]) -> Result<Self> {
        let options = ReadOptions::new();
        Self::start(Source::open(path, &options)?, &options, Some(expected))
    }

    /// Opens a table whose header, if it has one, is told from the data by its contents.
    pub(super) fn of_data(source: Source, options: &ReadOptions) -> Result<Self> {
        Self::start(source, options, None)
    }

    fn start(source: Source, options: &ReadOptions, expected: Option<&[&str]>) -> Result<Self> {
        let header = options.header;
        let (mut rows, separator) = match source {
            Source::Text(text) => delimited::open(text, options.separator)?,
            #[cfg(feature = "xlsx")]
            Source::Workbook(path) => (workbook::open(&path, options.sheet.as_deref())?, b','),
            #[cfg(feature = "parquet")]
            Source::Parquet(path) => (Parquet::open(&path)?.into_rows()?, b','),
        };
        let first = first_rows(rows.as_mut(), header)?;
        let numbers =
            Numbers::chosen(options.decimal)?.unwrap_or_else(|| Numbers::detect(&first, separator));
        let is_feature = |cell: &str| {
            options
                .features
                .iter()
                .any(|name| same_name(name, cell) && numbers.parse(name).is_none())
        };
        let layout = match (header, expected) {
            (Header::Line(_), _) => Layout::under(0),
            (Header::Absent, _) => Layout {
                header: None,
                data: first.iter().take_while(|row| row.filled() < 2).count(),
            },
            (Header::Detect, Some(expected)) => header::by_names(&first, expected),
            (Header::Detect, None) if first.iter().any(|row| row.cells().any(is_feature)) => {
                header::by_names(
                    &first,
                    &Vec::from_iter(options.features.iter().map(String::as_str)),
                )
            }
            (Header::Detect, None) => {
                header::by_contents(&first, numbers, options.target.as_deref())?
            }
        };
        let mut sheet = Self {
            warnings: rows.warning().into_iter().collect(),
            rows,
            ahead: first.into(),
            header: Vec::new(),
            header_row: None,
            header_repeated: false,
            least_width: 0,
            numbers,
            strict: expected.is_some(),
        };
        sheet.take_header(&layout, header);
        Ok(sheet)
    }

    fn take_header(&mut self, layout: &Layout, asked: Header) {
        let mut above: Vec<Row> = self.ahead.drain(..layout.data).collect();
        self.header_row = layout.header.map(|index| above.remove(index));
        above.retain(|row| !row.cell(0).starts_with("sep="));
        self.warn_of_skipped(&above, "above the data", "; --header-line says where the names are");
        let width = most_common(self.ahead.iter().map(Row::width).filter(|&width| width > 1));
        let width = width.unwrap_or(1);
        let Some(row) = &self.header_row else {
            self.header = vec![String::new(); width];
            self.least_width = width;
            if asked == Header::Detect {
                self.warnings.push(
                    "the first row looks like data, so the columns are named V1, V2, …; \
                     --no-header confirms that, and --header-line overrules it"
                        .to_owned(),
                );
            }
            return;
        };
        self.header = row.cells().map(str::to_owned).collect();
        // NumPy writes its header as a comment.
        if let Some(name) = row.cell(0).strip_prefix("# ") {
            self.header[0] = name.to_owned();
        }
        // R writes row names with no name above them.
        let mut names = std::collections::HashSet::new();
        if width == row.width() + 1
            && self.ahead.iter().any(|data| !data.is_blank_from(row.width()))
            && self.ahead.iter().all(|data| data.width() != row.width())
            && self.ahead.iter().all(|data| names.insert(data.cell(0)))
        {
            self.header.insert(0, String::new());
        }
        self.least_width =
            self.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    }

    /// The columns' names without the spaces around them; an unnamed column's is empty.
    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// Whether the file names its columns at all.
    pub(super) fn has_header(&self) -> bool {
        self.header_row.is_some()
    }

    /// Whether a column has a name, or a value in the rows that have been read ahead.
    pub(super) fn is_in_use(&self, column: usize) -> bool {
        !self.header[column].is_empty()
            || self.ahead.iter().any(|row| !is_missing(row.cell(column)))
    }

    /// The column with this name, or else with this name in another letter case.
    pub fn column(&self, name: &str) -> Option<usize> {
        let exact = self.header.iter().position(|known| known == name);
        exact.or_else(|| self.header.iter().position(|known| same_name(known, name)))
    }

    /// The parser of this file's numbers.
    pub fn numbers(&self) -> Numbers {
        self.numbers
    }

    /// What has been skipped so far, for the user to see.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Fills `row` with the next row, which has a cell for every name, or returns false at the end.
    pub fn read_row(&mut self, row: &mut Row) -> Result<bool> {
        loop {
            match self.ahead.pop_front() {
                Some(next) => *row = next,
                None if read_filled(self.rows.as_mut(), row)? => {}
                None => return Ok(false),
            }
            let is_comment = row.width() < self.least_width && row.cell(0).starts_with('#');
            if is_comment || self.repeats_header(row) {
                continue;
            }
            if self.is_note(row) && self.only_notes_follow()? {
                self.ahead.push_front(std::mem::take(row));
                let notes = Vec::from(std::mem::take(&mut self.ahead));
                self.warn_of_skipped(&notes, "under the table", "");
                return Ok(false);
            }
            return self.check(row).map(|()| true);
        }
    }

    /// Files that were joined repeat their header. One of numbers cannot be told from data.
    fn repeats_header(&mut self, row: &Row) -> bool {
        let repeats = self.header_row.as_ref().is_some_and(|names| names.cells().eq(row.cells()))
            && row.cells().any(|cell| !cell.is_empty() && self.numbers.parse(cell).is_none());
        if repeats && !std::mem::replace(&mut self.header_repeated, true) {
            self.warnings
                .push(format!("skipped repeats of the header, first on line {}", row.line));
        }
        repeats
    }

    /// Whether a row could be a remark, a source or a total under the table.
    fn is_note(&self, row: &Row) -> bool {
        let first = row.cell(0);
        let alone = (row.width() == 1 && self.least_width > 1) || self.least_width > 2;
        (alone && row.is_blank_from(1) && self.numbers.parse(first).is_none())
            || (!self.strict && row.is_total())
    }

    fn only_notes_follow(&mut self) -> Result<bool> {
        const MOST_NOTES: usize = 20;
        let mut row = Row::default();
        while self.ahead.len() < MOST_NOTES && read_filled(self.rows.as_mut(), &mut row)? {
            self.ahead.push_back(std::mem::take(&mut row));
        }
        Ok(self.ahead.len() < MOST_NOTES
            && self.ahead.iter().all(|row| self.is_note(row) && row.is_blank_from(1)))
    }

    fn check(&self, row: &Row) -> Result<()> {
        let (line, cells, names) = (row.line, row.width(), self.header.len());
        if cells < self.least_width || !row.is_blank_from(names) {
            let way_out = if cells < names {
                "complete the row or remove it"
            } else {
                "put quotes around any cell that holds the separator"
            };
            let table = self.header_row.as_ref().map_or_else(
                || "the other rows have".to_owned(),
                |header| format!("the header on line {} has", header.line),
            );
            let plural = if cells == 1 { "" } else { "s" };
            return Err(Error::data(format!(
                "line {line} has {cells} cell{plural} where {table} {names}; {way_out}"
            )));
        }
        if self.strict && row.record.as_slice().contains(char::REPLACEMENT_CHARACTER) {
            return Err(Error::data(format!("line {line} is not UTF-8; save the file as UTF-8")));
        }
        Ok(())
    }

    fn warn_of_skipped(&mut self, rows: &[Row], place: &str, way_out: &str) {
        let Some(first) = rows.first() else { return };
        let text = quoted(first.cells().find(|cell| !cell.is_empty()).unwrap_or_default());
        let more = match rows.len() {
            1 => String::new(),
            count => format!(" and {} more", count - 1),
        };
        self.warnings.push(format!("skipped line {} ({text}){more} {place}{way_out}", first.line));
    }
}

/// Enough rows to tell the header and the decimal mark from, starting at the header if it is known.
fn first_rows(rows: &mut dyn Rows, header: Header) -> Result<Vec<Row>> {
    let first_line = if let Header::Line(line) = header { line } else { 0 };
    let mut first = Vec::new();
    let (mut cells, mut bytes) = (0, 0);
    let mut row = Row::default();
    while first.len() < 1_000
        && ((cells < 100_000 && bytes < 64 << 20) || first.len() < 12)
        && read_filled(rows, &mut row)?
    {
        if row.line >= first_line {
            cells += row.width();
            bytes += row.bytes();
            first.push(std::mem::take(&mut row));
        }
    }
    match (header, first.first()) {
        (Header::Line(line), row) if row.is_none_or(|row| row.line != line) => Err(
            Error::argument(format!("--header-line {line} is blank or absent; lines count from 1")),
        ),
        (_, None) => Err(Error::data("the file is empty: it has no rows")),
        _ => Ok(first),
    }
}

/// Reads the next row that is not blank.
fn read_filled(rows: &mut dyn Rows, row: &mut Row) -> Result<bool> {
    while rows.read(row)? {
        if !row.is_blank_from(0) {
            return limits::COLUMNS.check(row.width().saturating_sub(2)).map(|()| true);
        }
    }
    Ok(false)
}

/// Runs another crate's decoder, which may panic on a damaged file.
#[cfg(any(feature = "parquet", feature = "xlsx"))]
fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(Error::data("the file is damaged; write it again")))
}

/// The most frequent of some widths, and of equally frequent ones the largest.
fn most_common(widths: impl Iterator<Item = usize>) -> Option<usize> {
    let mut counts = BTreeMap::new();
    for width in widths {
        *counts.entry(width).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(width, _)| width)
}
