//! What the default strategy's model makes of a task, for reports.

use std::sync::Arc;

use super::failures::Verdicts;
use super::{Fits, Surrogate};
use crate::error::Result;
use crate::model::Vector;
use crate::model::ranks::rank_correlation;
use crate::space::{Params, Point, Space};
use crate::strategy::search::pool::Pool;
use crate::strategy::transfer::nearness::SourceTask;
use crate::strategy::trials::observations::Observations;
use crate::task::Task;

const MOST_RESULTS: usize = 300;
const IMPORTANCE_POINTS: usize = 256;

pub(crate) struct Explanation<'a> {
    pool: &'a Pool,
    surrogate: Surrogate<'a>,
    sources: Vec<SourceAgreement>,
}

/// What one past task lent.
pub(crate) struct SourceAgreement {
    observations: Arc<Observations>,
    /// The rank correlation of its model with the target's results, given at least three.
    pub agreement: Option<f64>,
}

impl SourceAgreement {
    pub fn task(&self) -> &Task {
        &self.observations.task
    }
}

impl Explanation<'_> {
    /// Fits the target's surrogate, and lends it to `read`.
    pub fn with<T>(
        space: &Space,
        target: &Observations,
        past: &[Arc<Observations>],
        read: impl FnOnce(&Explanation) -> T,
    ) -> Result<T> {
        let (pool, mut fits) = (Pool::new(space, 0, None), Fits::default());
        let results = Verdicts::of(space, target.finished().thinned(MOST_RESULTS))?.ranked;
        let surrogate = fits.surrogate(&pool, (target, past), results, &[])?;
        let Surrogate { prior, results, .. } = &surrogate;
        let scores = prior.scores_of_tried(space, &results.points).by_source;
        let agreement = |(task, source): (usize, &SourceTask)| SourceAgreement {
            observations: source.observations.clone(),
            agreement: rank_correlation(scores.column(task).as_slice(), &results.losses)
                .filter(|_| results.len() >= 3),
        };
        let sources = prior.sources.iter().enumerate().map(agreement).collect();
        Ok(read(&Explanation { pool: &pool, surrogate, sources }))
    }

    pub fn sources(&self) -> &[SourceAgreement] {
        &self.sources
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
