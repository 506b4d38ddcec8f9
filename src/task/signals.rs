//! The signals that may say that two tasks are alike, each as a distance.

use super::dtw::Outline;
use super::{Profile, Task};
use crate::model::Matrix;
use crate::model::ranks::mean_ranks;

/// One signal between some tasks, in units of its mean. A pair that it cannot compare gets 1.
pub(crate) struct Signal {
    pub distances: Matrix,
    /// How much it counts until a history shows otherwise.
    pub weight: f64,
}

/// The signals that tell some of `tasks` apart: a row for each of the first `rows` of them, and a
/// column for each of all.
pub(crate) fn signals(tasks: &[&Task], rows: usize) -> Vec<Signal> {
    let profiles: Vec<Option<&Profile>> = tasks.iter().map(|task| task.profile()).collect();
    let number = |weight, of: &dyn Fn(&Profile) -> Option<f64>| {
        let numbers: Vec<_> = profiles.iter().map(|profile| of((*profile)?)).collect();
        Signal::new(&numbers, rows, weight, |a, b| (a - b).abs())
    };
    let log = |count: usize| (count > 0).then(|| (count as f64).ln());
    let outlines: Vec<_> = profiles.iter().map(|p| p.map(|p| Outline::of(&p.spectrum))).collect();
    let mut all = vec![
        Signal::new(&outlines, rows, 0.3, Outline::distance),
        Signal::new(&feature_ranks(tasks), rows, 1.0, |a, b| {
            a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum()
        }),
        number(0.2, &|profile| log(profile.rows)),
        number(0.2, &|profile| log(profile.dimension)),
        number(0.2, &|profile| profile.known_odds().map(f64::ln)),
        // Regression counts as one class.
        number(0.2, &|profile| profile.kind().and(log(profile.classes.clamp(1, 3)))),
    ];
    for (index, weight) in [0.6, 0.3, 0.2, 0.3, 0.2, 0.2].into_iter().enumerate() {
        all.push(number(weight, &|profile| Some(profile.landmarks()?.signals()[index])));
    }
    all.into_iter().flatten().collect()
}

impl Signal {
    /// `None` if the first task is not described, or if no two differ.
    fn new<T>(
        described: &[Option<T>],
        rows: usize,
        weight: f64,
        distance: impl Fn(&T, &T) -> f64,
    ) -> Option<Self> {
        described.first()?.as_ref()?;
        let mut distances = Matrix::repeat(rows, described.len(), f64::NAN);
        let (mut sum, mut pairs) = (0.0, 0.0);
        for (row, column) in (0..rows).flat_map(|a| (a + 1..described.len()).map(move |b| (a, b))) {
            let (Some(a), Some(b)) = (&described[row], &described[column]) else { continue };
            let apart = distance(a, b);
            if apart.is_finite() {
                (sum, pairs) = (sum + apart, pairs + 1.0);
                distances[(row, column)] = apart;
                if column < rows {
                    distances[(column, row)] = apart;
                }
            }
        }
        distances.apply(|apart| *apart = if apart.is_nan() { 1.0 } else { *apart * pairs / sum });
        (sum > 0.0 && sum.is_finite()).then_some(Self { distances, weight })
    }
}

impl Task {
    /// Another task's meta-features, if there are as many of them as of this one's.
    pub(crate) fn shared_features<'a>(&self, other: &'a Self) -> Option<&'a [f64]> {
        let length = self.features()?.len();
        other.features().filter(|features| length > 0 && features.len() == length)
    }
}

/// Meta-features as ranks by column, so that no column's scale or outlier dominates.
fn feature_ranks(tasks: &[&Task]) -> Vec<Option<Vec<f64>>> {
    let Some(first) = tasks.first() else { return Vec::new() };
    let mut rows: Vec<Option<Vec<f64>>> =
        tasks.iter().map(|task| first.shared_features(task).map(<[_]>::to_vec)).collect();
    for column in 0..first.features().map_or(0, <[_]>::len) {
        let ranks = mean_ranks(&rows.iter().flatten().map(|row| row[column]).collect::<Vec<_>>());
        rows.iter_mut().flatten().zip(&ranks).for_each(|(row, &rank)| row[column] = rank);
    }
    rows
}
