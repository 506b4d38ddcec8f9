//! The rows and columns that meta-features are measured on.

use crate::data::{Cells, Column, Dataset, MISSING, range};
use crate::learners::{first_largest, shuffled_classes};
use crate::model::Matrix;

/// Of more columns than this, an even choice is looked at. So it is with their indicators.
const MOST_COLUMNS: usize = 200;
const MOST_ENCODED: usize = 400;
/// The largest so many classes are looked at.
const MOST_CLASSES: usize = 50;

/// A stratified sample with no missing value, in which numbers run from 0 to 1 and every class and
/// category occurs. A missing number is its column's median, and a missing category its mode.
pub(super) struct Sample {
    pub data: Dataset,
    /// The rows of each class.
    pub members: Vec<Vec<usize>>,
}

impl Sample {
    pub fn of(data: &Dataset, most_rows: usize) -> Self {
        let mut classes = shuffled_classes(&data.labels, 0);
        classes.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
        classes.truncate(MOST_CLASSES);
        let total: usize = classes.iter().map(Vec::len).sum();
        let mut rows: Vec<(usize, u32)> = Vec::new();
        for (class, own) in (0..).zip(&classes) {
            let share = (own.len() * most_rows / total).max(2);
            rows.extend(own.iter().take(share).map(|&row| (row, class)));
        }
        rows.sort_unstable();
        let (rows, labels): (Vec<usize>, Vec<u32>) = rows.into_iter().unzip();
        let mut members = vec![Vec::new(); classes.len()];
        labels.iter().enumerate().for_each(|(row, &class)| members[class as usize].push(row));
        let seen = data.columns.iter().step_by(data.columns.len().div_ceil(MOST_COLUMNS).max(1));
        let columns = seen.map(|column| Column {
            name: String::new(),
            cells: filled(column.cells.select_rows(&rows)),
        });
        Self {
            data: Dataset::new(columns.collect(), labels, vec![String::new(); classes.len()]),
            members,
        }
    }

    pub fn rows(&self) -> usize {
        self.data.rows()
    }

    pub fn columns(&self) -> impl Iterator<Item = &Cells> {
        self.data.columns.iter().map(|column| &column.cells)
    }

    pub fn label(&self, row: usize) -> usize {
        self.data.labels[row] as usize
    }

    /// The numeric columns and, if asked for, an indicator for each category.
    pub fn matrix(&self, with_categories: bool) -> Matrix {
        let mut sources: Vec<(&Cells, u32)> = Vec::new();
        for cells in self.columns() {
            let width = match cells {
                Cells::Numeric(_) => 1,
                Cells::Nominal { levels, .. } => levels.len() as u32 * u32::from(with_categories),
            };
            sources.extend((0..width).map(|level| (cells, level)));
        }
        let sources: Vec<_> =
            sources.iter().step_by(sources.len().div_ceil(MOST_ENCODED).max(1)).collect();
        Matrix::from_fn(self.rows(), sources.len(), |row, column| match sources[column] {
            (Cells::Numeric(values), _) => values[row],
            (Cells::Nominal { codes, .. }, level) => f64::from(codes[row] == *level),
        })
    }

    /// One column for each, with the categories spread evenly from 0 to 1, as Ho and Basu have it.
    pub fn ordinal(&self) -> Matrix {
        Matrix::from_fn(self.rows(), self.data.columns.len(), |row, column| {
            match &self.data.columns[column].cells {
                Cells::Numeric(values) => values[row],
                Cells::Nominal { levels, codes } => {
                    f64::from(codes[row]) / (levels.len().max(2) - 1) as f64
                }
            }
        })
    }
}

fn filled(cells: Cells) -> Cells {
    match cells {
        Cells::Numeric(values) => {
            let mut present: Vec<f64> =
                values.iter().copied().filter(|value| !value.is_nan()).collect();
            present.sort_unstable_by(f64::total_cmp);
            let (median, (low, high)) =
                (present.get(present.len() / 2).copied().unwrap_or(0.0), range(&present));
            // Halving keeps the difference of any two finite numbers finite.
            let scaled = |value: f64| {
                if high > low {
                    (0.5 * value - 0.5 * low) / (0.5 * high - 0.5 * low).max(f64::MIN_POSITIVE)
                } else {
                    0.0
                }
            };
            Cells::Numeric(
                values
                    .into_iter()
                    .map(|value| scaled(if value.is_nan() { median } else { value }))
                    .collect(),
            )
        }
        Cells::Nominal { levels, codes } => {
            let mut counts = vec![0; levels.len().max(1)];
            codes
                .iter()
                .filter(|&&code| code != MISSING)
                .for_each(|&code| counts[code as usize] += 1);
            // In the order of their names, which is the same in every format.
            let mut kept: Vec<usize> =
                (0..levels.len()).filter(|&level| counts[level] > 0).collect();
            kept.sort_by_key(|&level| &levels[level]);
            let mut new_codes = vec![0; counts.len()];
            kept.iter().zip(0..).for_each(|(&level, code)| new_codes[level] = code);
            let mode =
                first_largest(&kept.iter().map(|&level| counts[level]).collect::<Vec<_>>()) as u32;
            let codes =
                codes.iter().map(|&code| new_codes.get(code as usize).copied().unwrap_or(mode));
            Cells::Nominal {
                levels: vec![String::new(); kept.len().max(1)],
                codes: codes.collect(),
            }
        }
    }
}
