//! Models of the target: of each output, of failing, and of the time that a trial takes.

pub(super) mod cost;
pub(super) mod failures;
mod fit;

use std::sync::Arc;

use fit::{Hyperparameters, LEVEL, Placed, centred, likeliest_scale};

use super::cache::Cache;
use super::search::pool::Pool;
use super::transfer::prior::{CachedPrior, Prior, Scores};
use super::trials::observations::Observations;
use super::trials::results::Results;
use crate::error::Result;
use crate::model::gp::{Forecast, Posterior};
use crate::model::likelihood::{covariance, cross_covariance};
use crate::model::linear::row_squares;
use crate::model::warp::Warp;
use crate::model::{Matrix, Vector};
use crate::space::{Point, Space};

/// The hyperparameters are fitted to at most so many results.
const MOST_FITTED: usize = 256;

/// What is kept of one output's surrogate from one suggestion to the next.
#[derive(Default)]
pub(super) struct Fits {
    pub prior: CachedPrior,
    hyperparameters: Cache<Hyperparameters>,
}

impl Fits {
    /// `pending` are settings that have been tried and have no loss.
    pub fn surrogate<'a>(
        &'a mut self,
        pool: &Pool,
        (target, past): (&Observations, &[Arc<Observations>]),
        results: Results<'a>,
        pending: &[&Point],
    ) -> Result<Surrogate<'a>> {
        let (space, prior) = (&pool.space, self.prior.get(pool, target, past)?);
        let seen = results.clone().in_instalments().thinned(MOST_FITTED);
        let fit = || Ok(Hyperparameters::fit(space, prior, &seen));
        let hyperparameters = self.hyperparameters.get(past, (prior.key, &seen), fit)?;
        Surrogate::condition(space, prior, hyperparameters.clone(), results, pending)
    }
}

/// The Gaussian process on one output of the target, whose mean comes from the past tasks.
pub(super) struct Surrogate<'a> {
    pub prior: &'a Prior,
    pub results: Results<'a>,
    /// Each result's warped loss, and then what is expected of each pending setting.
    pub values: Vector,
    hyperparameters: Hyperparameters,
    warp: Warp,
    /// The level and the scale that take the warp's 0…1 to `values`.
    affine: (f64, f64),
    tried: Placed,
    posterior: Posterior,
}

impl<'a> Surrogate<'a> {
    fn condition(
        space: &Space,
        prior: &'a Prior,
        hyperparameters: Hyperparameters,
        results: Results<'a>,
        pending: &[&Point],
    ) -> Result<Self> {
        let warp = Warp::of(&results.losses);
        let scores = prior.scores_of_tried(space, &[&results.points, pending].concat());
        let (tried, count) = (hyperparameters.place(&scores, &prior.weights), results.len());
        let matrix = covariance(&hyperparameters.kernel, &tried.points, &tried.features);

        let (warped, means) =
            (warp.values(hyperparameters.knee), tried.means.rows(0, count).into());
        let mut posterior = Posterior::fit(&matrix.view((0, 0), (count, count)).into(), &warped)?;
        let scale = likeliest_scale(&warp, &warped, &means, |right| posterior.factor.solve(right));
        let affine = (means.mean() - scale * warped.mean(), scale);
        let mut residuals = centred(&(warped * scale - means));
        posterior.weights = posterior.factor.solve(&residuals);
        if !pending.is_empty() {
            // Each is believed to score its posterior mean, which leaves the mean as it is and
            // takes the promise out of its surroundings.
            let shifts = matrix.view((count, 0), (pending.len(), count)) * &posterior.weights;
            residuals.extend(shifts.iter().copied());
            posterior = Posterior::fit(&matrix, &residuals)?;
        }
        let values = residuals + &tried.means;
        Ok(Self { prior, results, values, hyperparameters, warp, affine, tried, posterior })
    }

    fn place(&self, scores: &Scores) -> Placed {
        self.hyperparameters.place(scores, &self.prior.weights)
    }

    /// Between some points and the tried ones.
    fn cross(&self, at: &Placed) -> Matrix {
        let (kernel, tried) = (&self.hyperparameters.kernel, &self.tried);
        cross_covariance(kernel, (&at.points, &at.features), (&tried.points, &tried.features))
    }

    pub fn forecast(&self, scores: &Scores) -> Forecast {
        let (at, amplitude) = (self.place(scores), self.hyperparameters.kernel.amplitude);
        // The first result will say where the level is, so its variance promises nothing.
        let level = if self.values.is_empty() { LEVEL * LEVEL } else { 0.0 };
        let (cross, variances) =
            (self.cross(&at), row_squares(&at.features).add_scalar(amplitude - level));
        self.posterior.update(Forecast { means: at.means, variances }, cross)
    }

    /// The difference between each of `points` and the one of `others` in its place.
    pub fn contrast(&self, space: &Space, points: &[Point], others: &[Point]) -> Forecast {
        let [own, other] = [points, others].map(|at| self.place(&self.prior.scores(space, at)));
        let correlations = own.points.correlations(&other.points).diagonal();
        let apart = correlations.map(|r| 2.0 * self.hyperparameters.kernel.amplitude * (1.0 - r));
        let variances = apart + row_squares(&(&own.features - &other.features));
        let prior = Forecast { means: &own.means - &other.means, variances };
        self.posterior.update(prior, self.cross(&own) - self.cross(&other))
    }

    /// For each result, the mean and the variance of its loss as the others predict it.
    pub fn left_out(&self) -> Vec<(f64, f64)> {
        let ((level, scale), errors) = (self.affine, self.posterior.leave_one_out_errors());
        let loss = |value: f64| self.warp.loss((value - level) / scale, self.hyperparameters.knee);
        let moments = |index: usize| {
            // Gauss–Hermite with three points.
            let (mean, reach) =
                (self.values[index] - errors.means[index], (3.0 * errors.variances[index]).sqrt());
            let losses = [mean - reach, mean, mean + reach].map(loss);
            let average = |[low, middle, high]: [f64; 3]| (low + 4.0 * middle + high) / 6.0;
            (average(losses), average(losses.map(|own| (own - average(losses)).powi(2))))
        };
        (0..self.results.len()).filter(|_| scale > 0.0).map(moments).collect()
    }

    /// The same model, with its hyperparameters fitted to other results.
    pub fn refitted(&self, space: &Space, results: Results<'a>) -> Result<Self> {
        let hyperparameters = Hyperparameters::fit(space, self.prior, &results);
        Self::condition(space, self.prior, hyperparameters, results, &[])
    }

    pub fn noise(&self) -> f64 {
        self.hyperparameters.kernel.noise
    }

    /// Where a loss would lie among the values, once two results differ.
    pub fn value_of(&self, loss: f64) -> Option<f64> {
        let (level, scale) = self.affine;
        (scale > 0.0).then(|| level + scale * self.warp.value(loss, self.hyperparameters.knee))
    }
}
