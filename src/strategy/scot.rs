//! The default strategy: a RankSVM per past task, a Gaussian process, expected improvement.

use super::cache::Cache;
use super::clearance::{Clearance, switches};
use super::nearness::{SourceTask, screening, sources};
use super::observations::Results;
use super::prior::Prior;
use super::search::{Effort, Pool, Search};
use super::surrogate::Surrogate;
use super::warm_start::{nearest_consensus, next_in_portfolio};
use super::{Choice, Method, Snapshot};
use crate::error::Result;
use crate::model::likelihood::fit_kernel_to_order;
use crate::model::ranks::{correlation, normal_scores};
use crate::space::Point;
use crate::trial::Origin;

const PORTFOLIO_TRIALS: usize = 3;
/// The guard judges the history once the target has this many results.
const GUARD_RESULTS: usize = 5;
/// From this many results on, the target's own model takes every other turn. It sees finer detail,
/// and looks where a history that is right elsewhere would never let the search go.
const LONG_RUN: usize = 20;
/// The GP is cubic in its points, so a long run's are thinned to this many.
const MOST_RESULTS: usize = 400;
const MOST_RUNNING: usize = 200;
const KERNEL_TRIALS: usize = 64;

#[derive(Default)]
pub(super) struct Scot {
    borrowed: Cache<Prior>,
    own: Cache<Prior>,
}

impl Method for Scot {
    fn suggest(&mut self, search: &mut Search, snapshot: Snapshot) -> Result<Choice> {
        let (pool, target) = (search.pool, snapshot.target);
        let prior = self.borrowed_prior(pool, snapshot)?;
        let (finished, running) = (target.finished(), target.running());
        if prior.sources.is_empty() {
            let sobol_trials = (pool.space.iter().len() + 2).clamp(4, 10);
            if finished.len() < 2 || target.trials.len() < sobol_trials {
                return Ok((search.sobol(), Origin::Exploration));
            }
            return self.without_history(search, snapshot);
        }

        let is_early = target.trials.len() <= PORTFOLIO_TRIALS;
        let consensus =
            is_early.then(|| nearest_consensus(&pool.space, target, &prior.sources)).flatten();
        let warm_trials =
            PORTFOLIO_TRIALS.min(prior.sources.len()) + usize::from(consensus.is_some());
        if let Some(consensus) = consensus.filter(|_| target.trials.len() == 1) {
            return Ok((search.near(&consensus), Origin::WarmStart));
        }
        if target.trials.len() < warm_trials {
            return Ok((next_in_portfolio(search, prior, target), Origin::WarmStart));
        }

        let finished = finished.thinned(MOST_RESULTS);
        if finished.len() >= GUARD_RESULTS && !agrees(prior, pool, &finished) {
            if target.trials.len() % 2 == GUARD_RESULTS % 2 {
                return Ok((search.space_filling(), Origin::Exploration));
            }
            return self.without_history(search, snapshot);
        }
        if finished.len() >= LONG_RUN && target.trials.len().is_multiple_of(2) {
            return self.without_history(search, snapshot);
        }
        improve(search, prior, &finished, &running)
    }

    fn sources(&mut self, pool: &Pool, snapshot: Snapshot) -> Result<Vec<SourceTask>> {
        let prior = self.borrowed_prior(pool, snapshot)?;
        let finished = snapshot.target.finished().thinned(MOST_RESULTS);
        let agreements = prior.agreements(&pool.space, &finished);
        let weights = prior.weights_given(&agreements, finished.len());
        let sources = prior.sources.iter().zip(&weights).zip(agreements);
        Ok(sources
            .map(|((source, &weight), agreement)| SourceTask {
                weight,
                agreement,
                ..source.clone()
            })
            .collect())
    }
}

impl Scot {
    pub fn borrowed_prior(&mut self, pool: &Pool, snapshot: Snapshot) -> Result<&Prior> {
        let screening = screening(snapshot.target, snapshot.past);
        self.borrowed.get(snapshot.past, &screening, || {
            let task = &snapshot.target.task;
            Prior::fit(pool, task, sources(&pool.space, task, snapshot.past.iter(), &screening))
        })
    }

    /// The prior with a kernel fitted to the target alone, again whenever it has grown by an eighth.
    pub fn own_prior(&mut self, pool: &Pool, finished: Results) -> Result<&Prior> {
        let count = finished.len();
        let refits = std::iter::successors(Some(0), |at| Some(at + 1 + at / 8));
        let results = finished.first(refits.take_while(|&at| at <= count).last().unwrap_or(0));
        self.own.get(&[], &results, || {
            let sample = results.clone().thinned(KERNEL_TRIALS).scored(&pool.space);
            Prior::history_free(pool, fit_kernel_to_order(sample))
        })
    }

    fn without_history(&mut self, search: &mut Search, snapshot: Snapshot) -> Result<Choice> {
        let target = snapshot.target;
        if !target.has_ranking() {
            return Ok((search.space_filling(), Origin::Exploration));
        }
        let prior = self.own_prior(search.pool, target.finished())?;
        improve(search, prior, &target.finished().thinned(MOST_RESULTS), &target.running())
    }
}

/// Whether the target's results so far go with the past tasks' mean ranking.
pub(super) fn agrees(prior: &Prior, pool: &Pool, finished: &Results) -> bool {
    let weights = prior.weights(&pool.space, &Results::default());
    let means = prior.scores_of_tried(&pool.space, &finished.points).by_source * weights;
    correlation(&normal_scores(&finished.losses), &means).is_some_and(|r| r > 0.0)
}

/// The untried setting with the highest expected improvement.
fn improve(
    search: &mut Search,
    prior: &Prior,
    finished: &Results,
    running: &[&Point],
) -> Result<Choice> {
    let tried = finished.points.iter().chain(running.iter().rev().take(MOST_RUNNING)).copied();
    let space = &search.pool.space;
    let weights = prior.weights(space, finished);
    let tried = prior.scores_of_tried(space, &tried.collect::<Vec<_>>()).weighted(&weights);
    let surrogate = Surrogate::fit(tried, &finished.losses, prior.kernel.noise)?;
    let origin = if finished.len() == 0 { Origin::WarmStart } else { Origin::Model };
    let mut scores =
        surrogate.log_expected_improvements(&prior.at_candidates.clone().weighted(&weights));
    if search.pool.closed {
        return Ok((search.best_of(&prior.candidates, &scores), origin));
    }

    let clearance = Clearance::around(space, &prior.kernel, finished);
    clearance.demote(&prior.encoded_candidates, &mut scores);
    let score = |points: &[Point]| {
        let prediction = prior.scores(space, points).weighted(&weights);
        let mut scores = surrogate.log_expected_improvements(&prediction);
        clearance.demote(&space.encode(points), &mut scores);
        scores
    };
    let effort =
        if prior.sources.is_empty() || prior.is_framed() { Effort::FINE } else { Effort::COARSE };
    let point = search.maximise(&prior.candidates, &scores, effort, score);
    if let Some(proposal) = point.as_ref().filter(|_| search.number().is_multiple_of(3)) {
        let switches = switches(search, finished, proposal);
        if !switches.is_empty() {
            let scores = score(&switches);
            return Ok((search.best_of(&switches, &scores), Origin::Exploration));
        }
    }
    Ok((point, origin))
}
