//! The surrogate's hyperparameters, and their fit to the target's results.

use std::f64::consts::SQRT_2;

use crate::model::kernel::{Kernel, Scaled};
use crate::model::likelihood::{Slopes, precision};
use crate::model::warp::Warp;
use crate::model::{Matrix, Vector, rprop};
use crate::space::Space;
use crate::strategy::constants::CONSTANTS;
use crate::strategy::transfer::prior::{Prior, Scores};
use crate::strategy::trials::results::Results;

/// The deviation of the target's level, about which nothing is assumed.
pub(super) const LEVEL: f64 = 5.0;
/// Less noise than this share of the Matérn term is lost in rounding.
const LEAST_NOISE: f64 = 1e-10;
const STEPS: usize = 20;
/// Of Student's t.
const FREEDOM: f64 = 4.0;

/// The free variables are the logarithms of these over their usual values. One for each parameter's
/// length follows.
const OWN: usize = 0;
const NOISE: usize = 1;
const ADDITIVE: usize = 2;
const DOUBT: usize = 3;
const SPREAD: usize = 4;
const KNEE: usize = 5;
const ALL_LENGTHS: usize = 6;
const LENGTHS: usize = 7;

/// The warped losses are μ plus a Gaussian process with a Matérn kernel and some linear features.
#[derive(Clone)]
pub(crate) struct Hyperparameters {
    pub kernel: Kernel,
    pub knee: f64,
    /// The deviations of the features' coefficients.
    additive: f64,
    doubt: f64,
    spread: f64,
    /// The encoded columns that hold numbers.
    numbers: Vec<usize>,
}

/// Some points as the surrogate sees them, a row for each.
pub(super) struct Placed {
    pub points: Scaled,
    /// μ = Σ wₜ gₜ.
    pub means: Vector,
    /// Each column, each number's square, the level, μ, and each gₜ − μ.
    pub features: Matrix,
}

impl Hyperparameters {
    /// The most probable ones. Their logarithms have Student's t as their prior, so that a few
    /// lengths can be far shorter than the rest.
    pub fn fit(space: &Space, prior: &Prior, results: &Results) -> Self {
        let c = &*CONSTANTS;
        let (scores, warp) =
            (prior.scores_of_tried(space, &results.points), Warp::of(&results.losses));
        let gradient = |logs: &Vector| {
            let mut gradient =
                Self::at(space, prior, logs).slopes(space, &scores, &prior.weights, &warp)?;
            for (index, (slope, log)) in gradient.iter_mut().zip(logs).enumerate() {
                let deviation = match index {
                    ALL_LENGTHS => c.length_deviation,
                    LENGTHS.. => c.length_deviation * breadth(space),
                    _ => c.deviation,
                };
                *slope += (FREEDOM + 1.0) * log / (FREEDOM * deviation * deviation + log * log);
            }
            Some(gradient)
        };
        let steps = if results.has_ranking() { STEPS } else { 0 };
        Self::at(space, prior, &rprop::minimise(LENGTHS + space.iter().len(), steps, gradient))
    }

    fn at(space: &Space, prior: &Prior, logs: &Vector) -> Self {
        let c = &*CONSTANTS;
        let length = |(column, (axis, is_number)): (usize, (usize, bool))| {
            // Two values of a choice are √2 apart.
            let span = if is_number { 1.0 } else { SQRT_2 };
            let guess = (space.iter().len() as f64).sqrt() * c.length * span;
            let borrowed = if prior.sources.is_empty() { 0.0 } else { c.borrowed_length };
            let usual = guess * (prior.kernel.lengths[column] / guess).powf(borrowed);
            usual * (logs[ALL_LENGTHS] + logs[LENGTHS + axis]).exp()
        };
        let of = |index: usize, usual: f64| usual * logs[index].exp();
        // Only the Matérn term joins parameters, and in a wide space few pairs of them both matter.
        let amplitude = of(OWN, c.own * (c.relevant / space.iter().len() as f64).min(1.0).powi(2));
        Self {
            kernel: Kernel {
                lengths: space.columns().enumerate().map(length).collect(),
                warps: prior.kernel.warps.clone(),
                amplitude,
                noise: of(NOISE, c.noise * prior.kernel.noise).max(LEAST_NOISE * amplitude),
            },
            knee: of(KNEE, c.knee),
            additive: of(ADDITIVE, c.additive * breadth(space)).sqrt(),
            doubt: of(DOUBT, c.doubt).sqrt(),
            spread: of(SPREAD, c.spread).sqrt(),
            numbers: (0..).zip(space.columns()).filter(|own| own.1.1).map(|own| own.0).collect(),
        }
    }

