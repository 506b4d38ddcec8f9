//! The hot loop, a Matérn matrix, beside what this processor can do on one core.

use std::hint::black_box;
use std::time::Instant;

use pulp::{Arch, Simd, WithSimd};

// The kernel is private to the library, so its source is compiled in, with parts that go unused.
#[allow(dead_code, unused_imports)]
#[path = "../src/model/kernel.rs"]
mod kernel;

type Matrix = nalgebra::DMatrix<f64>;

mod model {
    use rand::{RngExt, SeedableRng};

    pub fn random_matrix(rows: usize, columns: usize, seed: u64) -> super::Matrix {
        let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(seed);
        super::Matrix::from_fn(rows, columns, |_, _| rng.random())
    }
}

/// Independent chains of multiply-adds that never leave the registers. Gives how many it did.
struct MultiplyAdds;

impl WithSimd for MultiplyAdds {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        const ROUNDS: usize = 10_000;
        let half = simd.splat_f64s(black_box(0.5));
        let mut chains = black_box([half; 12]);
        for _ in 0..ROUNDS {
            for chain in &mut chains {
                *chain = simd.mul_add_e_f64s(*chain, half, half);
            }
        }
        ROUNDS * size_of_val(&black_box(chains)) / size_of::<f64>()
    }
}

/// The best of many runs, per unit of the work that a run reports.
fn nanoseconds(mut work: impl FnMut() -> usize) -> f64 {
    let time = |_| {
        let start = Instant::now();
        let units = work();
        1e9 * start.elapsed().as_secs_f64() / units as f64
    };
    (0..2_000).map(time).fold(f64::INFINITY, f64::min)
}

fn main() {
    let kernel = kernel::Kernel::unwarped(vec![0.7; 8], 1.0, 0.0);
    let [left, right] = [768, 50].map(|rows| kernel.scale(&model::random_matrix(rows, 8, 0)));
    let operation = nanoseconds(|| Arch::new().dispatch(MultiplyAdds));
    println!("peak: {:.0} GFLOP/s", 2.0 / operation);
    let distances = nanoseconds(|| black_box(left.squared_distances(&right)).len());
    let whole = nanoseconds(|| black_box(left.correlations(&right)).len());
    // With fused multiply-adds an entry needs 16 operations for its distance, and about 20 for the rest.
    for (step, time, operations) in
        [("distance", distances, 16.0), ("Matérn", whole - distances, 20.0)]
    {
        println!("{step}: {time:.2} ns an entry; the limit is {:.2} ns", operations * operation);
    }
}
