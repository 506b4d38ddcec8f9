//! Moments and correlations. All but the canonical ones are taken within each class, and averaged.

use super::sample::Sample;
use super::{Measures, mean, named};
use crate::model::Matrix;
use crate::model::ranks::standardise;

pub(super) fn measure(sample: &Sample) -> Measures {
    let (numbers, encoded) = (sample.matrix(false), sample.matrix(true));
    let [plain, prepared] = [&numbers, &encoded].map(|all| {
        sample.members.iter().map(|rows| standardised(&all.select_rows(rows))).collect::<Vec<_>>()
    });
    let moment = |classes: &[Matrix], power: i32| {
        mean(
            classes
                .iter()
                .map(|own| mean(own.column_iter().map(|z| z.map(|z| z.powi(power)).mean().abs()))),
        )
    };
    let correlation = |own: &Matrix| {
        let products = own.transpose() * own / own.nrows() as f64;
        mean(
            (0..own.ncols())
                .flat_map(|a| (0..a).map(move |b| (a, b)))
                .map(|pair| products[pair].abs()),
        )
    };
    let squares = squared_canonical_correlations(sample, &encoded);
    let first = squares.iter().copied().fold(f64::NAN, f64::max);
    named([
        ("skewness", moment(&plain, 3)),
        ("skewness_prep", moment(&prepared, 3)),
        ("kurtosis", moment(&plain, 4)),
        ("kurtosis_prep", moment(&prepared, 4)),
        (
            "abs_cor",
            mean(if numbers.ncols() > 1 { &plain } else { &prepared }.iter().map(correlation)),
        ),
        ("cancor_1", first.sqrt()),
        ("fract_1", first / squares.iter().sum::<f64>()),
    ])
}

/// The columns that vary, with mean 0 and variance 1.
pub(super) fn standardised(matrix: &Matrix) -> Matrix {
    let columns =
        matrix.column_iter().map(|column| standardise(&column.into())).filter(|z| z.amax() > 0.0);
    let columns: Vec<_> = columns.collect();
    Matrix::from_fn(matrix.nrows(), columns.len(), |row, column| columns[column][row])
}

/// W with WᵀCW = I, over the directions in which a covariance C is not 0.
pub(super) fn whitening(covariance: Matrix) -> Matrix {
    if covariance.is_empty() {
        return covariance;
    }
    let eigen = covariance.symmetric_eigen();
    let least = 1e-10 * eigen.eigenvalues.max().max(1e-12);
    let kept: Vec<usize> =
        (0..eigen.eigenvalues.len()).filter(|&at| eigen.eigenvalues[at] > least).collect();
    Matrix::from_fn(eigen.eigenvalues.len(), kept.len(), |row, at| {
        eigen.eigenvectors[(row, kept[at])] / eigen.eigenvalues[kept[at]].sqrt()
    })
}

/// Between the columns and the classes: the eigenvalues of the whitened scatter between classes.
fn squared_canonical_correlations(sample: &Sample, encoded: &Matrix) -> Vec<f64> {
    let (scores, rows) = (standardised(encoded), sample.rows() as f64);
    if scores.is_empty() {
        return Vec::new();
    }
    let mut centres = Matrix::zeros(sample.members.len(), scores.ncols());
    for (mut centre, own) in centres.row_iter_mut().zip(&sample.members) {
        centre += scores.select_rows(own).row_mean() * (own.len() as f64 / rows).sqrt();
    }
    let centres = centres * whitening(scores.transpose() * &scores / rows);
    (&centres * centres.transpose())
        .symmetric_eigenvalues()
        .iter()
        .map(|square| square.clamp(0.0, 1.0))
        .collect()
}
