//! Weighted sums of Matérn kernels, and a density estimate that comes with each for little more.

use std::borrow::Borrow;

use super::kernel::{BLOCK, Scaled, matern};
use super::{Matrix, Vector};

/// Some centres xᵢ, each with a coefficient αᵢ and a mark mᵢ.
pub(crate) struct Expansion {
    pub centres: Scaled,
    pub coefficients: Vector,
    pub marks: Vector,
}

/// Some expansions at some points, a row for each point. kᵢ is Matérn(xᵢ, ·).
pub(crate) struct Sums {
    /// Σ αᵢ kᵢ, a column for each expansion.
    pub values: Matrix,
    /// Σ mᵢ kᵢ², likewise. The square makes a narrower kernel with no second exponential.
    pub marks: Matrix,
}

impl Expansion {
    /// A point's sums do not depend on which others come with it.
    pub fn at(&self, points: &Scaled) -> Sums {
        let mut sums = vec![[[0.0; BLOCK]; 2]; points.len().div_ceil(BLOCK)];
        points.pairs(
            &self.centres,
            #[inline(always)]
            |block, centre, squared| {
                let (coefficient, mark) = (self.coefficients[centre], self.marks[centre]);
                let [values, marks] = &mut sums[block];
                for lane in 0..BLOCK {
                    let term = matern(squared[lane]);
                    values[lane] = term.mul_add(coefficient, values[lane]);
                    marks[lane] = (term * term).mul_add(mark, marks[lane]);
                }
            },
        );
        let [values, marks] = [0, 1].map(|part| {
            Matrix::from_fn(points.len(), 1, |row, _| sums[row / BLOCK][part][row % BLOCK])
        });
        Sums { values, marks }
    }
}

impl Sums {
    /// The columns of all `parts`, which are at the same `rows` points.
    pub fn joined(rows: usize, parts: impl IntoIterator<Item: Borrow<Self>>) -> Self {
        let (mut values, mut marks, mut columns) = (Vec::new(), Vec::new(), 0);
        for part in parts {
            let part = part.borrow();
            values.extend_from_slice(part.values.as_slice());
            marks.extend_from_slice(part.marks.as_slice());
            columns += part.values.ncols();
        }
        let [values, marks] = [values, marks].map(|all| Matrix::from_vec(rows, columns, all));
        Self { values, marks }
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

    fn drawn(count: usize, seed: u64) -> Expansion {
        let [coefficients, marks] =
            [1, 2].map(|k| random_matrix(count, 1, seed + k).column(0).into());
        Expansion { centres: scale(&random_matrix(count, 3, seed)), coefficients, marks }
    }

    #[test]
    fn sums_agree_with_products_of_the_kernel_matrix() {
        for (rows, columns) in [(23, 9), (1, 1), (16, 32), (5, 0), (0, 3), (33, 17)] {
            let (points, sets) = (drawn(rows, 1).centres, [drawn(columns, 4), drawn(6, 7)]);
            let sums = Sums::joined(rows, sets.iter().map(|set| set.at(&points)));
            for (column, Expansion { centres, coefficients, marks }) in sets.iter().enumerate() {
                let matrix = points.correlations(centres);
                assert!((sums.values.column(column) - &matrix * coefficients).amax() < 1e-12);
                assert!((sums.marks.column(column) - matrix.map(|k| k * k) * marks).amax() < 1e-12);
            }
        }
    }

    #[test]
    fn a_sum_is_the_same_to_the_bit_in_any_company() {
        let (points, set) = (random_matrix(21, 3, 1), drawn(21, 2));
        for (row, together) in set.at(&scale(&points)).values.iter().enumerate() {
            assert_eq!(set.at(&scale(&points.rows(row, 1).into())).values[0], *together);
        }
    }
}
