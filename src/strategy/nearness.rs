//! Which past tasks a new one borrows from, and how much.

use std::sync::Arc;

use super::observations::{Observations, Results};
use super::search::{Pool, nearest_rows};
use crate::model::ranks::{ascending, mean_ranks, rank_correlation};
use crate::space::{Point, Space};
use crate::task::Task;

const MOST_SOURCES: usize = 64;
/// With nothing to describe them, only this many of the newest tasks compete for a place.
const MOST_SCREENED: usize = 512;
/// The numbers of the target's results at which they compete again.
const SCREENINGS: [usize; 2] = [8, 24];

/// A past task that the prior draws on.
#[derive(Clone)]
pub(super) struct SourceTask {
    pub observations: Arc<Observations>,
    pub weight: f64,
}

impl Pool {
    /// The pool's points and, if it is open, the sources' best settings.
    pub fn with_bests_of(&self, sources: &[SourceTask]) -> Vec<Point> {
        let open = sources.iter().filter(|_| !self.closed);
        let bests = open.filter_map(|source| source.observations.finished().best());
        self.points.iter().cloned().chain(bests.map(|best| self.space.nearest(best))).collect()
    }
}

/// The target's results that [`sources`] may look at: few and rarely changed, to keep fits cached.
pub(super) fn screening<'a>(target: &'a Observations, past: &[Arc<Observations>]) -> Results<'a> {
    let finished = target.finished();
    let described = |other: &Arc<Observations>| {
        let (ours, theirs) = (&target.task, &other.task);
        ours.profile.is_some() && theirs.profile.is_some()
            || shared_features(ours, theirs).is_some()
    };
    let needed = past.len() > MOST_SOURCES && !past.iter().any(described);
    let count = SCREENINGS.into_iter().rfind(|&count| needed && count <= finished.len());
    finished.first(count.unwrap_or(0))
}

/// The past tasks worth borrowing from, heaviest first, with weights ∝ 1/√(rank + 2).
pub(super) fn sources(
    space: &Space,
    target: &Task,
    past: &[Arc<Observations>],
    screening: &Results,
) -> Vec<SourceTask> {
    let mut ranked: Vec<&Arc<Observations>> =
        past.iter().rev().filter(|t| t.has_ranking()).collect();
    let tasks: Vec<&Task> = ranked.iter().map(|observations| &observations.task).collect();
    let mut ranks = nearness_ranks(target, &tasks);
    if screening.len() > 0 && ranked.len() > MOST_SOURCES {
        ranked.truncate(MOST_SCREENED);
        ranks.truncate(MOST_SCREENED);
        // The newest keep half of the places, and the rest go to those that agree best.
        let sort_key =
            |other: &&Arc<Observations>| (-agreement(space, screening, other) * 1e9) as i64;
        ranked[MOST_SOURCES / 2..].sort_by_cached_key(sort_key);
    }
    let mut kept = ascending(&ranks);
    kept.sort_by_key(|&index| ranked[index].remoteness);
    kept.truncate(MOST_SOURCES);
    kept.sort_by(|&a, &b| ranks[a].total_cmp(&ranks[b]));
    let kept = || kept.iter().copied();
    let weight = |index: usize| (ranks[index] + 2.0).sqrt().recip();
    let total: f64 = kept().map(weight).sum();
    kept()
        .map(|i| SourceTask { observations: ranked[i].clone(), weight: weight(i) / total })
        .collect()
}

/// Rank 1 is the nearest. A task that cannot be compared is placed among the middling ones.
fn nearness_ranks(target: &Task, others: &[&Task]) -> Vec<f64> {
    let by_profile = |other: &&Task| Some(target.profile()?.distance(other.profile()?));
    let mut distances: Vec<Option<f64>> = others.iter().map(by_profile).collect();
    if distances.iter().all(Option::is_none) {
        distances = feature_distances(target, others);
    }
    let known: Vec<f64> = distances.iter().flatten().copied().collect();
    let middling =
        ascending(&known).get(known.len().min(MOST_SOURCES) / 2).map_or(0.0, |&i| known[i]);
    let filled: Vec<f64> = distances.iter().map(|distance| distance.unwrap_or(middling)).collect();
    mean_ranks(&filled).data.into()
}

pub(super) fn shared_features<'a>(target: &Task, other: &'a Task) -> Option<&'a [f64]> {
    let length = target.features()?.len();
    other.features().filter(|features| length > 0 && features.len() == length)
}

/// The L1 distance between per-column ranks, which no column's scale or outlier can dominate.
fn feature_distances(target: &Task, others: &[&Task]) -> Vec<Option<f64>> {
    let rows: Vec<Option<&[f64]>> =
        others.iter().map(|task| shared_features(target, task)).collect();
    let mut distances: Vec<Option<f64>> = rows.iter().map(|row| row.map(|_| 0.0)).collect();
    for (column, &ours) in target.features().unwrap_or_default().iter().enumerate() {
        let theirs = rows.iter().flatten().map(|row| row[column]);
        let ranks = mean_ranks(&std::iter::once(ours).chain(theirs).collect::<Vec<_>>());
        for (distance, rank) in distances.iter_mut().flatten().zip(ranks.iter().skip(1)) {
            *distance += (rank - ranks[0]).abs();
        }
    }
    distances
}

/// How well a task's losses at its nearest settings rank the target's results. No fit is needed.
fn agreement(space: &Space, target: &Results, other: &Observations) -> f64 {
    let other = other.finished().thinned(64);
    let nearest = nearest_rows(&other.encode(space), &target.encode(space));
    let guesses: Vec<f64> = nearest.into_iter().map(|row| other.losses[row]).collect();
    rank_correlation(&guesses, &target.losses).unwrap_or(0.0)
}
