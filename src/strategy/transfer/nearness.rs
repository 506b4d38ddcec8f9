//! Which past tasks a new one borrows from, and how much.

use std::sync::Arc;

use crate::model::ranks::{ascending, mean_ranks, rank_correlation, standardise};
use crate::model::{Matrix, Vector, metric};
use crate::space::{Point, Space};
use crate::strategy::constants::CONSTANTS;
use crate::strategy::search::pool::{Pool, nearest_rows};
use crate::strategy::trials::observations::Observations;
use crate::strategy::trials::results::Results;
use crate::task::{Task, family, signals};

pub(crate) const MOST_SOURCES: usize = 64;
/// With nothing to describe them, only this many of the newest tasks compete for a place.
const MOST_SCREENED: usize = 512;
/// The numbers of the target's results at which they compete again.
const SCREENINGS: [usize; 2] = [8, 24];
/// The least weight of the task's own last version, before any result.
const LAST_VERSION_SHARE: f64 = 0.5;

/// A past task that the prior draws on.
#[derive(Clone)]
pub(crate) struct SourceTask {
    pub observations: Arc<Observations>,
    pub weight: f64,
    /// 0 for the newest past task, and so on.
    pub age: usize,
    /// With the target's results, where that has been worked out.
    pub agreement: Option<f64>,
}

impl Pool {
    /// If the pool is open, the best settings of those sources that were tuned in its space.
    pub fn bests_of(&self, sources: &[SourceTask]) -> Vec<Point> {
        let tasks = sources.iter().map(|source| &source.observations);
        let bests = (tasks.filter(|task| !self.closed && task.frame.is_none()))
            .filter_map(|task| task.finished().best());
        bests.map(|best| self.space.nearest(best)).collect()
    }
}

fn are_comparable(ours: &Task, theirs: &Task) -> bool {
    ours.profile.is_some() && theirs.profile.is_some() || ours.shared_features(theirs).is_some()
}

/// The target's results that [`sources`] may look at: few and rarely changed, to keep fits cached.
pub(crate) fn screening<'a>(target: &'a Observations, past: &[Arc<Observations>]) -> Results<'a> {
    let own = || past.iter().filter(|other| other.frame.is_none());
    let needed = own().count() > MOST_SOURCES
        && !own().any(|other| are_comparable(&target.task, &other.task));
    let finished = if needed { target.finished() } else { Results::default() };
    let count = SCREENINGS.into_iter().rfind(|&count| count <= finished.len());
    finished.first(count.unwrap_or(0))
}

/// The past tasks worth borrowing from, nearest first, with weights ∝ 1/√(rank + 2).
pub(crate) fn sources<'a>(
    space: &Space,
    target: &Task,
    past: impl DoubleEndedIterator<Item = &'a Arc<Observations>>,
    screening: &Results,
) -> Vec<SourceTask> {
    let mut ranked: Vec<(usize, &Arc<Observations>)> =
        past.rev().filter(|task| task.has_ranking()).enumerate().collect();
    let mut ranks = nearness_ranks(target, ranked.iter().map(|(_, other)| &other.task));
    if screening.len() > 0 && ranked.len() > MOST_SOURCES {
        ranked.retain(|(age, other)| *age < MOST_SCREENED && other.frame.is_none());
        ranks = vec![1.0; ranked.len()];
        // The newest keep half of the places, and the rest go to those that agree best.
        let disagreement =
            |other: &Observations| (-agreement(space, screening, other) * 1e9) as i64;
        if let Some(older) = ranked.get_mut(MOST_SOURCES / 2..) {
            older.sort_by_cached_key(|(_, other)| disagreement(other));
        }
    }
    if let Some(last) = ranked.iter().position(|(_, other)| is_version_of(target, other)) {
        ranks[last] = 0.0;
    }
    let mut kept = ascending(&ranks);
    kept.sort_by_key(|&index| ranked[index].1.remoteness);
    kept.truncate(MOST_SOURCES);
    kept.sort_by(|&a, &b| ranks[a].total_cmp(&ranks[b]));
    let weight = |index: usize| (ranks[index] + 2.0).sqrt().recip();
    let total: f64 = kept.iter().copied().map(weight).sum();
    let source = |index: usize| {
        let (age, observations) = ranked[index];
        let (observations, weight) = (observations.clone(), weight(index) / total);
        SourceTask { observations, weight, age, agreement: None }
    };
    kept.into_iter().map(source).collect()
}

fn is_version_of(target: &Task, other: &Observations) -> bool {
    other.remoteness == 0 && family(other.task.name()) == family(target.name())
}

