//! AdaBoost.MH with products of decision stumps.

mod booster;
mod stumps;

use super::model::{Definition, Model, count, first_largest};
use crate::data::Dataset;
use crate::space::{Param, Params};
use booster::Product;
use stumps::Stumps;

const DEFAULT_ITERATIONS: i64 = 100;

pub(super) const DEFINITION: Definition = Definition {
    name: "adaboost",
    space: || ranges([2, 2_000], 30),
    limits: || ranges([1, 1_000_000], 1_000),
    defaults: |_| Params::new().with("iterations", DEFAULT_ITERATIONS).with("product_terms", 1),
    reference: |params| {
        let iterations = params.float("iterations").unwrap_or(DEFAULT_ITERATIONS as f64);
        let terms = params.float("product_terms").unwrap_or(1.0);
        format!(
            "multiboost --train DATA {iterations} --learnertype ProductLearner \
             --baselearnertype SingleStumpLearner {terms}"
        )
    },
    train: |params, data| {
        let (iterations, terms) = (count(params, "iterations")?, count(params, "product_terms")?);
        Ok(Box::new(Ensemble::train(data, iterations, terms)))
    },
};

fn ranges([fewest, most]: [i64; 2], terms: i64) -> Vec<(&'static str, Param)> {
    vec![
        ("iterations", Param::int(fewest, most).log()),
        ("product_terms", Param::int(1, terms).log()),
    ]
}

struct Ensemble {
    /// Those that training saw, one per output.
    classes: Vec<u32>,
    products: Vec<Product>,
}

impl Ensemble {
    fn train(data: &Dataset, iterations: usize, terms: usize) -> Self {
        let (mut classes, mut output_of) = (Vec::new(), vec![None; data.classes.len()]);
        let output = |&label: &u32| {
            *output_of[label as usize].get_or_insert_with(|| {
                classes.push(label);
                classes.len() - 1
            })
        };
        let labels: Vec<usize> = data.labels.iter().map(output).collect();
        let mut ensemble = Self { classes, products: Vec::new() };
        ensemble.products =
            booster::boost(&Stumps::of(data), &labels, ensemble.outputs(), iterations, terms);
        ensemble
    }

    /// The second of two classes mirrors the first, and needs no output of its own.
    fn outputs(&self) -> usize {
        if self.classes.len() == 2 { 1 } else { self.classes.len() }
    }

    fn classify(&self, scores: &[f32]) -> u32 {
        match self.classes[..] {
            [first, second] => [first, second][usize::from(scores[0] < 0.0)],
            _ => self.classes[first_largest(scores)],
        }
    }
}

impl Model for Ensemble {
    fn predict(&self, data: &Dataset) -> Vec<u32> {
        self.predict_after(data, &[self.products.len()]).remove(0)
    }

    fn predict_after(&self, data: &Dataset, iterations: &[usize]) -> Vec<Vec<u32>> {
        let mut scores = vec![0.0; data.rows() * self.outputs()];
        let (mut signs, mut done) = (vec![1.0; data.rows()], 0);
        let stage = |&iterations: &usize| {
            for product in self.products.iter().take(iterations).skip(done) {
                signs.fill(1.0);
                product.factors.iter().for_each(|stump| stump.multiply(data, &mut signs));
                for (row, sign) in scores.chunks_exact_mut(self.outputs()).zip(&signs) {
                    row.iter_mut().zip(&product.votes).for_each(|(sum, vote)| *sum += sign * vote);
                }
            }
            done = iterations;
            scores.chunks_exact(self.outputs()).map(|row| self.classify(row)).collect()
        };
        iterations.iter().map(stage).collect()
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        let stumps = self.products.iter().map(|product| product.factors.len()).sum();
        vec![("iterations", self.products.len()), ("stumps", stumps)]
    }
}
