//! What the default strategy's model makes of a task, for reports.

use std::sync::Arc;

use super::failures::Verdicts;
use super::mixture::Mixture;
use super::observations::Observations;
use super::search::Pool;
use super::surrogate::Surrogate;
use crate::error::Result;
use crate::model::Vector;
use crate::space::{Params, Point, Space};

const MOST_RESULTS: usize = 300;
/// The turn that goes to the borrowed model unless the results speak against the past tasks.
const LIKELIER: f64 = 0.35;
const IMPORTANCE_POINTS: usize = 256;
/// A model that passes through a tight cluster of trials overshoots beside it, which misleads the eye.
const LEAST_NOISE: f64 = 0.15;

pub(crate) struct Explanation<'a> {
    pool: &'a Pool,
    surrogate: Surrogate<'a>,
}

impl Explanation<'_> {
    /// Fits the model that is the likelier one for the target, and lends it to `read`.
    pub fn with<T>(
        space: &Space,
        target: &Observations,
        past: &[Arc<Observations>],
        read: impl FnOnce(&Explanation) -> T,
    ) -> Result<T> {
        let (pool, mut mixture) = (Pool::new(space, 0, None), Mixture::default());
        let results = Verdicts::of(space, target.finished().thinned(MOST_RESULTS))?.ranked;
        let (prior, belief) = mixture.draw(&pool, target, past, &results, LIKELIER)?;
        let surrogate = Surrogate::fit(space, prior, belief.blurred(LEAST_NOISE), &results, &[])?;
        Ok(read(&Explanation { pool: &pool, surrogate }))
    }

    /// The model's mean on the scale of normal scores, lower being better.
    /// A value that a setting lacks is taken from the middle of its range.
    pub fn predict(&self, settings: &[Params]) -> Vec<f64> {
        let space = &self.pool.space;
        let middle = space.at_quantiles(|_| 0.5);
        let place = |params| space.nearest(space.locate(params).as_ref().unwrap_or(&middle));
        let points: Vec<Point> = settings.iter().map(place).collect();
        self.means(&points).data.into()
    }

    fn means(&self, points: &[Point]) -> Vector {
        self.surrogate.forecast(&self.surrogate.prior.scores(&self.pool.space, points)).means
    }

    /// Each parameter's share of the change in the model's mean when it alone is drawn again
    /// (Jansen's total effect). All are 0 if the model is flat.
    pub fn importances(&self) -> Vec<f64> {
        use rand::RngExt;
        let (space, mut rng) = (&self.pool.space, self.pool.rng(0));
        let count = space.iter().len();
        let mut draw = || (0..count).map(|_| rng.random()).collect::<Vec<f64>>();
        let points = IMPORTANCE_POINTS.min(16 * IMPORTANCE_POINTS / count);
        let draws: Vec<[Vec<f64>; 2]> = (0..points).map(|_| [draw(), draw()]).collect();
        let means_redrawing = |redrawn: Option<usize>| {
            let point = |pair: &[Vec<f64>; 2]| {
                space.at_quantiles(|axis| pair[usize::from(Some(axis) == redrawn)][axis])
            };
            self.means(&draws.iter().map(point).collect::<Vec<_>>())
        };
        let base = means_redrawing(None);
        let effect = |axis| (means_redrawing(Some(axis)) - &base).norm_squared();
        let effects: Vec<f64> = (0..count).map(effect).collect();
        let total: f64 = effects.iter().sum();
        effects.iter().map(|effect| if total > 1e-12 { effect / total } else { 0.0 }).collect()
    }
}
