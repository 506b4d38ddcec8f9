//! Weighted sums of Matérn kernels, and a density estimate that comes with each for little more.

use pulp::{Arch, Simd, WithSimd};

use super::kernel::{Scaled, TILE, store};
use super::radial::{Matern, Radial};
use super::{Matrix, Vector};

/// Some centres xᵢ, each with a coefficient αᵢ and a mark mᵢ.
pub(crate) struct Expansion {
    centres: Scaled,
    /// α and m for each centre, then zeros to the end of the last tile.
    weights: Vec<[f64; 2]>,
}

/// Some expansions at some points, a row for each point. kᵢ is Matérn(xᵢ, ·).
pub(crate) struct Sums {
    /// Σ αᵢ kᵢ, a column for each expansion.
    pub values: Matrix,
    /// Σ mᵢ kᵢ², likewise. The square makes a narrower kernel with no second exponential.
    pub marks: Matrix,
}

impl Expansion {
    pub fn new(centres: Scaled, coefficients: &Vector, marks: &Vector) -> Self {
        let mut weights: Vec<_> = coefficients.iter().zip(marks).map(|(&a, &m)| [a, m]).collect();
        weights.resize(centres.len().next_multiple_of(TILE), [0.0; 2]);
        Self { centres, weights }
    }
}

impl Sums {
    /// A point's sums do not depend on which others come with it.
    pub fn at<'a>(points: &Scaled, sets: impl ExactSizeIterator<Item = &'a Expansion>) -> Self {
        Arch::new().dispatch(Summing { points, sets })
    }

    /// The columns of all `parts`, which are at the same `rows` points.
    pub fn joined<'a>(rows: usize, parts: impl Iterator<Item = &'a Self>) -> Self {
        let (mut values, mut marks, mut columns) = (Vec::new(), Vec::new(), 0);
        for part in parts {
            values.extend_from_slice(part.values.as_slice());
            marks.extend_from_slice(part.marks.as_slice());
            columns += part.values.ncols();
        }
        let [values, marks] = [values, marks].map(|all| Matrix::from_vec(rows, columns, all));
        Self { values, marks }
    }
}

struct Summing<'a, I> {
    points: &'a Scaled,
    sets: I,
}

impl<'a, I: ExactSizeIterator<Item = &'a Expansion>> WithSimd for Summing<'_, I> {
    type Output = Sums;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Sums {
        let Self { points, sets } = self;
        let rows = points.len();
        let [mut values, mut marks] = [(); 2].map(|()| Matrix::zeros(rows, sets.len()));
        for (column, set) in sets.enumerate() {
            for row in (0..rows).step_by(S::F64_LANES) {
                let [mut value, mut mark] = [simd.splat_f64s(0.0); 2];
                for (index, weights) in set.weights.as_chunks::<TILE>().0.iter().enumerate() {
                    let distances = points.tile(simd, row, &set.centres, index * TILE);
                    for other in 0..TILE {
                        let term = Matern(1.0).at(simd, distances[other]);
                        let (square, [a, m]) = (simd.mul_f64s(term, term), weights[other]);
                        value = simd.mul_add_e_f64s(term, simd.splat_f64s(a), value);
                        mark = simd.mul_add_e_f64s(square, simd.splat_f64s(m), mark);
                    }
                }
                store(simd, value, &mut values.column_mut(column).as_mut_slice()[row..]);
                store(simd, mark, &mut marks.column_mut(column).as_mut_slice()[row..]);
            }
        }
        Sums { values, marks }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::kernel::Kernel;
    use crate::model::random_matrix;

    fn scale(points: &Matrix) -> Scaled {
        Kernel::unwarped(vec![0.1, 0.7, 5.0], 1.0, 0.0).scale(points)
    }

    fn drawn(count: usize, seed: u64) -> (Scaled, Vector, Vector) {
        let weights = |seed| random_matrix(count, 1, seed).column(0).into();
        (scale(&random_matrix(count, 3, seed)), weights(seed + 1), weights(seed + 2))
    }

    #[test]
    fn sums_agree_with_products_of_the_kernel_matrix() {
        for (rows, columns) in [(23, 9), (1, 1), (8, 16), (5, 0), (0, 3), (33, 7)] {
            let (points, sets) = (drawn(rows, 1).0, [drawn(columns, 4), drawn(6, 7)]);
            let expansions = sets.clone().map(|(at, a, m)| Expansion::new(at, &a, &m));
            let apart = expansions.each_ref().map(|set| Sums::at(&points, [set].into_iter()));
            let joined = Sums::joined(rows, apart.iter());
            for sums in [Sums::at(&points, expansions.iter()), joined] {
                for (column, (centres, coefficients, marks)) in sets.iter().enumerate() {
                    let matrix = points.correlations(centres);
                    assert!((sums.values.column(column) - &matrix * coefficients).amax() < 1e-12);
                    let marked = matrix.component_mul(&matrix) * marks;
                    assert!((sums.marks.column(column) - marked).amax() < 1e-12);
                }
            }
        }
    }

    #[test]
    fn a_sum_is_the_same_to_the_bit_in_any_company() {
        let (points, (centres, coefficients, marks)) = (random_matrix(13, 3, 1), drawn(21, 2));
        let set = Expansion::new(centres, &coefficients, &marks);
        let sums = |at: &Matrix| Sums::at(&scale(at), [&set].into_iter()).values;
        for (row, together) in sums(&points).iter().enumerate() {
            assert_eq!(sums(&points.rows(row, 1).into())[0], *together);
        }
    }
}
