//! The Matérn 5/2 kernel between sets of points, with the widest SIMD at hand.

use pulp::{Arch, Simd, WithSimd};

use super::Matrix;
use super::radial::{Matern, Radial, Squared};

/// Points are stored in blocks of this many, which fill whole vectors on any processor.
const BLOCK: usize = 8;
/// So many points meet each vector of others at once, so that their long sums overlap in time.
pub(super) const TILE: usize = 4;

/// a·Matérn(ℓ) with noise s², perhaps on warped columns.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Kernel {
    pub lengths: Vec<f64>,
    /// Empty, or a b for each column, which takes x to x/(x + b (1 − x)). That stretches the end of
    /// a range where a parameter matters, and shrinks the other.
    pub warps: Vec<f64>,
    pub amplitude: f64,
    pub noise: f64,
}

impl Kernel {
    pub fn unwarped(lengths: Vec<f64>, amplitude: f64, noise: f64) -> Self {
        Self { lengths, warps: Vec::new(), amplitude, noise }
    }

    /// Points in the units of the length scales, in which the distance between two is √5·r.
    pub fn scale(&self, points: &Matrix) -> Scaled {
        let (len, width) = points.shape();
        let mut blocks = vec![[0.0; BLOCK]; len.div_ceil(BLOCK) * width];
        for (axis, column) in points.column_iter().enumerate() {
            let (factor, warp) = (5f64.sqrt() / self.lengths[axis], self.warps.get(axis));
            for (index, part) in column.as_slice().chunks(BLOCK).enumerate() {
                for (scaled, &x) in blocks[index * width + axis].iter_mut().zip(part) {
                    // What lies beyond the range keeps its distance from it.
                    let inside = x.clamp(0.0, 1.0);
                    let warped = |b: &f64| inside / (inside + b * (1.0 - inside)) + (x - inside);
                    *scaled = (warp.map_or(x, warped) - 0.5) * factor;
                }
            }
        }
        Scaled { blocks, len, width }
    }

    /// The slope of a scaled coordinate in the log b of its column.
    pub(super) fn warp_slope(&self, column: usize, scaled: f64) -> f64 {
        let factor = 5f64.sqrt() / self.lengths[column];
        let warped = (scaled / factor + 0.5).clamp(0.0, 1.0);
        -factor * warped * (1.0 - warped)
    }
}

#[derive(Clone)]
pub(crate) struct Scaled {
    /// Block after block, and within one axis after axis. The last is filled up with zeros.
    blocks: Vec<[f64; BLOCK]>,
    len: usize,
    width: usize,
}

impl Scaled {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn coordinates(&self) -> Matrix {
        let mut entries = Vec::with_capacity(self.len * self.width + BLOCK);
        for axis in 0..self.width {
            self.blocks.iter().skip(axis).step_by(self.width).for_each(|own| entries.extend(own));
            entries.truncate((axis + 1) * self.len);
        }
        Matrix::from_vec(self.len, self.width, entries)
    }

    #[inline(always)]
    fn block_of(&self, row: usize) -> &[[f64; BLOCK]] {
        &self.blocks[row / BLOCK * self.width..][..self.width]
    }

    /// One row for each of these points and one column for each of the others.
    pub(super) fn table(&self, others: &Self, function: impl Radial) -> Matrix {
        Arch::new().dispatch(Table { rows: self, columns: others, function })
    }

    pub fn squared_distances(&self, others: &Self) -> Matrix {
        self.table(others, Squared)
    }

    /// Matérn(ℓ) with amplitude 1.
    pub fn correlations(&self, others: &Self) -> Matrix {
        self.table(others, Matern(1.0))
    }

    /// The squared distances from one vector of these points, starting at `row`, to a tile of
    /// others, starting at `first`.
    #[inline(always)]
    pub(super) fn tile<S: Simd>(
        &self,
        simd: S,
        row: usize,
        others: &Self,
        first: usize,
    ) -> [S::f64s; TILE] {
        let mut sums = [simd.splat_f64s(0.0); TILE];
        for (ours, theirs) in self.block_of(row).iter().zip(others.block_of(first)) {
            let own = S::as_simd_f64s(ours).0[row % BLOCK / S::F64_LANES];
            for (sum, other) in
                sums.iter_mut().zip(&theirs.as_chunks::<TILE>().0[first % BLOCK / TILE])
            {
                let gap = simd.sub_f64s(own, simd.splat_f64s(*other));
                *sum = simd.mul_add_e_f64s(gap, gap, *sum);
            }
        }
        sums
    }
}

struct Table<'a, F> {
    rows: &'a Scaled,
    columns: &'a Scaled,
    function: F,
}

impl<F: Radial> WithSimd for Table<'_, F> {
    type Output = Matrix;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Matrix {
        let Self { rows, columns, function } = self;
        let height = rows.len;
        let mut entries = vec![0.0; height * columns.len.next_multiple_of(TILE)];
        for first in (0..columns.len).step_by(TILE) {
            for row in (0..height).step_by(S::F64_LANES) {
                let mut values = rows.tile(simd, row, columns, first);
                for value in &mut values {
                    *value = function.at(simd, *value);
                }
                for (column, value) in (first..).zip(values) {
                    store(simd, value, &mut entries[column * height..][row..height]);
                }
            }
        }
        entries.truncate(height * columns.len);
        Matrix::from_vec(height, columns.len, entries)
    }
}

/// As many lanes as fit.
#[inline(always)]
pub(super) fn store<S: Simd>(simd: S, value: S::f64s, target: &mut [f64]) {
    match S::as_mut_simd_f64s(target) {
        ([whole, ..], _) => *whole = value,
        (_, part) => simd.partial_store_f64s(part, value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::random_matrix;

    fn kernel() -> Kernel {
        Kernel::unwarped(vec![0.1, 0.7, 5.0], 1.0, 0.0)
    }

    #[test]
    fn matrices_agree_with_the_textbook_formula() {
        let kernel = kernel();
        for (rows, columns) in [(23, 9), (1, 1), (8, 16), (5, 0), (0, 3), (33, 7)] {
            let (left, right) = (random_matrix(rows, 3, 1), random_matrix(columns, 3, 2));
            let textbook = {
                Matrix::from_fn(rows, columns, |i, j| {
                    let gap = |k| (left[(i, k)] - right[(j, k)]) / kernel.lengths[k];
                    let r = (0..3).map(|k| gap(k).powi(2)).sum::<f64>().sqrt();
                    (1.0 + 5f64.sqrt() * r + 5.0 * r * r / 3.0) * (-(5f64.sqrt()) * r).exp()
                })
            };
            let (left, right) = (kernel.scale(&left), kernel.scale(&right));
            assert!((left.correlations(&right) - &textbook).amax() < 1e-12);
            let without_simd = Table { rows: &left, columns: &right, function: Matern(1.0) };
            assert!((without_simd.with_simd(pulp::Scalar) - &textbook).amax() < 1e-12);
        }
    }
}
