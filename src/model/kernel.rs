//! The Matérn 5/2 kernel: distances by one matrix product, then a vectorised exponential.

use std::f64::consts::{LN_2, LOG2_E};

use super::{Matrix, Vector};

/// a·Matérn(ℓ) with noise s².
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Kernel {
    pub lengths: Vec<f64>,
    pub amplitude: f64,
    pub noise: f64,
}

impl Kernel {
    /// Points in the units of the length scales, in which the distance between two is √5·r.
    pub fn scale(&self, points: &Matrix) -> Scaled {
        let width = points.ncols();
        let mut rows = Matrix::repeat(points.nrows(), width + 2, 1.0);
        let mut norms = vec![0.0; points.nrows()];
        for (index, length) in self.lengths.iter().enumerate() {
            let factor = 5f64.sqrt() / length;
            for (row, norm) in norms.iter_mut().enumerate() {
                // Centring the cube keeps |x|² + |y|² − 2xy from cancelling.
                let scaled = (points[(row, index)] - 0.5) * factor;
                rows[(row, index)] = scaled;
                *norm += scaled * scaled;
            }
        }
        rows.column_mut(width).copy_from_slice(&norms);
        Scaled(rows)
    }
}

/// Rows (x, |x|², 1), whose product with columns (−2y, 1, |y|²) is the squared distance.
#[derive(Clone)]
pub(crate) struct Scaled(Matrix);

impl Scaled {
    pub fn len(&self) -> usize {
        self.0.nrows()
    }

    pub(super) fn coordinates(&self) -> nalgebra::DMatrixView<'_, f64> {
        self.0.columns(0, self.0.ncols() - 2)
    }

    /// One row for each of these points and one column for each of the others.
    pub fn squared_distances(&self, others: &Self) -> Matrix {
        &self.0 * others.partner_columns()
    }

    fn partner_columns(&self) -> Matrix {
        let width = self.0.ncols() - 2;
        let mut columns = self.0.transpose();
        columns.rows_mut(0, width).scale_mut(-2.0);
        columns.swap_rows(width, width + 1);
        columns
    }

    /// Σ αᵢ Matérn(xᵢ, ·) at these points, a column for each set of xᵢ with its α.
    pub fn expansions<'a>(
        &self,
        sets: impl ExactSizeIterator<Item = (&'a Self, &'a Vector)>,
    ) -> Matrix {
        let (mut sums, queries) = (Matrix::zeros(self.len(), sets.len()), self.partner_columns());
        for (mut column, (centres, weights)) in sums.column_iter_mut().zip(sets) {
            let mut correlations = &centres.0 * &queries;
            map_distances(&mut correlations, matern);
            column.gemv_tr(1.0, &correlations, weights, 0.0);
        }
        sums
    }

    /// Matérn(ℓ) with amplitude 1.
    pub fn correlations(&self, others: &Self) -> Matrix {
        let mut matrix = self.squared_distances(others);
        map_distances(&mut matrix, matern);
        matrix
    }

    /// `broad`·Matérn(ℓ) + `fine`·Matérn(ℓ/4), which share one exponential.
    pub fn two_scales(&self, others: &Self, broad: f64, fine: f64) -> Matrix {
        let mut matrix = self.squared_distances(others);
        map_distances(
            &mut matrix,
            #[inline(always)]
            |distance| {
                let decay = exp_of_minus(distance);
                let squared = decay * decay;
                let fine = fine * polynomial(4.0 * distance) * squared * squared;
                broad * polynomial(distance) * decay + fine
            },
        );
        matrix
    }
}

/// Replaces each squared distance by a function of the distance, with the widest SIMD at hand.
#[inline(always)]
pub(super) fn map_distances(squared: &mut Matrix, function: impl Fn(f64) -> f64) {
    pulp::Arch::new().dispatch(OverDistances(squared.as_mut_slice(), function));
}

/// A named type, since a closure would not always be inlined into the code compiled for AVX2.
struct OverDistances<'a, F>(&'a mut [f64], F);

impl<F: Fn(f64) -> f64> pulp::WithSimd for OverDistances<'_, F> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        /// exp(−4·100) is nothing, yet far from the subnormal numbers, which are slow.
        const FARTHEST: f64 = 100.0;
        let Self(entries, function) = self;
        for entry in entries {
            *entry = function(entry.clamp(0.0, FARTHEST * FARTHEST).sqrt());
        }
    }
}

#[inline(always)]
pub(super) fn matern(distance: f64) -> f64 {
    polynomial(distance) * exp_of_minus(distance)
}

#[inline(always)]
fn polynomial(distance: f64) -> f64 {
    1.0 + distance + distance * distance * (1.0 / 3.0)
}

/// e⁻ˣ for 0 ≤ x ≤ 700, with no branch or table so that loops over it vectorise.
#[inline(always)]
pub(super) fn exp_of_minus(x: f64) -> f64 {
    // Adding 1.5·2⁵² rounds to a whole number k and leaves k in the low bits.
    const ROUNDER: f64 = 6_755_399_441_055_744.0;
    let shifted = ROUNDER - x * LOG2_E;
    let power_of_two = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    // Taylor's series on |r| ≤ ½ ln 2, in Estrin's order to shorten the chain of dependencies.
    let r = -x - (shifted - ROUNDER) * LN_2;
    let r2 = r * r;
    let r4 = r2 * r2;
    let low = (1.0 + r) + r2 * (0.5 + r * (1.0 / 6.0));
    let middle = (1.0 / 24.0 + r * (1.0 / 120.0)) + r2 * (1.0 / 720.0 + r * (1.0 / 5040.0));
    let high =
        (1.0 / 40320.0 + r * (1.0 / 362880.0)) + r2 * (1.0 / 3628800.0 + r * (1.0 / 39916800.0));
    (low + r4 * (middle + r4 * high)) * power_of_two
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::random_matrix;

    #[test]
    fn the_exponential_agrees_with_the_standard_library() {
        for x in (0..70_000).map(|step| f64::from(step) * 0.01) {
            assert!((exp_of_minus(x) / (-x).exp() - 1.0).abs() < 1e-13, "at {x}");
        }
    }

    #[test]
    fn matrices_agree_with_the_textbook_formula() {
        let kernel = Kernel { lengths: vec![0.1, 0.7, 5.0], amplitude: 1.0, noise: 0.0 };
        let (left, right) = (random_matrix(23, 3, 1), random_matrix(9, 3, 2));
        let textbook = |shrink: f64| {
            Matrix::from_fn(23, 9, |i, j| {
                let gap = |k: usize| (left[(i, k)] - right[(j, k)]) * shrink / kernel.lengths[k];
                let r = (0..3).map(|k| gap(k).powi(2)).sum::<f64>().sqrt();
                (1.0 + 5f64.sqrt() * r + 5.0 * r * r / 3.0) * (-(5f64.sqrt()) * r).exp()
            })
        };
        let (left, right) = (kernel.scale(&left), kernel.scale(&right));
        assert!((left.correlations(&right) - textbook(1.0)).amax() < 1e-12);
        let weights = Vector::from_fn(9, |row, _| row as f64 - 4.0);
        let sums = left.expansions([(&right, &weights)].into_iter());
        assert!((sums - textbook(1.0) * weights).amax() < 1e-11);
        let both = textbook(1.0) * 0.4 + textbook(4.0) * 0.2;
        assert!((left.two_scales(&right, 0.4, 0.2) - both).amax() < 1e-12);
    }
}