    pub(super) fn place(&self, scores: &Scores, weights: &Vector) -> Placed {
        let (points, means) = (self.kernel.scale(&scores.encoded), &scores.by_source * weights);
        let (coordinates, rows) = (points.coordinates(), points.len());
        let mut features: Vec<f64> = (&coordinates * self.additive).data.into();
        for &column in &self.numbers {
            let (x, span) = (coordinates.column(column), 5f64.sqrt() / self.kernel.lengths[column]);
            let size = CONSTANTS.curvature * self.additive;
            features.extend(x.as_slice().iter().map(|x| size * (x * x / span - span / 12.0)));
        }
        features.extend(std::iter::repeat_n(LEVEL, rows));
        features.extend(means.as_slice().iter().map(|mean| self.doubt * mean));
        for (column, weight) in scores.by_source.column_iter().zip(weights) {
            let (size, pairs) = (self.spread * weight.sqrt(), column.as_slice().iter());
            features.extend(pairs.zip(means.as_slice()).map(|(g, mean)| size * (g - mean)));
        }
        let count = coordinates.ncols() + self.numbers.len() + 2 + weights.len();
        Placed { points, means, features: Matrix::from_vec(rows, count, features) }
    }

    /// Of minus the log likelihood, in the free variables.
    fn slopes(
        &self,
        space: &Space,
        scores: &Scores,
        weights: &Vector,
        warp: &Warp,
    ) -> Option<Vector> {
        let Placed { points, means, features } = self.place(scores, weights);
        let precision = precision(&self.kernel, &points, &features)?;
        let values = warp.values(self.knee);
        let scale = likeliest_scale(warp, &values, &means, |right| &precision * right);
        let residuals = centred(&(&values * scale - means));
        let own = Slopes::of(&self.kernel, &points, &features, precision, &residuals);

        let mut slopes = Vector::zeros(LENGTHS + space.iter().len());
        let (linear, rest) = own.features.split_at(own.lengths.len());
        let (squares, rest) = rest.split_at(self.numbers.len());
        let mut additive = linear.to_vec();
        self.numbers.iter().zip(squares).for_each(|(&column, slope)| additive[column] += slope);
        for (((axis, _), matern), additive) in space.columns().zip(&own.lengths).zip(additive) {
            // A column's additive terms have a variance in proportion to 1/ℓ².
            slopes[LENGTHS + axis] += matern - 2.0 * additive;
            slopes[ALL_LENGTHS] += matern - 2.0 * additive;
            slopes[ADDITIVE] += additive;
        }
        (slopes[OWN], slopes[NOISE]) = (own.amplitude, own.noise);
        (slopes[DOUBT], slopes[SPREAD]) = (rest[1], rest[2..].iter().sum());
        let moves = centred(&values.map(|value| scale * value * (value - 1.0)));
        slopes[KNEE] = own.residuals.dot(&moves) - warp.slope_of_log_gaps(self.knee);
        Some(slopes)
    }
}

/// 1 for a space of a usual size.
fn breadth(space: &Space) -> f64 {
    (space.iter().len() as f64 / 6.0).powf(CONSTANTS.sparsity)
}

pub(super) fn centred(values: &Vector) -> Vector {
    values.add_scalar(-values.mean())
}

/// The factor s that brings warped losses z to the prior's scale. It minimises
/// ½ (s z − μ)ᵀK⁻¹(s z − μ) − m log s, for m gaps. `solve` multiplies by K⁻¹.
pub(super) fn likeliest_scale(
    warp: &Warp,
    values: &Vector,
    means: &Vector,
    solve: impl Fn(&Vector) -> Vector,
) -> f64 {
    let values = centred(values);
    let solved = solve(&values);
    let (square, cross) = (solved.dot(&values), solved.dot(&centred(means)));
    let scale =
        (cross + (cross * cross + 4.0 * square * warp.count_gaps()).sqrt()) / (2.0 * square);
    if scale.is_finite() && warp.count_gaps() > 0.0 { scale } else { 0.0 }
}
