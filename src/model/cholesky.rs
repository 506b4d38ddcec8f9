//! The Cholesky factor K = L Lᵀ. One forward substitution on blocks of rows makes the factor, the
//! inverse and the posterior's variances, several times faster than nalgebra's triangular solves.

use pulp::{Arch, Simd, WithSimd};

use super::tiles::{Column, PANEL, accumulate, add_multiple, height, load, numbers, store, zeros};
use super::{Matrix, Vector};
use crate::error::{Error, ErrorKind, Result};

/// K is extended by the identity to a whole number of panels.
pub(super) struct Cholesky {
    size: usize,
    /// Panel after panel: −L left of the diagonal, and 1/L on it.
    entries: Vec<[f64; PANEL]>,
}

impl Cholesky {
    /// Factors a covariance matrix by its lower triangle, adding to its diagonal if rounding has
    /// made it indefinite.
    pub fn of(covariance: &Matrix) -> Result<Self> {
        let scale = covariance.trace() / covariance.nrows().max(1) as f64;
        let attempt = |jitter| Arch::new().dispatch(Factor { covariance, jitter: jitter * scale });
        [0.0, 1e-9, 1e-6, 1e-3].into_iter().find_map(attempt).ok_or_else(|| {
            Error::new(ErrorKind::Numerical, "the model does not fit these trials; try `random`")
        })
    }

    /// K⁻¹ b.
    pub fn solve(&self, right: &Vector) -> Vector {
        let mut values = right.as_slice().to_vec();
        values.resize(self.padded(), 0.0);
        for first in self.panels() {
            let (known, own) = values.split_at_mut(first);
            let (left, corner) = self.panel(first).split_at(first);
            let mut sums: [f64; PANEL] = std::array::from_fn(|row| own[row]);
            for (factors, value) in left.iter().zip(known) {
                sums = std::array::from_fn(|row| sums[row] + factors[row] * *value);
            }
            for (pivot, factors) in corner.iter().enumerate() {
                own[pivot] = sums[pivot] * factors[pivot];
                (pivot + 1..PANEL).for_each(|row| sums[row] += factors[row] * own[pivot]);
            }
        }
        for first in self.panels().rev() {
            let (rest, own) = values.split_at_mut(first);
            let (left, corner) = self.panel(first).split_at(first);
            for (pivot, factors) in corner.iter().enumerate().rev() {
                let later: f64 = (pivot + 1..PANEL).map(|row| factors[row] * own[row]).sum();
                own[pivot] = (own[pivot] + later) * factors[pivot];
            }
            let own: [f64; PANEL] = std::array::from_fn(|row| own[row]);
            for (value, factors) in rest.iter_mut().zip(left) {
                *value += factors.iter().zip(own).map(|(factor, x)| factor * x).sum::<f64>();
            }
        }
        values.truncate(self.size);
        values.into()
    }

    pub fn inverse(&self) -> Matrix {
        Arch::new().dispatch(Inverse(self))
    }

    /// kᵀ K⁻¹ k for each row k.
    pub fn quadratic_forms(&self, rows: &Matrix) -> Vector {
        Arch::new().dispatch(Forms { factor: self, rows })
    }

    /// R L⁻ᵀ, whose product with its transpose is R K⁻¹ Rᵀ.
    pub fn whiten(&self, rows: Matrix) -> Matrix {
        Arch::new().dispatch(Whitened { factor: self, rows })
    }

    fn padded(&self) -> usize {
        self.size.next_multiple_of(PANEL)
    }

    /// The first row of each.
    fn panels(&self) -> impl DoubleEndedIterator<Item = usize> + use<> {
        (0..self.size).step_by(PANEL)
    }

    #[inline(always)]
    fn panel(&self, first: usize) -> &[[f64; PANEL]] {
        &self.entries[first * (first / PANEL + 1) / 2..][..first + PANEL]
    }

