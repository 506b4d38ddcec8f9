//! A classification data set in memory, column by column.

/// The code of a missing nominal value.
pub(crate) const MISSING: u32 = u32::MAX;

/// Feature columns and one class label per row.
#[derive(Debug, Clone, PartialEq)]
pub struct Dataset {
    pub(crate) columns: Vec<Column>,
    /// For each row, an index into `classes`.
    pub(crate) labels: Vec<u32>,
    pub(crate) classes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Column {
    pub name: String,
    pub cells: Cells,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Cells {
    /// NaN is missing.
    Numeric(Vec<f64>),
    /// Codes index `levels`, some of which may never occur, or are [`MISSING`].
    Nominal { levels: Vec<String>, codes: Vec<u32> },
}

impl Dataset {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.labels.len()
    }
}
