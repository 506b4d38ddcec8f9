//! The cells of one column, and columns that a program hands over itself.

use std::collections::HashMap;
use std::hash::Hash;

use crate::error::{Error, Result};

/// The code of a missing nominal value.
pub(crate) const MISSING: u32 = u32::MAX;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Cells {
    /// NaN is missing.
    Numeric(Vec<f64>),
    /// Codes index `levels`, some of which may never occur, or are [`MISSING`].
    Nominal { levels: Vec<String>, codes: Vec<u32> },
}

impl Cells {
    pub fn rows(&self) -> usize {
        match self {
            Self::Numeric(values) => values.len(),
            Self::Nominal { codes, .. } => codes.len(),
        }
    }

    /// Whether no two rows have different values, missing ones aside.
    pub fn is_constant(&self) -> bool {
        fn all_equal<T: PartialEq>(mut values: impl Iterator<Item = T>) -> bool {
            values.next().is_none_or(|first| values.all(|value| value == first))
        }
        match self {
            Self::Numeric(values) => all_equal(values.iter().filter(|value| !value.is_nan())),
            Self::Nominal { codes, .. } => all_equal(codes.iter().filter(|&&code| code != MISSING)),
        }
    }

    pub fn select_rows(&self, rows: &[usize]) -> Self {
        match self {
            Self::Numeric(values) => Self::Numeric(rows.iter().map(|&row| values[row]).collect()),
            Self::Nominal { levels, codes } => Self::Nominal {
                levels: levels.clone(),
                codes: rows.iter().map(|&row| codes[row]).collect(),
            },
        }
    }
}

/// The lowest and the highest of the values that are not missing.
pub(crate) fn range(values: &[f64]) -> (f64, f64) {
    // Plain comparisons skip NaN, and are several times faster than `min` and `max`.
    let widen = |(low, high), &value: &f64| {
        (if value < low { value } else { low }, if value > high { value } else { high })
    };
    values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}

/// How many rows have each of `levels` codes.
pub(super) fn count_codes(codes: &[u32], levels: usize) -> Vec<usize> {
    let mut counts = vec![0; levels];
    for &code in codes.iter().filter(|&&code| code != MISSING) {
        counts[code as usize] += 1;
    }
    counts
}

/// Whether `distinct` values in `filled` rows name the rows, where categories would group them.
pub(super) fn identifies_rows(distinct: usize, filled: usize) -> bool {
    filled >= 10 && distinct * 10 >= filled * 9
}

/// Past this many values, a column of text is left out unless it is asked for.
pub(super) const MOST_LEVELS: usize = 1_000;

/// Feature columns held in memory, for [`Profile::of_columns`](crate::Profile::of_columns).
///
/// ```
/// use scot::{Profile, data::Columns};
///
/// let columns = Columns::new()
///     .numeric([1.5, 2.5, f64::NAN, 4.0])
///     .nominal([Some("red"), Some("blue"), None, Some("red")]);
/// let profile = Profile::of_columns(&columns, 0)?;
/// assert_eq!((profile.rows(), profile.dimension()), (4, 3));
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Columns {
    pub(crate) cells: Vec<Cells>,
}

impl Columns {
    /// No columns yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a column of numbers. NaN and the infinities are missing values.
    #[must_use]
    pub fn numeric(mut self, values: impl IntoIterator<Item = f64>) -> Self {
        let finite = |value: f64| if value.is_finite() { value } else { f64::NAN };
        self.cells.push(Cells::Numeric(values.into_iter().map(finite).collect()));
        self
    }

    /// Adds a column of categories. `None` is a missing value.
    ///
    /// As in a file, a column with a different value in nearly every row, or with more than 1,000
    /// values, is taken for IDs or free text and does not count.
    #[must_use]
    pub fn nominal<T: Hash + Eq>(mut self, values: impl IntoIterator<Item = Option<T>>) -> Self {
        let (mut codes, mut levels) = encode(values);
        let filled = codes.iter().filter(|&&code| code != MISSING).count();
        if identifies_rows(levels, filled) || levels > MOST_LEVELS {
            codes.fill(MISSING);
            levels = 0;
        }
        self.cells.push(numbered(codes, levels));
        self
    }

    /// The number of rows, if these columns make a table within the limits.
    pub(crate) fn rows(&self) -> Result<usize> {
        let cells = &self.cells;
        let rows = cells.first().map_or(0, Cells::rows);
        if rows == 0 {
            return Err(Error::data("there is nothing to profile: no columns, or no rows"));
        }
        if let Some(odd) = cells.iter().position(|column| column.rows() != rows) {
            return Err(Error::data(format!(
                "column {} has {} rows and the first has {rows}; give every column as many",
                odd + 1,
                cells[odd].rows()
            )));
        }
        super::limits::check_shape(rows, cells.len())?;
        Ok(rows)
    }

    /// One column of class labels, which may have any number of values. `None` is missing.
    pub fn labels<T: Hash + Eq>(values: impl IntoIterator<Item = Option<T>>) -> Self {
        let (codes, levels) = encode(values);
        Self { cells: vec![numbered(codes, levels)] }
    }
}

/// Codes from 0 in order of appearance, and how many there are.
pub(crate) fn encode<T: Hash + Eq>(
    values: impl IntoIterator<Item = Option<T>>,
) -> (Vec<u32>, usize) {
    let mut known = HashMap::new();
    let mut code_of = |value| {
        let next = known.len() as u32;
        *known.entry(value).or_insert(next)
    };
    let codes = values.into_iter().map(|value| value.map_or(MISSING, &mut code_of)).collect();
    (codes, known.len())
}

fn numbered(codes: Vec<u32>, levels: usize) -> Cells {
    Cells::Nominal { levels: (0..levels).map(|code| code.to_string()).collect(), codes }
}
