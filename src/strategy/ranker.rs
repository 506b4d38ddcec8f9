//! One kernel for a group of past tasks, and one RankSVM for each of them.

use std::collections::HashSet;
use std::sync::Arc;

use super::failures::Verdicts;
use super::memo::{digest, memoised};
use super::nearness::SourceTask;
use super::observations::Observations;
use super::results::Results;
use crate::error::Result;
use crate::model::expansion::{Expansion, Sums};
use crate::model::kernel::{Kernel, Scaled};
use crate::model::likelihood::fit_warped_kernel;
use crate::model::ranks::normal_scores;
use crate::model::{Vector, pooled, rank_svm};
use crate::space::Space;

const KERNEL_TASKS: usize = 14;
const KERNEL_TRIALS: usize = 128;
const RANKED_TRIALS: usize = 200;
const POOLED_TRIALS: usize = 100;
const INDUCING_POINTS: usize = 256;
/// The RankSVM's C, before it is divided by the number of trials and their noise.
const PAIR_COST: f64 = 2.0;
/// The likelihood's length scales suit each task alone. Longer ones carry over better.
const SMOOTHING: f64 = 1.15;
/// A trial's merit is exp(−this × its normal score), so the best tenth has nearly all of it.
const ELITISM: f64 = 2.5;
/// Averaging rankers flattens them, so the pooled model gets this much more spread.
const POOLED_SPREAD: f64 = 1.3;

/// The kernel that the rankers of some tasks share.
pub(super) struct StudyKernel {
    pub kernel: Kernel,
    /// Stands for the kernel and its space.
    pub key: u128,
}

/// g(x) = Σ αᵢ Matérn(xᵢ, x). Each trial xᵢ is marked with its merit, whose mean is 1.
pub(super) struct Ranker {
    expansion: Expansion,
    /// Stands for all that it was fitted to.
    pub key: u128,
}

/// What a study's kernel is fitted to: the newest few tasks. A new kernel means fitting every ranker
/// again, so tasks that stand still come first, and the others' trials come in instalments.
pub(super) fn kernel_results<'a>(
    target: &Observations,
    sources: &'a [SourceTask],
) -> Vec<Results<'a>> {
    // Many tasks that are tuned together would each have a kernel, and so rankers, of their own.
    // Instead they form two teams, and each team shares the kernel of the other's tasks.
    let team = |task: &Observations| digest(&task.task.name) % 2;
    let is_running = |source: &SourceTask| !source.observations.is_settled_for(target);
    let is_rival =
        |source: &&SourceTask| is_running(source) && team(&source.observations) != team(target);
    let mut newest: Vec<&SourceTask> = sources.iter().filter(is_rival).collect();
    if newest.len() < KERNEL_TASKS {
        newest = sources.iter().collect();
    }
    newest.sort_by_key(|source| (is_running(source), source.age));
    newest.truncate(KERNEL_TASKS);
    let running = newest.iter().filter(|source| is_running(source));
    let longest = running.map(|source| source.observations.finished().len()).max().unwrap_or(0);
    let instalments = std::iter::successors(Some(2), |at| Some(at + 1 + at / 2));
    let seen = instalments.take_while(|&at| at < longest).last().unwrap_or(2);
    let results = |source: &'a SourceTask| {
        let seen = if is_running(source) { seen } else { usize::MAX };
        source.observations.finished().first(seen).thinned(KERNEL_TRIALS)
    };
    newest.into_iter().map(results).collect()
}

impl StudyKernel {
    pub fn fit(space: &Space, results: &[Results]) -> Result<Arc<Self>> {
        let key = digest((format!("{space:?}"), results));
        memoised(key, || {
            let samples: Vec<_> = results.iter().map(|results| results.scored(space)).collect();
            let mut kernel = fit_warped_kernel(space.width(), &samples);
            kernel.lengths.iter_mut().for_each(|length| *length *= SMOOTHING);
            Ok((Self { kernel, key }, 2 * space.width()))
        })
    }

    pub fn ranker(&self, space: &Space, task: &Observations) -> Result<Arc<Ranker>> {
        let key = digest((self.key, task.digest()));
        memoised(key, || {
            let results = Verdicts::of(space, task.finished().thinned(RANKED_TRIALS))?.ranked;
            let points = self.kernel.scale(&results.encode(space));
            let covariance = points.correlations(&points) * self.kernel.amplitude;
            let cost = PAIR_COST / (results.len() as f64 * self.kernel.noise);
            let coefficients = rank_svm::fit(covariance, &[&results.losses], cost)?;
            let merits = normal_scores(&results.losses).map(|score| (-ELITISM * score).exp());
            let expansion = Expansion::new(points, &coefficients, &merits.unscale(merits.mean()));
            Ok((Ranker { expansion, key }, results.len() * (space.width() + 5)))
        })
    }

    /// What some tasks have in common, from all their trials at once. It resolves more than the
    /// mean of their rankers, each of which has seen only its own few trials. It is scaled by the
    /// spread of that mean.
    pub fn pooled(
        &self,
        space: &Space,
        tasks: &[(&Observations, Arc<Ranker>)],
    ) -> Result<Arc<Ranker>> {
        let mut tasks: Vec<_> = tasks.iter().collect();
        tasks.sort_by_key(|(_, ranker)| ranker.key);
        let rankers: Vec<_> = tasks.iter().map(|(_, ranker)| ranker.clone()).collect();
        let key = digest(rankers.iter().map(|ranker| ranker.key).collect::<Vec<_>>());
        memoised(key, || {
            let (each, mut seen) = (INDUCING_POINTS.div_ceil(tasks.len()), HashSet::new());
            let (mut centres, mut samples) = (Vec::new(), Vec::new());
            for (task, _) in tasks {
                let results = Verdicts::of(space, task.finished().thinned(POOLED_TRIALS))?.ranked;
                samples.push(results.scored(space));
                centres
                    .extend(results.thinned(each).points.into_iter().filter(|at| seen.insert(*at)));
            }
            let points = self.kernel.scale(&space.encode(centres));
            let mut coefficients = pooled::fit(&self.kernel, &points, &samples)?;
            let own = (points.correlations(&points) * &coefficients).variance();
            coefficients *= POOLED_SPREAD
                * (rank(&rankers, &points).values.column_mean().variance() / own.max(1e-12)).sqrt();
            let numbers = points.len() * (space.width() + 5);
            let expansion =
                Expansion::new(points, &coefficients, &Vector::zeros(coefficients.len()));
            Ok((Ranker { expansion, key }, numbers))
        })
    }
}

/// Each ranker's g at some points, and the merit of the trials near them.
pub(super) fn rank(rankers: &[Arc<Ranker>], points: &Scaled) -> Sums {
    Sums::at(points, rankers.iter().map(|ranker| &ranker.expansion))
}
