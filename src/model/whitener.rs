//! The inverse Cholesky factor, with which every later solve is a matrix product.
//!
//! nalgebra multiplies matrices several times faster than it solves triangular systems.

use super::{Matrix, Vector};
use crate::error::{Error, ErrorKind, Result};

/// Below this size a matrix product's set-up costs more than it saves.
const BLOCK: usize = 14;

/// The upper triangular U with K⁻¹ = U Uᵀ.
pub(super) struct Whitener(Matrix);

impl Whitener {
    /// Factors a covariance matrix, adding to its diagonal if rounding has made it indefinite.
    pub fn of(covariance: &Matrix) -> Result<Self> {
        let size = covariance.nrows();
        let scale = covariance.trace() / size.max(1) as f64;
        let attempt = |jitter: f64| {
            let mut work = covariance.clone();
            (0..size).for_each(|index| work[(index, index)] += jitter * scale);
            inverse_factor(work)
        };
        [0.0, 1e-9, 1e-6, 1e-3].into_iter().find_map(attempt).map(Self).ok_or_else(|| {
            Error::new(ErrorKind::Numerical, "the model does not fit these trials; try `random`")
        })
    }

    /// K⁻¹ b.
    pub fn solve(&self, right: &Vector) -> Vector {
        &self.0 * self.0.tr_mul(right)
    }

    pub fn inverse(&self) -> Matrix {
        &self.0 * self.0.transpose()
    }

    pub fn log_determinant(&self) -> f64 {
        -2.0 * self.0.diagonal().iter().map(|entry| entry.ln()).sum::<f64>()
    }

    /// kᵀ K⁻¹ k for each row k.
    pub fn quadratic_forms(&self, rows: &Matrix) -> Vector {
        // Going by blocks of columns skips most of the zeros below the diagonal.
        const COLUMNS: usize = 32;
        let mut forms = Vector::zeros(rows.nrows());
        for start in (0..self.0.ncols()).step_by(COLUMNS) {
            let end = (start + COLUMNS).min(self.0.ncols());
            let whitened = rows.columns(0, end) * self.0.view((0, start), (end, end - start));
            for column in whitened.as_slice().chunks_exact(rows.nrows().max(1)) {
                forms.as_mut_slice().iter_mut().zip(column).for_each(|(sum, x)| *sum += x * x);
            }
        }
        forms
    }
}

/// With K = [A B; Bᵀ C] and R = U_Aᵀ B: U = [U_A, −U_A R U_S; 0, U_S], where S = C − Rᵀ R.
fn inverse_factor(covariance: Matrix) -> Option<Matrix> {
    let size = covariance.nrows();
    if size <= BLOCK {
        return small_inverse_factor(covariance);
    }
    let (head, tail) = (size / 2, size - size / 2);
    let first = inverse_factor(covariance.view((0, 0), (head, head)).into_owned())?;
    let coupling_transposed = covariance.view((head, 0), (tail, head)) * &first;
    let coupling = coupling_transposed.transpose();
    let mut schur = covariance.view((head, head), (tail, tail)).into_owned();
    schur.gemm(-1.0, &coupling_transposed, &coupling, 1.0);
    let second = inverse_factor(schur)?;

    let mut factor = covariance;
    factor.view_mut((0, head), (head, tail)).gemm(-1.0, &(&first * coupling), &second, 0.0);
    factor.view_mut((head, 0), (tail, head)).fill(0.0);
    factor.view_mut((0, 0), (head, head)).copy_from(&first);
    factor.view_mut((head, head), (tail, tail)).copy_from(&second);
    Some(factor)
}

/// The same recurrence a column at a time, each column of K giving way to that of U.
fn small_inverse_factor(mut matrix: Matrix) -> Option<Matrix> {
    let size = matrix.nrows();
    for index in 0..size {
        let (done, rest) = matrix.as_mut_slice().split_at_mut(index * size);
        let column = &mut rest[..size];
        let mut pivot = column[index];
        let mut solved = [0.0; BLOCK];
        for (length, earlier) in (1..).zip(done.chunks_exact(size)) {
            let earlier = &earlier[..length];
            let coupling: f64 = earlier.iter().zip(&*column).map(|(u, k)| u * k).sum();
            pivot -= coupling * coupling;
            solved.iter_mut().zip(earlier).for_each(|(sum, u)| *sum -= coupling * u);
        }
        if !(pivot > 0.0 && pivot.is_finite()) {
            return None;
        }
        solved[index] = 1.0;
        let scale = pivot.sqrt().recip();
        column.iter_mut().zip(solved).for_each(|(u, sum)| *u = sum * scale);
    }
    Some(matrix)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::random_matrix;

    #[test]
    fn agrees_with_nalgebra_at_every_block_boundary() {
        for size in (1..40).chain([64, 65, 131]) {
            let root = random_matrix(size, size, size as u64);
            let covariance = &root * root.transpose() + Matrix::identity(size, size);
            let reference = covariance.clone().cholesky().unwrap();
            let whitener = Whitener::of(&covariance).unwrap();
            assert!((whitener.inverse() - reference.inverse()).amax() < 1e-10);
            assert!((whitener.log_determinant() - reference.ln_determinant()).abs() < 1e-9);
            let rows = random_matrix(5, size, 1);
            let forms = (&rows * reference.solve(&rows.transpose())).diagonal();
            assert!((whitener.quadratic_forms(&rows) - forms).amax() < 1e-9);
        }
    }

    #[test]
    fn a_singular_matrix_is_repaired_and_nonsense_refused() {
        assert!(Whitener::of(&Matrix::repeat(20, 20, 1.0)).unwrap().inverse().amax().is_finite());
        assert!(Whitener::of(&Matrix::repeat(3, 3, f64::NAN)).is_err());
    }
}