/// Rank 1 is the nearest. A task that cannot be compared is placed among the middling ones.
fn nearness_ranks<'a>(target: &'a Task, others: impl Iterator<Item = &'a Task>) -> Vec<f64> {
    let tasks: Vec<&Task> = std::iter::once(target).chain(others).collect();
    let signals = signals(&tasks, 1);
    let distance = |index: usize| {
        let parts = signals.iter().map(|signal| signal.weight * signal.distances[index]);
        are_comparable(target, tasks[index]).then(|| parts.sum())
    };
    let distances: Vec<Option<f64>> = (1..tasks.len()).map(distance).collect();
    let known: Vec<f64> = distances.iter().flatten().copied().collect();
    let middling =
        ascending(&known).get(known.len().min(MOST_SOURCES) / 2).map_or(0.0, |&i| known[i]);
    let filled: Vec<f64> = distances.iter().map(|distance| distance.unwrap_or(middling)).collect();
    mean_ranks(&filled).data.into()
}

/// How well a task's losses at its nearest settings rank the target's results. No fit is needed.
fn agreement(space: &Space, target: &Results, other: &Observations) -> f64 {
    let other = other.finished().thinned(64);
    let nearest = nearest_rows(&other.encode(space), &target.encode(space));
    let guesses: Vec<f64> = nearest.into_iter().map(|row| other.losses[row]).collect();
    rank_correlation(&guesses, &target.losses).unwrap_or(0.0)
}

/// The weights of `sources`, corrected by the signals that best tell which of them rank settings
/// alike. They add up to 1.
/// That is learnt from those at the indices `teachers`, and `scores` gives each one's g at some
/// settings, a column for each.
pub(crate) fn learnt_weights(
    target: &Task,
    sources: &[SourceTask],
    teachers: &[usize],
    scores: impl FnOnce() -> Matrix,
) -> Vector {
    let count = sources.len();
    let others = sources.iter().map(|source| &source.observations.task);
    let tasks: Vec<&Task> = std::iter::once(target).chain(others).collect();
    let signals = signals(&tasks, tasks.len());
    if signals.is_empty() {
        return Vector::repeat(count, (count as f64).recip());
    }
    let mut scores = scores();
    for mut column in scores.column_iter_mut() {
        column.copy_from(&standardise(&column.clone_owned()));
    }
    let correlations = scores.transpose() * &scores / scores.nrows() as f64;
    let places: Vec<usize> = teachers.iter().map(|index| index + 1).collect();
    let among_teachers: Vec<Matrix> = (signals.iter())
        .map(|signal| signal.distances.select_rows(&places).select_columns(&places))
        .collect();
    let guess = Vector::from_iterator(signals.len(), signals.iter().map(|signal| signal.weight));
    let theta = metric::fit(&correlations, &among_teachers, &guess);
    let mut logits = Vector::from_fn(count, |index, _| sources[index].weight.ln());
    for (signal, theta) in signals.iter().zip(&theta) {
        logits -= signal.distances.view((1, 0), (count, 1)) * (CONSTANTS.learnt_nearness * theta);
    }
    // A weight of exactly 0 would have no logarithm.
    metric::softmax(&logits).add_scalar(1e-9)
}

/// Makes the weights add up to 1, and keeps a share for the user's own tasks.
pub(crate) fn favour_own(sources: &mut [&mut SourceTask]) {
    let is_own = |source: &SourceTask| source.observations.remoteness == 0;
    let weight_of = |own: bool| -> f64 {
        sources.iter().filter(|source| is_own(source) == own).map(|source| source.weight).sum()
    };
    let (own, remote) = (weight_of(true), weight_of(false));
    let count = sources.iter().filter(|source| is_own(source)).count() as f64;
    let share = (own / (own + remote)).max(count / (count + CONSTANTS.own_tasks_at_par));
    for source in sources {
        source.weight *= if is_own(source) { share / own } else { (1.0 - share) / remote };
    }
}

/// Gives the target's last version its share of weights that add up to 1.
pub(super) fn favour_last_version(target: &Task, sources: &mut [&mut SourceTask]) {
    let versions = sources.iter().filter(|source| is_version_of(target, &source.observations));
    let last = versions.min_by_key(|last| last.age).filter(|last| last.weight < LAST_VERSION_SHARE);
    let Some(&&mut SourceTask { age, weight, .. }) = last else { return };
    let of_others = (1.0 - LAST_VERSION_SHARE) / (1.0 - weight);
    for source in sources {
        source.weight *= if source.age == age { LAST_VERSION_SHARE / weight } else { of_others };
    }
}
