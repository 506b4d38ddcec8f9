//! A classification data set in memory, column by column.

use std::fmt;
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use super::Kind;
use super::columns::{Cells, MISSING, count_codes};

/// Feature columns and one class label per row.
#[derive(Debug, Clone, PartialEq)]
pub struct Dataset {
    pub(crate) columns: Vec<Column>,
    /// For each row, an index into `classes`.
    pub(crate) labels: Vec<u32>,
    pub(crate) classes: Vec<String>,
    pub(crate) reading: Arc<Reading>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Column {
    pub name: String,
    pub cells: Cells,
}

/// How a file was understood.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reading {
    pub(super) target: String,
    /// Stands for the labels when the target is not classes.
    pub(super) target_hash: Option<u64>,
    pub(super) assumed_kind: Option<Kind>,
    pub(super) class_counts: Vec<(String, usize)>,
    pub(super) summaries: Vec<ColumnSummary>,
    pub(crate) warnings: Vec<String>,
}

/// What became of one of a file's columns.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ColumnSummary {
    pub(super) name: String,
    pub(super) kind: ColumnKind,
    pub(super) detail: String,
}

/// The part that a column plays.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColumnKind {
    /// A feature with numbers.
    Numeric,
    /// A feature with categories.
    Nominal,
    /// The classes, or the quantity to predict.
    Target,
    /// Not used.
    LeftOut,
}

impl Dataset {
    #[cfg(feature = "files")]
    pub(crate) fn new(columns: Vec<Column>, labels: Vec<u32>, classes: Vec<String>) -> Self {
        Self { columns, labels, classes, reading: Arc::default() }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.labels.len()
    }

    /// The name of the column that holds the classes.
    pub fn target(&self) -> &str {
        &self.reading.target
    }

    /// The names of the classes. An ARFF file may declare some that no row has.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The number of rows in each of the [`classes`](Self::classes).
    #[doc(hidden)]
    pub fn class_counts(&self) -> Vec<usize> {
        count_codes(&self.labels, self.classes.len())
    }

    /// How each of the file's columns was understood, in the file's order.
    #[doc(hidden)]
    pub fn summaries(&self) -> &[ColumnSummary] {
        &self.reading.summaries
    }

    /// What was skipped, left out or assumed while reading, for the user to see.
    pub fn warnings(&self) -> &[String] {
        &self.reading.warnings
    }

    /// How the file was understood.
    #[doc(hidden)]
    pub fn reading(&self) -> &Reading {
        &self.reading
    }

    /// The rows with these indices, in this order. An index past the last row selects nothing.
    #[must_use]
    #[doc(hidden)]
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        let rows: Vec<usize> = rows.iter().copied().filter(|&row| row < self.rows()).collect();
        let select = |column: &Column| Column {
            name: column.name.clone(),
            cells: column.cells.select_rows(&rows),
        };
        Self {
            columns: self.columns.iter().map(select).collect(),
            labels: rows.iter().map(|&row| self.labels[row]).collect(),
            classes: self.classes.clone(),
            reading: Arc::clone(&self.reading),
        }
    }

    /// A hash of what a learner can tell: not of the file's format, its names, the order of its
    /// columns or those that are constant.
    pub fn fingerprint(&self) -> String {
        let varying = self.columns.iter().filter(|column| !column.cells.is_constant());
        let mut hashes: Vec<u64> = varying.map(|column| hash_cells(&column.cells)).collect();
        hashes.sort_unstable();
        let labels = || hash_codes(&self.labels, self.classes.len());
        hashes.push(self.reading.target_hash.unwrap_or_else(labels));
        format!("{:016x}", hash(hashes.into_iter()))
    }
}

pub(super) fn hash_cells(cells: &Cells) -> u64 {
    match cells {
        Cells::Numeric(values) => hash(values.iter().map(|&value| number_bits(value))),
        Cells::Nominal { levels, codes } => hash_codes(codes, levels.len()),
    }
}

/// The same bits for every NaN, and for both zeros.
fn number_bits(value: f64) -> u64 {
    if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() }
}

/// Hashes each cell as the first row with its value, which no order of the levels changes.
fn hash_codes(codes: &[u32], levels: usize) -> u64 {
    let mut first_rows = vec![None; levels];
    hash(codes.iter().zip(0..).map(|(&code, row)| match code {
        MISSING => u64::MAX,
        code => *first_rows[code as usize].get_or_insert(row),
    }))
}

fn hash(words: impl Iterator<Item = u64>) -> u64 {
    let mut hasher = Xxh3::new();
    words.for_each(|word| hasher.update(&word.to_le_bytes()));
    hasher.digest()
}

impl Reading {
    /// The name of the target column.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// What a target of numbers was taken for, if the options did not say.
    #[doc(hidden)]
    pub fn assumed_kind(&self) -> Option<Kind> {
        self.assumed_kind
    }

    /// Each class that the file has, with its number of rows. A quantity has none.
    #[doc(hidden)]
    pub fn class_counts(&self) -> &[(String, usize)] {
        &self.class_counts
    }

    /// How each of the file's columns was understood, in the file's order.
    #[doc(hidden)]
    pub fn summaries(&self) -> &[ColumnSummary] {
        &self.summaries
    }

    /// What was skipped, left out or assumed, for the user to see.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl ColumnSummary {
    /// The column's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The part that it plays.
    pub fn kind(&self) -> ColumnKind {
        self.kind
    }

    /// Its range or values, or why it was left out, in words for a person.
    pub fn detail(&self) -> &str {
        &self.detail
    }
}

impl fmt::Display for ColumnKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Numeric => "numeric",
            Self::Nominal => "nominal",
            Self::Target => "target",
            Self::LeftOut => "left out",
        })
    }
}
