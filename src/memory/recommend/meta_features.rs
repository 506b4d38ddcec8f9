//! Nearness by conventional meta-features, the baseline of Horváth, Mantovani and de Carvalho (2021).

use std::collections::HashMap;

use super::comparison::Similarity;
use crate::meta_features::MetaFeatures;
use crate::model::Vector;
use crate::task::BUILTIN;

/// Those of the built-in learners' data sets, as `examples/meta_features.rs` writes them.
const MEASURED: &str = include_str!("meta-features.csv");

/// Rows of meta-features with each column at mean 0 and variance 1 over the rows. What is undefined
/// counts as the mean.
///
/// ```
/// let rows = [vec![Some(1.0)], vec![None], vec![Some(5.0)]];
/// assert_eq!(scot::memory::standardised_meta_features(&rows), [[-1.0], [0.0], [1.0]]);
/// ```
pub fn standardised_meta_features(rows: &[Vec<Option<f64>>]) -> Vec<Vec<f64>> {
    let width = rows.iter().map(Vec::len).min().unwrap_or(0);
    let scales: Vec<(f64, f64)> = (0..width)
        .map(|column| Vector::from_vec(rows.iter().filter_map(|row| row[column]).collect()))
        .map(|known| (known.mean(), known.variance().sqrt()))
        .collect();
    let score = |(value, &(mean, deviation)): (&Option<f64>, &(f64, f64))| {
        value
            .filter(|_| deviation > 1e-12 * mean.abs())
            .map_or(0.0, |value| (value - mean) / deviation)
    };
    rows.iter().map(|row| row.iter().zip(&scales).map(score).collect()).collect()
}

/// From `target` to each built-in task, over the meta-features that it has.
pub(super) fn distances(target: &MetaFeatures, similarity: Similarity) -> HashMap<String, f64> {
    let mut lines = MEASURED.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let header = lines.next().unwrap_or_default();
    let columns: Vec<Option<usize>> =
        target.iter().map(|(name, _)| header.iter().position(|own| *own == name)).collect();
    let read = |cells: Vec<&str>| {
        let values = columns.iter().map(|&column| cells.get(column?)?.parse().ok()).collect();
        (format!("{BUILTIN}{}", cells[0]), values)
    };
    let (names, mut rows): (Vec<String>, Vec<Vec<Option<f64>>>) = lines.map(read).unzip();
    rows.push(target.iter().map(|(_, value)| value).collect());
    let mut rows = standardised_meta_features(&rows);
    let own = rows.pop().unwrap_or_default();
    names.into_iter().zip(rows.iter().map(|row| similarity.distance(&own, row))).collect()
}
