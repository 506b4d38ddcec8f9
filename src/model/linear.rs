//! Products and the Cholesky factor, by faer. nalgebra's are several times slower on small matrices.

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::{DenseSolveCore, Llt, Solve};
use faer::{Accum, MatMut, MatRef, Par, Side};

use super::{Matrix, Vector};
use crate::error::{Error, ErrorKind, Result};

fn view(matrix: &Matrix) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(matrix.as_slice(), matrix.nrows(), matrix.ncols())
}

fn view_mut(matrix: &mut Matrix) -> MatMut<'_, f64> {
    let (rows, columns) = matrix.shape();
    MatMut::from_column_major_slice_mut(matrix.as_mut_slice(), rows, columns)
}

/// `sum` + `left`·`right`ᵀ.
pub(super) fn add_product(mut sum: Matrix, left: &Matrix, right: &Matrix) -> Matrix {
    matmul(view_mut(&mut sum), Accum::Add, view(left), view(right).transpose(), 1.0, Par::Seq);
    sum
}

/// `left`·`right`ᵀ.
pub(super) fn product(left: &Matrix, right: &Matrix) -> Matrix {
    add_product(Matrix::zeros(left.nrows(), right.nrows()), left, right)
}

/// K = L Lᵀ.
pub(crate) struct Cholesky(Llt<f64>);

impl Cholesky {
    /// Adds to the diagonal if rounding has made it indefinite.
    pub fn of(covariance: &Matrix) -> Result<Self> {
        let scale = covariance.trace() / covariance.nrows().max(1) as f64;
        let factor = |matrix: &Matrix| view(matrix).llt(Side::Lower).ok().map(Self);
        let jittered = |jitter: f64| factor(&add_diagonal(covariance.clone(), jitter * scale));
        let found =
            factor(covariance).or_else(|| [1e-9, 1e-6, 1e-3].into_iter().find_map(jittered));
        let message = "the model does not fit these trials; try `random`";
        found.ok_or_else(|| Error::new(ErrorKind::Numerical, message))
    }

    /// K⁻¹ b.
    pub fn solve(&self, right: &Vector) -> Vector {
        let mut solved = right.clone();
        self.0.solve_in_place(faer::ColMut::from_slice_mut(solved.as_mut_slice()));
        solved
    }

    pub fn inverse(&self) -> Matrix {
        let inverse = self.0.inverse();
        Matrix::from_fn(inverse.nrows(), inverse.ncols(), |row, column| inverse[(row, column)])
    }

    /// R L⁻ᵀ, whose product with its transpose is R K⁻¹ Rᵀ.
    pub fn whiten(&self, mut rows: Matrix) -> Matrix {
        self.0.L().solve_lower_triangular_in_place(view_mut(&mut rows).transpose_mut());
        rows
    }

    /// kᵀ K⁻¹ k for each row k.
    pub fn quadratic_forms(&self, rows: Matrix) -> Vector {
        row_squares(&self.whiten(rows))
    }
}

pub(crate) fn add_diagonal(mut matrix: Matrix, value: f64) -> Matrix {
    (0..matrix.nrows()).for_each(|index| matrix[(index, index)] += value);
    matrix
}

/// The squared length of each row.
pub(crate) fn row_squares(matrix: &Matrix) -> Vector {
    let mut sums = vec![0.0; matrix.nrows()];
    for column in matrix.column_iter() {
        sums.iter_mut().zip(column.as_slice()).for_each(|(sum, x)| *sum += x * x);
    }
    sums.into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::random_matrix;

    #[test]
    fn agrees_with_nalgebra() {
        for size in [0, 1, 2, 7, 33, 131] {
            let (root, rows) = (random_matrix(size, size, 0), random_matrix(21, size, 1));
            let covariance = add_diagonal(product(&root, &root), 1.0);
            let reference = add_diagonal(&root * root.transpose(), 1.0).cholesky().unwrap();
            let (factor, right) = (Cholesky::of(&covariance).unwrap(), root.diagonal());
            let forms = (&rows * reference.solve(&rows.transpose())).diagonal();
            assert!((factor.inverse() - reference.inverse()).amax() < 1e-10);
            assert!((factor.solve(&right) - reference.solve(&right)).amax() < 1e-9);
            let whitened = factor.whiten(rows.clone());
            assert!((whitened * reference.l().transpose() - &rows).amax() < 1e-10);
            assert!((factor.quadratic_forms(rows) - forms).amax() < 1e-9);
        }
    }

    #[test]
    fn a_singular_matrix_is_repaired_and_nonsense_refused() {
        assert!(Cholesky::of(&Matrix::repeat(20, 20, 1.0)).unwrap().inverse().amax().is_finite());
        assert!(Cholesky::of(&Matrix::repeat(3, 3, f64::NAN)).is_err());
    }
}
