//! The inverse Cholesky factor, with which every later solve is a matrix product.
//!
//! nalgebra multiplies matrices several times faster than it solves triangular systems.

use pulp::{Arch, Simd, WithSimd};

use super::{Matrix, Vector};
use crate::error::{Error, ErrorKind, Result};

/// Below this size a matrix product's set-up costs more than it saves.
const BLOCK: usize = 64;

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
        return Arch::new().dispatch(Elimination(covariance));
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

/// The same by Gaussian elimination. A column holds U's entries above the pivot's row and the Schur
/// complement's from there on, so one sweep over whole vectors updates both.
struct Elimination(Matrix);

impl WithSimd for Elimination {
    type Output = Option<Matrix>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Option<Matrix> {
        let size = self.0.nrows();
        let height = size.next_multiple_of(S::F64_LANES);
        let mut vectors = vec![simd.splat_f64s(0.0); height / S::F64_LANES * size];
        let work: &mut [f64] = pulp::bytemuck::cast_slice_mut(&mut vectors);
        let mut factor = self.0;
        for (padded, column) in work.chunks_mut(height.max(1)).zip(factor.column_iter()) {
            padded[..size].copy_from_slice(column.as_slice());
        }
        for (index, mut finished) in factor.column_iter_mut().enumerate() {
            let (column, later) = work[index * height..].split_at_mut(height);
            let pivot = std::mem::replace(&mut column[index], 1.0);
            if !(pivot > 0.0 && pivot.is_finite()) {
                return None;
            }
            let rate = -pivot.recip();
            for (other, coupling) in later.chunks_exact_mut(height).zip(&column[index + 1..]) {
                let multiple = simd.splat_f64s(rate * coupling);
                for (entry, own) in
                    S::as_mut_simd_f64s(other).0.iter_mut().zip(S::as_simd_f64s(column).0)
                {
                    *entry = simd.mul_add_e_f64s(multiple, *own, *entry);
                }
                other[index] = rate * coupling;
            }
            let (upper, lower) = finished.as_mut_slice().split_at_mut(index + 1);
            let scale = pivot.sqrt().recip();
            upper.iter_mut().zip(&*column).for_each(|(entry, own)| *entry = scale * own);
            lower.fill(0.0);
        }
        Some(factor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::random_matrix;

    #[test]
    fn agrees_with_nalgebra_at_every_block_boundary() {
        for size in (1..20).chain([63, 64, 65, 128, 131]) {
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
