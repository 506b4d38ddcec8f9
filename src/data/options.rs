//! What a caller can settle that the reader would otherwise work out.

use super::Kind;

/// How to read a data file. Whatever is not set is worked out from the file.
///
/// A column is named as in the header, in any letter case, or by its position from 1.
///
/// ```
/// let options = scot::data::ReadOptions::new().target("species").ignore("year");
/// ```
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    pub(super) target: Option<String>,
    pub(super) kind: Option<Kind>,
    pub(super) treatments: Vec<(String, Treatment)>,
    pub(super) missing: Vec<String>,
    pub(super) separator: Option<char>,
    pub(super) decimal: Option<char>,
    pub(super) header: Header,
    pub(super) encoding: Option<String>,
    pub(super) sheet: Option<String>,
    /// For rows that need no target: the features that they should have.
    pub(super) features: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Treatment {
    Ignore,
    Numeric,
    Nominal,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Header {
    #[default]
    Detect,
    Absent,
    Line(usize),
}

impl ReadOptions {
    /// Leaves everything to the reader.
    pub fn new() -> Self {
        Self::default()
    }

    /// The column to predict, in place of the last one.
    #[must_use]
    pub fn target(mut self, column: impl Into<String>) -> Self {
        self.target = Some(column.into());
        self
    }

    /// Whether the target is classes or a quantity. A [`Dataset`](super::Dataset) needs classes.
    #[must_use]
    pub fn kind(mut self, kind: Kind) -> Self {
        self.kind = Some(kind);
        self
    }

    /// Leaves a column out.
    #[must_use]
    pub fn ignore(self, column: impl Into<String>) -> Self {
        self.treat(column.into(), Treatment::Ignore)
    }

    /// Keeps a column as numbers; any word in it is a missing value.
    #[must_use]
    pub fn numeric(self, column: impl Into<String>) -> Self {
        self.treat(column.into(), Treatment::Numeric)
    }

    /// Keeps a column as categories, exactly as they are spelt.
    #[must_use]
    pub fn nominal(self, column: impl Into<String>) -> Self {
        self.treat(column.into(), Treatment::Nominal)
    }

    /// Adds a spelling of a missing value. With any, the usual ones such as `NA` no longer count.
    #[must_use]
    pub fn missing(mut self, spelling: impl Into<String>) -> Self {
        self.missing.push(spelling.into());
        self
    }

    /// The ASCII character between cells. A space stands for any run of spaces.
    #[must_use]
    pub fn separator(mut self, separator: char) -> Self {
        self.separator = Some(separator);
        self
    }

    /// The decimal mark, `.` or `,`. The other one then groups thousands.
    #[must_use]
    pub fn decimal(mut self, mark: char) -> Self {
        self.decimal = Some(mark);
        self
    }

    /// The line with the columns' names, from 1. Lines above it are skipped.
    #[must_use]
    pub fn header_line(mut self, line: usize) -> Self {
        self.header = Header::Line(line);
        self
    }

    /// Says that the file has no header. Its columns are named `V1`, `V2` and so on.
    #[must_use]
    pub fn no_header(mut self) -> Self {
        self.header = Header::Absent;
        self
    }

    /// The encoding of text with no byte-order mark, such as `windows-1252`, in place of UTF-8.
    #[must_use]
    pub fn encoding(mut self, label: impl Into<String>) -> Self {
        self.encoding = Some(label.into());
        self
    }

    /// The sheet of a workbook to read.
    #[must_use]
    pub fn sheet(mut self, name: impl Into<String>) -> Self {
        self.sheet = Some(name.into());
        self
    }

    fn treat(mut self, column: String, treatment: Treatment) -> Self {
        self.treatments.push((column, treatment));
        self
    }
}
