//! Which failures the setting is to blame for, and where the next ones are likely.
//!
//! A Gaussian process is fitted to whether each trial failed. Failures that have nothing to do
//! with the setting are its noise.

use std::sync::Arc;

use crate::error::Result;
use crate::model::gp::Posterior;
use crate::model::kernel::{Kernel, Scaled};
use crate::model::likelihood::{Sample, fit_kernel};
use crate::model::linear::add_diagonal;
use crate::model::ranks::standardise;
use crate::model::{Matrix, Vector};
use crate::space::{Point, Space};
use crate::strategy::cache::memoised;
use crate::strategy::trials::results::Results;

const KERNEL_TRIALS: usize = 64;
/// With fewer trials that did not fail, those are all the search has, and every failure is blamed.
const FEWEST_SUCCESSES: usize = 3;
/// A failure is blamed if the others put its chance this much of the way from usual to certain.
const BLAME: f64 = 0.4;
const LEAST_CHANCE: f64 = 0.02;

/// A task's results, sorted by what they say about their settings.
pub(crate) struct Verdicts<'a> {
    /// The trials that did not fail, and the failures that others nearby bear out. Those rank worst.
    pub ranked: Results<'a>,
    /// The other failures.
    pub unexplained: Vec<&'a Point>,
    pub risk: Option<Risk>,
}

/// The chance of failing, as a function of the setting.
pub(crate) struct Risk {
    kernel: Arc<Kernel>,
    tried: Scaled,
    weights: Vector,
    /// The share of trials that failed.
    rate: f64,
}

impl<'a> Verdicts<'a> {
    pub fn of(space: &Space, results: Results<'a>) -> Result<Self> {
        let failed: Vec<f64> =
            results.losses.iter().map(|loss| f64::from(loss.is_infinite())).collect();
        let successes = failed.iter().filter(|&&failed| failed == 0.0).count();
        if successes == results.len() || successes < FEWEST_SUCCESSES {
            return Ok(Self { ranked: results, unexplained: Vec::new(), risk: None });
        }
        let labelled = Results { points: results.points.clone(), losses: failed.clone() };
        let sample = labelled.in_instalments();
        let kernel = memoised((format!("{space:?}"), &sample), || {
            let sample =
                sample.select((0..sample.len()).step_by(sample.len().div_ceil(KERNEL_TRIALS)));
            let values = standardise(&sample.losses.clone().into());
            let sample = Sample { points: sample.encode(space), values };
            Ok((fit_kernel(space.width(), &[sample], 0.0), space.width()))
        })?;

        let (failed, tried) = (Vector::from(failed), kernel.scale(&results.encode(space)));
        let covariance = add_diagonal(tried.correlations(&tried), kernel.noise / kernel.amplitude);
        let rate = failed.mean();
        let posterior = Posterior::fit(&covariance, &failed.add_scalar(-rate))?;
        // Each trial's chance of failing by the others alone, and its mean where trials succeeded.
        let chances = &failed - posterior.leave_one_out_errors().means;
        let floor = chances.dot(&failed.map(|failed| 1.0 - failed)) / successes as f64;
        let is_ranked = |&i: &usize| failed[i] == 0.0 || chances[i] > floor + BLAME * (1.0 - floor);
        let (ranked, unexplained): (Vec<usize>, Vec<usize>) =
            (0..results.len()).partition(is_ranked);
        Ok(Self {
            ranked: results.select(ranked),
            unexplained: results.select(unexplained).points,
            risk: Some(Risk { kernel, tried, weights: posterior.weights, rate }),
        })
    }
}

impl Risk {
    /// Multiplies each gain, given as its logarithm, by the chance that the trial does not fail.
    pub fn discount(&self, encoded: &Matrix, scores: &mut [f64]) {
        let shifts = self.kernel.scale(encoded).correlations(&self.tried) * &self.weights;
        for (score, shift) in scores.iter_mut().zip(&shifts) {
            *score += (1.0 - self.rate - shift).clamp(LEAST_CHANCE, 1.0).ln();
        }
    }
}
