//! The rounds of AdaBoost.MH with products of stumps (Kégl and Busa-Fekete, 2009).
//!
//! With u = weight × label for each row i and class k, a product φ with the best votes has the edge
//! Σₖ |Σᵢ uᵢₖ φ(i)|. So the votes can wait until φ is known, and refitting a factor only changes the
//! signs of some rows. The sums of u per slot are built once a round, and then updated for just
//! those rows.

use std::array::from_fn;

use super::stumps::{Stump, Stumps};

/// Edges that differ by less than this differ by rounding.
const LEAST_GROWTH: f32 = 1e-5;
/// Keeps α finite when a product makes no mistake.
const LARGEST_EDGE: f64 = 1.0 - 1e-6;
/// Keeps a weight from underflowing to 0, from where it could never recover.
const LEAST_WEIGHT: f32 = 1e-25;

/// One base classifier.
pub(super) struct Product {
    /// None for a constant.
    pub factors: Vec<Stump>,
    /// ±α for each output.
    pub votes: Vec<f32>,
}

/// Boosts for up to `iterations` rounds. Output k learns whether a row's label is k.
pub(super) fn boost(
    stumps: &Stumps,
    labels: &[usize],
    outputs: usize,
    iterations: usize,
    terms: usize,
) -> Vec<Product> {
    let run = match outputs {
        1 => Booster::<1>::run,
        2..=4 => Booster::<4>::run,
        5..=8 => Booster::<8>::run,
        9..=16 => Booster::<16>::run,
        _ => Booster::<32>::run,
    };
    run(stumps, labels, outputs, iterations, terms)
}

/// Up to `LANES` outputs side by side, for the processor's vector units. Spare lanes hold 0.
struct Block<const LANES: usize> {
    /// By row: u.
    weights: Vec<[f32; LANES]>,
    /// By slot: twice the sum of sign × u over its rows.
    sums: Vec<[f32; LANES]>,
    /// The sum of sign × u over all rows.
    total: [f32; LANES],
}

struct Booster<'a, const LANES: usize> {
    stumps: &'a Stumps,
    outputs: usize,
    blocks: Vec<Block<LANES>>,
    /// By row: the product of the factors that are held fixed.
    signs: Vec<f32>,
    /// By slot.
    edges: Vec<f32>,
}

