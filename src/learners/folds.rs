//! Stratified partitions of a data set's rows.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::data::Dataset;
use crate::error::{Error, Result};

/// The shuffled rows of each class that occurs. Classes come in the order of their first rows, so
/// that a partition does not depend on how a file format numbers them.
pub(crate) fn shuffled_classes(labels: &[u32], seed: u64) -> Vec<Vec<usize>> {
    let mut classes = vec![Vec::new(); labels.iter().max().map_or(0, |&last| last as usize + 1)];
    for (row, &label) in labels.iter().enumerate() {
        classes[label as usize].push(row);
    }
    classes.retain(|rows| !rows.is_empty());
    classes.sort_by_key(|rows| rows[0]);
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    classes.iter_mut().for_each(|rows| rows.shuffle(&mut rng));
    classes
}

/// Each row's fold. Dealing the classes out in turn keeps both folds and classes even.
pub(super) fn assign(labels: &[u32], folds: usize, seed: u64) -> Vec<usize> {
    let mut fold_of = vec![0; labels.len()];
    for (position, row) in shuffled_classes(labels, seed).into_iter().flatten().enumerate() {
        fold_of[row] = position % folds;
    }
    fold_of
}

/// Splits off a stratified `fraction` of the rows, and returns the rest and then that part.
/// Every class keeps at least one row in the rest.
pub fn holdout_split(data: &Dataset, fraction: f64, seed: u64) -> Result<(Dataset, Dataset)> {
    if !(fraction > 0.0 && fraction < 1.0) {
        return Err(Error::argument(format!(
            "the hold-out must be a fraction between 0 and 1, such as 0.2, not {fraction}"
        )));
    }
    let (mut kept, mut held, mut seen) = (Vec::new(), Vec::new(), 0);
    for rows in shuffled_classes(&data.labels, seed) {
        // Rounding the running total keeps many small classes from all rounding the same way.
        let due = |rows: usize| (fraction * rows as f64).round() as usize;
        let count = (due(seen + rows.len()) - due(seen)).min(rows.len() - 1);
        seen += rows.len();
        held.extend_from_slice(&rows[..count]);
        kept.extend_from_slice(&rows[count..]);
    }
    if held.is_empty() {
        return Err(Error::argument(format!(
            "a hold-out of {fraction} of {} rows holds no row; raise it",
            data.rows()
        )));
    }
    kept.sort_unstable();
    held.sort_unstable();
    Ok((data.select_rows(&kept), data.select_rows(&held)))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn folds_are_even_in_size_and_in_every_class() {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        for seed in 0..50 {
            let folds = rng.random_range(2..8);
            let labels: Vec<u32> =
                (0..rng.random_range(8..90)).map(|_| rng.random_range(0..5)).collect();
            let fold_of = assign(&labels, folds, seed);
            for class in [None, Some(0), Some(1), Some(4)] {
                let mut sizes = vec![0; folds];
                for (&fold, &label) in fold_of.iter().zip(&labels) {
                    sizes[fold] += usize::from(class.is_none_or(|class| class == label));
                }
                assert!(sizes.iter().max().unwrap() - sizes.iter().min().unwrap() <= 1);
            }
        }
    }
}