    /// Turns one panel's columns of some rows R into those of R L⁻ᵀ. The columns to the left are
    /// done, and those before `start` are 0.
    #[inline(always)]
    fn substitute<S: Simd>(&self, simd: S, block: &mut [Column<S>], start: usize, first: usize) {
        let (left, corner) = self.panel(first).split_at(first);
        let (done, rest) = block.split_at_mut(first);
        let own = &mut rest.as_chunks_mut().0[0];
        let mut tile = accumulate(simd, *own, &done[start..], &left[start..]);
        for (pivot, factors) in corner[..PANEL].iter().enumerate() {
            let scale = simd.splat_f64s(factors[pivot]);
            tile[pivot] =
                [simd.mul_f64s(tile[pivot][0], scale), simd.mul_f64s(tile[pivot][1], scale)];
            for later in pivot + 1..PANEL {
                tile[later] = add_multiple(simd, tile[later], tile[pivot], factors[later]);
            }
        }
        *own = tile;
    }
}

/// The first `count` columns of the panel at row `first`, from blocks that are `width` long.
#[inline(always)]
fn gather<S: Simd>(
    blocks: &[Column<S>],
    width: usize,
    first: usize,
    panel: &mut [[f64; PANEL]],
    sign: f64,
) {
    for offset in 0..PANEL {
        let (block, lane) = ((first + offset) / height::<S>(), (first + offset) % height::<S>());
        for (factors, column) in panel.iter_mut().zip(&blocks[block * width..]) {
            factors[offset] = sign * numbers::<S>(column)[lane];
        }
    }
}

struct Factor<'a> {
    covariance: &'a Matrix,
    jitter: f64,
}

impl WithSimd for Factor<'_> {
    type Output = Option<Cholesky>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Option<Cholesky> {
        let Self { covariance, jitter } = self;
        let mut factor = Cholesky { size: covariance.nrows(), entries: Vec::new() };
        let (size, width, height) = (factor.size, factor.padded(), height::<S>());
        factor.entries.reserve(width * (width / PANEL + 1) / 2);
        let mut blocks = zeros(simd, width.div_ceil(height) * width);
        for (row, block) in (0..size).step_by(height).zip(blocks.chunks_mut(width.max(1))) {
            load(simd, covariance, row, &mut block[..width.min(row + height)]);
        }
        for first in factor.panels() {
            let start = factor.entries.len();
            factor.entries.resize(start + first + PANEL, [0.0; PANEL]);
            let (left, corner) = factor.entries[start..].split_at_mut(first);
            gather::<S>(&blocks, width, first, left, -1.0);
            let mut rest = [[0.0; PANEL]; PANEL];
            for (column, entries) in (first..).zip(&mut rest) {
                for (row, entry) in (first..size).zip(entries.iter_mut()) {
                    *entry = if column < size { covariance[(row, column)] } else { 0.0 };
                }
                entries[column - first] += if column < size { jitter } else { 1.0 };
            }
            corner.copy_from_slice(&factor_corner(rest, left)?);
            for block in blocks.chunks_exact_mut(width).skip((first + PANEL) / height) {
                factor.substitute(simd, block, 0, first);
            }
        }
        Some(factor)
    }
}

/// A panel's last columns, from K's there and the panel's others.
#[inline(always)]
fn factor_corner(
    mut rest: [[f64; PANEL]; PANEL],
    left: &[[f64; PANEL]],
) -> Option<[[f64; PANEL]; PANEL]> {
    let remove = |rest: &mut [[f64; PANEL]; PANEL], factors: &[f64; PANEL]| {
        for (column, own) in rest.iter_mut().zip(factors) {
            *column = std::array::from_fn(|row| column[row] - own * factors[row]);
        }
    };
    for factors in left {
        remove(&mut rest, factors);
    }
    let mut corner = rest;
    for (pivot, factors) in corner.iter_mut().enumerate() {
        let square = rest[pivot][pivot];
        if !(square > 0.0 && square.is_finite()) {
            return None;
        }
        let scale = square.sqrt().recip();
        *factors = rest[pivot].map(|entry| -entry * scale);
        remove(&mut rest, factors);
        factors[pivot] = scale;
    }
    Some(corner)
}

struct Forms<'a> {
    factor: &'a Cholesky,
    rows: &'a Matrix,
}

impl WithSimd for Forms<'_> {
    type Output = Vector;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vector {
        let Self { factor, rows } = self;
        let (mut forms, mut block) = (Vec::new(), zeros(simd, factor.padded()));
        for row in (0..rows.nrows()).step_by(height::<S>()) {
            load(simd, rows, row, &mut block);
            for first in factor.panels() {
                factor.substitute(simd, &mut block, 0, first);
            }
            let mut sums = [simd.splat_f64s(0.0); 2];
            for column in &block[..factor.size] {
                for (sum, entry) in sums.iter_mut().zip(column) {
                    *sum = simd.mul_add_e_f64s(*entry, *entry, *sum);
                }
            }
            forms.extend_from_slice(numbers::<S>(&sums));
        }
        forms.truncate(rows.nrows());
        forms.into()
    }
}

