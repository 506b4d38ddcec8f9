//! What a setting will cost, for tuners with a time budget.
//!
//! log seconds is quadratic in each encoded column. Past tasks give the coefficients, each with
//! its own level, and the target's times correct them by Bayesian linear regression.

use std::sync::Arc;

use crate::error::Result;
use crate::model::acquisition::log_normal_cdf;
use crate::model::linear::Cholesky;
use crate::model::{Matrix, Vector};
use crate::space::{Point, Space};
use crate::strategy::search::pool::Pool;
use crate::strategy::transfer::nearness::MOST_SOURCES;
use crate::strategy::trials::observations::Observations;

const MOST_TIMES: usize = 200;
/// The variance of log seconds around the model.
const NOISE: f64 = 0.1;
/// That of the target's level, about which nothing is assumed.
const LEVEL_VARIANCE: f64 = 1e3;
/// That of each coefficient, with past times and without.
const BORROWED_VARIANCE: f64 = 0.5;
const GUESSED_VARIANCE: f64 = 2.0;
const SHORTEST_SECONDS: f64 = 1e-6;

/// A task's time budget, in seconds.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TimeBudget {
    pub total: f64,
    /// By the trials that have ended.
    pub spent: f64,
}

/// (x − ½) and (x − ½)² for each encoded column.
fn features(encoded: &Matrix) -> Matrix {
    let width = encoded.ncols();
    Matrix::from_fn(encoded.nrows(), 2 * width, |row, column| {
        (encoded[(row, column % width)] - 0.5).powi(1 + (column / width) as i32)
    })
}

/// Some trials' features, the log seconds of a full training, and the variance of each.
struct Times {
    features: Matrix,
    logs: Vector,
    variances: Vector,
}

impl Times {
    fn of(task: &Observations, space: &Space) -> Self {
        let full = task.full_length();
        let timed = task.trials.iter().rev().filter_map(|trial| {
            let log = trial.seconds?.max(SHORTEST_SECONDS).ln();
            if trial.is_complete() {
                return Some((&trial.point, (log, NOISE)));
            }
            // A stopped trial's time is scaled up, which its start-up makes less sure.
            let scale = (full? / trial.progress.as_ref()?.length).max(1.0).ln();
            trial.is_stopped.then_some((&trial.point, (log + scale, NOISE + 0.25 * scale * scale)))
        });
        let (points, (logs, variances)): (Vec<_>, (Vec<_>, Vec<_>)) =
            timed.take(MOST_TIMES).unzip();
        let features = features(&space.encode(points));
        Self { features, logs: logs.into(), variances: variances.into() }
    }

    /// Adds them to the normal equations of weighted least squares.
    fn add_to(self, precision: &mut Matrix, pull: &mut Vector) {
        let mut weighted = self.features.transpose();
        weighted.column_iter_mut().zip(&self.variances).for_each(|(mut column, &v)| column /= v);
        precision.gemm(1.0, &weighted, &self.features, 1.0);
        *pull += weighted * self.logs;
    }
}

/// Ridge regression over some tasks, each centred.
fn ridge(width: usize, tasks: impl Iterator<Item = Times>) -> Result<Option<Vector>> {
    let mut precision = Matrix::identity(2 * width, 2 * width) * 0.25;
    let (mut pull, mut is_informed) = (Vector::zeros(2 * width), false);
    for mut times in tasks.filter(|times| times.logs.len() > 1) {
        let weights = times.variances.map(f64::recip);
        let centre = weights.transpose() * &times.features / weights.sum();
        times.features.row_iter_mut().for_each(|mut row| row -= &centre);
        times.add_to(&mut precision, &mut pull);
        is_informed = true;
    }
    is_informed.then(|| Ok(Cholesky::of(&precision)?.solve(&pull))).transpose()
}