// Everything is inlined into `run`, so that it is compiled for the vector units found at run time.
impl<'a, const LANES: usize> Booster<'a, LANES> {
    fn run(
        stumps: &Stumps,
        labels: &[usize],
        outputs: usize,
        iterations: usize,
        terms: usize,
    ) -> Vec<Product> {
        let mut booster = Booster::<LANES>::new(stumps, labels, outputs);
        let mut products = Vec::new();
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                for _ in 0..iterations {
                    let slots = booster.fit_product(terms);
                    let (product, edge) = booster.accept(&slots);
                    products.push(product);
                    // With no edge or a perfect one, the weights stay and the round would repeat.
                    if !(f64::from(LEAST_GROWTH)..LARGEST_EDGE).contains(&edge) {
                        break;
                    }
                }
            },
        );
        products
    }

    /// A row's own class starts with as much weight as all the others together.
    fn new(stumps: &'a Stumps, labels: &[usize], outputs: usize) -> Self {
        let own = if outputs == 1 { 1.0 } else { 0.5 } / labels.len() as f32;
        let other = -own / (outputs - 1).max(1) as f32;
        let start = |label: usize, output: usize| match output {
            _ if output >= outputs => 0.0,
            _ if output == label => own,
            _ => other,
        };
        let block = |first: usize| Block {
            weights: labels.iter().map(|&label| from_fn(|k| start(label, first + k))).collect(),
            sums: vec![[0.0; LANES]; stumps.stumps.len()],
            total: [0.0; LANES],
        };
        Self {
            stumps,
            outputs,
            blocks: (0..outputs).step_by(LANES).map(block).collect(),
            signs: vec![1.0; labels.len()],
            edges: vec![0.0; stumps.stumps.len()],
        }
    }

    /// Refits the factors in turn until the edge stops growing, and returns their slots.
    #[inline(always)]
    fn fit_product(&mut self, terms: usize) -> Vec<usize> {
        self.signs.fill(1.0);
        let mut constant_edge = 0.0;
        for block in &mut self.blocks {
            block.sum_up(self.stumps);
            constant_edge += absolute_sum(block.total);
        }
        // The first stump is taken even with no edge, since a second may then find an XOR.
        let (mut factors, mut edge) = (Vec::new(), -1.0);
        for turn in (0..terms).cycle() {
            if let Some(&old) = factors.get(turn) {
                self.flip(old);
            }
            let Some((slot, new_edge)) = self.best_stump() else { break };
            if new_edge < edge + LEAST_GROWTH {
                break;
            }
            edge = new_edge;
            match factors.get_mut(turn) {
                Some(factor) => *factor = slot,
                None => factors.push(slot),
            }
            if terms == 1 {
                break;
            }
            self.flip(slot);
        }
        if edge > constant_edge { factors } else { Vec::new() }
    }

    /// Multiplies the fixed product by a stump, which also divides that stump out again.
    #[inline(always)]
    fn flip(&mut self, slot: usize) {
        for &row in self.stumps.marked_rows(slot) {
            let row = row as usize;
            self.signs[row] = -self.signs[row];
            for block in &mut self.blocks {
                block.add_row(row, 2.0 * self.signs[row], self.stumps);
            }
        }
    }

    #[inline(always)]
    fn best_stump(&mut self) -> Option<(usize, f32)> {
        self.edges.fill(0.0);
        for block in &self.blocks {
            for run in &self.stumps.runs {
                let mut balance = block.total;
                for (edge, sum) in self.edges[run.clone()].iter_mut().zip(&block.sums[run.clone()])
                {
                    add_scaled(&mut balance, sum, -1.0);
                    *edge += absolute_sum(balance);
                }
            }
        }
        // Edges are not negative, so their bits are in the same order, and compare faster.
        let largest = self.edges.iter().fold(0, |largest, edge| edge.to_bits().max(largest));
        let slot = self.edges.iter().position(|edge| edge.to_bits() == largest)?;
        Some((slot, self.edges[slot]))
    }

    /// Gives a product its votes and its α, and moves the weight to its mistakes.
    #[inline(always)]
    fn accept(&mut self, slots: &[usize]) -> (Product, f64) {
        self.signs.fill(1.0);
        for &row in slots.iter().flat_map(|&slot| self.stumps.marked_rows(slot)) {
            self.signs[row as usize] *= -1.0;
        }
        let (mut edge, mut mass) = (0.0, 0.0);
        let mut votes = Vec::with_capacity(self.blocks.len());
        for block in &self.blocks {
            let (mut balance, mut masses) = ([0.0; LANES], [0.0; LANES]);
            for (weights, &sign) in block.weights.iter().zip(&self.signs) {
                for lane in 0..LANES {
                    balance[lane] += f64::from(weights[lane] * sign);
                    masses[lane] += f64::from(weights[lane].abs());
                }
            }
            edge += balance.iter().map(|sum| sum.abs()).sum::<f64>();
            mass += masses.iter().sum::<f64>();
            votes.push(balance.map(|sum| sum.signum() as f32));
        }
        let edge = (edge / mass).min(LARGEST_EDGE);
        // exp(∓α)/Z, which also makes the weights add up to 1 again.
        let [right, wrong] = [1.0 + edge, 1.0 - edge].map(|share| (share * mass).recip() as f32);
        for (block, votes) in self.blocks.iter_mut().zip(&votes) {
            for (weights, sign) in block.weights.iter_mut().zip(&self.signs) {
                for lane in 0..LANES {
                    let weight = weights[lane];
                    let shrunk = if weight.abs() > LEAST_WEIGHT { right } else { 1.0 };
                    weights[lane] *= if weight * sign * votes[lane] > 0.0 { shrunk } else { wrong };
                }
            }
        }
        // α = ½ ln((1 + γ)/(1 − γ))
        let alpha = edge.atanh() as f32;
        let product = Product {
            factors: slots.iter().map(|&slot| self.stumps.stumps[slot]).collect(),
            votes: votes.iter().flatten().take(self.outputs).map(|vote| alpha * vote).collect(),
        };
        (product, edge)
    }
}

impl<const LANES: usize> Block<LANES> {
    #[inline(always)]
    fn sum_up(&mut self, stumps: &Stumps) {
        self.sums.fill([0.0; LANES]);
        self.total = [0.0; LANES];
        for row in 0..self.weights.len() {
            self.add_row(row, 1.0, stumps);
        }
    }

    #[inline(always)]
    fn add_row(&mut self, row: usize, times: f32, stumps: &Stumps) {
        let weights = self.weights[row];
        add_scaled(&mut self.total, &weights, times);
        let sums = self.sums.as_mut_slice();
        for &slot in &stumps.slots[row] {
            add_scaled(&mut sums[slot as usize], &weights, 2.0 * times);
        }
    }
}

#[inline(always)]
fn add_scaled<const LANES: usize>(sum: &mut [f32; LANES], term: &[f32; LANES], times: f32) {
    let mut lanes = *sum;
    for lane in 0..LANES {
        lanes[lane] += times * term[lane];
    }
    *sum = lanes;
}

/// Adds by halves, which vectorises and gives the same bits on every processor.
#[inline(always)]
fn absolute_sum<const LANES: usize>(mut lanes: [f32; LANES]) -> f32 {
    for lane in &mut lanes {
        *lane = lane.abs();
    }
    for half in [16, 8, 4, 2, 1] {
        if half < LANES {
            for lane in 0..half {
                lanes[lane] += lanes[lane + half];
            }
        }
    }
    lanes[0]
}
