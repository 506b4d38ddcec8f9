//! The rounds of AdaBoost.MH with products of stumps (Kégl and Busa-Fekete, 2009).
//!
//! With u = weight × label for each row i and class k, a product φ with the best votes has the edge
//! Σₖ |Σᵢ uᵢₖ φ(i)|. So the votes can wait until φ is known, and refitting a factor only changes the
//! signs of some rows. The sums of u per slot are built once a round, and then updated for just
//! those rows.

use pulp::{Arch, Scalar, Simd, WithSimd};

use super::block::Block;
use super::stumps::{Stump, Stumps};

/// Edges that differ by less than this differ by rounding.
const LEAST_GROWTH: f32 = 1e-5;
/// Keeps α finite when a product makes no mistake.
const LARGEST_EDGE: f32 = 1.0 - 1e-6;

/// One base classifier.
pub(super) struct Product {
    /// None for a constant.
    pub factors: Vec<Stump>,
    /// ±α for each output.
    pub votes: Vec<f32>,
}

/// What to boost. Output k learns whether a row's label is k.
pub(super) struct Plan<'a> {
    pub stumps: &'a Stumps,
    pub labels: &'a [usize],
    pub outputs: usize,
    pub iterations: usize,
    pub terms: usize,
}

impl Plan<'_> {
    pub fn boost(self) -> Vec<Product> {
        Arch::new().dispatch(self)
    }
}

// Everything is inlined into `with_simd`, which is compiled for the processor found at run time.
impl WithSimd for Plan<'_> {
    type Output = Vec<Product>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<Product> {
        match self.outputs.div_ceil(S::F32_LANES) {
            _ if self.outputs == 1 => Booster::<_, 1>::new(Scalar::new(), &self).run(),
            1 => Booster::<_, 1>::new(simd, &self).run(),
            2 => Booster::<_, 2>::new(simd, &self).run(),
            3 => Booster::<_, 3>::new(simd, &self).run(),
            _ => Booster::<_, 4>::new(simd, &self).run(),
        }
    }
}

struct Booster<'a, S: Simd, const VECTORS: usize> {
    plan: &'a Plan<'a>,
    blocks: Vec<Block<S, VECTORS>>,
    /// By row: the product of the factors that are held fixed.
    signs: Vec<f32>,
    /// By slot.
    edges: Vec<f32>,
}

impl<'a, S: Simd, const VECTORS: usize> Booster<'a, S, VECTORS> {
    /// A row's own class starts with as much weight as all the others together.
    fn new(simd: S, plan: &'a Plan<'a>) -> Self {
        let &Plan { labels, outputs, .. } = plan;
        let slots = plan.stumps.stumps.len();
        let own = if outputs == 1 { 1.0 } else { 0.5 } / labels.len() as f32;
        let other = -own / (outputs - 1).max(1) as f32;
        let start = |row: usize, output: usize| match output {
            _ if output >= outputs => 0.0,
            _ if output == labels[row] => own,
            _ => other,
        };
        let block = |first| Block::new(simd, labels.len(), slots, |row, k| start(row, first + k));
        Self {
            plan,
            blocks: (0..outputs).step_by(VECTORS * S::F32_LANES).map(block).collect(),
            signs: vec![1.0; labels.len()],
            edges: vec![0.0; slots],
        }
    }

    #[inline(always)]
    fn run(mut self) -> Vec<Product> {
        let mut products = Vec::new();
        for _ in 0..self.plan.iterations {
            let slots = self.fit_product(self.plan.terms);
            let (product, edge) = self.accept(&slots);
            products.push(product);
            // With no edge or a perfect one, the weights stay and the round would repeat.
            if !(LEAST_GROWTH..LARGEST_EDGE).contains(&edge) {
                break;
            }
        }
        products
    }

    /// Refits the factors in turn until the edge stops growing, and returns their slots.
    #[inline(always)]
    fn fit_product(&mut self, terms: usize) -> Vec<usize> {
        self.signs.fill(1.0);
        let mut constant_edge = 0.0;
        for block in &mut self.blocks {
            block.sum_up(self.plan.stumps);
            constant_edge += block.constant_edge();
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
        let rows = self.plan.stumps.marked_rows(slot);
        for &row in rows {
            self.signs[row as usize] *= -1.0;
        }
        for block in &mut self.blocks {
            block.follow_flip(rows, &self.signs, self.plan.stumps);
        }
    }

    #[inline(always)]
    fn best_stump(&mut self) -> Option<(usize, f32)> {
        const CHUNK: usize = 64;
        self.edges.fill(0.0);
        for block in &self.blocks {
            block.add_edges(self.plan.stumps, &mut self.edges);
        }
        // Edges are not negative, so their bits are in the same order, and those vectorise.
        let (mut start, mut largest) = (0, 0);
        for (index, chunk) in self.edges.chunks(CHUNK).enumerate() {
            let mut own = 0;
            for edge in chunk {
                own = edge.to_bits().max(own);
            }
            if own > largest {
                (start, largest) = (index * CHUNK, own);
            }
        }
        let slot = start + self.edges[start..].iter().position(|edge| edge.to_bits() == largest)?;
        Some((slot, self.edges[slot]))
    }

    /// Gives a product its votes and its α, and moves the weight to its mistakes.
    #[inline(always)]
    fn accept(&mut self, slots: &[usize]) -> (Product, f32) {
        let stumps = self.plan.stumps;
        self.signs.fill(1.0);
        for &row in slots.iter().flat_map(|&slot| stumps.marked_rows(slot)) {
            self.signs[row as usize] *= -1.0;
        }
        let (mut balances, mut mass) = (Vec::new(), 0.0);
        for block in &self.blocks {
            mass += block.weigh(&self.signs, &mut balances);
        }
        let edge = balances.iter().map(|balance| balance.abs()).sum::<f32>() / mass;
        let edge = edge.min(LARGEST_EDGE);
        // exp(∓α)/Z, which also makes the weights add up to 1 again.
        let factors = [1.0 + edge, 1.0 - edge].map(|share| (share * mass).recip());
        let votes: Vec<f32> = balances.iter().map(|balance| balance.signum()).collect();
        for (block, votes) in self.blocks.iter_mut().zip(votes.chunks(VECTORS * S::F32_LANES)) {
            block.reweight(&self.signs, votes, factors);
        }
        // α = ½ ln((1 + γ)/(1 − γ))
        let alpha = edge.atanh();
        let product = Product {
            factors: slots.iter().map(|&slot| stumps.stumps[slot]).collect(),
            votes: votes[..self.plan.outputs].iter().map(|vote| alpha * vote).collect(),
        };
        (product, edge)
    }
}
