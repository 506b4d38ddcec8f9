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
    /// A row for each feature, and a column for each training row and then each test row.
    bins: nalgebra::DMatrix<u8>,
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
        let bin = |feature: usize| -> Vec<u8> {
            let mut sorted: Vec<f64> = train.features.column(feature).iter().copied().collect();
            sorted.sort_unstable_by(f64::total_cmp);
            let edges: Vec<f64> = (1..BINS).map(|at| sorted[at * sorted.len() / BINS]).collect();
            let values = [train, test].map(|part: &Part| part.features.column(feature));
            let values = values.iter().flatten();
            values.map(|value| edges.partition_point(|edge| edge < value) as u8).collect()
        };
        let (width, rows) =
            (train.features.ncols(), train.features.nrows() + test.features.nrows());
        let bins = nalgebra::DMatrix::from_row_iterator(width, rows, (0..width).flat_map(bin));
        Self { sample, bins }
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
        if let Some((feature, last)) = split.flatten() {
            let (left, right): (Vec<_>, Vec<_>) =
                rows.iter().partition(|&&row| self.bins[(feature, row)] <= last);
            self.grow(growth, &left, depth - 1);
            self.grow(growth, &right, depth - 1);
        } else {
            means *= growth.rate;
            for &row in rows {
                growth.residuals.column_mut(row).axpy(-1.0, &means, 1.0);
            }
        }
    }

    /// A feature, and the last of its bins that goes left.
    fn best_split(&self, growth: &Growth, rows: &[usize], means: &[f64]) -> Option<(usize, u8)> {
        let width = self.bins.nrows();
        let (mut histograms, mut squares) =
            (vec![[[0.0; 2]; BINS]; width], vec![[0.0; BINS]; width]);
        for (target, mean) in means.iter().enumerate() {
            histograms.fill([[0.0; 2]; BINS]);
            // Row by row, so that no sum waits for the one before it.
            for &row in rows {
                let residual = growth.residuals[(target, row)] - mean;
                for (histogram, &bin) in histograms.iter_mut().zip(self.bins.column(row).as_slice())
                {
                    let [count, sum] = &mut histogram[usize::from(bin) % BINS];
                    (*count, *sum) = (*count + 1.0, *sum + residual);
                }
            }
            for (squares, histogram) in squares.iter_mut().zip(&histograms) {
                let mut left = 0.0;
                for (square, [_, sum]) in squares.iter_mut().zip(histogram) {
                    left += sum;
                    *square += left * left;
                }
            }
        }
        let (mut best, mut best_gain, all) = (None, 1e-9, rows.len() as f64);
        for (feature, (squares, histogram)) in squares.iter().zip(&histograms).enumerate() {
            let mut left = 0.0;
            for (last, (square, [count, _])) in (0..).zip(squares.iter().zip(histogram)) {
                left += count;
                // With centred residuals the two sides' sums are equal and opposite.
                let gain = square * all / (left * (all - left));
                if gain > best_gain * (1.0 + 1e-9)
                    && left.min(all - left) >= growth.smallest_leaf as f64
                {
                    (best, best_gain) = (Some((feature, last)), gain);
                }
            }
        }
        best
    }
}
