//! Distances between rows, and the complexity measures that rest on them.

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::mean;
use super::sample::Sample;
use crate::data::Cells;
use crate::model::Matrix;

/// Σ over the columns of `cost` of the gap. Two categories are 0 or 1 apart.
pub(super) fn distances(sample: &Sample, cost: impl Fn(f64) -> f64) -> Matrix {
    let mut all = Matrix::zeros(sample.rows(), sample.rows());
    for (row, sums) in all.as_mut_slice().chunks_exact_mut(sample.rows().max(1)).enumerate() {
        for cells in sample.columns() {
            match cells {
                Cells::Numeric(values) => {
                    sums.iter_mut().zip(values).for_each(|(sum, x)| *sum += cost(x - values[row]))
                }
                Cells::Nominal { codes, .. } => sums
                    .iter_mut()
                    .zip(codes)
                    .for_each(|(sum, &code)| *sum += f64::from(code != codes[row])),
            }
        }
    }
    all.fill_diagonal(f64::INFINITY);
    all
}

/// Euclidean. A row is infinitely far from itself.
pub(super) fn squared_distances(sample: &Sample) -> Matrix {
    distances(sample, |gap| gap * gap)
}

pub(super) fn nearest_others(distances: &Matrix) -> Vec<usize> {
    distances.column_iter().map(|column| column.imin()).collect()
}

/// N1: the share of rows that the minimum spanning tree joins to another class, by Prim's method.
pub(super) fn borderline(sample: &Sample, distances: &Matrix) -> f64 {
    let mut is_borderline = vec![false; sample.rows()];
    // Each row outside the tree, with its distance to it and its nearest row there.
    let mut outside: Vec<(usize, f64, usize)> =
        (1..sample.rows()).map(|row| (row, distances[(row, 0)], 0)).collect();
    while let Some(next) = (0..outside.len()).min_by(|&a, &b| outside[a].1.total_cmp(&outside[b].1))
    {
        let (joined, _, parent) = outside.remove(next);
        if sample.label(joined) != sample.label(parent) {
            (is_borderline[joined], is_borderline[parent]) = (true, true);
        }
        for (row, gap, nearest) in
            outside.iter_mut().filter(|(row, gap, _)| distances[(*row, joined)] < *gap)
        {
            (*gap, *nearest) = (distances[(*row, joined)], joined);
        }
    }
    mean(is_borderline.into_iter().map(f64::from))
}

/// Each row's distance to the nearest of its own class, or of another.
pub(super) fn nearest_gaps(sample: &Sample, distances: &Matrix, is_own: bool) -> Vec<f64> {
    let of_row = |row: usize| {
        let others = (0..sample.rows())
            .filter(|&other| (sample.label(other) == sample.label(row)) == is_own);
        others.map(|other| distances[(other, row)]).fold(f64::INFINITY, f64::min).sqrt()
    };
    (0..sample.rows()).map(of_row).collect()
}

/// T1: the share of rows whose ball, grown until it meets another class, lies inside no other's.
pub(super) fn kept_balls(distances: &Matrix, radii: &[f64]) -> f64 {
    let is_inside = |row: usize| {
        (0..radii.len()).any(|other| {
            distances[(other, row)].sqrt() + radii[row] <= radii[other]
                && (radii[row], row) < (radii[other], other)
        })
    };
    mean(
        (0..radii.len())
            .map(|row| if radii[row].is_finite() { f64::from(!is_inside(row)) } else { f64::NAN }),
    )
}

/// For each row, a point at random between two rows of its class.
pub(super) fn interpolated(sample: &Sample, points: &Matrix) -> Matrix {
    let (mut between, mut rng) = (points.clone(), ChaCha8Rng::seed_from_u64(0));
    for (row, mut point) in between.row_iter_mut().enumerate() {
        let [a, b] = [(); 2].map(|()| {
            points.row(*sample.members[sample.label(row)].choose(&mut rng).unwrap_or(&row))
        });
        let share: f64 = rng.random();
        point.copy_from(&(a * share + b * (1.0 - share)));
    }
    between
}

/// N4: the error of the nearest row on such points.
pub(super) fn nonlinearity(sample: &Sample, points: &Matrix, between: &Matrix) -> f64 {
    let (halves, products) =
        (points.map(|x| 0.5 * x * x).column_sum(), points * between.transpose());
    let is_wrong = |(row, products): (usize, nalgebra::DVectorView<f64>)| {
        f64::from(sample.label((&halves - products).imin()) != sample.label(row))
    };
    mean(products.column_iter().enumerate().map(is_wrong))
}
