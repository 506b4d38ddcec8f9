//! The default strategy: a RankSVM per past task, a Gaussian process, expected improvement.

use std::sync::Arc;

use super::acquisition::improvement::{Improvement, front};
use super::acquisition::optimum::OptimumPrior;
use super::acquisition::warm_start::{self, Portfolio};
use super::search::Search;
use super::search::pool::Pool;
use super::surrogate::Fits;
use super::surrogate::failures::Verdicts;
use super::transfer::nearness::SourceTask;
use super::transfer::prior::{Prior, Scores};
use super::trials::observations::Observations;
use super::{Choice, Method, Snapshot};
use crate::error::Result;
use crate::space::Point;
use crate::trial::Origin;

/// The GP is cubic in its points, so a long run's are thinned to this many.
const MOST_RESULTS: usize = 400;
const MOST_RUNNING: usize = 200;

#[derive(Default)]
pub(super) struct Scot {
    first: Fits,
    /// One for each further output.
    further: Vec<Fits>,
}

impl Method for Scot {
    fn suggest(&mut self, search: &mut Search, snapshot: Snapshot) -> Result<Choice> {
        match self.open(search, snapshot)? {
            Some(choice) => Ok(choice),
            None => self.improve(search, snapshot),
        }
    }

    fn sources(&mut self, pool: &Pool, snapshot: Snapshot) -> Result<Vec<SourceTask>> {
        let prior = self.first.prior.get(pool, snapshot.target, snapshot.past)?;
        let finished = snapshot.target.finished().thinned(MOST_RESULTS);
        let sources = prior.sources.iter().zip(prior.agreements(&pool.space, &finished));
        Ok(sources.map(|(source, agreement)| SourceTask { agreement, ..source.clone() }).collect())
    }
}

impl Scot {
    /// The trials for which the results give no guidance yet, or else `None`.
    fn open(&mut self, search: &mut Search, snapshot: Snapshot) -> Result<Option<Choice>> {
        let (pool, Snapshot { target, past, goal, .. }) = (search.pool, snapshot);
        let prior = self.first.prior.get(pool, target, past)?;
        let has_past = !prior.sources.is_empty();
        if has_past && goal.further_outputs().next().is_none() {
            if let Some(consensus) = warm_start::consensus(search, prior) {
                return Ok(Some((search.near(&consensus), Origin::WarmStart)));
            }
            if let Some(portfolio) = Portfolio::of(search, prior) {
                let best = maximise(search, &[prior], None, |at| portfolio.log_gains(at[0]));
                let best = best.and_then(|best| search.near(&prior.with_usual(&pool.space, &best)));
                return Ok(Some((best, Origin::WarmStart)));
            }
        }
        let point = if target.trials.is_empty() && !has_past {
            search.near(&pool.middle())
        } else if target.is_flat() && (!has_past || search.number().is_multiple_of(2)) {
            search.space_filling()
        } else {
            return Ok(None);
        };
        Ok(Some((point, Origin::Exploration)))
    }

    /// The setting with the highest expected improvement that is likely to work.
    fn improve(&mut self, search: &mut Search, snapshot: Snapshot) -> Result<Choice> {
        let (pool, Snapshot { target, past, goal, .. }) = (search.pool, snapshot);
        let Verdicts { ranked, unexplained, risk } =
            Verdicts::of(&pool.space, target.finished().thinned(MOST_RESULTS))?;
        let running: Vec<&Point> = target.running().into_iter().rev().take(MOST_RUNNING).collect();
        let pending = [&running[..], &unexplained].concat();
        let mut surrogates = vec![self.first.surrogate(pool, (target, past), ranked, &pending)?];

        let blank = Observations::new(target.task.clone());
        self.further.resize_with(goal.further_outputs().count(), Fits::default);
        for (index, fits) in self.further.iter_mut().enumerate() {
            let own = target.outputs.get(index).map_or(&blank, Arc::as_ref);
            let past: Vec<_> =
                past.iter().filter_map(|task| task.outputs.get(index).cloned()).collect();
            let results = own.finished().thinned(MOST_RESULTS);
            surrogates.push(fits.surrogate(pool, (own, &past), results, &running)?);
        }

        let front: Vec<&Point> = front(target, goal).iter().map(|trial| &trial.point).collect();
        let improvement = Improvement::new(&pool.space, &surrogates, goal, &front, &running);
        let priors: Vec<&Prior> = surrogates.iter().map(|surrogate| surrogate.prior).collect();
        // One member of the front is climbed from too, each in its turn.
        let start = front.get(search.number() % front.len().max(1)).copied();
        let point = maximise(search, &priors, start, |scores| {
            let mut gains = improvement.log_gains(scores);
            risk.iter().for_each(|risk| risk.discount(&scores[0].encoded, &mut gains));
            gains
        });
        let origin = match (surrogates[0].results.len(), priors[0].sources.is_empty()) {
            (0, false) => Origin::WarmStart,
            (0 | 1, true) => Origin::Exploration,
            _ => Origin::Model,
        };
        Ok((point, origin))
    }
}

/// The untried setting with the highest gain, after its cost and the prior over the optimum.
/// `log_gains` is given some settings' scores under each output's prior.
fn maximise(
    search: &mut Search,
    priors: &[&Prior],
    start: Option<&Point>,
    log_gains: impl Fn(&[&Scores]) -> Vec<f64>,
) -> Option<Point> {
    let Search { pool, costs, target, .. } = *search;
    let optimum = OptimumPrior::new(search, priors);
    let judge = |scores: &[&Scores]| {
        let mut gains = log_gains(scores);
        optimum.favour(scores[0], &mut gains);
        costs.inspect(|costs| costs.charge(&scores[0].encoded, &mut gains));
        gains
    };
    let score = |points: &[Point]| {
        let scores: Vec<_> = priors.iter().map(|prior| prior.scores(&pool.space, points)).collect();
        judge(&Vec::from_iter(&scores))
    };
    let at_pool = judge(&Vec::from_iter(priors.iter().map(|prior| &prior.at_pool)));
    let Prior { bests, at_bests, .. } = priors[0];
    let further = Vec::from_iter(priors[1..].iter().map(|prior| prior.scores(&pool.space, bests)));
    let gains = [at_pool, judge(&Vec::from_iter([at_bests].into_iter().chain(&further)))].concat();
    let candidates: Vec<&Point> = pool.points.iter().chain(bests).collect();
    let start = start.or(target.default_trial(&pool.space));
    search.maximise(&candidates, &gains, start, score)
}
