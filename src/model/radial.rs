//! Functions of a squared distance, on SIMD vectors. A distance d is √5 times that in length scales.

use std::f64::consts::{LN_2, LOG2_E};

use pulp::Simd;

/// A trait, since a closure would not always be inlined into the code compiled for AVX.
pub(super) trait Radial: Copy {
    fn at<S: Simd>(self, simd: S, squared: S::f64s) -> S::f64s;
}

/// d².
#[derive(Clone, Copy)]
pub(super) struct Squared;

/// a·Matérn(ℓ) = a (1 + d + d²/3) e⁻ᵈ.
#[derive(Clone, Copy)]
pub(super) struct Matern(pub f64);

/// a (1 + d) e⁻ᵈ/3, which times a column's squared difference is the slope of that in its log ℓ.
#[derive(Clone, Copy)]
pub(super) struct Slope(pub f64);

impl Radial for Squared {
    #[inline(always)]
    fn at<S: Simd>(self, _: S, squared: S::f64s) -> S::f64s {
        squared
    }
}

impl Radial for Matern {
    #[inline(always)]
    fn at<S: Simd>(self, simd: S, squared: S::f64s) -> S::f64s {
        let (distance, decay) = distance_and_decay(simd, squared);
        simd.mul_f64s(polynomial(simd, distance, [self.0, self.0, self.0 / 3.0]), decay)
    }
}

impl Radial for Slope {
    #[inline(always)]
    fn at<S: Simd>(self, simd: S, squared: S::f64s) -> S::f64s {
        let (distance, decay) = distance_and_decay(simd, squared);
        simd.mul_f64s(polynomial(simd, distance, [self.0 / 3.0; 2]), decay)
    }
}

/// By Horner's rule. The constant comes first.
#[inline(always)]
fn polynomial<S: Simd, const TERMS: usize>(simd: S, x: S::f64s, factors: [f64; TERMS]) -> S::f64s {
    let mut sum = simd.splat_f64s(factors[TERMS - 1]);
    for index in (0..TERMS - 1).rev() {
        sum = simd.mul_add_e_f64s(sum, x, simd.splat_f64s(factors[index]));
    }
    sum
}

/// d and e⁻ᵈ, with no branch or table.
#[inline(always)]
fn distance_and_decay<S: Simd>(simd: S, squared: S::f64s) -> (S::f64s, S::f64s) {
    /// exp(−4·100) is nothing, yet far from the subnormal numbers, which are slow.
    const FARTHEST: f64 = 100.0;
    /// Adding this rounds to a whole number k, and leaves the exponent of 2ᵏ in the low bits.
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64 + 1023.0;
    /// Taylor's series of e⁻ʳ, for |r| ≤ ½ ln 2, as three series in r³, which overlap in time.
    const SERIES: [[f64; 4]; 3] = {
        let (mut terms, mut power) = ([[1.0; 4]; 3], 1);
        while power < 12 {
            terms[power % 3][power / 3] = -terms[(power - 1) % 3][(power - 1) / 3] / power as f64;
            power += 1;
        }
        terms
    };
    let distance = simd.sqrt_f64s(simd.min_f64s(simd.splat_f64s(FARTHEST * FARTHEST), squared));
    let shifted = polynomial(simd, distance, [ROUNDER, -LOG2_E]);
    let exponent = simd.mul_u64s(simd.transmute_u64s_f64s(shifted), simd.splat_u64s(1 << 52));
    let whole = simd.sub_f64s(shifted, simd.splat_f64s(ROUNDER));
    let rest = simd.mul_add_e_f64s(whole, simd.splat_f64s(LN_2), distance);
    let square = simd.mul_f64s(rest, rest);
    let cube = simd.mul_f64s(square, rest);
    let sum = simd.mul_add_e_f64s(
        polynomial(simd, cube, SERIES[1]),
        rest,
        polynomial(simd, cube, SERIES[0]),
    );
    let sum = simd.mul_add_e_f64s(polynomial(simd, cube, SERIES[2]), square, sum);
    (distance, simd.mul_f64s(sum, simd.transmute_f64s_u64s(exponent)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exponential_agrees_with_the_standard_library() {
        for x in (0..100_000).map(|step| f64::from(step) * 0.001) {
            let (distance, decay) = distance_and_decay(pulp::Scalar, x * x);
            assert!((decay / (-distance).exp() - 1.0).abs() < 1e-13, "at {x}");
        }
    }
}
