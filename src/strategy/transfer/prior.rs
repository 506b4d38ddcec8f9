//! What the past tasks say before the target has said anything.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::group::Group;
use super::nearness::{
    MOST_SOURCES, SourceTask, favour_last_version, favour_own, screening, sources,
};
use crate::error::Result;
use crate::model::expansion::Sums;
use crate::model::kernel::Kernel;
use crate::model::likelihood::fit_kernel;
use crate::model::ranks::{correlation, normal_scores};
use crate::model::{Matrix, Vector};
use crate::space::{Point, Space};
use crate::strategy::cache::{Cache, digest};
use crate::strategy::constants::CONSTANTS;
use crate::strategy::search::pool::Pool;
use crate::strategy::trials::observations::Observations;
use crate::strategy::trials::results::Results;

#[derive(Default)]
pub(crate) struct CachedPrior(Cache<Prior>);

impl CachedPrior {
    pub fn get(
        &mut self,
        pool: &Pool,
        target: &Observations,
        past: &[Arc<Observations>],
    ) -> Result<&Prior> {
        let screening = screening(target, past);
        let settled: Vec<bool> = past.iter().map(|task| task.is_settled_for(target)).collect();
        // Tasks that are tuned together fit their kernel to the target too.
        let key = digest((&screening, settled.contains(&false).then(|| target.digest()), settled));
        self.0.get(past, key, || {
            let sources = sources(&pool.space, &target.task, past.iter(), &screening);
            Ok(Prior { key, ..Prior::fit(pool, target, sources)? })
        })
    }
}

pub(crate) struct Prior {
    /// Stands for what it depends on beside the past tasks.
    pub key: u128,
    /// One for each column of the scores. A task that is read in several ways has several.
    pub sources: Vec<SourceTask>,
    /// Their weights wₜ.
    pub weights: Vector,
    /// In the target's space.
    pub kernel: Kernel,
    groups: Vec<Group>,
    scaling: Scaling,
    pub at_pool: Scores,
    /// The past tasks' best settings, which are candidates beside the pool's.
    pub bests: Vec<Point>,
    pub at_bests: Scores,
    /// Each gₜ at the settings that the target has tried, which every suggestion needs again.
    at_tried: Mutex<HashMap<Point, Vector>>,
}

/// What the past tasks say of some points, a row for each.
pub(crate) struct Scores {
    pub encoded: Matrix,
    /// Each gₜ, a column for each source.
    pub by_source: Matrix,
    /// The log of the density of the past tasks' best trials, which is about 0 where it is highest.
    /// A smooth gₜ shows where settings are good on the whole, and this shows where the very best
    /// were, though beside poor ones.
    pub merits: Vector,
}

/// What takes the rankers' sums to scores.
struct Scaling {
    /// Each gₜ is its RankSVM less its centre, times its factor.
    centres_and_factors: Vec<(f64, f64)>,
    /// What each source's density counts for.
    shares: Vector,
}

impl Scaling {
    fn scores(&self, encoded: Matrix, Sums { mut values, marks }: Sums) -> Scores {
        for (mut g, (centre, factor)) in values.column_iter_mut().zip(&self.centres_and_factors) {
            g.as_mut_slice().iter_mut().for_each(|score| *score = (*score - centre) * factor);
        }
        let merits = (marks * &self.shares).map(|own| (own + CONSTANTS.least_density).ln());
        Scores { encoded, by_source: values, merits }
    }
}

impl Prior {
    fn fit(pool: &Pool, target: &Observations, sources: Vec<SourceTask>) -> Result<Self> {
        let mut groups = Group::fit_all(&pool.space, target, sources)?;
        let mut all: Vec<_> = groups.iter_mut().flat_map(|group| &mut group.sources).collect();
        favour_own(&mut all);
        favour_last_version(&target.task, &mut all);
        let weight = |group: &&Group| group.sources.iter().map(|source| source.weight).sum::<f64>();
        let heaviest = groups.iter().max_by(|a, b| weight(a).total_cmp(&weight(b)));
        let guess = || fit_kernel(pool.space.width(), &[], 0.0);
        let kernel = heaviest.map_or_else(guess, |group| group.kernel_in(&pool.space, guess));
        let groups = groups.into_iter().flat_map(|group| group.by_projection(MOST_SOURCES));
        Self::assemble(pool, groups.collect(), kernel)
    }

