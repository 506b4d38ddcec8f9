//! What the past tasks say before the target has said anything.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::group::Group;
use super::nearness::{MOST_SOURCES, SourceTask, favour_own};
use super::observations::Results;
use super::search::Pool;
use crate::error::Result;
use crate::model::kernel::{Kernel, Scaled};
use crate::model::likelihood::fit_kernel;
use crate::model::ranks::{correlation, normal_scores};
use crate::model::{Matrix, Vector, metric};
use crate::space::{Point, Space};
use crate::task::Task;

/// The root mean square of the ranking functions over the candidates.
const SPREAD: f64 = 0.9;
/// After many results, a task that ranks them all rightly weighs exp(this) times one that cannot.
const TRUST: f64 = 1.0;
/// That exponent is halved with this many results past the first two.
const HALF_TRUSTED: f64 = 8.0;

#[derive(Clone)]
pub(super) struct Prior {
    /// One for each column of the scores. A task that is read in several ways has several.
    pub sources: Vec<SourceTask>,
    /// In the target's space.
    pub kernel: Kernel,
    groups: Vec<Group>,
    /// Each gₜ is its RankSVM less its centre, times its factor.
    centres_and_factors: Vec<(f64, f64)>,
    pub candidates: Vec<Point>,
    pub encoded_candidates: Matrix,
    pub at_candidates: Scores,
    /// Each gₜ at the settings that the target has tried, which every suggestion needs again.
    at_tried: Arc<Mutex<HashMap<Point, Matrix>>>,
}

/// Some points, and each gₜ there: a column for each source.
#[derive(Clone)]
pub(super) struct Scores {
    points: Scaled,
    pub by_source: Matrix,
}

/// Some points, with what the past tasks together make of them.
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

impl Prior {
    /// A mean of 0, and `kernel` alone.
    pub fn history_free(pool: &Pool, kernel: Kernel) -> Result<Self> {
        Self::assemble(pool, Vec::new(), kernel)
    }

    pub fn fit(pool: &Pool, target: &Task, sources: Vec<SourceTask>) -> Result<Self> {
        let mut groups = Group::fit_all(&pool.space, target, sources)?;
        favour_own(&mut groups.iter_mut().flat_map(|group| &mut group.sources).collect::<Vec<_>>());
        let weight = |group: &&Group| group.sources.iter().map(|source| source.weight).sum::<f64>();
        let heaviest = groups.iter().max_by(|a, b| weight(a).total_cmp(&weight(b)));
        let kernel = match (heaviest, || fit_kernel(pool.space.width(), &[])) {
            (Some(group), guess) => group.kernel_in(pool, guess),
            (None, guess) => guess(),
        };
        let groups = groups.into_iter().flat_map(|group| group.by_projection(MOST_SOURCES));
        Self::assemble(pool, groups.collect(), kernel)
    }

    fn assemble(pool: &Pool, groups: Vec<Group>, kernel: Kernel) -> Result<Self> {
        let sources: Vec<_> = groups.iter().flat_map(|group| group.sources.clone()).collect();
        let bests = pool.bests_of(&sources);
        let rows = pool.points.len() + bests.len();
        let (mut by_source, mut centres_and_factors) = (Matrix::zeros(rows, sources.len()), vec![]);
        for group in &groups {
            let mut scores = by_source.columns_mut(centres_and_factors.len(), group.sources.len());
            scores.rows_mut(0, pool.points.len()).copy_from(&group.scores_at_pool(pool)?);
            let at_bests = group.scores(&pool.space, &Vec::from_iter(&bests));
            scores.rows_mut(pool.points.len(), bests.len()).copy_from(&at_bests);
            // One factor for all, so that a task with few or noisy trials stays quiet.
            let variance = scores.row_variance().mean();
            let factor = SPREAD / variance.sqrt().max(1e-6);
            centres_and_factors.extend(scores.row_mean().iter().map(|&centre| (centre, factor)));
        }
        normalise(&mut by_source, &centres_and_factors);
        let candidates: Vec<Point> = pool.points.iter().cloned().chain(bests).collect();
        let encoded_candidates = pool.space.encode(&candidates);
        Ok(Self {
            at_candidates: Scores { points: kernel.scale(&encoded_candidates), by_source },
            sources,
            kernel,
            groups,
            centres_and_factors,
            candidates,
            encoded_candidates,
            at_tried: Arc::default(),
        })
    }

