//! A random regression forest whose spread serves as its uncertainty (Hutter et al., 2011).

use rand::{Rng, RngExt};

use super::gp::Forecast;
use super::{Matrix, Vector};

const TREES: usize = 24;
const SMALLEST_SPLIT: usize = 3;
const SHARE_OF_COLUMNS: f64 = 5.0 / 6.0;

pub(crate) struct Forest(Vec<Node>);

enum Node {
    Leaf { mean: f64, variance: f64 },
    Split { column: usize, threshold: f64, sides: Box<[Node; 2]> },
}

impl Forest {
    /// Needs at least one point.
    pub fn fit(points: &Matrix, values: &Vector, rng: &mut impl Rng) -> Self {
        let tree = |_| {
            let rows = (0..values.len()).map(|_| rng.random_range(0..values.len())).collect();
            grow(points, values, rows, rng)
        };
        Self((0..TREES).map(tree).collect())
    }

    pub fn forecast(&self, points: &Matrix) -> Forecast {
        let mut means = Vector::zeros(points.nrows());
        let mut squares = means.clone();
        for (tree, row) in
            self.0.iter().flat_map(|tree| (0..points.nrows()).map(move |r| (tree, r)))
        {
            let (mean, variance) = tree.leaf(|column| points[(row, column)]);
            means[row] += mean / TREES as f64;
            squares[row] += (mean * mean + variance) / TREES as f64;
        }
        Forecast { variances: squares - means.component_mul(&means), means }
    }
}

impl Node {
    fn leaf(&self, coordinate: impl Fn(usize) -> f64) -> (f64, f64) {
        match self {
            Self::Leaf { mean, variance } => (*mean, *variance),
            Self::Split { column, threshold, sides } => {
                sides[usize::from(coordinate(*column) > *threshold)].leaf(coordinate)
            }
        }
    }
}

fn grow(points: &Matrix, values: &Vector, mut rows: Vec<usize>, rng: &mut impl Rng) -> Node {
    let here = values.select_rows(&rows);
    let (count, mean) = (rows.len(), here.mean());
    let mut best = None;
    let mut best_gain = 1e-12;
    for column in 0..points.ncols() {
        if count < SMALLEST_SPLIT || !rng.random_bool(SHARE_OF_COLUMNS) {
            continue;
        }
        rows.sort_by(|&a, &b| points[(a, column)].total_cmp(&points[(b, column)]));
        let mut excess = 0.0;
        for (left, pair) in (1..).zip(rows.windows(2)) {
            excess += values[pair[0]] - mean;
            let (below, above) = (points[(pair[0], column)], points[(pair[1], column)]);
            let gain = excess * excess / (left * (count - left)) as f64;
            if above - below > 1e-9 && gain > best_gain {
                (best, best_gain) = (Some((column, below, above)), gain);
            }
        }
    }
    let Some((column, below, above)) = best else {
        return Node::Leaf { mean, variance: here.variance() };
    };
    // A random threshold within the gap makes the forest interpolate between points.
    let threshold = below + (above - below) * rng.random_range(0.01..0.99);
    let (left, right) = rows.iter().partition(|&&row| points[(row, column)] <= threshold);
    let sides = Box::new([grow(points, values, left, rng), grow(points, values, right, rng)]);
    Node::Split { column, threshold, sides }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::model::random_matrix;

    #[test]
    fn learns_a_step_and_is_unsure_at_its_edge() {
        let points = random_matrix(80, 2, 3);
        let values = points.column(1).map(|x| f64::from(x > 0.5));
        let forest = Forest::fit(&points, &values, &mut rand::rngs::ChaCha8Rng::seed_from_u64(0));
        let Forecast { means, variances } =
            forest.forecast(&Matrix::from_row_slice(3, 2, &[0.5, 0.1, 0.5, 0.5, 0.5, 0.9]));
        assert!(means[0] < 0.15 && means[2] > 0.85);
        assert!(variances[1] > variances[0].max(variances[2]));
    }
}
