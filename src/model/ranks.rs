//! Ranks, and the few statistics that are taken of them.

use std::f64::consts::SQRT_2;

use statrs::function::erf::erfc_inv;

use super::Vector;

/// The indices from the lowest value to the highest; equal values keep their order.
pub(crate) fn ascending(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    // Adding 0 makes −0.0 and 0.0 one value.
    order.sort_by(|&a, &b| (values[a] + 0.0).total_cmp(&(values[b] + 0.0)));
    order
}

/// Ranks from 1; ties share their mean rank.
pub(crate) fn mean_ranks(values: &[f64]) -> Vector {
    let mut ranks = Vector::zeros(values.len());
    let mut below = 0;
    for tied in ascending(values).chunk_by(|&a, &b| values[a] == values[b]) {
        tied.iter().for_each(|&index| ranks[index] = below as f64 + 0.5 * (tied.len() + 1) as f64);
        below += tied.len();
    }
    ranks
}

/// Φ⁻¹((rank − ½)/n).
pub(crate) fn normal_scores(values: &[f64]) -> Vector {
    mean_ranks(values).map(|rank| probit((rank - 0.5) / values.len() as f64))
}

/// Φ⁻¹.
pub(crate) fn probit(share: f64) -> f64 {
    -SQRT_2 * erfc_inv(2.0 * share)
}

/// A running mean, which cannot overflow, and is exact for equal values.
pub(crate) fn average(values: impl IntoIterator<Item = f64>) -> f64 {
    let step = |mean, (value, n): (f64, u32)| mean + (value / f64::from(n) - mean / f64::from(n));
    values.into_iter().zip(1..).fold(0.0, step)
}

/// Zero mean and unit variance, or all zeros if the values are equal.
pub(crate) fn standardise(values: &Vector) -> Vector {
    // Dividing first keeps the squares of values near 1e308 finite.
    let mut shrunk = values / values.amax().max(f64::MIN_POSITIVE);
    shrunk.add_scalar_mut(-shrunk.mean());
    let deviation = (shrunk.dot(&shrunk) / values.len() as f64).sqrt();
    if deviation > 1e-14 { shrunk / deviation } else { Vector::zeros(values.len()) }
}

/// Pearson's correlation, or `None` if either side is constant.
pub(crate) fn correlation(left: &Vector, right: &Vector) -> Option<f64> {
    let (left, right) = (standardise(left), standardise(right));
    (left.amax() > 0.0 && right.amax() > 0.0).then(|| left.dot(&right) / left.len() as f64)
}

/// Spearman's correlation, or `None` if either side is constant.
pub(crate) fn rank_correlation(left: &[f64], right: &[f64]) -> Option<f64> {
    correlation(&mean_ranks(left), &mean_ranks(right))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_share_their_mean_rank() {
        let ranks = mean_ranks(&[0.0, f64::INFINITY, -0.0, -4.0, f64::INFINITY]);
        assert_eq!(ranks.as_slice(), [2.5, 4.5, 2.5, 1.0, 4.5]);
    }

    #[test]
    fn normal_scores_are_the_tabulated_quantiles() {
        let scores = normal_scores(&[1e308, 0.1]);
        assert!((scores[0] - 0.674_489_750_196).abs() < 1e-9);
        assert!((scores[0] + scores[1]).abs() < 1e-12);
    }

    #[test]
    fn correlations_survive_huge_and_constant_values() {
        let huge = Vector::from_vec(vec![-1e308, 0.0, 1e308]);
        let falling = Vector::from_vec(vec![3.0, 2.0, 1.0]);
        assert!((correlation(&huge, &falling).unwrap() + 1.0).abs() < 1e-12);
        assert_eq!(correlation(&huge, &Vector::repeat(3, 0.1)), None);
        assert_eq!(rank_correlation(&[], &[]), None);
    }
}
