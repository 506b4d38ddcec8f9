//! The numerics: matrices in, numbers out.
//!
//! Notation: a matrix of points has one point a row. ℓ are the length scales, a the amplitude and
//! s² the noise of a kernel; K is a covariance matrix; g is a ranking function. Lower is better.

pub(crate) mod acquisition;
pub(crate) mod expansion;
pub(crate) mod forest;
pub(crate) mod gp;
pub(crate) mod hypervolume;
pub(crate) mod kernel;
pub(crate) mod likelihood;
pub(crate) mod linear;
pub(crate) mod metric;
pub(crate) mod pooled;
pub(crate) mod rank_svm;
pub(crate) mod ranks;
pub(crate) mod reference_gp;
pub(crate) mod rprop;
pub(crate) mod warp;

pub(crate) type Matrix = nalgebra::DMatrix<f64>;
pub(crate) type Vector = nalgebra::DVector<f64>;

#[cfg(test)]
fn random_matrix(rows: usize, columns: usize, seed: u64) -> Matrix {
    use rand::{RngExt, SeedableRng};
    let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(seed);
    Matrix::from_fn(rows, columns, |_, _| rng.random())
}
