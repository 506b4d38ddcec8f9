//! The weights of several outputs side by side in the processor's vectors, and their sums by slot.

use pulp::Simd;
use pulp::bytemuck::{cast, cast_slice, cast_slice_mut};

use super::stumps::Stumps;

/// Keeps a weight from underflowing to 0, from where it could never recover.
const LEAST_WEIGHT: f32 = 1e-25;
/// Sums over this many rows are formed apart, which keeps single precision accurate on any number.
const BATCH: usize = 256;

/// Each array has a lane per output; spare lanes hold 0.
pub(super) struct Block<S: Simd, const VECTORS: usize> {
    simd: S,
    /// By row: u, the weight times the ±1 label.
    weights: Vec<[S::f32s; VECTORS]>,
    /// By slot: twice the sum of sign × u over its rows.
    sums: Vec<[S::f32s; VECTORS]>,
    /// The sum of sign × u over all rows.
    total: [S::f32s; VECTORS],
}

impl<S: Simd, const VECTORS: usize> Block<S, VECTORS> {
    /// `weight` gives u for a row and a lane.
    pub fn new(simd: S, rows: usize, slots: usize, weight: impl Fn(usize, usize) -> f32) -> Self {
        let zeros = [simd.splat_f32s(0.0); VECTORS];
        let mut weights = vec![zeros; rows];
        for (row, vectors) in weights.iter_mut().enumerate() {
            for (lane, cell) in cast_slice_mut::<_, f32>(vectors).iter_mut().enumerate() {
                *cell = weight(row, lane);
            }
        }
        Self { simd, weights, sums: vec![zeros; slots], total: zeros }
    }

    #[inline(always)]
    fn zeros(&self) -> [S::f32s; VECTORS] {
        [self.simd.splat_f32s(0.0); VECTORS]
    }

    /// Builds the sums afresh, with every sign at +1.
    #[inline(always)]
    pub fn sum_up(&mut self, stumps: &Stumps) {
        let mut total = self.zeros();
        self.sums.fill(total);
        for (row, &weights) in self.weights.iter().enumerate() {
            let slots = stumps.slots_of(row);
            add(self.simd, &mut total, weights);
            add_to_slots(self.simd, &mut self.sums, slots, scaled(self.simd, weights, 2.0));
        }
        self.total = total;
    }

    /// Updates the sums after the signs of `rows` have changed.
    #[inline(always)]
    pub fn follow_flip(&mut self, rows: &[u32], signs: &[f32], stumps: &Stumps) {
        let (simd, mut total) = (self.simd, self.total);
        for &row in rows {
            let change = scaled(simd, self.weights[row as usize], 2.0 * signs[row as usize]);
            add(simd, &mut total, change);
            add_to_slots(
                simd,
                &mut self.sums,
                stumps.slots_of(row as usize),
                scaled(simd, change, 2.0),
            );
        }
        self.total = total;
    }

    /// These outputs' share of the edge of the fixed product alone.
    #[inline(always)]
    pub fn constant_edge(&self) -> f32 {
        absolute_sum(self.simd, self.total)
    }

    /// Adds these outputs' share of the edge that each stump would give the fixed product.
    #[inline(always)]
    pub fn add_edges(&self, stumps: &Stumps, edges: &mut [f32]) {
        for run in &stumps.runs {
            let mut balance = self.total;
            for (edge, sum) in edges[run.clone()].iter_mut().zip(&self.sums[run.clone()]) {
                for index in 0..VECTORS {
                    balance[index] = self.simd.sub_f32s(balance[index], sum[index]);
                }
                *edge += absolute_sum(self.simd, balance);
            }
        }
    }

    /// Appends each lane's sum of sign × u to `balances`, and returns the sum of all weights.
    #[inline(always)]
    pub fn weigh(&self, signs: &[f32], balances: &mut Vec<f32>) -> f32 {
        let (simd, mut balance, mut mass) = (self.simd, self.zeros(), self.zeros());
        for (weights, signs) in self.weights.chunks(BATCH).zip(signs.chunks(BATCH)) {
            let (mut own_balance, mut own_mass) = (self.zeros(), self.zeros());
            for (&weights, &sign) in weights.iter().zip(signs) {
                add(simd, &mut own_balance, scaled(simd, weights, sign));
                for index in 0..VECTORS {
                    own_mass[index] =
                        simd.add_f32s(own_mass[index], absolute(simd, weights[index]));
                }
            }
            add(simd, &mut balance, own_balance);
            add(simd, &mut mass, own_mass);
        }
        balances.extend_from_slice(cast_slice(&balance));
        absolute_sum(simd, mass)
    }

    /// Multiplies a weight by `right` where sign × vote agrees with the label, or else by `wrong`.
    #[inline(always)]
    pub fn reweight(&mut self, signs: &[f32], votes: &[f32], [right, wrong]: [f32; 2]) {
        let (simd, mut lanes) = (self.simd, self.zeros());
        cast_slice_mut(&mut lanes).copy_from_slice(votes);
        let (right, wrong) = (simd.splat_u32s(right.to_bits()), simd.splat_u32s(wrong.to_bits()));
        let least = simd.splat_f32s(LEAST_WEIGHT);
        for (weights, &sign) in self.weights.iter_mut().zip(signs) {
            for (weight, vote) in weights.iter_mut().zip(scaled(simd, lanes, sign)) {
                let agrees = simd.greater_than_f32s(simd.mul_f32s(*weight, vote), least);
                *weight = simd.mul_f32s(*weight, cast(simd.select_u32s(agrees, right, wrong)));
            }
        }
    }
}

#[inline(always)]
fn add<S: Simd, const VECTORS: usize>(
    simd: S,
    sum: &mut [S::f32s; VECTORS],
    term: [S::f32s; VECTORS],
) {
    for index in 0..VECTORS {
        sum[index] = simd.add_f32s(sum[index], term[index]);
    }
}

#[inline(always)]
fn add_to_slots<S: Simd, const VECTORS: usize>(
    simd: S,
    sums: &mut [[S::f32s; VECTORS]],
    slots: &[u32],
    term: [S::f32s; VECTORS],
) {
    for &slot in slots {
        add(simd, &mut sums[slot as usize], term);
    }
}

#[inline(always)]
fn scaled<S: Simd, const VECTORS: usize>(
    simd: S,
    mut vectors: [S::f32s; VECTORS],
    by: f32,
) -> [S::f32s; VECTORS] {
    for vector in &mut vectors {
        *vector = simd.mul_f32s(*vector, simd.splat_f32s(by));
    }
    vectors
}

#[inline(always)]
fn absolute_sum<S: Simd, const VECTORS: usize>(simd: S, vectors: [S::f32s; VECTORS]) -> f32 {
    let mut sum = absolute(simd, vectors[0]);
    for &vector in &vectors[1..] {
        sum = simd.add_f32s(sum, absolute(simd, vector));
    }
    simd.reduce_sum_f32s(sum)
}

/// pulp's own `abs_f32s` calls a function that is not inlined, and made boosting four times slower.
#[inline(always)]
fn absolute<S: Simd>(simd: S, vector: S::f32s) -> S::f32s {
    if S::F32_LANES == 1 {
        return cast(cast::<_, f32>(vector).abs());
    }
    cast(simd.and_u32s(cast(vector), simd.splat_u32s(u32::MAX >> 1)))
}
