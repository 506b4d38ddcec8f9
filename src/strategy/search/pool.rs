//! The settings from which every search starts.

use std::collections::HashSet;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use crate::model::{Matrix, Vector};
use crate::space::linear::Inequality;
use crate::space::{Point, Space};
use crate::strategy::cache::digest;

const SOBOL_POOL: u32 = 768;
/// A finite space of up to this many settings is searched whole.
const MOST_LISTED: usize = 2_048;
/// The share of a range over which the seed moves its middle.
const JITTER: f64 = 0.1;

/// The candidates of one tuner.
pub(crate) struct Pool {
    pub space: Space,
    pub points: Vec<Point>,
    pub encoded: Matrix,
    /// Whether these are all the settings that may be suggested, rather than a Sobol sample.
    pub closed: bool,
    /// Stands for the points.
    pub key: u128,
    seed: u64,
    inequalities: Vec<Inequality>,
}

impl Pool {
    pub fn new(
        space: &Space,
        inequalities: Vec<Inequality>,
        seed: u64,
        candidates: Option<Vec<Point>>,
    ) -> Self {
        let listed = candidates.or_else(|| {
            let settings: Vec<Point> = space.settings()?.take(MOST_LISTED + 1).collect();
            (settings.len() <= MOST_LISTED).then_some(settings)
        });
        let closed = listed.is_some();
        let drawn = |index| {
            let depth = 0.5 * f64::from(index % 16) / 16.0;
            space.repair(&inequalities, sobol_point(space, seed, index, 1.0), depth)
        };
        let mut points = listed.unwrap_or_else(|| (0..SOBOL_POOL).filter_map(drawn).collect());
        let mut seen = HashSet::new();
        points.retain(|point| space.keeps(&inequalities, point) && seen.insert(point.clone()));
        let (encoded, key) = (space.encode(&points), digest(&points));
        Self { encoded, space: space.clone(), points, closed, key, seed, inequalities }
    }

    /// Whether a point keeps the constraints on parameters.
    pub fn allows(&self, point: &Point) -> bool {
        self.space.keeps(&self.inequalities, point)
    }

    /// The point, moved onto the boundary of those constraints if it breaks them and can be.
    pub fn repaired(&self, point: Point) -> Point {
        match self.allows(&point) {
            true => point,
            false => self.space.repair(&self.inequalities, point.clone(), 0.0).unwrap_or(point),
        }
    }

    /// A generator of its own for each purpose or trial number.
    pub fn rng(&self, stream: u64) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        rng.set_stream(stream);
        rng
    }

    /// A point of the scrambled Sobol sequence.
    pub fn sobol(&self, index: usize) -> Point {
        sobol_point(&self.space, self.seed, index as u32 % SOBOL_POOL, 1.0)
    }

    /// A setting with each number near the middle of its range.
    pub fn middle(&self) -> Point {
        sobol_point(&self.space, self.seed, 0, JITTER)
    }
}

/// Its numbers are squeezed into `width` of their ranges, around the middle.
fn sobol_point(space: &Space, seed: u64, index: u32, width: f64) -> Point {
    let scramble = (seed ^ (seed >> 32)) as u32;
    space.build(|axis, _, param| {
        let share = f64::from(sobol_burley::sample(index, axis as u32, scramble));
        param.quantile(if param.range().is_some() { 0.5 + width * (share - 0.5) } else { share })
    })
}

/// From each of `points` to row `row` of `others`.
pub(super) fn squared_distances(points: &Matrix, others: &Matrix, row: usize) -> Vec<f64> {
    let mut sums = vec![0.0; points.nrows()];
    for (column, other) in points.column_iter().zip(others.row(row).iter()) {
        sums.iter_mut().zip(column.as_slice()).for_each(|(sum, x)| *sum += (x - other).powi(2));
    }
    sums
}

/// For each of `queries`, the nearest row of `points`, which must have one.
pub(crate) fn nearest_rows(points: &Matrix, queries: &Matrix) -> Vec<usize> {
    let nearest = |row| Vector::from_vec(squared_distances(points, queries, row)).imin();
    (0..queries.nrows()).map(nearest).collect()
}
