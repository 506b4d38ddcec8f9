//! What the past tasks say before the target has said anything: one kernel for the study, and one
//! RankSVM per task.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::nearness::SourceTask;
use super::search::Pool;
use crate::error::Result;
use crate::model::kernel::{Kernel, Scaled};
use crate::model::likelihood::fit_kernel;
use crate::model::{Matrix, Vector, rank_svm};
use crate::space::{Point, Space};

const KERNEL_TASKS: usize = 14;
const KERNEL_TRIALS: usize = 64;
const RANKED_TRIALS: usize = 128;
/// The root mean square of the ranking functions over the candidates.
const SPREAD: f64 = 0.9;

#[derive(Clone)]
pub(super) struct Prior {
    pub sources: Vec<SourceTask>,
    pub kernel: Kernel,
    rankers: Vec<Ranker>,
    pub candidates: Vec<Point>,
    pub encoded_candidates: Matrix,
    pub at_candidates: PriorPrediction,
    /// Each gₜ at the settings that the target has tried, which every suggestion needs again.
    at_tried: Arc<Mutex<HashMap<Point, Matrix>>>,
}

/// g(x) = Σ αᵢ Matérn(xᵢ, x) − centre.
#[derive(Clone)]
struct Ranker {
    points: Scaled,
    coefficients: Vector,
    centre: f64,
}

/// Some points, with what the past tasks make of them.
#[derive(Clone)]
pub(super) struct PriorPrediction {
    pub points: Scaled,
    /// μ = Σ wₜ gₜ.
    pub means: Vector,
    /// √wₜ (gₜ − μ), a column per task: its product with its transpose is their covariance.
    pub deviations: Matrix,
    /// The diagonal of that covariance.
    pub disagreements: Vector,
}

/// One kernel for all tasks, from the normal scores of the heaviest few.
pub(super) fn fit_study_kernel(space: &Space, sources: &[SourceTask]) -> Kernel {
    let sample =
        |source: &SourceTask| source.observations.finished().thinned(KERNEL_TRIALS).scored(space);
    let samples: Vec<_> = sources.iter().take(KERNEL_TASKS).map(sample).collect();
    fit_kernel(space.width(), &samples)
}

fn fit_ranker(space: &Space, kernel: &Kernel, source: &SourceTask) -> Result<Ranker> {
    let results = source.observations.finished().thinned(RANKED_TRIALS);
    let points = kernel.scale(&results.encode(space));
    let covariance = points.correlations(&points) * kernel.amplitude;
    let cost = 1.0 / (results.len() as f64 * kernel.noise);
    let coefficients = rank_svm::fit(covariance, &[&results.losses], cost)?;
    Ok(Ranker { points, coefficients, centre: 0.0 })
}

impl Prior {
    /// With no sources this is the history-free prior: a mean of 0, and `kernel` alone.
    pub fn fit(pool: &Pool, sources: Vec<SourceTask>, kernel: Kernel) -> Result<Self> {
        let space = &pool.space;
        let fit = |source| fit_ranker(space, &kernel, source);
        let mut rankers: Vec<Ranker> = sources.iter().map(fit).collect::<Result<_>>()?;

        let candidates = pool.with_bests_of(&sources);
        let encoded_candidates = space.encode(&candidates);
        let points = kernel.scale(&encoded_candidates);
        let mut scores = rank(&rankers, &points);
        normalise(&mut rankers, &mut scores);
        let at_candidates = PriorPrediction::new(points, scores, &sources);
        let at_tried = Arc::default();
        Ok(Self {
            sources,
            kernel,
            rankers,
            candidates,
            encoded_candidates,
            at_candidates,
            at_tried,
        })
    }

    pub fn predict(&self, encoded: &Matrix) -> PriorPrediction {
        let points = self.kernel.scale(encoded);
        let scores = rank(&self.rankers, &points);
        PriorPrediction::new(points, scores, &self.sources)
    }

    pub fn predict_tried(&self, space: &Space, tried: &[&Point]) -> PriorPrediction {
        let mut known = self.at_tried.lock().unwrap_or_else(PoisonError::into_inner);
        let mut scores = Matrix::zeros(tried.len(), self.rankers.len());
        for (mut row, &point) in
            scores.row_iter_mut().zip(tried).filter(|_| !self.rankers.is_empty())
        {
            // One at a time, so that rounding does not depend on what was already known.
            let alone = || rank(&self.rankers, &self.kernel.scale(&space.encode([point])));
            row.copy_from(known.entry(point.clone()).or_insert_with(alone));
        }
        PriorPrediction::new(
            self.kernel.scale(&space.encode(tried.iter().copied())),
            scores,
            &self.sources,
        )
    }

    /// gₜ, a column per task.
    pub fn scores(&self, prediction: &PriorPrediction) -> Matrix {
        let mut scores = prediction.deviations.clone();
        for (mut column, source) in scores.column_iter_mut().zip(&self.sources) {
            column.axpy(1.0, &prediction.means, source.weight.sqrt().recip());
        }
        scores
    }
}

fn rank(rankers: &[Ranker], points: &Scaled) -> Matrix {
    let mut scores = points.expansions(rankers.iter().map(|g| (&g.points, &g.coefficients)));
    for (mut column, ranker) in scores.column_iter_mut().zip(rankers) {
        column.add_scalar_mut(-ranker.centre);
    }
    scores
}

/// Centres each ranking function over the candidates, and scales them all by one factor, so that
/// a task with few or noisy trials stays quiet.
fn normalise(rankers: &mut [Ranker], scores: &mut Matrix) {
    for (mut column, ranker) in scores.column_iter_mut().zip(&mut *rankers) {
        ranker.centre = column.mean();
        column.add_scalar_mut(-ranker.centre);
    }
    let factor = SPREAD / (scores.norm_squared() / scores.len() as f64).sqrt().max(1e-6);
    *scores *= factor;
    for ranker in rankers {
        ranker.coefficients *= factor;
        ranker.centre *= factor;
    }
}

impl PriorPrediction {
    fn new(points: Scaled, mut scores: Matrix, sources: &[SourceTask]) -> Self {
        let mut means = Vector::zeros(points.len());
        for (column, source) in scores.column_iter().zip(sources) {
            means.axpy(source.weight, &column, 1.0);
        }
        let mut disagreements = Vector::zeros(points.len());
        for (mut column, source) in scores.column_iter_mut().zip(sources) {
            column.axpy(-source.weight.sqrt(), &means, source.weight.sqrt());
            disagreements += column.component_mul(&column);
        }
        Self { points, means, deviations: scores, disagreements }
    }
}
