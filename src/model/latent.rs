//! Values that keep the order of some losses and are otherwise as smooth as a covariance expects.
//!
//! Normal scores space all ranks alike, so a cluster of trials with almost equal losses becomes a
//! steep pit. Here the gaps between ranks are free. With a flat prior on their logarithms, the most
//! probable values minimise ½ (t − μ)ᵀK⁻¹(t − μ) − Σ log gap, which is convex. Tied losses share
//! one value, and the gap below it counts once for each of them: a setting that beats thirty equal
//! ones is far better than they are.

use super::cholesky::Cholesky;
use super::ranks::{ascending, normal_scores};
use super::{Matrix, Vector};
use crate::error::Result;

const MOST_STEPS: usize = 30;
/// After a step with a squared Newton decrement below this, the cost is within about 0.01 of its least.
const SETTLED: f64 = 0.2;

/// One value for each distinct loss, rising.
pub(crate) struct Latent {
    level_of: Vec<usize>,
    levels: Vector,
    /// How often each gap counts.
    counts: Vec<f64>,
}

impl Latent {
    /// Starts from the normal scores.
    pub fn new(losses: &[f64]) -> Self {
        let scores = normal_scores(losses);
        let (mut level_of, mut levels) = (vec![0; losses.len()], Vec::new());
        let mut counts = Vec::new();
        for tied in ascending(losses).chunk_by(|&a, &b| losses[a] == losses[b]) {
            tied.iter().for_each(|&index| level_of[index] = levels.len());
            counts.extend((!levels.is_empty()).then_some(tied.len() as f64));
            levels.push(scores[tied[0]]);
        }
        Self { level_of, levels: levels.into(), counts }
    }

    /// Σ log gap: the log-determinant of the map from ranks to values.
    pub fn log_gaps(&self) -> f64 {
        gaps(&self.levels).zip(&self.counts).map(|(gap, count)| count * gap.ln()).sum()
    }

    /// The most probable value of each loss under means μ and a covariance K.
    pub fn values(losses: &[f64], means: &Vector, covariance: &Matrix) -> Result<Vector> {
        Self::new(losses).settle(means, &Cholesky::of(covariance)?.inverse())
    }

    /// The same given K⁻¹, by Newton's method from the last values.
    pub fn settle(&mut self, means: &Vector, precision: &Matrix) -> Result<Vector> {
        let count = self.levels.len();
        let mut pull = Vector::zeros(count);
        (precision * means).iter().zip(&self.level_of).for_each(|(x, &level)| pull[level] += x);
        let mut merged = Matrix::zeros(count, count);
        for (column, &to) in precision.column_iter().zip(&self.level_of) {
            for (entry, &from) in column.iter().zip(&self.level_of) {
                merged[(from, to)] += entry;
            }
        }
        // The best overall scale has a closed form, which saves Newton's method its slowest steps.
        let roughness = self.levels.dot(&(&merged * &self.levels));
        if roughness > 0.0 {
            self.levels *= (self.counts.iter().sum::<f64>() / roughness).sqrt();
        }
        for _ in 0..MOST_STEPS {
            let (mut descent, mut hessian) = (&pull - &merged * &self.levels, merged.clone());
            for (below, (gap, count)) in gaps(&self.levels).zip(&self.counts).enumerate() {
                descent[below] -= count / gap;
                descent[below + 1] += count / gap;
                let spring = nalgebra::Matrix2::new(1.0, -1.0, -1.0, 1.0) * (count / (gap * gap));
                let mut block = hessian.fixed_view_mut::<2, 2>(below, below);
                block += spring;
            }
            let step = Cholesky::of(&hessian)?.solve(&descent);
            // No gap may lose more than nine tenths of itself in one step.
            let shrinking = gaps(&step).zip(gaps(&self.levels)).map(|(change, gap)| -change / gap);
            self.levels.axpy(0.9 / shrinking.fold(0.9, f64::max), &step, 1.0);
            if step.dot(&descent) < SETTLED {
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
        let values =
            Latent::values(&[7.0, 3.0], &Vector::zeros(2), &Matrix::identity(2, 2)).unwrap();
        assert!((values[0] - 0.5f64.sqrt()).abs() < 1e-2 && (values[0] + values[1]).abs() < 1e-9);
    }

    #[test]
    fn a_bowl_is_recovered_from_the_ranks_of_clustered_points() {
        for seed in 0..10 {
            let points = random_matrix(30, 1, seed).map(|x| 0.5 + 4.0 * (x - 0.5).powi(3));
            let bowl = points.column(0).map(|x| (x - 0.5).powi(2));
            let scaled = Kernel::unwarped(vec![1.0], 1.0, 0.0).scale(&points);
            let covariance = scaled.correlations(&scaled) + Matrix::identity(30, 30) * 1e-8;
            let values = Latent::values(bowl.as_slice(), &Vector::zeros(30), &covariance).unwrap();
            assert_eq!(mean_ranks(values.as_slice()), mean_ranks(bowl.as_slice()));
            let misfit = |guess: &Vector| 1.0 - correlation(guess, &bowl).unwrap();
            let (ours, by_ranks) = (misfit(&values), misfit(&normal_scores(bowl.as_slice())));
            assert!(ours < 0.05 && ours < 0.5 * by_ranks, "seed {seed}: {ours} against {by_ranks}");
        }
    }
}
