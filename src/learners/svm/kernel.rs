//! Rows of the kernel exp(−γ‖x − x′‖²), on the vector units found at run time.

use libsvm_rs::cache::Cache;
use libsvm_rs::qmatrix::QMatrix;
use pulp::{Arch, Simd, WithSimd};

use super::features::Features;

/// The most that one thread keeps of the kernel matrix.
const CACHE_BYTES: usize = 80 << 20;

/// The solver's matrix yᵢ yⱼ k(xᵢ, xⱼ), computed by the row on demand. It is held in single
/// precision, as in LIBSVM.
pub(super) struct SignedKernel {
    features: Features,
    signs: Vec<f32>,
    gamma: f32,
    cache: Cache,
    diagonal: Vec<f64>,
}

impl SignedKernel {
    pub fn new(features: Features, labels: &[i8], gamma: f64) -> Self {
        Self {
            features,
            signs: labels.iter().map(|&label| f32::from(label)).collect(),
            gamma: gamma as f32,
            cache: Cache::new(labels.len(), CACHE_BYTES),
            diagonal: vec![1.0; labels.len()],
        }
    }
}

impl QMatrix for SignedKernel {
    fn get_q(&mut self, row: usize, length: usize) -> &[f32] {
        let (values, known) = self.cache.get_data(row, length);
        if known < length {
            let (to, out) = (&self.features, &mut values[known..length]);
            let distances = Distances { to, start: known, from: to, row, out };
            Arch::new().dispatch(SignedRow { distances, signs: &self.signs, gamma: self.gamma });
        }
        &values[..length]
    }

    fn get_qd(&self) -> &[f64] {
        &self.diagonal
    }

    fn swap_index(&mut self, a: usize, b: usize) {
        self.cache.swap_index(a, b);
        self.features.swap(a, b);
        self.signs.swap(a, b);
    }
}

/// The kernel between `row` of `from` and the `count` rows of `to`. Predictions need double
/// precision, since a large `c` multiplies any rounding error.
pub(super) fn precise_row(
    to: &Features,
    count: usize,
    from: &Features,
    row: usize,
    gamma: f64,
) -> Vec<f64> {
    let mut distances = vec![0.0; count];
    Arch::new().dispatch(Distances { to, start: 0, from, row, out: &mut distances });
    // `exp` takes a slow path to report an underflow.
    let decay = |exponent: f64| if exponent < 700.0 { (-exponent).exp() } else { 0.0 };
    distances.iter().map(|&squared| decay(gamma * f64::from(squared))).collect()
}

struct Distances<'a> {
    to: &'a Features,
    start: usize,
    from: &'a Features,
    row: usize,
    out: &'a mut [f32],
}

impl WithSimd for Distances<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        self.to.squared_distances(self.start, self.from, self.row, self.out);
    }
}

struct SignedRow<'a> {
    distances: Distances<'a>,
    signs: &'a [f32],
    gamma: f32,
}

impl WithSimd for SignedRow<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Distances { to, start, from, row, out } = self.distances;
        to.squared_distances(start, from, row, out);
        let own_sign = self.signs[row];
        for (value, sign) in out.iter_mut().zip(&self.signs[start..]) {
            *value = own_sign * sign * decay(self.gamma * *value);
        }
    }
}

/// exp(−x) for x ≥ 0, as 2ⁿ exp(r) with |r| ≤ ½ ln 2. Unlike the standard library's, it vectorises.
#[inline(always)]
fn decay(x: f32) -> f32 {
    const LARGEST: f32 = 80.0;
    /// Adding this rounds to a whole number, which is then in the low bits.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    /// ln 2 in two parts, the first so short that its multiples are exact.
    const LN_2: [f32; 2] = [355.0 / 512.0, (std::f64::consts::LN_2 - 355.0 / 512.0) as f32];
    let rounded = ROUNDER - x * std::f32::consts::LOG2_E;
    let n = rounded - ROUNDER;
    let r = -x - n * LN_2[0] - n * LN_2[1];
    let mut series = 1.0 / 5040.0;
    for term in [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series * r + term;
    }
    let power = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    if x < LARGEST { series * power } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::decay;

    #[test]
    fn decay_is_exp_to_single_precision() {
        for x in (0..20_000).map(|step| 79.9 * 0.999_f32.powi(step)) {
            let ratio = f64::from(decay(x)) / (-f64::from(x)).exp();
            assert!((ratio - 1.0).abs() < 2e-7, "{x}: {ratio}");
        }
        assert_eq!([0.0, 81.0, 1e30, f32::INFINITY].map(decay), [1.0, 0.0, 0.0, 0.0]);
    }
}
