//! Ho and Basu's measures of how far classes overlap. Those that they define for two classes are
//! averaged over all pairs, but for F2, which the authors add up.

use super::sample::Sample;
use super::statistical::whitening;
use super::{Measures, linearity, mean, named, neighbours};
use crate::data::Dataset;
use crate::model::Matrix;

/// F1v inverts a matrix for each pair, so only the pairs among the largest so many classes count.
const MOST_PAIRED_CLASSES: usize = 12;

pub(super) fn measure(sample: &Sample, whole: &Dataset) -> Measures {
    let points = sample.ordinal();
    let classes: Vec<Matrix> = sample.members.iter().map(|rows| points.select_rows(rows)).collect();
    let classes = &classes;
    let pairs = |most: usize| {
        (0..classes.len().min(most))
            .flat_map(move |a| (0..a).map(move |b| [&classes[a], &classes[b]]))
    };
    let over_pairs = |measure: fn([&Matrix; 2]) -> f64| mean(pairs(usize::MAX).map(measure));
    let between = neighbours::interpolated(sample, &points);
    let [l1, l2, l3] = linearity::measure(sample, &points, &between);
    let distances = neighbours::squared_distances(sample);
    let [own, other] =
        [true, false].map(|is_own| neighbours::nearest_gaps(sample, &distances, is_own));
    let nearest = neighbours::nearest_others(&distances).into_iter().enumerate();
    named([
        ("f1", over_pairs(fisher_ratio)),
        ("f1v", mean(pairs(MOST_PAIRED_CLASSES).map(directional_fisher_ratio))),
        ("f2", over_pairs(overlap_volume) * pairs(usize::MAX).count() as f64),
        ("f3", over_pairs(|pair| efficiency(pair, 1))),
        ("f4", over_pairs(|pair| efficiency(pair, usize::MAX))),
        ("l1", l1),
        ("l2", l2),
        ("l3", l3),
        ("n1", neighbours::borderline(sample, &distances)),
        ("n2", mean(own) / mean(other.iter().copied())),
        (
            "n3",
            mean(nearest.map(|(row, other)| f64::from(sample.label(row) != sample.label(other)))),
        ),
        ("n4", neighbours::nonlinearity(sample, &points, &between)),
        ("t1", neighbours::kept_balls(&distances, &other)),
        ("t2", whole.rows() as f64 / whole.columns.len() as f64),
    ])
}

/// The highest (μ₁ − μ₂)²/(σ₁² + σ₂²) of any column.
fn fisher_ratio([a, b]: [&Matrix; 2]) -> f64 {
    let ratios = a
        .column_iter()
        .zip(b.column_iter())
        .map(|(a, b)| (a.mean() - b.mean()).powi(2) / (a.variance() + b.variance()));
    ratios.filter(|ratio| *ratio < 1e12).fold(f64::NAN, f64::max)
}

/// The same in the best direction: the squared Mahalanobis distance between the centres.
fn directional_fisher_ratio(pair: [&Matrix; 2]) -> f64 {
    let [a, b] = pair.map(|own| {
        let (mut centred, centre) = (own.clone(), own.row_mean());
        centred.row_iter_mut().for_each(|mut row| row -= &centre);
        (centred.transpose() * &centred, centre)
    });
    ((a.1 - b.1) * whitening((a.0 + b.0) / (pair[0].nrows() + pair[1].nrows()) as f64))
        .norm_squared()
}

/// The share of the two classes' bounding box that both boxes cover.
fn overlap_volume([a, b]: [&Matrix; 2]) -> f64 {
    let shares = a.column_iter().zip(b.column_iter()).map(|(a, b)| {
        let (shared, whole) = (
            a.max().min(b.max()) - a.min().max(b.min()),
            a.max().max(b.max()) - a.min().min(b.min()),
        );
        if whole > 0.0 { shared.max(0.0) / whole } else { 1.0 }
    });
    shares.product()
}

/// The share of rows that up to `most` columns set apart, the best column first: a row is set apart
/// if it lies outside the range that the classes' remaining rows share.
fn efficiency(pair: [&Matrix; 2], most: usize) -> f64 {
    let mut left = pair.map(|own| (0..own.nrows()).collect::<Vec<usize>>());
    let count = |left: &[Vec<usize>; 2]| left[0].len() + left[1].len();
    let total = count(&left);
    for _ in 0..most.min(pair[0].ncols()) {
        let overlapping = |column: usize| {
            let values = |side: usize| left[side].iter().map(move |&row| pair[side][(row, column)]);
            let low = values(0)
                .fold(f64::INFINITY, f64::min)
                .max(values(1).fold(f64::INFINITY, f64::min));
            let high = values(0)
                .fold(f64::NEG_INFINITY, f64::max)
                .min(values(1).fold(f64::NEG_INFINITY, f64::max));
            [0, 1].map(|side| {
                left[side]
                    .iter()
                    .copied()
                    .filter(|&row| (low..=high).contains(&pair[side][(row, column)]))
                    .collect()
            })
        };
        match (0..pair[0].ncols()).map(overlapping).min_by_key(count) {
            Some(fewer) if count(&fewer) < count(&left) => left = fewer,
            _ => break,
        }
    }
    1.0 - count(&left) as f64 / total as f64
}
