//! The first trials, chosen from past tasks alone.

use super::Choice;
use super::nearness::SourceTask;
use super::observations::Observations;
use super::prior::{Prior, Scores};
use super::search::{Effort, Search};
use crate::model::Vector;
use crate::space::{Point, Space};
use crate::trial::Origin;

const PORTFOLIO_TRIALS: usize = 4;
const NEIGHBOURS: usize = 3;
/// A poor rank costs more than a good one gains, so a setting's regret on a task is exp(this × g).
const CAUTION: f64 = 1.3;

/// `None` once the warm start is over.
pub(super) fn suggest(search: &mut Search, prior: &Prior, target: &Observations) -> Option<Choice> {
    let number = search.number();
    // A consensus knows nothing of what it costs.
    let consensus = (number <= PORTFOLIO_TRIALS && search.costs.is_none())
        .then(|| nearest_consensus(&search.pool.space, target, &prior.sources))
        .flatten();
    let warm_trials = PORTFOLIO_TRIALS.min(prior.sources.len()) + usize::from(consensus.is_some());
    match consensus {
        Some(consensus) if number == 1 => Some(search.near(&consensus)),
        _ => (number < warm_trials).then(|| next_in_portfolio(search, prior, target)),
    }
    .map(|point| (point, Origin::WarmStart))
}

/// The setting that best completes the portfolio of the target's trials so far: its gain is the fall
/// in Σ wₜ min(regret on t over it and them).
fn next_in_portfolio(search: &mut Search, prior: &Prior, target: &Observations) -> Option<Point> {
    let (pool, costs, space) = (search.pool, search.costs, &search.pool.space);
    let chosen: Vec<&Point> = target.trials.iter().map(|trial| &trial.point).collect();
    let chosen = prior.scores_of_tried(space, &chosen).by_source;
    // A gain needs something to be measured from. With no trial that is an average setting, which
    // only a time budget needs: otherwise the least regret decides.
    let has_baseline = !chosen.is_empty() || costs.is_some();
    let start = if costs.is_some() { 0.0 } else { f64::INFINITY };
    let score = |candidates: &Scores| -> Vec<f64> {
        let mut gains = Vector::zeros(candidates.encoded.nrows());
        for (task, source) in prior.sources.iter().enumerate() {
            let so_far = chosen.column(task).iter().copied().fold(start, f64::min);
            let baseline = if has_baseline { (CAUTION * so_far).exp() } else { 0.0 };
            let gain = |g: f64| baseline - (CAUTION * g.min(so_far)).exp();
            gains.axpy(source.weight, &candidates.by_source.column(task).map(gain), 1.0);
        }
        if has_baseline {
            gains.apply(|gain| *gain = gain.max(1e-9).ln());
            // These also decide between candidates that add nothing. The very best settings are
            // often dear, so under a time budget they can wait.
            match costs {
                Some(costs) => costs.charge(&candidates.encoded, gains.as_mut_slice()),
                None => candidates.favour_records(gains.as_mut_slice()),
            }
        }
        gains.data.into()
    };
    let candidates: Vec<&Point> = pool.points.iter().chain(&prior.bests).collect();
    let scores = [score(&prior.at_pool), score(&prior.at_bests)].concat();
    if !prior.is_framed() {
        return search.best_of(&candidates, &scores);
    }
    let of_moves = |moves: &[Point]| score(&prior.scores(space, moves));
    let best =
        search.maximise(&candidates, &scores, search.best_trial(), Effort::FINE, of_moves)?;
    let Some(usual) = prior.usual() else { return Some(best) };
    search.near(
        &space.build(|index, _, _| if usual[index].is_nan() { best[index] } else { usual[index] }),
    )
}

/// The consensus of the nearest tasks' best settings (Horváth et al., 2021), if they have profiles.
fn nearest_consensus(
    space: &Space,
    target: &Observations,
    sources: &[SourceTask],
) -> Option<Point> {
    target.task.profile()?;
    let mut heaviest: Vec<&SourceTask> = sources.iter().collect();
    heaviest.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let tasks = heaviest.into_iter().map(|source| &source.observations);
    let profiled = tasks.filter(|task| task.frame.is_none() && task.task.profile().is_some());
    let bests: Vec<&Point> =
        profiled.filter_map(|task| task.finished().best()).take(NEIGHBOURS).collect();
    (!bests.is_empty()).then(|| aggregate(space, &bests))
}

/// One setting from several, nearest first: the mean of a number on its own scale and the majority
/// of a choice, each over those in which it is active. The nearest breaks a tie.
pub(crate) fn aggregate(space: &Space, bests: &[&Point]) -> Point {
    space.build(|index, _, param| {
        let votes: Vec<f64> =
            bests.iter().map(|best| best[index]).filter(|x| !x.is_nan()).collect();
        let support = |choice: &f64| votes.iter().filter(|vote| *vote == choice).count();
        match (param.range(), votes.iter().copied().rev().max_by_key(support)) {
            (_, None) => param.quantile(0.5),
            (Some(range), Some(vote)) if support(&vote) == votes.len() => range.snap(vote),
            (Some(range), _) => {
                range.at(votes.iter().map(|&x| range.position(x)).sum::<f64>() / votes.len() as f64)
            }
            (None, Some(choice)) => choice,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Param, Params};

    #[test]
    fn aggregates_on_each_scale_and_reapplies_conditions() {
        let space = Space::new([
            ("kernel", Param::choice(["poly", "rbf"])),
            ("c", Param::float(1e-3, 1e3).log()),
            ("gamma", Param::float(0.0, 1.0).when("kernel", ["rbf"])),
            ("degree", Param::int(2, 5).when("kernel", ["poly"])),
        ])
        .unwrap();
        let points = [
            Params::new().with("kernel", "poly").with("c", 0.1).with("degree", 3),
            Params::new().with("kernel", "rbf").with("c", 10.0).with("gamma", 0.25),
            Params::new().with("kernel", "rbf").with("c", 1000.0).with("gamma", 0.75),
        ]
        .map(|params| space.check_point(&params).unwrap());

        let three = space.params(&aggregate(&space, &points.each_ref()));
        assert_eq!((three.text("kernel").unwrap(), three.float("gamma").unwrap()), ("rbf", 0.5));
        assert!((three.float("c").unwrap() - 10.0).abs() < 1e-9 && three.get("degree").is_none());
        let tied = space.params(&aggregate(&space, &points.each_ref()[..2]));
        assert_eq!((tied.text("kernel").unwrap(), tied.int("degree").unwrap()), ("poly", 3));
    }
}
