//! What the past tasks say before the target has said anything.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use super::group::Group;
use super::nearness::{MOST_SOURCES, SourceTask, favour_last_version, favour_own};
use super::observations::Observations;
use super::results::Results;
use super::search::Pool;
use crate::error::Result;
use crate::model::expansion::Sums;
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
/// So many trials of mean merit are imagined at each setting, so that few real ones say little.
const IMAGINED_TRIALS: f64 = 3.0;
/// A gain is multiplied by the mean merit nearby to this power.
const RECORDS_POWER: f64 = 3.0;
/// A record below this is barren. A tuner's own trials gather on good ground, so in a real history
/// a record just below 1 is still good.
const BARREN: f64 = 0.7;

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
    at_tried: Mutex<HashMap<Point, (Vector, f64)>>,
}

/// What the past tasks say of some points, a row for each.
pub(super) struct Scores {
    pub encoded: Matrix,
    /// Each gₜ, a column for each source.
    pub by_source: Matrix,
    /// The log of the mean merit of the past trials nearby. A smooth gₜ shows where settings are
    /// good on the whole, and this shows where the very best were, though beside poor ones.
    records: Vector,
}

impl Scores {
    fn new(encoded: Matrix, by_group: Vec<Sums>, centres_and_factors: &[(f64, f64)]) -> Self {
        let sums = by_group.into_iter().reduce(|sums, more| sums.and(&more));
        let Sums { mut values, marks, masses } =
            sums.unwrap_or_else(|| Sums::empty(encoded.nrows()));
        for (mut column, (centre, factor)) in values.column_iter_mut().zip(centres_and_factors) {
            column.as_mut_slice().iter_mut().for_each(|score| *score = (*score - centre) * factor);
        }
        let record =
            |mark: f64, mass: f64| ((IMAGINED_TRIALS + mark) / (IMAGINED_TRIALS + mass)).ln();
        Self { encoded, by_source: values, records: marks.zip_map(&masses, record) }
    }

    /// Raises the points' log gains near the past tasks' very best trials, and lowers them elsewhere.
    /// It is a prior over where the optimum lies, used as Hvarfner et al. (2022) use a person's.
    pub fn favour_records(&self, gains: &mut [f64]) {
        gains.iter_mut().zip(&self.records).for_each(|(gain, own)| *gain += RECORDS_POWER * own);
    }

    /// For each point, whether the past trials near it have clearly less merit than the average trial.
    pub fn are_barren(&self) -> impl Iterator<Item = bool> {
        self.records.iter().map(|&record| record < BARREN.ln())
    }
}

impl Prior {
    pub fn fit(pool: &Pool, target: &Observations, sources: Vec<SourceTask>) -> Result<Self> {
        let mut groups = Group::fit_all(&pool.space, target, sources)?;
        let mut all: Vec<_> = groups.iter_mut().flat_map(|group| &mut group.sources).collect();
        favour_own(&mut all);
        favour_last_version(&target.task, &mut all);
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
            for (of_pool, of_bests) in
                parts[0].values.column_iter().zip(parts[1].values.column_iter())
            {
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
        Ok(Self {
            at_pool: Scores::new(pool.encoded.clone(), at_pool, &centres_and_factors),
            at_bests: Scores::new(pool.space.encode(&bests), at_bests, &centres_and_factors),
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

    pub fn scores(&self, space: &Space, points: &[impl Borrow<Point>]) -> Scores {
        let points: Vec<&Point> = points.iter().map(Borrow::borrow).collect();
        let by_group = self.groups.iter().map(|group| group.scores(space, &points)).collect();
        Scores::new(space.encode(points), by_group, &self.centres_and_factors)
    }

    pub fn scores_of_tried(&self, space: &Space, tried: &[&Point]) -> Scores {
        let mut known = self.at_tried.lock().unwrap_or_else(PoisonError::into_inner);
        let mut by_source = Matrix::zeros(tried.len(), self.sources.len());
        let mut records = Vector::zeros(tried.len());
        if !self.sources.is_empty() {
            let mut new = Vec::new();
            for (row, &point) in tried.iter().enumerate() {
                match known.get(point) {
                    Some((scores, record)) => {
                        by_source.row_mut(row).tr_copy_from(scores);
                        records[row] = *record;
                    }
                    None => new.push((row, point)),
                }
            }
            if !new.is_empty() {
                let scores = self.scores(space, &Vec::from_iter(new.iter().map(|(_, at)| *at)));
                for (index, (row, point)) in new.into_iter().enumerate() {
                    by_source.set_row(row, &scores.by_source.row(index));
                    records[row] = scores.records[index];
                    known.insert(point.clone(), (by_source.row(row).transpose(), records[row]));
                }
            }
        }
        Scores { encoded: space.encode(tried.iter().copied()), by_source, records }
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
