//! The function that several samples have in common.
//!
//! Each sample is m + its own function + its own level + noise. m is a Gaussian process that is
//! represented by its values at some inducing points, so the cost is linear in the samples.

use super::Vector;
use super::kernel::{Kernel, Scaled};
use super::likelihood::Sample;
use super::linear::{Cholesky, add_diagonal, add_product};
use crate::error::Result;

/// For what the inducing points cannot represent.
const EXTRA_NOISE: f64 = 0.03;

/// The α of m = Σ αᵢ Matérn(centreᵢ, ·), by generalised least squares. A sample's own function has
/// `own_share` of the amplitude.
pub(crate) fn fit(
    kernel: &Kernel,
    centres: &Scaled,
    samples: &[Sample],
    own_share: f64,
) -> Result<Vector> {
    let mut precision = add_diagonal(centres.correlations(centres), 1e-6) / kernel.amplitude;
    let mut pull = Vector::zeros(centres.len());
    for Sample { points, values } in samples {
        let points = kernel.scale(points);
        let own = (points.correlations(&points) * (own_share * kernel.amplitude)).add_scalar(1.0);
        let own = Cholesky::of(&add_diagonal(own, kernel.noise + EXTRA_NOISE))?;
        let features = centres.correlations(&points);
        pull += &features * own.solve(values);
        let whitened = own.whiten(features);
        precision = add_product(precision, &whitened, &whitened);
    }
    Ok(Cholesky::of(&precision)?.solve(&pull))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Matrix, random_matrix};

    /// With every point as an inducing point, it is the exact joint Gaussian process.
    #[test]
    fn agrees_with_one_process_over_all_samples() {
        let kernel = Kernel::unwarped(vec![0.3, 0.5], 1.4, 0.1);
        let (points, values) = (random_matrix(24, 2, 0), random_matrix(24, 1, 1));
        let sample = |task: usize| Sample {
            points: points.rows(8 * task, 8).into(),
            values: values.column(0).rows(8 * task, 8).into(),
        };
        let all = kernel.scale(&points);
        let shared = all.correlations(&all);
        let ours = &shared * fit(&kernel, &all, &[0, 1, 2].map(sample), 0.3).unwrap();

        let joint = Matrix::from_fn(24, 24, |i, j| {
            let own = if i / 8 == j / 8 { 0.3 * 1.4 * shared[(i, j)] + 1.0 } else { 0.0 };
            1.4 * shared[(i, j)] + own + if i == j { 0.1 + EXTRA_NOISE } else { 0.0 }
        });
        let exact = shared * 1.4 * joint.cholesky().unwrap().solve(&values);
        assert!((ours - exact).amax() < 1e-3);
    }
}