    /// Whether some sources were measured in another space, and so lend no settings of their own.
    pub fn is_framed(&self) -> bool {
        self.groups.iter().any(Group::is_framed)
    }

    /// If only memories speak, the usual values of the parameters that they say nothing about.
    pub fn usual(&self) -> Option<&Point> {
        let frames = self.sources.iter().map(|source| source.observations.frame.as_deref());
        frames.collect::<Option<Vec<_>>>()?.first().map(|frame| &frame.usual)
    }

    fn rank(&self, space: &Space, points: &[&Point]) -> Matrix {
        let by_group = self.groups.iter().map(|group| group.scores(space, points).data);
        let columns = by_group.flat_map(Vec::from).collect();
        let mut scores = Matrix::from_vec(points.len(), self.sources.len(), columns);
        normalise(&mut scores, &self.centres_and_factors);
        scores
    }

    pub fn scores(&self, space: &Space, points: &[Point]) -> Scores {
        let by_source = self.rank(space, &Vec::from_iter(points));
        Scores { points: self.kernel.scale(&space.encode(points)), by_source }
    }

    pub fn scores_of_tried(&self, space: &Space, tried: &[&Point]) -> Scores {
        let mut known = self.at_tried.lock().unwrap_or_else(PoisonError::into_inner);
        let mut by_source = Matrix::zeros(tried.len(), self.sources.len());
        for (mut row, &point) in
            by_source.row_iter_mut().zip(tried).filter(|_| !self.sources.is_empty())
        {
            // One at a time, so that rounding does not depend on what was already known.
            row.copy_from(known.entry(point.clone()).or_insert_with(|| self.rank(space, &[point])));
        }
        Scores { points: self.kernel.scale(&space.encode(tried.iter().copied())), by_source }
    }

    /// How well each source ranks the target's results, from −1 to 1, if it tells them apart.
    pub fn agreements(&self, space: &Space, finished: &Results) -> Vec<Option<f64>> {
        if finished.len() < 3 || self.sources.is_empty() {
            return vec![None; self.sources.len()];
        }
        let (ours, scores) =
            (normal_scores(&finished.losses), self.scores_of_tried(space, &finished.points));
        scores.by_source.column_iter().map(|theirs| correlation(&ours, &theirs.into())).collect()
    }

    /// wₜ: each source's weight by nearness, raised or lowered by its agreement with the results.
    pub fn weights(&self, space: &Space, finished: &Results) -> Vector {
        self.weights_given(&self.agreements(space, finished), finished.len())
    }

    pub fn weights_given(&self, agreements: &[Option<f64>], results: usize) -> Vector {
        if self.sources.is_empty() {
            return Vector::zeros(0);
        }
        let count = (results as f64 - 2.0).max(0.0);
        let trust = TRUST * count / (count + HALF_TRUSTED);
        let logits = (self.sources.iter().zip(agreements))
            .map(|(source, agreement)| source.weight.ln() + trust * agreement.unwrap_or(0.0));
        metric::softmax(&Vector::from_iterator(self.sources.len(), logits))
    }
}

fn normalise(scores: &mut Matrix, centres_and_factors: &[(f64, f64)]) {
    for (mut column, (centre, factor)) in scores.column_iter_mut().zip(centres_and_factors) {
        column.apply(|score| *score = (*score - centre) * factor);
    }
}

impl Scores {
    pub fn weighted(self, weights: &Vector) -> PriorPrediction {
        let Self { points, by_source: mut deviations } = self;
        let mut means = Vector::zeros(points.len());
        for (column, &weight) in deviations.column_iter().zip(weights) {
            means.axpy(weight, &column, 1.0);
        }
        let mut disagreements = Vector::zeros(points.len());
        for (mut column, weight) in deviations.column_iter_mut().zip(weights) {
            column.axpy(-weight.sqrt(), &means, weight.sqrt());
            disagreements.cmpy(1.0, &column, &column, 1.0);
        }
        PriorPrediction { points, means, deviations, disagreements }
    }
}
