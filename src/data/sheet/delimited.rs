//! Rows of text with a separator between the cells.

use std::io::{Read, Take};

use csv::StringRecord;

use super::{Numbers, Row, Rows, most_common};
use crate::data::limits;
use crate::data::source::{Text, read_error};
use crate::{Error, ErrorKind, Result};

/// In order of preference: a comma is the likeliest to be inside cells, a space aside.
const SEPARATORS: [u8; 5] = *b"\t;|, ";
const BUFFER_BYTES: usize = 1 << 16;

pub(super) struct Delimited<R> {
    /// The text seems to end when one row has taken too much of it.
    reader: csv::Reader<Take<R>>,
    separator: u8,
}

/// The rows of `text`, and their separator.
pub(super) fn open(text: Text, separator: Option<char>) -> Result<(Box<dyn Rows>, u8)> {
    let separator = match separator {
        None => detect_separator(&text.head),
        Some(given) if given.is_ascii() && !"\"\r\n".contains(given) => given as u8,
        Some(given) => {
            return Err(Error::argument(format!(
                "{given:?} cannot be the --separator; use an ASCII character other than a quote"
            )));
        }
    };
    Ok((Box::new(Delimited::new(text.into_reader(), separator)), separator))
}

fn detect_separator(head: &str) -> u8 {
    // Excel's way to declare it.
    if let [b's', b'e', b'p', b'=', separator, b'\n', ..] = head.as_bytes() {
        return *separator;
    }
    let mut best = (b',', 0.0);
    for separator in SEPARATORS.into_iter().filter(|byte| head.as_bytes().contains(byte)) {
        // Words of a sentence also stand between spaces, so a space has to be clearly better.
        let handicap = if separator == b' ' { 0.7 } else { 1.0 };
        let fit = handicap * separator_fit(head, separator);
        if fit > best.1 {
            best = (separator, fit);
        }
    }
    best.0
}

/// From 0 to 1: the share of rows of one width, times the share of their cells that hold no
/// other separator.
fn separator_fit(head: &str, separator: u8) -> f64 {
    let mut reader = Delimited::new(head.as_bytes(), separator);
    let mut rows = Vec::new();
    let mut row = Row::default();
    while rows.len() < 200 && reader.split(&mut row).unwrap_or(false) {
        if !row.cell(0).starts_with('#') {
            rows.push(std::mem::take(&mut row));
        }
    }
    let Some(width) = most_common(rows.iter().map(Row::width).filter(|&width| width > 1)) else {
        return 0.0;
    };
    let is_whole = |cell: &&str| {
        !cell.contains(['\t', ';', '|', ',', '"'])
            || [Numbers::Comma, Numbers::Point].iter().any(|n| n.parse_formatted(cell).is_some())
    };
    let regular = rows.iter().filter(|row| row.width() == width);
    let fit: f64 =
        regular.map(|row| row.cells().filter(is_whole).count() as f64 + 0.5).sum::<f64>();
    fit / (rows.len() as f64 * (width as f64 + 0.5))
}

impl<R: Read> Delimited<R> {
    fn new(text: R, separator: u8) -> Self {
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(BUFFER_BYTES)
            .from_reader(text.take(0));
        Self { reader, separator }
    }

    fn split(&mut self, row: &mut Row) -> Result<bool> {
        self.reader.get_mut().set_limit(limits::LINE_BYTES.most + 4 * BUFFER_BYTES as u64);
        let first_line = self.reader.position().line();
        let found = self.reader.read_record(&mut row.record);
        if self.reader.get_ref().limit() == 0 {
            let message = format!(
                "line {first_line}: the row that starts here goes on for more than 16 MiB; \
                 close its quote or remove it"
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        let found = found.map_err(|cause| {
            let message = cause.to_string();
            match cause.into_kind() {
                csv::ErrorKind::Io(cause) => read_error(cause),
                _ => Error::data(message),
            }
        })?;
        // The record's own position is that of any blank lines before it, so count back.
        let text = row.record.as_slice().as_bytes();
        let breaks = memchr::memchr_iter(b'\n', text).count();
        row.line = (self.reader.position().line() as usize).saturating_sub(breaks + 1);
        if self.separator == b' ' {
            row.record = row.record.iter().filter(|cell| !cell.is_empty()).collect();
        } else if memchr::memchr(b'"', text).is_some() {
            row.record = unquote_after_spaces(&row.record, char::from(self.separator));
        }
        Ok(found)
    }

    /// A quote that is never closed swallows the rows after it into one cell.
    fn check_quotes(&self, row: &Row) -> Result<()> {
        let is_row = |line: &str| {
            let is_prose = line.contains(", ") || line.contains("; ");
            let cells = line.split(char::from(self.separator)).count();
            self.separator != b' ' && !is_prose && cells >= row.width().max(2)
        };
        // The first line and any after the last break are parts of rows.
        let swallows_rows = |cell: &str| {
            let whole = cell.split_once('\n').and_then(|(_, rest)| rest.rsplit_once('\n'));
            let mut lines =
                whole.unwrap_or_default().0.lines().filter(|line| !line.is_empty()).peekable();
            lines.peek().is_some() && lines.all(is_row)
        };
        if memchr::memchr(b'\n', row.record.as_slice().as_bytes()).is_none() {
            return Ok(());
        }
        let Some(column) = row.record.iter().position(swallows_rows) else { return Ok(()) };
        // With no closing quote at all, the last line's end is inside the cell too.
        let line = row.line + usize::from(row.raw_cell(column).ends_with('\n'));
        Err(Error::data(format!(
            "line {line}, column {}: a quote opens here and takes in the rows below; \
             close it or remove it",
            column + 1
        )))
    }
}

impl<R: Read> Rows for Delimited<R> {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        let found = self.split(row)?;
        self.check_quotes(row)?;
        Ok(found)
    }
}

/// Mends `1, "a, b"`: after a space, a quote is an ordinary character to a CSV parser.
fn unquote_after_spaces(record: &StringRecord, separator: char) -> StringRecord {
    let pieces: Vec<&str> = record.iter().collect();
    let mut mended = StringRecord::with_capacity(record.as_slice().len(), pieces.len());
    let mut start = 0;
    while let Some(piece) = pieces.get(start) {
        let opens = piece.starts_with(' ') && piece.trim_start().starts_with('"');
        let mut quotes = 0;
        let closes = |piece: &&str| {
            quotes += piece.matches('"').count();
            quotes % 2 == 0
        };
        let length = if opens { pieces[start..].iter().position(closes) } else { None };
        let joined = length.map(|last| pieces[start..=start + last].join(&separator.to_string()));
        match joined.as_deref().and_then(|cell| cell.trim().strip_prefix('"')?.strip_suffix('"')) {
            Some(cell) => {
                mended.push_field(&cell.replace("\"\"", "\""));
                start += length.unwrap_or(0);
            }
            None => mended.push_field(piece),
        }
        start += 1;
    }
    mended
}