/// The coefficients that the past tasks agree on, if they have times.
pub(crate) fn past_coefficients(pool: &Pool, past: &[Arc<Observations>]) -> Result<Option<Vector>> {
    const READ_AT: usize = 128;
    let (space, newest) = (&pool.space, || past.iter().rev());
    let own = newest().filter(|task| !task.is_framed()).take(MOST_SOURCES);
    let mut tasks: Vec<Times> = own.map(|task| Times::of(task, space)).collect();
    // A memory is fitted in its own space, and then counts as one more task in the target's.
    let mut frames: Vec<_> = newest().filter_map(|task| task.frame.as_ref()).collect();
    frames.dedup_by(|a, b| Arc::ptr_eq(a, b));
    for frame in frames {
        let members =
            newest().filter(|task| task.frame.as_ref().is_some_and(|own| Arc::ptr_eq(own, frame)));
        let times = members.map(|task| Times::of(task, &frame.space));
        let Some(coefficients) = ridge(frame.space.width(), times)? else { continue };
        let points = || pool.points.iter().take(READ_AT);
        let read: Vec<Point> = points().map(&frame.projections[0]).collect();
        let logs = features(&frame.space.encode(&read)) * coefficients;
        let variances = Vector::repeat(logs.len(), 1.0);
        tasks.push(Times { features: features(&space.encode(points())), logs, variances });
    }
    ridge(space.width(), tasks.into_iter())
}

/// The cost model for one suggestion, with what is left of the budget.
pub(crate) struct Costs {
    /// Of the features, and then the level.
    coefficients: Vector,
    precision: Cholesky,
    /// Whether the target has a time, without which the level is unknown.
    has_level: bool,
    /// The seconds that neither finished nor running trials have taken.
    left: f64,
    /// The p in gain/costᵖ: 1 at first, and 0 when the budget is spent.
    thrift: f64,
}

impl Costs {
    pub fn fit(
        space: &Space,
        target: &Observations,
        past: Option<&Vector>,
        budget: TimeBudget,
    ) -> Result<Self> {
        let width = 2 * space.width();
        let guess = past.cloned().unwrap_or_else(|| guess(space)).push(0.0);
        let doubt = if past.is_some() { BORROWED_VARIANCE } else { GUESSED_VARIANCE };
        let mut precision = Matrix::identity(width + 1, width + 1) / doubt;
        precision[(width, width)] = LEVEL_VARIANCE.recip();
        let Times { features, logs, variances } = Times::of(target, space);
        let features = features.insert_column(width, 1.0);
        let (has_level, mut pull) = (!logs.is_empty(), Vector::zeros(width + 1));
        let residuals = Times { logs: logs - &features * &guess, features, variances };
        residuals.add_to(&mut precision, &mut pull);
        let precision = Cholesky::of(&precision)?;
        let coefficients = guess + precision.solve(&pull);
        let left = budget.total - budget.spent;
        let mut costs = Self { coefficients, precision, has_level, left, thrift: 0.0 };
        if has_level {
            costs.left -= costs.logs(&space.encode(target.running())).0.map(f64::exp).sum();
        }
        costs.thrift = (costs.left / budget.total).max(0.0);
        Ok(costs)
    }

    /// The mean and the variance of log seconds.
    fn logs(&self, encoded: &Matrix) -> (Vector, Vector) {
        let features = features(encoded).insert_column(2 * encoded.ncols(), 1.0);
        (&features * &self.coefficients, self.precision.quadratic_forms(features).add_scalar(NOISE))
    }

    /// For each point, whether it is likely to end in time.
    pub fn fit_in(&self, encoded: &Matrix) -> Vec<bool> {
        let fits = |log: &f64| self.left > 0.0 && (!self.has_level || log.exp() <= self.left);
        self.logs(encoded).0.iter().map(fits).collect()
    }

    /// Turns each log gain into log(gain · the chance of ending in time / costᵖ).
    pub fn charge(&self, encoded: &Matrix, scores: &mut [f64]) {
        let (means, variances) = self.logs(encoded);
        for ((score, mean), variance) in scores.iter_mut().zip(&means).zip(&variances) {
            let slack = (self.left.max(SHORTEST_SECONDS).ln() - mean) / variance.sqrt();
            *score += if self.has_level { log_normal_cdf(slack) } else { 0.0 } - self.thrift * mean;
        }
    }
}

/// With no past times: whole numbers count things, such as trees or layers, and more cost more.
fn guess(space: &Space) -> Vector {
    let at = |share: f64| {
        space.build(|_, _, param| {
            param.quantile(if param.range().is_some_and(|range| range.whole) { share } else { 0.5 })
        })
    };
    let ends = space.encode(&[at(0.0), at(1.0)]);
    let slopes = (ends.row(1) - ends.row(0)).transpose();
    slopes.resize_vertically(2 * space.width(), 0.0)
}
