//! The first trials, chosen from past tasks alone.

use super::nearness::SourceTask;
use super::observations::Observations;
use super::prior::Prior;
use crate::model::{Matrix, Vector};
use crate::space::{Point, Space};

const NEIGHBOURS: usize = 3;
/// A poor rank costs more than a good one gains, so a setting's cost on a task is exp(0.7·g).
const CAUTION: f64 = 0.7;

/// How well each candidate would complete a portfolio: −Σ wₜ min(cost on t over it and `chosen`).
pub(super) fn portfolio_scores(prior: &Prior, chosen: &Matrix) -> Vec<f64> {
    let chosen = prior.scores(&prior.predict(chosen));
    let candidates = prior.scores(&prior.at_candidates);
    let mut scores = Vector::zeros(candidates.nrows());
    for (task, source) in prior.sources.iter().enumerate() {
        let so_far = chosen.column(task).iter().copied().fold(f64::INFINITY, f64::min);
        let costs = candidates.column(task).map(|g| (CAUTION * g.min(so_far)).exp());
        scores.axpy(-source.weight, &costs, 1.0);
    }
    // Once every task has its best, the mean decides between candidates that add nothing.
    (scores - &prior.at_candidates.means * 1e-9).data.into()
}

/// The consensus of the tasks with the nearest spectra (Horváth et al., 2021), if there are any.
pub(super) fn nearest_spectra(
    space: &Space,
    target: &Observations,
    sources: &[SourceTask],
) -> Option<Point> {
    target.task.profile()?;
    let profiled = sources.iter().filter(|source| source.observations.task.profile().is_some());
    let bests = profiled.filter_map(|source| source.observations.finished().best());
    let bests: Vec<&Point> = bests.take(NEIGHBOURS).collect();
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
