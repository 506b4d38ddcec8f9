//! The default strategy: a RankSVM per past task, a Gaussian process, expected improvement.

use std::sync::Arc;

use super::acquisition::{Acquisition, Output, RULED_OUT, front};
use super::clearance::{Clearance, switches};
use super::failures::{Risk, Verdicts};
use super::mixture::Mixture;
use super::nearness::SourceTask;
use super::observations::Observations;
use super::prior::Scores;
use super::search::{Effort, Pool, Search};
use super::surrogate::Surrogate;
use super::{Choice, Method, Snapshot, cold_start, warm_start};
use crate::error::Result;
use crate::space::Point;
use crate::trial::Origin;

/// The GP is cubic in its points, so a long run's are thinned to this many.
const MOST_RESULTS: usize = 400;
const MOST_RUNNING: usize = 200;

#[derive(Default)]
pub(super) struct Scot {
    first: Mixture,
    /// One for each further output.
    further: Vec<Mixture>,
}

impl Method for Scot {
    fn suggest(&mut self, search: &mut Search, snapshot: Snapshot) -> Result<Choice> {
        let (pool, Snapshot { target, past, goal, .. }) = (search.pool, snapshot);
        let prior = self.first.prior(pool, target, past)?;
        let opening = match (prior.sources.is_empty(), goal.further_outputs().next()) {
            (true, _) => cold_start::suggest(search, target),
            (false, None) => warm_start::suggest(search, prior, target),
            (false, Some(_)) => None,
        };
        if let Some(choice) = opening {
            return Ok(choice);
        }

        let Verdicts { ranked, unexplained, risk } =
            Verdicts::of(&pool.space, target.finished().thinned(MOST_RESULTS))?;
        let running: Vec<&Point> = target.running().into_iter().rev().take(MOST_RUNNING).collect();
        // Multiples of the golden ratio give each model its share of the turns, evenly spread.
        let turn = (target.trials.len() as f64 * 0.618_033_988_749_895).fract();
        let (prior, belief) = self.first.draw(pool, target, past, &ranked, turn)?;
        if !belief.is_borrowed && !target.finished().has_ranking() && target.outputs.is_empty() {
            return Ok((search.space_filling(), Origin::Exploration));
        }
        let pending = [&running[..], &unexplained].concat();
        let are_several = goal.count_objectives() > 1;
        let belief = belief.centred(are_several);
        let surrogate = Surrogate::fit(&pool.space, prior, belief, &ranked, &pending)?;
        let mut outputs = vec![Output { surrogate, results: ranked }];

        let blank = Observations::new(target.task.clone());
        self.further.resize_with(goal.further_outputs().count(), Mixture::default);
        for (index, mixture) in self.further.iter_mut().enumerate() {
            let own = target.outputs.get(index).map_or(&blank, Arc::as_ref);
            let past: Vec<_> =
                past.iter().filter_map(|task| task.outputs.get(index).cloned()).collect();
            let results = own.finished().thinned(MOST_RESULTS);
            let (prior, belief) = mixture.draw(pool, own, &past, &results, turn)?;
            let belief = belief.centred(are_several);
            let surrogate = Surrogate::fit(&pool.space, prior, belief, &results, &running)?;
            outputs.push(Output { surrogate, results });
        }

        let front: Vec<&Point> =
            front(target, goal).into_iter().map(|trial| &trial.point).collect();
        let acquisition = Acquisition::new(&pool.space, &outputs, goal, &front, &running);
        Ok(maximise(search, &outputs, &acquisition, risk.as_ref(), &front))
    }

    fn sources(&mut self, pool: &Pool, snapshot: Snapshot) -> Result<Vec<SourceTask>> {
        let prior = self.first.prior(pool, snapshot.target, snapshot.past)?;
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

/// The untried setting with the highest expected gain, after its risk and its cost.
fn maximise(
    search: &mut Search,
    outputs: &[Output],
    acquisition: &Acquisition,
    risk: Option<&Risk>,
    front: &[&Point],
) -> Choice {
    let (pool, costs) = (search.pool, search.costs);
    let Output { surrogate: Surrogate { prior, belief, .. }, results } = &outputs[0];
    let origin = if results.len() == 0 { Origin::WarmStart } else { Origin::Model };
    let clearance = (!pool.closed && outputs.len() == 1)
        .then(|| Clearance::around(&pool.space, &belief.kernel, results));
    let judge = |scores: &[&Scores]| {
        let (mut gains, encoded) = (acquisition.log_gains(scores), &scores[0].encoded);
        risk.inspect(|risk| risk.discount(encoded, &mut gains));
        costs.inspect(|costs| costs.charge(encoded, &mut gains));
        clearance.iter().for_each(|clearance| clearance.demote(encoded, &mut gains));
        gains
    };
    let priors = || outputs.iter().map(|output| output.surrogate.prior);
    let score = |points: &[Point]| {
        let scores: Vec<Scores> = priors().map(|prior| prior.scores(&pool.space, points)).collect();
        judge(&Vec::from_iter(&scores))
    };

    let mut gains = judge(&priors().map(|prior| &prior.at_pool).collect::<Vec<_>>());
    let mut candidates: Vec<&Point> = pool.points.iter().collect();
    if outputs.len() == 1 {
        gains.extend(judge(&[&prior.at_bests]));
        candidates.extend(&prior.bests);
    }
    let effort = match (prior.sources.is_empty() || prior.is_framed(), belief.is_borrowed) {
        (true, _) => Effort::FINE,
        (false, false) => Effort::NARROW,
        (false, true) => Effort::COARSE,
    };
    // One member of the front is climbed from too, each in its turn.
    let start = front.get(search.number() % front.len().max(1)).copied();
    let point = search.maximise(&candidates, &gains, start, effort, score);
    if let Some(proposal) =
        point.as_ref().filter(|_| clearance.is_some() && search.number().is_multiple_of(3))
    {
        let switches = switches(search, results, proposal);
        let gains = if switches.is_empty() { Vec::new() } else { score(&switches) };
        if gains.iter().any(|&gain| gain > -RULED_OUT / 2.0) {
            return (search.best_of(&switches, &gains), Origin::Exploration);
        }
    }
    (point, origin)
}
