//! Landmarks: how well a few quick learners predict the target (Pfahringer, Bensusan and
//! Giraud-Carrier, 2000). Unlike a spectrum, they tell noisy data from clean, and additive effects
//! from interactions.

mod sample;
mod trees;

use serde::{Deserialize, Serialize};

use super::response::Response;
use crate::data::Cells;
use crate::model::Matrix;
use crate::model::ranks::ascending;
use sample::Sample;
use trees::{Binned, Shape};

const NEIGHBOURS: usize = 5;
/// An error below this share of a constant's says no more than that the task is easy.
const FLOOR: f64 = 0.005;

/// Each learner's squared error on a third of a sample, over that of a constant.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Landmarks {
    ridge: f64,
    neighbours: f64,
    coarse_tree: f64,
    fine_tree: f64,
    boosted_stumps: f64,
    boosted_trees: f64,
}

impl Landmarks {
    /// `None` if there are too few rows, or if the target does not vary among them.
    pub(super) fn of(columns: &[&Cells], response: &Response) -> Option<Self> {
        let sample = Sample::draw(columns, response)?;
        let constant = sample.test.targets.norm_squared();
        let error = |predicted: Matrix| (predicted - &sample.test.targets).norm_squared();
        let binned = Binned::new(&sample);
        let boosted = |depth, smallest_leaf, rounds, rate| {
            binned.boost(Shape { depth, smallest_leaf }, rounds, rate) / constant
        };
        (constant > 0.0).then_some(())?;
        Some(Self {
            ridge: error(ridge(&sample)?) / constant,
            neighbours: error(nearest_neighbours(&sample)) / constant,
            coarse_tree: boosted(3, 20, 1, 1.0),
            fine_tree: boosted(12, 4, 1, 1.0),
            boosted_stumps: boosted(1, 10, 100, 0.5),
            boosted_trees: boosted(4, 10, 24, 0.25),
        })
    }

    pub fn errors(&self) -> [(&'static str, f64); 6] {
        [
            ("ridge", self.ridge),
            ("neighbours", self.neighbours),
            ("coarse_tree", self.coarse_tree),
            ("fine_tree", self.fine_tree),
            ("boosted_stumps", self.boosted_stumps),
            ("boosted_trees", self.boosted_trees),
        ]
    }

    /// What tasks are compared by, all as logarithms: the lowest error, and the gains from fine
    /// detail, from curves, from interactions, from ensembles and from all features at once.
    pub fn signals(&self) -> [f64; 6] {
        let [ridge, neighbours, coarse, fine, stumps, trees] =
            self.errors().map(|(_, error)| (error.clamp(0.0, 3.0) + FLOOR).ln());
        let lowest = [ridge, neighbours, coarse, fine, stumps].into_iter().fold(trees, f64::min);
        // Small gains matter most on noisy data, and a large one is only large.
        let gain = |log_ratio: f64| (log_ratio / 0.1).asinh();
        [
            (0.05 - lowest.min(0.0)).ln(),
            gain(fine - coarse),
            gain(ridge - trees),
            gain(stumps - trees),
            gain(coarse.min(fine) - trees),
            gain(neighbours - trees),
        ]
    }
}

fn ridge(sample: &Sample) -> Option<Matrix> {
    let transposed = sample.train.features.transpose();
    let mut products = &transposed * &sample.train.features;
    let penalty = products.nrows() as f64;
    (0..products.nrows()).for_each(|index| products[(index, index)] += penalty);
    Some(&sample.test.features * products.cholesky()?.solve(&(transposed * &sample.train.targets)))
}

fn nearest_neighbours(Sample { train, test }: &Sample) -> Matrix {
    let halves: Vec<f64> = train.features.row_iter().map(|row| row.norm_squared() / 2.0).collect();
    let products = &train.features * test.features.transpose();
    let mut predicted = Matrix::zeros(test.targets.nrows(), test.targets.ncols());
    for (mut prediction, products) in predicted.row_iter_mut().zip(products.column_iter()) {
        // |x − y|²/2, less a term that is the same for every x.
        let mut rows: Vec<(f64, usize)> =
            halves.iter().zip(products.iter()).map(|(h, p)| h - p).zip(0..).collect();
        rows.select_nth_unstable_by(NEIGHBOURS, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        for &(_, row) in &rows[..NEIGHBOURS] {
            prediction += train.targets.row(row) / NEIGHBOURS as f64;
        }
    }
    predicted
}

/// The indices of the `most` largest values.
fn largest(values: &[f64], most: usize) -> Vec<usize> {
    let negated: Vec<f64> = values.iter().map(|value| -value).collect();
    ascending(&negated).into_iter().take(most).collect()
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Four uniform features of variance 1, and noise of variance 1.
    fn landmarks(target: impl Fn(&[f64], f64) -> f64) -> Landmarks {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut draw = || 12f64.sqrt() * (rng.random::<f64>() - 0.5);
        let rows: Vec<[f64; 5]> = (0..3_000).map(|_| std::array::from_fn(|_| draw())).collect();
        let columns = [0, 1, 2, 3].map(|at| Cells::Numeric(rows.iter().map(|r| r[at]).collect()));
        let response = Response::Quantity(rows.iter().map(|row| target(row, row[4])).collect());
        Landmarks::of(&columns.each_ref(), &response).unwrap()
    }

    #[test]
    fn a_linear_target_leaves_ridge_the_share_that_is_noise() {
        let linear = landmarks(|x, noise| 1e6 * (x[0] + x[1] - x[2] + noise) + 1e9);
        assert!((linear.ridge - 0.25).abs() < 0.03, "{linear:?}");
        // The mean of five neighbours adds a fifth of the noise, and a little bias.
        assert!((0.28..0.36).contains(&linear.neighbours), "{linear:?}");
        assert!(linear.boosted_stumps < 0.32 && linear.coarse_tree > 0.4, "{linear:?}");
    }

    #[test]
    fn an_interaction_defeats_the_additive_learners_alone() {
        let product = landmarks(|x, _| x[0] * x[1] + 0.3 * x[0]);
        assert!(product.ridge > 0.8 && product.boosted_stumps > 0.8, "{product:?}");
        assert!(product.fine_tree < 0.2 && product.boosted_trees < 0.2, "{product:?}");
    }

    #[test]
    fn noise_is_predicted_by_none() {
        let noise = landmarks(|_, noise| noise);
        assert!(noise.ridge > 0.98 && noise.boosted_trees > 0.98, "{noise:?}");
        assert!(noise.fine_tree > noise.coarse_tree, "{noise:?}");
    }
}
