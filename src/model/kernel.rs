//! The Matérn 5/2 kernel between sets of points, with the widest SIMD at hand.

use std::f64::consts::{LN_2, LOG2_E};

use pulp::{Arch, Simd, WithSimd};

use super::Matrix;

/// Points are stored in blocks of this many, which fill whole vectors on any processor.
pub(super) const BLOCK: usize = 8;
pub(super) type Lanes = [f64; BLOCK];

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
    #[cfg(test)]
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
    blocks: Vec<Lanes>,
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

    /// Visits the squared distances from each block of these points to each of the others.
    pub(super) fn pairs(&self, others: &Self, visit: impl FnMut(usize, usize, Lanes)) {
        Arch::new().dispatch(Pairs(self, others, visit));
    }

    /// A function of the squared distance, with a row for each of these points and a column for each
    /// of the others.
    pub(super) fn table(&self, others: &Self, function: impl Fn(f64) -> f64) -> Matrix {
        let mut table = Matrix::zeros(self.len, others.len);
        let entries = table.as_mut_slice();
        self.pairs(
            others,
            #[inline(always)]
            |block, other, mut values| {
                for value in &mut values {
                    *value = function(*value);
                }
                let column = &mut entries[other * self.len..][block * BLOCK..self.len];
                match column.first_chunk_mut() {
                    Some(whole) => *whole = values,
                    None => column.copy_from_slice(&values[..column.len()]),
                }
            },
        );
        table
    }

    pub fn squared_distances(&self, others: &Self) -> Matrix {
        self.table(others, |squared| squared)
    }

    /// Matérn(ℓ) with amplitude 1.
    pub fn correlations(&self, others: &Self) -> Matrix {
        self.table(others, matern)
    }
}

/// Only what is inlined here is compiled for the processor at hand, and a plain closure might not be.
struct Pairs<'a, F>(&'a Scaled, &'a Scaled, F);

impl<F: FnMut(usize, usize, Lanes)> WithSimd for Pairs<'_, F> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(points, others, mut visit) = self;
        for (block, ours) in points.blocks.chunks_exact(points.width.max(1)).enumerate() {
            // A whole block of the others at once, so that their long sums overlap in time.
            for first in (0..others.len).step_by(BLOCK) {
                let mut tile = [[0.0; BLOCK]; BLOCK];
                for (xs, ys) in ours.iter().zip(&others.blocks[first / BLOCK * others.width..]) {
                    for (sums, &y) in tile.iter_mut().zip(ys) {
                        let sums = S::as_mut_simd_f64s(sums).0;
                        for (sum, x) in sums.iter_mut().zip(S::as_simd_f64s(xs).0) {
                            let gap = simd.sub_f64s(*x, simd.splat_f64s(y));
                            *sum = simd.mul_add_e_f64s(gap, gap, *sum);
                        }
                    }
                }
                for (other, sums) in (first..others.len).zip(tile) {
                    visit(block, other, sums);
                }
            }
        }
    }
}

/// (1 + d + d²/3) e⁻ᵈ, from d².
#[inline(always)]
pub(super) fn matern(squared: f64) -> f64 {
    let (distance, decay) = distance_and_decay(squared);
    distance.mul_add(distance.mul_add(1.0 / 3.0, 1.0), 1.0) * decay
}

/// (1 + d) e⁻ᵈ/3, which times a column's squared difference is the slope of that in its log ℓ.
#[inline(always)]
pub(super) fn matern_slope(squared: f64) -> f64 {
    let (distance, decay) = distance_and_decay(squared);
    distance.mul_add(1.0 / 3.0, 1.0 / 3.0) * decay
}

/// d and e⁻ᵈ. The standard library's exponential is a call, which would keep a loop out of vectors.
#[inline(always)]
fn distance_and_decay(squared: f64) -> (f64, f64) {
    /// Adding this rounds to a whole number k, and leaves the exponent of 2ᵏ in the low bits.
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64 + 1023.0;
    const FACTORIALS: [f64; 12] =
        [39916800., 3628800., 362880., 40320., 5040., 720., 120., 24., 6., 2., 1., 1.];
    // exp(−4·100) is nothing, yet far from the subnormal numbers, which are slow.
    let distance = if squared < 1e4 { squared } else { 1e4 }.sqrt();
    let shifted = distance.mul_add(-LOG2_E, ROUNDER);
    let (rest, mut series) = ((shifted - ROUNDER).mul_add(-LN_2, -distance), 0.0f64);
    for factorial in FACTORIALS {
        series = series.mul_add(rest, factorial.recip());
    }
    (distance, series * f64::from_bits(shifted.to_bits() << 52))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::random_matrix;

    #[test]
    fn the_exponential_agrees_with_the_standard_library() {
        for x in (0..100_000).map(|step| f64::from(step) * 0.001) {
            assert!((distance_and_decay(x * x).1 / (-x).exp() - 1.0).abs() < 1e-13, "at {x}");
        }
    }

    #[test]
    fn matrices_agree_with_the_textbook_formula() {
        let kernel = Kernel::unwarped(vec![0.1, 0.7, 5.0], 1.0, 0.0);
        for (rows, columns) in [(23, 9), (1, 1), (16, 32), (5, 0), (0, 3), (33, 17)] {
            let (left, right) = (random_matrix(rows, 3, 1), random_matrix(columns, 3, 2));
            let textbook = Matrix::from_fn(rows, columns, |i, j| {
                let gap = |k| (left[(i, k)] - right[(j, k)]) / kernel.lengths[k];
                let r = (0..3).map(|k| gap(k).powi(2)).sum::<f64>().sqrt();
                (1.0 + 5f64.sqrt() * r + 5.0 * r * r / 3.0) * (-(5f64.sqrt()) * r).exp()
            });
            let (left, right) = (kernel.scale(&left), kernel.scale(&right));
            assert!((left.correlations(&right) - &textbook).amax() < 1e-12);
            let mut without_simd = Matrix::zeros(rows.next_multiple_of(BLOCK), columns);
            let store = |block: usize, other: usize, squared: Lanes| {
                let mut part = without_simd.view_mut((block * BLOCK, other), (BLOCK, 1));
                part.copy_from_slice(&squared.map(matern));
            };
            Pairs(&left, &right, store).with_simd(pulp::Scalar);
            assert!((without_simd.rows(0, rows) - textbook).amax() < 1e-12);
        }
    }
}
