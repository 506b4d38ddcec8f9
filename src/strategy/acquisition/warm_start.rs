//! The first trials, chosen from past tasks alone.

use crate::model::Vector;
use crate::space::{Point, Space};
use crate::strategy::constants::CONSTANTS;
use crate::strategy::search::Search;
use crate::strategy::transfer::nearness::SourceTask;
use crate::strategy::transfer::prior::{Prior, Scores};

/// As published.
const NEIGHBOURS: usize = 3;

/// The target's trials so far, as the past tasks would have scored them. A poor rank costs more
/// than a good one gains, so a setting's regret on a task is exp(caution × g).
pub(crate) struct Portfolio {
    /// Each source's weight, and the least regret on it so far.
    regrets: Vec<(f64, f64)>,
}

impl Portfolio {
    /// `None` once the warm start is over.
    pub fn of(search: &Search, prior: &Prior) -> Option<Self> {
        let most = (CONSTANTS.warm_trials * prior.trust()).round() as usize;
        let has_consensus = !nearest_bests(search, prior).is_empty();
        let size = most.min(prior.sources.len()) + usize::from(has_consensus);
        (search.number() < size).then(|| {
            let chosen: Vec<&Point> = search.target.trials.iter().map(|own| &own.point).collect();
            let chosen = prior.scores_of_tried(&search.pool.space, &chosen).by_source;
            // A gain is weighed against its cost, so it needs something to be measured from.
            let start = if search.costs.is_some() { 0.0 } else { f64::INFINITY };
            let least = |task| chosen.column(task).iter().copied().fold(start, f64::min);
            let sources = prior.sources.iter().enumerate();
            Self { regrets: sources.map(|(task, own)| (own.weight, regret(least(task)))).collect() }
        })
    }

    /// The logarithm of the fall in Σ wₜ min regret that each setting would bring. The first trial
    /// has nothing to fall from, so its gain is 1/Σ wₜ regret.
    pub fn log_gains(&self, scores: &Scores) -> Vec<f64> {
        let (mut sums, is_first) =
            (Vector::zeros(scores.encoded.nrows()), self.regrets[0].1.is_infinite());
        for (column, &(weight, least)) in scores.by_source.column_iter().zip(&self.regrets) {
            let term = |g: f64| if is_first { regret(g) } else { (least - regret(g)).max(0.0) };
            sums.axpy(weight, &column.map(term), 1.0);
        }
        let power = if is_first { -CONSTANTS.confidence } else { 1.0 };
        sums.iter().map(|sum| power * sum.max(1e-9).ln()).collect()
    }
}

fn regret(score: f64) -> f64 {
    (CONSTANTS.caution * score).exp()
}

/// The second trial, if tasks have profiles: the consensus of the nearest ones' best settings
/// (Horváth et al., 2021).
pub(crate) fn consensus(search: &Search, prior: &Prior) -> Option<Point> {
    let bests = (search.number() == 1).then(|| nearest_bests(search, prior))?;
    (!bests.is_empty()).then(|| aggregate(&search.pool.space, &bests))
}

fn nearest_bests<'a>(search: &Search, prior: &'a Prior) -> Vec<&'a Point> {
    // A consensus knows nothing of what it costs.
    if search.target.task.profile().is_none() || search.costs.is_some() {
        return Vec::new();
    }
    let mut heaviest: Vec<&SourceTask> = prior.sources.iter().collect();
    heaviest.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let tasks = heaviest.into_iter().map(|source| &source.observations);
    let profiled = tasks.filter(|task| task.frame.is_none() && task.task.profile().is_some());
    profiled.filter_map(|task| task.finished().best()).take(NEIGHBOURS).collect()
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
