//! The Gaussian process on the target, whose mean and covariance come from the past tasks.

use super::prior::PriorPrediction;
use crate::error::Result;
use crate::model::acquisition::log_expected_improvements;
use crate::model::gp::{Forecast, Posterior};
use crate::model::latent::Latent;
use crate::model::ranks::{normal_scores, standardise};
use crate::model::{Matrix, Vector};

/// The variance of a constant offset, about which ranks say nothing.
const OFFSET_VARIANCE: f64 = 10.0;

pub(super) struct Surrogate {
    covariance: Covariance,
    tried: PriorPrediction,
    posterior: Posterior,
    /// The lowest value seen or expected of a running trial.
    best: f64,
}

/// Σ wₜ (gₜ − μ)(gₜ − μ)ᵀ + `broad`·Matérn(ℓ) + `fine`·Matérn(ℓ/4) + 10, and the noise.
struct Covariance {
    broad: f64,
    fine: f64,
    noise: f64,
}

impl Covariance {
    fn new(sources: usize, noise: f64) -> Self {
        if sources == 0 {
            // What looks like noise may be detail.
            Self { broad: 1.0, fine: noise, noise }
        } else {
            // The fewer the past tasks, the more of the target they leave unexplained.
            Self { broad: 0.3 + 0.7 / sources as f64, fine: 0.15, noise: 0.5 * noise }
        }
    }

    fn between(&self, left: &PriorPrediction, right: &PriorPrediction) -> Matrix {
        let mut matrix = left.points.two_scales(&right.points, self.broad, self.fine);
        matrix.gemm(1.0, &left.deviations, &right.deviations.transpose(), 1.0);
        matrix.add_scalar_mut(OFFSET_VARIANCE);
        matrix
    }

    fn variances(&self, points: &PriorPrediction) -> Vector {
        points.disagreements.add_scalar(self.broad + self.fine + OFFSET_VARIANCE + self.noise)
    }
}

impl Surrogate {
    /// `tried` holds the finished trials, one for each of `losses`, and then the running ones.
    pub fn fit(tried: PriorPrediction, losses: &[f64], kernel_noise: f64) -> Result<Self> {
        let sources = tried.deviations.ncols();
        let covariance = Covariance::new(sources, kernel_noise);
        let mut matrix = covariance.between(&tried, &tried);
        (0..matrix.nrows()).for_each(|index| matrix[(index, index)] += covariance.noise);

        let (finished, running) = (losses.len(), tried.means.len() - losses.len());
        let among_finished = matrix.view((0, 0), (finished, finished)).into_owned();
        let means = tried.means.rows(0, finished).into_owned();
        let mut residuals = if sources == 0 {
            Latent::values(losses, &among_finished.add_scalar(-OFFSET_VARIANCE))?
        } else {
            scaled_scores(losses, &means, &among_finished) - means
        };
        let mut posterior = Posterior::fit(&among_finished, &residuals)?;
        if running > 0 {
            // A running trial is believed to score its posterior mean, which leaves the mean as it
            // is and takes the promise out of its surroundings.
            let cross = matrix.view((finished, 0), (running, finished)).into_owned();
            residuals.extend(posterior.shifts(&cross).iter().copied());
            posterior = Posterior::fit(&matrix, &residuals)?;
        }
        Ok(Self { best: (residuals + &tried.means).min(), covariance, tried, posterior })
    }

    #[cfg(feature = "report")]
    pub fn means(&self, points: &PriorPrediction) -> Vector {
        &points.means + self.posterior.shifts(&self.covariance.between(points, &self.tried))
    }

    pub fn log_expected_improvements(&self, points: &PriorPrediction) -> Vec<f64> {
        let prior =
            Forecast { means: points.means.clone(), variances: self.covariance.variances(points) };
        let forecast = self.posterior.update(prior, &self.covariance.between(points, &self.tried));
        log_expected_improvements(&forecast, self.best)
    }
}

/// The losses' normal scores, given the level and spread that the prior expects of these points:
/// mean μ + z·√(var μ + tr K/n − mean K).
fn scaled_scores(losses: &[f64], means: &Vector, covariance: &Matrix) -> Vector {
    let spread = means.variance() + covariance.trace() / losses.len() as f64 - covariance.mean();
    (standardise(&normal_scores(losses)) * spread.max(0.0).sqrt()).add_scalar(means.mean())
}
