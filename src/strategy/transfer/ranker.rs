//! One kernel for a group of past tasks, and one RankSVM for each of them.

use std::collections::HashSet;
use std::sync::Arc;

use super::nearness::SourceTask;
use crate::error::Result;
use crate::model::expansion::{Expansion, Sums};
use crate::model::kernel::{Kernel, Scaled};
use crate::model::likelihood::fit_kernel;
use crate::model::metric::softmax;
use crate::model::ranks::normal_scores;
use crate::model::{Vector, pooled, rank_svm};
use crate::space::Space;
use crate::strategy::cache::{digest, memoised};
use crate::strategy::constants::CONSTANTS;
use crate::strategy::surrogate::failures::Verdicts;
use crate::strategy::trials::observations::Observations;
use crate::strategy::trials::results::Results;

const KERNEL_TASKS: usize = 14;
const KERNEL_TRIALS: usize = 128;
const RANKED_TRIALS: usize = 200;
const POOLED_TRIALS: usize = 100;
const INDUCING_POINTS: usize = 256;

/// The kernel that the rankers of some tasks share.
pub(crate) struct StudyKernel {
    pub kernel: Kernel,
    /// Stands for the kernel and its space.
    pub key: u128,
}

/// g(x) = Σ αᵢ Matérn(xᵢ, x). Each trial xᵢ is marked with its merit, and those add up to 1.
pub(crate) struct Ranker {
    expansion: Expansion,
    /// Stands for all that it was fitted to.
    pub key: u128,
}

/// What a study's kernel is fitted to: the newest few tasks. A new kernel means fitting every ranker
/// again, so tasks that stand still come first. Those that are being tuned, with the `target` among
/// them, come by name and in instalments, so that they all share one kernel.
pub(crate) fn kernel_results<'a>(
    target: Option<&'a Observations>,
    sources: &'a [SourceTask],
) -> Vec<Results<'a>> {
    let mut newest: Vec<&SourceTask> = sources.iter().collect();
    newest.sort_by_key(|source| source.age);
    let (settled, mut running): (Vec<&Observations>, Vec<_>) = (newest.into_iter())
        .map(|source| source.observations.as_ref())
        .partition(|task| target.is_none_or(|target| task.is_settled_for(target)));
    running.extend(target.filter(|_| !running.is_empty()));
    running.sort_by_key(|task| &task.task.name);
    running.truncate(KERNEL_TASKS.saturating_sub(settled.len()));
    let longest = running.iter().map(|task| task.finished().len()).max().unwrap_or(0);
    let instalments = std::iter::successors(Some(2), |at| Some(at + 1 + at / 2));
    let seen = instalments.take_while(|&at| at < longest).last().unwrap_or(2);
    let running = running.into_iter().map(|task| task.finished().first(seen));
    let all = settled.into_iter().map(Observations::finished).chain(running);
    all.take(KERNEL_TASKS).map(|results| results.thinned(KERNEL_TRIALS)).collect()
}

impl StudyKernel {
    pub fn fit(space: &Space, results: &[Results]) -> Result<Arc<Self>> {
        let key = digest((format!("{space:?}"), results));
        memoised(key, || {
            let samples: Vec<_> = results.iter().map(|results| results.scored(space)).collect();
            let mut kernel = fit_kernel(space.width(), &samples, CONSTANTS.warps);
            kernel.lengths.iter_mut().for_each(|length| *length *= CONSTANTS.smoothing);
            Ok((Self { kernel, key }, 2 * space.width()))
        })
    }

    pub fn ranker(&self, space: &Space, task: &Observations) -> Result<Arc<Ranker>> {
        let key = digest((self.key, task.digest()));
        memoised(key, || {
            let results = Verdicts::of(space, task.finished().thinned(RANKED_TRIALS))?.ranked;
            let points = self.kernel.scale(&results.encode(space));
            let covariance = points.correlations(&points) * self.kernel.amplitude;
            let cost = CONSTANTS.pair_cost / (results.len() as f64 * self.kernel.noise);
            let coefficients = rank_svm::fit(covariance, &[&results.losses], cost)?;
            let marks = softmax(&(normal_scores(&results.losses) * -CONSTANTS.elitism));
            let expansion = Expansion { centres: points, coefficients, marks };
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
        tasks.sort_by_key(|(task, ranker)| (&task.task.name, ranker.key));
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
            let mut coefficients =
                pooled::fit(&self.kernel, &points, &samples, CONSTANTS.own_share)?;
            let own = (points.correlations(&points) * &coefficients).variance();
            coefficients *= CONSTANTS.pooled_spread
                * (rank(&rankers, &points).values.column_mean().variance() / own.max(1e-12)).sqrt();
            let numbers = points.len() * (space.width() + 5);
            let expansion =
                Expansion { marks: Vector::zeros(points.len()), centres: points, coefficients };
            Ok((Ranker { expansion, key }, numbers))
        })
    }
}

/// Each ranker's g at some points, and the merit of the trials near them.
pub(crate) fn rank(rankers: &[Arc<Ranker>], points: &Scaled) -> Sums {
    Sums::joined(points.len(), rankers.iter().map(|ranker| ranker.expansion.at(points)))
}