    fn assemble(pool: &Pool, groups: Vec<Group>, kernel: Kernel) -> Result<Self> {
        let sources: Vec<_> = groups.iter().flat_map(|group| group.sources.clone()).collect();
        let bests = pool.bests_of(&sources);
        let (mut at_pool, mut at_bests, mut centres_and_factors) = (vec![], vec![], vec![]);
        for group in &groups {
            let of_pool = group.scores_at_pool(pool)?;
            // Where trials gather, a ranker has a narrow pit that the pool alone would miss.
            let of_bests = group.scores(&pool.space, &Vec::from_iter(&bests));
            let mut values = of_pool.values.clone().insert_rows(0, bests.len(), 0.0);
            values.rows_mut(0, bests.len()).copy_from(&of_bests.values);
            // One factor for a group, so that a task with few or noisy trials stays quiet.
            let factor = values.row_variance().mean().max(1e-12).sqrt().recip();
            centres_and_factors.extend(values.column_iter().map(|g| (g.mean(), factor)));
            at_pool.push(of_pool);
            at_bests.push(of_bests);
        }
        let weights = Vector::from_iterator(sources.len(), sources.iter().map(|own| own.weight));
        let at_pool = Sums::joined(pool.points.len(), at_pool);
        let shares = &weights / (&at_pool.marks * &weights).max().max(1e-100);
        let scaling = Scaling { centres_and_factors, shares };
        Ok(Self {
            key: 0,
            at_pool: scaling.scores(pool.encoded.clone(), at_pool),
            at_bests: scaling
                .scores(pool.space.encode(&bests), Sums::joined(bests.len(), at_bests)),
            sources,
            weights,
            kernel,
            groups,
            scaling,
            bests,
            at_tried: Mutex::default(),
        })
    }

    /// The weight of the sources that pass a test.
    pub fn share(&self, test: impl Fn(&Observations) -> bool) -> f64 {
        self.sources.iter().filter(|own| test(&own.observations)).map(|own| own.weight).sum()
    }

    /// How far the sources are believed, up to 1. A memory that has seen no data like the target's
    /// has half the say, which shortens the warm start and weakens the pull of its winners.
    pub fn trust(&self) -> f64 {
        1.0 - 0.5 * self.share(|task| task.frame.as_ref().is_some_and(|frame| frame.is_unlike))
    }

    /// `point` with the usual values of the parameters that the sources say nothing about, if they
    /// are all from memories.
    pub fn with_usual(&self, space: &Space, point: &Point) -> Point {
        let frames = self.sources.iter().map(|source| source.observations.frame.as_deref());
        let frame = frames.collect::<Option<Vec<_>>>().and_then(|all| all.first().copied());
        let usual = |axis: usize| frame.map(|frame| frame.usual[axis]).filter(|x| !x.is_nan());
        space.build(|axis, _, _| usual(axis).unwrap_or(point[axis]))
    }

    pub fn scores(&self, space: &Space, points: &[impl Borrow<Point>]) -> Scores {
        let points: Vec<&Point> = points.iter().map(Borrow::borrow).collect();
        let sums =
            Sums::joined(points.len(), self.groups.iter().map(|own| own.scores(space, &points)));
        self.scaling.scores(space.encode(points), sums)
    }

    /// The same at settings that the target has tried, without their merits.
    pub fn scores_of_tried(&self, space: &Space, tried: &[&Point]) -> Scores {
        let mut known = self.at_tried.lock().unwrap_or_else(PoisonError::into_inner);
        let mut by_source = Matrix::zeros(tried.len(), self.sources.len());
        for (row, &point) in tried.iter().enumerate().filter(|_| !self.sources.is_empty()) {
            if !known.contains_key(point) {
                let scores = self.scores(space, &[point]).by_source;
                known.insert(point.clone(), scores.row(0).transpose());
            }
            by_source.row_mut(row).tr_copy_from(&known[point]);
        }
        Scores { encoded: space.encode(tried.iter().copied()), by_source, merits: Vector::zeros(0) }
    }

    /// How well each source ranks the target's results, from −1 to 1, if it tells them apart.
    pub fn agreements(&self, space: &Space, finished: &Results) -> Vec<Option<f64>> {
        if finished.len() < 3 || self.sources.is_empty() {
            return vec![None; self.sources.len()];
        }
        let theirs = self.scores_of_tried(space, &finished.points).by_source;
        let ours = normal_scores(&finished.losses);
        theirs.column_iter().map(|own| correlation(&ours, &own.into())).collect()
    }
}
