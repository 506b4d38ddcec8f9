//! A Gaussian process conditioned on observations, given its covariances.

use super::linear::Cholesky;
use super::{Matrix, Vector};
use crate::error::Result;

/// A normal distribution for each of some points.
pub(crate) struct Forecast {
    pub means: Vector,
    pub variances: Vector,
}

pub(crate) struct Posterior {
    pub factor: Cholesky,
    /// K⁻¹ times the residuals.
    pub weights: Vector,
}

impl Posterior {
    /// `covariance` includes the noise; `residuals` are the observations less the prior mean.
    pub fn fit(covariance: &Matrix, residuals: &Vector) -> Result<Self> {
        let factor = Cholesky::of(covariance)?;
        Ok(Self { weights: factor.solve(residuals), factor })
    }

    /// For each observation, its residual less what all the others predict of it, and the variance
    /// of that error.
    pub fn leave_one_out_errors(&self) -> Forecast {
        let variances = self.factor.inverse().diagonal().map(f64::recip);
        Forecast { means: self.weights.component_mul(&variances), variances }
    }

    /// `cross` has a row for each new point and a column for each observation.
    pub fn update(&self, prior: Forecast, cross: Matrix) -> Forecast {
        let means = prior.means + &cross * &self.weights;
        let variances = prior.variances - self.factor.quadratic_forms(cross);
        Forecast { means, variances: variances.map(|v| v.max(0.0)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::kernel::Kernel;
    use crate::model::random_matrix;
    use crate::model::reference_gp::ReferenceGp;

    #[test]
    fn mean_and_variance_agree_with_friedrich() {
        for (seed, size) in (0..).zip([1, 2, 7, 30, 90]) {
            let kernel = Kernel::unwarped(vec![0.2, 0.9, 2.0], 1.7, 0.01);
            let (points, queries) = (random_matrix(size, 3, seed), random_matrix(40, 3, seed + 9));
            let values = points.column(0).map(|x| (6.0 * x).sin());
            let reference = ReferenceGp::fit(&kernel, &points, &values).forecast(&queries);

            let scaled = kernel.scale(&points);
            let noise = Matrix::identity(size, size) * kernel.noise;
            let covariance = scaled.correlations(&scaled) * kernel.amplitude + noise;
            let cross = kernel.scale(&queries).correlations(&scaled) * kernel.amplitude;
            let prior = Forecast {
                means: Vector::zeros(40),
                variances: Vector::repeat(40, kernel.amplitude + kernel.noise),
            };
            let ours = Posterior::fit(&covariance, &values).unwrap().update(prior, cross);
            assert!((ours.means - reference.means).amax() < 1e-9);
            assert!((ours.variances - reference.variances).amax() < 1e-9);
        }
    }
}
