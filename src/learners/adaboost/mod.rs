//! AdaBoost.MH with products of decision stumps.

mod block;
mod booster;
mod stumps;

use super::model::{Definition, Model, count, first_largest};
use crate::data::Dataset;
use crate::space::{Param, Params};
use booster::{Plan, Product};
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
        let (stumps, outputs) = (&Stumps::of(data), ensemble.outputs());
        ensemble.products = Plan { stumps, labels: &labels, outputs, iterations, terms }.boost();
        ensemble
    }

    /// The second of two classes mirrors the first, and needs no output of its own.
    fn outputs(&self) -> usize {
        if self.classes.len() == 2 { 1 } else { self.classes.len() }
    }

    fn add_votes<'a>(
        &self,
        products: impl Iterator<Item = &'a Product>,
        data: &Dataset,
        scores: &mut [f32],
    ) {
        let mut signs = vec![1.0; data.rows()];
        for product in products {
            signs.fill(1.0);
            product.factors.iter().for_each(|stump| stump.multiply(data, &mut signs));
            for (row, sign) in scores.chunks_exact_mut(self.outputs()).zip(&signs) {
                row.iter_mut().zip(&product.votes).for_each(|(sum, vote)| *sum += sign * vote);
            }
        }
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
        let mut done = 0;
        let stage = |&iterations: &usize| {
            self.add_votes(self.products.iter().take(iterations).skip(done), data, &mut scores);
            done = iterations;
            scores.chunks_exact(self.outputs()).map(|row| self.classify(row)).collect()
        };
        iterations.iter().map(stage).collect()
    }

    /// A score estimates half the log odds of its class (Friedman, Hastie and Tibshirani, 2000).
    fn probabilities(&self, data: &Dataset) -> Option<Vec<Vec<f64>>> {
        let mut scores = vec![0.0; data.rows() * self.outputs()];
        self.add_votes(self.products.iter(), data, &mut scores);
        let of_row = |scores: &[f32]| {
            let mut shares = vec![0.0; data.classes.len()];
            for (output, &class) in self.classes.iter().enumerate() {
                let score = f64::from(scores.get(output).copied().unwrap_or(-scores[0]));
                shares[class as usize] = (1.0 + (-2.0 * score).min(700.0).exp()).recip();
            }
            let total: f64 = shares.iter().sum();
            shares.into_iter().map(|share| share / total).collect()
        };
        Some(scores.chunks_exact(self.outputs()).map(of_row).collect())
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        let stumps = self.products.iter().map(|product| product.factors.len()).sum();
        vec![("iterations", self.products.len()), ("stumps", stumps)]
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::stumps::Stump;
    use super::*;
    use crate::data::{Cells, Column};

    const ROWS: usize = 120;

    /// Every round is checked against the paper's formulas, in double precision and by brute force.
    #[test]
    fn each_round_has_the_votes_of_the_paper_and_no_stump_could_do_better() {
        for (classes, terms) in [(2, 1), (2, 3), (3, 1), (7, 2), (12, 4), (20, 1), (35, 2)] {
            let mut rng = ChaCha8Rng::seed_from_u64(classes as u64);
            let mut cell = |_| f64::from(rng.random_range(-9..30).max(0));
            let columns: [Vec<f64>; 3] = [(); 3].map(|()| (0..ROWS).map(&mut cell).collect());
            let column = |values: &Vec<f64>| Column {
                name: String::new(),
                cells: Cells::Numeric(values.clone()),
            };
            let labels = (0..ROWS).map(|row| (row % classes) as u32).collect();
            let data = Dataset::new(
                columns.iter().map(column).collect(),
                labels,
                vec![String::new(); classes],
            );
            let outputs = |factors: &[Stump]| {
                let mut signs = vec![1.0; ROWS];
                factors.iter().for_each(|stump| stump.multiply(&data, &mut signs));
                signs.into_iter().map(f64::from).collect::<Vec<_>>()
            };
            let start =
                |row: usize, k| if row % classes == k { 1.0 } else { -1.0 / (classes - 1) as f64 };
            let mut signed_weights: Vec<Vec<f64>> =
                (0..classes).map(|k| (0..ROWS).map(|row| start(row, k)).collect()).collect();

            let products = Ensemble::train(&data, 15, terms).products;
            assert_eq!(products.len(), 15);
            for Product { factors, votes } in products {
                let mass: f64 = signed_weights.iter().flatten().map(|u| u.abs()).sum();
                let edge_of = |output: &dyn Fn(usize) -> f64| {
                    let balance =
                        |u: &Vec<f64>| (0..ROWS).map(|row| u[row] * output(row)).sum::<f64>();
                    signed_weights.iter().map(|u| balance(u).abs()).sum::<f64>() / mass
                };
                let best_edge_beside = |fixed: Vec<f64>| {
                    let stumps =
                        columns.iter().flat_map(|values| (0..30).map(move |cut| (values, cut)));
                    let edges = stumps.map(|(values, cut)| {
                        edge_of(&|row| fixed[row] * (values[row] - 0.5 - f64::from(cut)).signum())
                    });
                    edges.fold(0.0, f64::max)
                };
                let own = outputs(&factors);
                let edge = edge_of(&|row| own[row]);
                assert!(factors.len() <= terms && edge > best_edge_beside(outputs(&[])) - 1e-4);
                if factors.len() == terms {
                    let others = |turn| outputs(&[&factors[..turn], &factors[turn + 1..]].concat());
                    let settled = |turn: &usize| best_edge_beside(others(*turn)) < edge + 1e-4;
                    // The factor that was fitted last, and the next, whose refit gained nothing.
                    assert!((0..terms).filter(settled).count() >= terms.min(2));
                }
                let alpha = 0.5 * ((1.0 + edge) / (1.0 - edge)).ln();
                for (k, weights) in signed_weights.iter_mut().enumerate() {
                    let vote = f64::from(*votes.get(k).unwrap_or(&-votes[0]));
                    let balance: f64 = weights.iter().zip(&own).map(|(u, sign)| u * sign).sum();
                    assert!((vote.abs() - alpha).abs() < 1e-4 && vote * balance > -1e-4);
                    for (weight, sign) in weights.iter_mut().zip(&own) {
                        *weight *= (-vote * sign * weight.signum()).exp();
                    }
                }
            }
        }
    }
}
