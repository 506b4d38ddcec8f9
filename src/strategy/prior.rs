//! What the past tasks say before the target has said anything.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use super::group::Group;
use super::nearness::{MOST_SOURCES, SourceTask, favour_own};
use super::observations::Observations;
use super::results::Results;
use super::search::Pool;
use crate::error::Result;
use crate::model::kernel::Kernel;
use crate::model::likelihood::fit_kernel;
use crate::model::ranks::{correlations, normal_scores, sums};
use crate::model::{Matrix, Vector, metric};
use crate::space::{Point, Space};

/// The root mean square of the ranking functions over the candidates.
const SPREAD: f64 = 0.9;
/// After many results, a task that ranks them all rightly weighs exp(this) times one that cannot.
const TRUST: f64 = 1.0;
/// That exponent is halved with this many results past the first two.
const HALF_TRUSTED: f64 = 8.0;

pub(super) struct Prior {
    /// One for each column of the scores. A task that is read in several ways has several.
    pub sources: Vec<SourceTask>,
    /// In the target's space.
    pub kernel: Kernel,
    groups: Vec<Group>,
    /// Each gₜ is its RankSVM less its centre, times its factor.
    centres_and_factors: Vec<(f64, f64)>,
    pub at_pool: Scores,
    /// The past tasks' best settings, which are candidates beside the pool's.
    pub bests: Vec<Point>,
    pub at_bests: Scores,
    /// Each gₜ at the settings that the target has tried, which every suggestion needs again.
    at_tried: Mutex<HashMap<Point, Vector>>,
}

/// Some points, and each gₜ there: a column for each source.
pub(super) struct Scores {
    pub encoded: Matrix,
    pub by_source: Matrix,
}

impl Prior {
    pub fn fit(pool: &Pool, target: &Observations, sources: Vec<SourceTask>) -> Result<Self> {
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
        let rows = (pool.points.len() + bests.len()) as f64;
        let (mut at_pool, mut at_bests, mut centres_and_factors) = (vec![], vec![], vec![]);
        for group in &groups {
            let parts =
                [group.scores_at_pool(pool)?, group.scores(&pool.space, &Vec::from_iter(&bests))];
            let (mut centres, mut variance) = (Vec::new(), 0.0f64);
            for (of_pool, of_bests) in parts[0].column_iter().zip(parts[1].column_iter()) {
                let [(sum, squares), more] = [of_pool, of_bests].map(|own| sums(own.as_slice()));
                let centre = (sum + more.0) / rows;
                variance +=
                    ((squares + more.1) / rows - centre * centre) / group.sources.len() as f64;
                centres.push(centre);
            }
            // One factor for all, so that a task with few or noisy trials stays quiet.
            let factor = SPREAD / variance.max(1e-12).sqrt();
            centres_and_factors.extend(centres.iter().map(|&centre| (centre, factor)));
            let [of_pool, of_bests] = parts;
            at_pool.push(of_pool);
            at_bests.push(of_bests);
        }
        let by_source = normalised(pool.points.len(), at_pool, &centres_and_factors);
        let at_bests = normalised(bests.len(), at_bests, &centres_and_factors);
        Ok(Self {
            at_pool: Scores { encoded: pool.encoded.clone(), by_source },
            at_bests: Scores { encoded: pool.space.encode(&bests), by_source: at_bests },
            sources,
            kernel,
            groups,
            centres_and_factors,
            bests,
            at_tried: Mutex::default(),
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
        let by_group = self.groups.iter().map(|group| group.scores(space, points));
        normalised(points.len(), by_group.collect(), &self.centres_and_factors)
    }

    pub fn scores(&self, space: &Space, points: &[Point]) -> Scores {
        let by_source = self.rank(space, &Vec::from_iter(points));
        Scores { encoded: space.encode(points), by_source }
    }

    pub fn scores_of_tried(&self, space: &Space, tried: &[&Point]) -> Scores {
        let mut known = self.at_tried.lock().unwrap_or_else(PoisonError::into_inner);
        let mut by_source = Matrix::zeros(tried.len(), self.sources.len());
        if !self.sources.is_empty() {
            let mut new = Vec::new();
            for (row, &point) in tried.iter().enumerate() {
                match known.get(point) {
                    Some(scores) => by_source.row_mut(row).tr_copy_from(scores),
                    None => new.push((row, point)),
                }
            }
            if !new.is_empty() {
                let scores = self.rank(space, &Vec::from_iter(new.iter().map(|(_, at)| *at)));
                for ((row, point), scores) in new.into_iter().zip(scores.row_iter()) {
                    by_source.set_row(row, &scores);
                    known.insert(point.clone(), scores.transpose());
                }
            }
        }
        Scores { encoded: space.encode(tried.iter().copied()), by_source }
    }

    /// How well each source ranks the target's results, from −1 to 1, if it tells them apart.
    pub fn agreements(&self, space: &Space, finished: &Results) -> Vec<Option<f64>> {
        if finished.len() < 3 || self.sources.is_empty() {
            return vec![None; self.sources.len()];
        }
        let theirs = self.scores_of_tried(space, &finished.points).by_source;
        correlations(&normal_scores(&finished.losses), &theirs)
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

/// The groups' scores at `rows` points, side by side.
fn normalised(rows: usize, by_group: Vec<Matrix>, centres_and_factors: &[(f64, f64)]) -> Matrix {
    let mut groups = by_group.into_iter().map(|scores| Vec::from(scores.data));
    let mut scores = groups.next().unwrap_or_default();
    groups.for_each(|more| scores.extend(more));
    for (column, (centre, factor)) in scores.chunks_mut(rows.max(1)).zip(centres_and_factors) {
        column.iter_mut().for_each(|score| *score = (*score - centre) * factor);
    }
    Matrix::from_vec(rows, centres_and_factors.len(), scores)
}