struct Whitened<'a> {
    factor: &'a Cholesky,
    rows: Matrix,
}

impl WithSimd for Whitened<'_> {
    type Output = Matrix;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Matrix {
        let Self { factor, mut rows } = self;
        let mut block = zeros(simd, factor.padded());
        for row in (0..rows.nrows()).step_by(height::<S>()) {
            load(simd, &rows, row, &mut block);
            for first in factor.panels() {
                factor.substitute(simd, &mut block, 0, first);
            }
            store(simd, &block, &mut rows, row);
        }
        rows
    }
}

/// U Uᵀ, where U = I L⁻ᵀ is upper triangular.
struct Inverse<'a>(&'a Cholesky);

impl WithSimd for Inverse<'_> {
    type Output = Matrix;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Matrix {
        let Self(factor) = self;
        let (size, width, height) = (factor.size, factor.padded(), height::<S>());
        let mut blocks = zeros(simd, width.div_ceil(height) * width);
        for (row, block) in (0..size).step_by(height).zip(blocks.chunks_mut(width.max(1))) {
            for (lane, column) in block[row..].iter_mut().take(height).enumerate() {
                pulp::bytemuck::cast_slice_mut::<_, f64>(column)[lane] = 1.0;
            }
            let start = row - row % PANEL;
            for first in (start..size).step_by(PANEL) {
                factor.substitute(simd, block, start, first);
            }
        }
        let mut panels = vec![[0.0; PANEL]; width * width / PANEL];
        for (first, panel) in factor.panels().zip(panels.chunks_mut(width.max(1))) {
            gather::<S>(&blocks[first..], width, first, &mut panel[first..], 1.0);
        }
        let (mut inverse, mut sums) = (Matrix::zeros(size, size), zeros(simd, width));
        for (row, block) in (0..size).step_by(height).zip(blocks.chunks(width.max(1))) {
            let tiles = sums.as_chunks_mut().0.iter_mut().zip(panels.chunks_exact(width));
            for (first, (tile, panel)) in factor.panels().zip(tiles) {
                let (nothing, from) = ([[simd.splat_f64s(0.0); 2]; PANEL], row.max(first));
                *tile = accumulate(simd, nothing, &block[from..], &panel[from..]);
            }
            store(simd, &sums, &mut inverse, row);
        }
        inverse
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::random_matrix;

    #[test]
    fn agrees_with_nalgebra_at_every_block_boundary() {
        for size in (0..40).chain([63, 64, 65, 128, 131]) {
            let root = random_matrix(size, size, size as u64);
            let covariance = &root * root.transpose() + Matrix::identity(size, size);
            let reference = covariance.clone().cholesky().unwrap();
            let (rows, right) =
                (random_matrix(21, size, 1), Vector::from_fn(size, |i, _| i as f64));
            let forms = (&rows * reference.solve(&rows.transpose())).diagonal();

            let factor = Cholesky::of(&covariance).unwrap();
            assert!((factor.inverse() - reference.inverse()).amax() < 1e-10);
            assert!((factor.solve(&right) - reference.solve(&right)).amax() < 1e-9);
            assert!((factor.quadratic_forms(&rows) - &forms).amax() < 1e-9);
            let whitened = factor.whiten(rows.clone());
            assert!((whitened * reference.l().transpose() - &rows).amax() < 1e-10);

            let plain = pulp::Scalar;
            let factor = &Factor { covariance: &covariance, jitter: 0.0 }.with_simd(plain).unwrap();
            assert!((Inverse(factor).with_simd(plain) - reference.inverse()).amax() < 1e-10);
            assert!((Forms { factor, rows: &rows }.with_simd(plain) - forms).amax() < 1e-9);
        }
    }

    #[test]
    fn a_singular_matrix_is_repaired_and_nonsense_refused() {
        assert!(Cholesky::of(&Matrix::repeat(20, 20, 1.0)).unwrap().inverse().amax().is_finite());
        assert!(Cholesky::of(&Matrix::repeat(3, 3, f64::NAN)).is_err());
    }
}
