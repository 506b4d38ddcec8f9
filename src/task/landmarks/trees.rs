//! Regression trees on binned features, alone or boosted, for several targets at once.

use super::sample::{Part, Sample};
use crate::model::Matrix;

const BINS: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub depth: usize,
    pub smallest_leaf: usize,
}

pub(super) struct Binned<'a> {
    sample: &'a Sample,
    /// For each feature, the bin of each training row and then of each test row.
    bins: Vec<Vec<u8>>,
}

/// What is left to explain of the rows in `bins`, a column for each row.
struct Growth {
    residuals: Matrix,
    smallest_leaf: usize,
    rate: f64,
}

impl<'a> Binned<'a> {
    pub fn new(sample: &'a Sample) -> Self {
        let Sample { train, test } = sample;
        let bin = |feature: usize| {
            let mut sorted: Vec<f64> = train.features.column(feature).iter().copied().collect();
            sorted.sort_unstable_by(f64::total_cmp);
            let edges: Vec<f64> = (1..BINS).map(|at| sorted[at * sorted.len() / BINS]).collect();
            let values = [train, test].map(|part: &Part| part.features.column(feature));
            let values = values.iter().flatten();
            values.map(|value| edges.partition_point(|edge| edge < value) as u8).collect()
        };
        Self { sample, bins: (0..train.features.ncols()).map(bin).collect() }
    }

    /// The lowest squared error on the test rows after any of `rounds` trees.
    pub fn boost(&self, shape: Shape, rounds: usize, rate: f64) -> f64 {
        let Sample { train, test } = self.sample;
        let (training, testing) = (train.targets.nrows(), test.targets.nrows());
        let residuals =
            Matrix::from_fn(train.targets.ncols(), training + testing, |target, row| {
                match row.checked_sub(training) {
                    None => train.targets[(row, target)],
                    Some(row) => test.targets[(row, target)],
                }
            });
        let mut growth = Growth { residuals, smallest_leaf: shape.smallest_leaf, rate };
        let rows: Vec<usize> = (0..training + testing).collect();
        let round = |_| {
            self.grow(&mut growth, &rows, shape.depth);
            growth.residuals.columns(training, testing).norm_squared()
        };
        (0..rounds).map(round).fold(f64::INFINITY, f64::min)
    }

    /// Fits a tree to the training rows among `rows`, which come first, and subtracts it from all.
    fn grow(&self, growth: &mut Growth, rows: &[usize], depth: usize) {
        let training = self.sample.train.targets.nrows();
        let fitted = &rows[..rows.partition_point(|&row| row < training)];
        let mut means = growth.residuals.select_columns(fitted).column_mean();
        let split = (depth > 0 && fitted.len() >= 2 * growth.smallest_leaf)
            .then(|| self.best_split(growth, fitted, means.as_slice()));
        if let Some((bins, last)) = split.flatten() {
            let (left, right): (Vec<_>, Vec<_>) = rows.iter().partition(|&&row| bins[row] <= last);
            self.grow(growth, &left, depth - 1);
            self.grow(growth, &right, depth - 1);
        } else {
            means *= growth.rate;
            for &row in rows {
                growth.residuals.column_mut(row).axpy(-1.0, &means, 1.0);
            }
        }
    }

    /// A feature's bins, and the last of them that goes left.
    fn best_split(&self, growth: &Growth, rows: &[usize], means: &[f64]) -> Option<(&[u8], u8)> {
        let centred = |(target, mean): (usize, &f64)| -> Vec<f64> {
            rows.iter().map(|&row| growth.residuals[(target, row)] - mean).collect()
        };
        let centred: Vec<Vec<f64>> = means.iter().enumerate().map(centred).collect();
        let (mut best, mut best_gain) = (None, 1e-9);
        for bins in &self.bins {
            let bin_of = |row: &usize| usize::from(bins[*row]) % BINS;
            let (mut counts, mut squares) = ([0; BINS], [0.0; BINS]);
            rows.iter().for_each(|row| counts[bin_of(row)] += 1);
            for target in &centred {
                let (mut sums, mut left) = ([0.0; BINS], 0.0);
                rows.iter().zip(target).for_each(|(row, residual)| sums[bin_of(row)] += residual);
                for (square, sum) in squares.iter_mut().zip(sums) {
                    left += sum;
                    *square += left * left;
                }
            }
            let mut left = 0;
            for (last, (count, square)) in (0..).zip(counts.into_iter().zip(squares)) {
                left += count;
                let right = rows.len() - left;
                // With centred residuals the two sides' sums are equal and opposite.
                let gain = square * rows.len() as f64 / (left * right) as f64;
                if left.min(right) >= growth.smallest_leaf && gain > best_gain * (1.0 + 1e-9) {
                    (best, best_gain) = (Some((bins.as_slice(), last)), gain);
                }
            }
        }
        best
    }
}
