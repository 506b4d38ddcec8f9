//! Standardised one-hot features, held so that distances to many rows are quick to compute.
//!
//! The one-hot columns are never spelt out. Standardised, the column of a value with share p has
//! its two levels 1/√(p(1 − p)) apart. So two rows that differ in a nominal column are the sum of
//! their values' 1/(p(1 − p)) apart in squared distance, however many values the column has.

use std::array::from_ref;

use crate::data::{Cells, Dataset, MISSING};
use crate::learners::model::first_largest;

/// What was learnt from the training rows, for each column that varies among them.
pub(super) struct Scaling(Vec<(usize, ColumnScaling)>);

enum ColumnScaling {
    /// The mean and deviation are in units of `largest`, so that no square overflows.
    Numeric {
        largest: f64,
        mean: f64,
        deviation: f64,
    },
    Nominal {
        mode: u32,
        squared_gaps: Vec<f32>,
    },
}

impl Scaling {
    pub fn fit(data: &Dataset) -> Self {
        let fitted = data.columns.iter().map(|column| match &column.cells {
            Cells::Numeric(values) => ColumnScaling::numeric(values),
            Cells::Nominal { levels, codes } => ColumnScaling::nominal(levels.len(), codes),
        });
        Self(fitted.enumerate().filter_map(|(index, scaling)| Some((index, scaling?))).collect())
    }

    /// The number of one-hot and numeric columns.
    pub fn dimension(&self) -> usize {
        let widths = self.0.iter().map(|(_, scaling)| match scaling {
            ColumnScaling::Numeric { .. } => 1,
            ColumnScaling::Nominal { squared_gaps, .. } => {
                squared_gaps.iter().filter(|&&gap| gap > 0.0).count()
            }
        });
        widths.sum()
    }

    /// Missing values become the training mean or mode.
    pub fn apply(&self, data: &Dataset) -> Features {
        let mut features = Features::default();
        for (index, scaling) in &self.0 {
            match (scaling, &data.columns[*index].cells) {
                (ColumnScaling::Numeric { largest, mean, deviation }, Cells::Numeric(values)) => {
                    let scaled = values.iter().map(|x| ((x / largest - mean) / deviation) as f32);
                    features
                        .numeric
                        .push(scaled.map(|x| if x.is_nan() { 0.0 } else { x }).collect());
                }
                (ColumnScaling::Nominal { mode, squared_gaps }, Cells::Nominal { codes, .. }) => {
                    let filled =
                        codes.iter().map(|&code| if code == MISSING { *mode } else { code });
                    features.codes.push(filled.clone().collect());
                    features.squared_gaps.push(filled.map(|c| squared_gaps[c as usize]).collect());
                }
                _ => unreachable!("a model only sees rows that are coded as its training rows"),
            }
        }
        features
    }
}

impl ColumnScaling {
    fn numeric(values: &[f64]) -> Option<Self> {
        let known = || values.iter().copied().filter(|x| !x.is_nan());
        let first = known().next()?;
        known().find(|&x| x != first)?;
        let largest = known().map(f64::abs).fold(0.0, f64::max);
        let mean = known().map(|x| x / largest).sum::<f64>() / known().count() as f64;
        let squares: f64 = known().map(|x| (x / largest - mean).powi(2)).sum();
        Some(Self::Numeric { largest, mean, deviation: (squares / values.len() as f64).sqrt() })
    }

    fn nominal(levels: usize, codes: &[u32]) -> Option<Self> {
        let mut counts = vec![0; levels];
        codes.iter().filter(|&&code| code != MISSING).for_each(|&code| counts[code as usize] += 1);
        counts.iter().filter(|&&count| count > 0).nth(1)?;
        let mode = first_largest(&counts);
        counts[mode] += codes.len() - counts.iter().sum::<usize>();
        let squared_gap = |count: usize| {
            let share = count as f64 / codes.len() as f64;
            // A value that training never saw has no column.
            if count == 0 { 0.0 } else { (share * (1.0 - share)).recip() as f32 }
        };
        let squared_gaps = counts.into_iter().map(squared_gap).collect();
        Some(Self::Nominal { mode: mode as u32, squared_gaps })
    }
}

/// Scaled rows, column by column.
#[derive(Default)]
pub(super) struct Features {
    numeric: Vec<Vec<f32>>,
    codes: Vec<Vec<u32>>,
    squared_gaps: Vec<Vec<f32>>,
}

impl Features {
    pub fn select(&self, rows: &[usize]) -> Self {
        fn pick<T: Copy>(columns: &[Vec<T>], rows: &[usize]) -> Vec<Vec<T>> {
            columns.iter().map(|column| rows.iter().map(|&row| column[row]).collect()).collect()
        }
        Self {
            numeric: pick(&self.numeric, rows),
            codes: pick(&self.codes, rows),
            squared_gaps: pick(&self.squared_gaps, rows),
        }
    }

    pub fn swap(&mut self, a: usize, b: usize) {
        self.numeric.iter_mut().chain(&mut self.squared_gaps).for_each(|column| column.swap(a, b));
        self.codes.iter_mut().for_each(|column| column.swap(a, b));
    }

    /// The squared distances from `row` of `other` to this one's rows, from `start` on.
    /// Inlined, so that it is vectorised for the caller's processor.
    #[inline(always)]
    pub fn squared_distances(&self, start: usize, other: &Self, row: usize, out: &mut [f32]) {
        out.fill(0.0);
        // Four columns a pass save three quarters of the traffic to `out`.
        let (fours, rest) = self.numeric.as_chunks::<4>();
        let (own_fours, own_rest) = other.numeric.as_chunks::<4>();
        for (columns, own) in fours.iter().zip(own_fours) {
            add_squares(columns, start, own, row, out);
        }
        for (column, own) in rest.iter().zip(own_rest) {
            add_squares(from_ref(column), start, from_ref(own), row, out);
        }
        for index in 0..self.codes.len() {
            let (own_code, own_gap) = (other.codes[index][row], other.squared_gaps[index][row]);
            let cells = self.codes[index][start..].iter().zip(&self.squared_gaps[index][start..]);
            for (sum, (&code, &gap)) in out.iter_mut().zip(cells) {
                *sum += if code == own_code { 0.0 } else { gap + own_gap };
            }
        }
    }
}

#[inline(always)]
fn add_squares<const COLUMNS: usize>(
    columns: &[Vec<f32>; COLUMNS],
    start: usize,
    own: &[Vec<f32>; COLUMNS],
    row: usize,
    out: &mut [f32],
) {
    let mut pairs = [(&[][..], 0.0); COLUMNS];
    for index in 0..COLUMNS {
        pairs[index] = (&columns[index][start..start + out.len()], own[index][row]);
    }
    for index in 0..out.len() {
        for (cells, own) in pairs {
            out[index] += (cells[index] - own) * (cells[index] - own);
        }
    }
}
