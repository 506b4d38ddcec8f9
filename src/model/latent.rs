//! Values that keep the order of some losses and are otherwise as smooth as a covariance expects.
//!
//! Normal scores space all ranks alike, so a cluster of trials with almost equal losses becomes a
//! steep pit. Here the gaps between ranks are free. With a flat prior on their logarithms, the most
//! probable values minimise ½ tᵀK⁻¹t − Σ log gap, which is convex. Tied losses share one value.

use super::ranks::{ascending, normal_scores};
use super::whitener::Whitener;
use super::{Matrix, Vector};
use crate::error::Result;

const MOST_STEPS: usize = 30;

/// One value for each distinct loss, rising.
pub(crate) struct Latent {
    level_of: Vec<usize>,
    levels: Vector,
}

impl Latent {
    /// Starts from the normal scores.
    pub fn new(losses: &[f64]) -> Self {
        let scores = normal_scores(losses);
        let (mut level_of, mut levels) = (vec![0; losses.len()], Vec::new());
        for tied in ascending(losses).chunk_by(|&a, &b| losses[a] == losses[b]) {
            tied.iter().for_each(|&index| level_of[index] = levels.len());
            levels.push(scores[tied[0]]);
        }
        Self { level_of, levels: levels.into() }
    }

    /// Σ log gap: the log-determinant of the map from ranks to values.
    pub fn log_gaps(&self) -> f64 {
        gaps(&self.levels).map(f64::ln).sum()
    }

    /// The most probable value of each loss under a covariance K.
    pub fn values(losses: &[f64], covariance: &Matrix) -> Result<Vector> {
        Self::new(losses).settle(&Whitener::of(covariance)?.inverse())
    }

    /// The same given K⁻¹, by Newton's method from the last values.
    pub fn settle(&mut self, precision: &Matrix) -> Result<Vector> {
        let count = self.levels.len();
        let mut merged = Matrix::zeros(count, count);
        for (column, &to) in precision.column_iter().zip(&self.level_of) {
            for (entry, &from) in column.iter().zip(&self.level_of) {
                merged[(from, to)] += entry;
            }
        }
        // The best overall scale has a closed form, which saves Newton's method its slowest steps.
        let roughness = self.levels.dot(&(&merged * &self.levels));
        if roughness > 0.0 {
            self.levels *= ((count - 1) as f64 / roughness).sqrt();
        }
        for _ in 0..MOST_STEPS {
            let (mut descent, mut hessian) = (-(&merged * &self.levels), merged.clone());
            for (below, gap) in gaps(&self.levels).enumerate() {
                descent[below] -= 1.0 / gap;
                descent[below + 1] += 1.0 / gap;
                let spring = nalgebra::Matrix2::new(1.0, -1.0, -1.0, 1.0) / (gap * gap);
                let mut block = hessian.fixed_view_mut::<2, 2>(below, below);
                block += spring;
            }
            let step = Whitener::of(&hessian)?.solve(&descent);
            // No gap may lose more than nine tenths of itself in one step.
            let shrinking = gaps(&step).zip(gaps(&self.levels)).map(|(change, gap)| -change / gap);
            self.levels.axpy(0.9 / shrinking.fold(0.9, f64::max), &step, 1.0);
            if step.dot(&descent) < 1e-2 {
                break;
            }
        }
        Ok(self.levels.select_rows(&self.level_of))
    }
}

fn gaps(levels: &Vector) -> impl Iterator<Item = f64> {
    levels.as_slice().windows(2).map(|pair| pair[1] - pair[0])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::kernel::Kernel;
    use crate::model::random_matrix;
    use crate::model::ranks::{correlation, mean_ranks};

    /// ¼ gap² − log gap is lowest at √2.
    #[test]
    fn two_independent_points_have_the_closed_form() {
        let values = Latent::values(&[7.0, 3.0], &Matrix::identity(2, 2)).unwrap();
        assert!((values[0] - 0.5f64.sqrt()).abs() < 1e-2 && (values[0] + values[1]).abs() < 1e-9);
    }

    #[test]
    fn a_bowl_is_recovered_from_the_ranks_of_clustered_points() {
        for seed in 0..10 {
            let points = random_matrix(30, 1, seed).map(|x| 0.5 + 4.0 * (x - 0.5).powi(3));
            let bowl = points.column(0).map(|x| (x - 0.5).powi(2));
            let scaled = Kernel { lengths: vec![1.0], amplitude: 1.0, noise: 0.0 }.scale(&points);
            let covariance = scaled.correlations(&scaled) + Matrix::identity(30, 30) * 1e-8;
            let values = Latent::values(bowl.as_slice(), &covariance).unwrap();
            assert_eq!(mean_ranks(values.as_slice()), mean_ranks(bowl.as_slice()));
            let misfit = |guess: &Vector| 1.0 - correlation(guess, &bowl).unwrap();
            let (ours, by_ranks) = (misfit(&values), misfit(&normal_scores(bowl.as_slice())));
            assert!(ours < 0.05 && ours < 0.5 * by_ranks, "seed {seed}: {ours} against {by_ranks}");
        }
    }
}
