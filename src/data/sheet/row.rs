//! One row of a sheet.

use csv::StringRecord;

/// A row's cells as text, and where it stands in the file.
#[derive(Debug, Clone, Default)]
pub(crate) struct Row {
    pub(super) record: StringRecord,
    pub(super) line: usize,
}

impl Row {
    /// The line on which the row starts, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// A cell without the spaces around it; empty past the end of the row.
    pub fn cell(&self, column: usize) -> &str {
        trim(self.raw_cell(column))
    }

    /// A cell with the spaces around it.
    pub fn raw_cell(&self, column: usize) -> &str {
        self.record.get(column).unwrap_or_default()
    }

    #[inline]
    pub(in crate::data) fn raw_bytes(&self, column: usize) -> &[u8] {
        self.record.as_byte_record().get(column).unwrap_or_default()
    }

    /// Every cell, without the spaces around it.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.record.iter().map(trim)
    }

    /// Whether the row is labelled as a spreadsheet's sum.
    pub fn is_total(&self) -> bool {
        let label = self.cell(0).trim_end_matches(':');
        ["total", "totals", "grand total", "sum"]
            .iter()
            .any(|word| label.eq_ignore_ascii_case(word))
    }

    /// The same line with other cells.
    pub fn with_cells<'a>(&self, cells: impl Iterator<Item = &'a str>) -> Self {
        Self { record: cells.collect(), line: self.line }
    }

    /// About how much memory the row takes.
    pub(in crate::data) fn bytes(&self) -> usize {
        self.record.as_slice().len() + size_of::<usize>() * self.width() + 128
    }

    pub(super) fn width(&self) -> usize {
        self.record.len()
    }

    pub(super) fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }

    pub(super) fn is_blank_from(&self, column: usize) -> bool {
        (column..self.width()).all(|column| self.cell(column).is_empty())
    }
}

/// Removes spaces, and the invisible characters that exports and pasting leave.
#[inline]
pub(super) fn trim(cell: &str) -> &str {
    match cell.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => cell,
        _ => cell.trim_matches(|character: char| {
            character.is_whitespace()
                || matches!(character, '\0' | '\u{1a}' | '\u{200b}'..='\u{200f}' | '\u{feff}')
        }),
    }
}
