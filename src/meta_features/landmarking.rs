//! The accuracies of quick learners on their own training rows, and of the nearest other row.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

use super::information::{contingency, entropy};
use super::neighbours::{nearest_others, squared_distances};
use super::sample::Sample;
use super::statistical::whitening;
use super::{Measures, mean, named, summary};
use crate::data::Cells;
use crate::learners::first_largest;
use crate::model::ranks::ascending;
use crate::model::{Matrix, Vector};

pub(super) fn measure(sample: &Sample, paired: &Sample) -> Measures {
    let (accuracies, impurities): (Vec<f64>, Vec<f64>) = stumps(sample).into_iter().unzip();
    let weakest = accuracies.get(first_largest(&impurities)).copied();
    let random = accuracies.choose(&mut ChaCha8Rng::seed_from_u64(0)).copied();
    let rest = named([
        ("stump_min_gain", weakest.unwrap_or(f64::NAN)),
        ("stump_random", random.unwrap_or(f64::NAN)),
        ("nn_1", nearest_neighbour(paired)),
    ]);
    [
        named([("naive_bayes", naive_bayes(sample)), ("lda", lda(sample))]),
        summary("stump", &accuracies),
        rest,
    ]
    .concat()
}

/// `scores` has a row for each row and a column for each class, without the classes' shares.
fn accuracy(sample: &Sample, scores: &Matrix) -> f64 {
    mean(scores.row_iter().enumerate().map(|(row, scores)| {
        let with_shares =
            scores.iter().zip(&sample.members).map(|(score, own)| score + (own.len() as f64).ln());
        f64::from(first_largest(&with_shares.collect::<Vec<_>>()) == sample.label(row))
    }))
}

/// Numbers are normal within each class.
pub(super) fn naive_bayes(sample: &Sample) -> f64 {
    let mut scores = Matrix::zeros(sample.rows(), sample.members.len());
    for (cells, (class, own)) in sample
        .columns()
        .flat_map(|cells| sample.members.iter().enumerate().map(move |class| (cells, class)))
    {
        let mut scores = scores.column_mut(class);
        match cells {
            Cells::Numeric(values) => {
                let within = Vector::from_iterator(own.len(), own.iter().map(|&row| values[row]));
                let (centre, variance) = (within.mean(), within.variance() + 1e-9);
                let log_variance = variance.ln();
                scores.iter_mut().zip(values).for_each(|(score, x)| {
                    *score -= 0.5 * ((x - centre).powi(2) / variance + log_variance)
                });
            }
            Cells::Nominal { levels, codes } => {
                let mut logs = vec![0.0; levels.len()];
                own.iter().for_each(|&row| logs[codes[row] as usize] += 1.0);
                logs.iter_mut()
                    .for_each(|count| *count = f64::max(*count / own.len() as f64, 1e-3).ln());
                scores
                    .iter_mut()
                    .zip(codes)
                    .for_each(|(score, &code)| *score += logs[code as usize]);
            }
        }
    }
    accuracy(sample, &scores)
}

/// Linear discriminant analysis.
pub(super) fn lda(sample: &Sample) -> f64 {
    let encoded = sample.matrix(true);
    let mut centres = Matrix::zeros(sample.members.len(), encoded.ncols());
    centres
        .row_iter_mut()
        .zip(&sample.members)
        .for_each(|(mut centre, own)| centre += encoded.select_rows(own).row_mean());
    let residuals = Matrix::from_fn(encoded.nrows(), encoded.ncols(), |row, column| {
        encoded[(row, column)] - centres[(sample.label(row), column)]
    });
    let freedom = sample.rows().saturating_sub(sample.members.len()).max(1) as f64;
    // The ridge keeps a column that is constant within each class, which separates them best.
    let ridge = Matrix::identity(encoded.ncols(), encoded.ncols()) * 1e-8;
    let whitening = whitening(residuals.transpose() * &residuals / freedom + ridge);
    let centres = centres * &whitening;
    let mut scores = encoded * (whitening * centres.transpose());
    scores
        .column_iter_mut()
        .zip(centres.row_iter())
        .for_each(|(mut scores, centre)| scores.add_scalar_mut(-0.5 * centre.norm_squared()));
    accuracy(sample, &scores)
}

/// For each column, the accuracy of its purest split and the entropy that is left.
pub(super) fn stumps(sample: &Sample) -> Vec<(f64, f64)> {
    let rows = sample.rows() as f64;
    let judge = |branches: &[Vec<usize>]| {
        let filled = || {
            branches
                .iter()
                .map(|counts| (counts, counts.iter().sum::<usize>()))
                .filter(|(_, size)| *size > 0)
        };
        let right: usize = filled().filter_map(|(counts, _)| counts.iter().max()).sum();
        let impurity: f64 =
            filled().map(|(counts, size)| size as f64 * entropy(counts.iter().copied())).sum();
        (right as f64 / rows, impurity / rows)
    };
    let of_column = |cells: &Cells| match cells {
        Cells::Nominal { levels, codes } => {
            judge(&contingency(sample, codes.iter().map(|&code| code as usize), levels.len()))
        }
        Cells::Numeric(values) => {
            let mut sides =
                [vec![0; sample.members.len()], sample.members.iter().map(Vec::len).collect()];
            let mut best = judge(&sides);
            for equal in ascending(values).chunk_by(|&a, &b| values[a] == values[b]) {
                for &row in equal {
                    sides[0][sample.label(row)] += 1;
                    sides[1][sample.label(row)] -= 1;
                }
                best = Some(judge(&sides)).filter(|own| own.1 < best.1).unwrap_or(best);
            }
            best
        }
    };
    sample.columns().map(of_column).collect()
}

pub(super) fn nearest_neighbour(paired: &Sample) -> f64 {
    let nearest = nearest_others(&squared_distances(paired));
    mean(
        nearest
            .into_iter()
            .enumerate()
            .map(|(row, other)| f64::from(paired.label(row) == paired.label(other))),
    )
}
