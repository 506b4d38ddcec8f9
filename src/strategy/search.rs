//! Where suggestions come from: the candidates, and the search for the best untried one.

use std::borrow::Borrow;
use std::collections::HashSet;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::cost::Costs;
use super::memo::digest;
use super::observations::Observations;
use crate::model::ranks::ascending;
use crate::model::{Matrix, Vector};
use crate::space::{Point, Space};

const SOBOL_POOL: u32 = 768;
/// A finite space of up to this many settings is searched whole.
const MOST_LISTED: usize = 2_048;
const RANDOM_ATTEMPTS: usize = 200;
const LEADERS_MOVED: usize = 3;
const LARGEST_MOVE: f64 = 0.2;

/// How hard a search refines its best candidates: rounds of random moves, ever smaller.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    rounds: i32,
    moves: usize,
    shrinkage: f64,
}

impl Effort {
    /// For a score that is costly, or too smooth to have fine detail.
    pub const COARSE: Self = Self { rounds: 5, moves: 16, shrinkage: 0.5 };
    /// For a score that is costly and has fine detail.
    pub const NARROW: Self = Self { rounds: 7, moves: 16, shrinkage: 0.46 };
    pub const FINE: Self = Self { rounds: 12, moves: 32, shrinkage: 0.6 };
}

/// The candidates of one tuner.
pub(super) struct Pool {
    pub space: Space,
    pub points: Vec<Point>,
    pub encoded: Matrix,
    /// Whether these are all the settings that may be suggested, rather than a Sobol sample.
    pub closed: bool,
    /// Stands for the points.
    pub key: u128,
    seed: u64,
}

impl Pool {
    pub fn new(space: &Space, seed: u64, candidates: Option<Vec<Point>>) -> Self {
        let listed = candidates.or_else(|| {
            let settings: Vec<Point> = space.settings()?.take(MOST_LISTED + 1).collect();
            (settings.len() <= MOST_LISTED).then_some(settings)
        });
        let closed = listed.is_some();
        let sample =
            || (0..SOBOL_POOL).map(|index| sobol_point(space, seed, index, 0.5, 1.0)).collect();
        let mut points = listed.unwrap_or_else(sample);
        let mut seen = HashSet::new();
        points.retain(|point| seen.insert(point.clone()));
        let (encoded, key) = (space.encode(&points), digest(&points));
        Self { encoded, space: space.clone(), points, closed, key, seed }
    }

    /// A generator of its own for each purpose or trial number.
    pub fn rng(&self, stream: u64) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        rng.set_stream(stream);
        rng
    }

    /// The pool's indices from the nearest to `point` to the farthest.
    pub fn by_distance(&self, point: &Point) -> Vec<usize> {
        ascending(&squared_distances(&self.encoded, &self.space.encode([point]), 0))
    }
}

/// Its numbers are squeezed into `width` of their ranges, around the quantile `centre`.
fn sobol_point(space: &Space, seed: u64, index: u32, centre: f64, width: f64) -> Point {
    let scramble = (seed ^ (seed >> 32)) as u32;
    space.build(|axis, _, param| {
        let share = f64::from(sobol_burley::sample(index, axis as u32, scramble));
        param.quantile(if param.range().is_some() { centre + width * (share - 0.5) } else { share })
    })
}

/// From each of `points` to row `row` of `others`.
fn squared_distances(points: &Matrix, others: &Matrix, row: usize) -> Vec<f64> {
    let mut sums = vec![0.0; points.nrows()];
    for (column, other) in points.column_iter().zip(others.row(row).iter()) {
        sums.iter_mut().zip(column.as_slice()).for_each(|(sum, x)| *sum += (x - other).powi(2));
    }
    sums
}

/// For each of `queries`, the nearest row of `points`, which must have one.
pub(super) fn nearest_rows(points: &Matrix, queries: &Matrix) -> Vec<usize> {
    let nearest = |row| Vector::from_vec(squared_distances(points, queries, row)).imin();
    (0..queries.nrows()).map(nearest).collect()
}

/// The search for one suggestion. Whatever it returns is untried; `None` means that nothing is.
pub(super) struct Search<'a> {
    pub pool: &'a Pool,
    pub rng: ChaCha8Rng,
    /// Only under a time budget.
    pub costs: Option<&'a Costs>,
    target: &'a Observations,
    tried: HashSet<&'a Point>,
}

impl<'a> Search<'a> {
    pub fn new(pool: &'a Pool, target: &'a Observations, number: usize) -> Self {
        let tried = target.trials.iter().map(|trial| &trial.point).collect();
        Self { pool, rng: pool.rng(number as u64), costs: None, target, tried }
    }

    /// How many trials the target has.
    pub fn number(&self) -> usize {
        self.target.trials.len()
    }

    pub fn best_trial(&self) -> Option<&'a Point> {
        self.target.finished().best()
    }

    pub fn is_untried(&self, point: &Point) -> bool {
        !self.tried.contains(point)
    }

    pub fn random(&mut self) -> Option<Point> {
        let Pool { space, points, closed, .. } = self.pool;
        if *closed {
            let left: Vec<&Point> = points.iter().filter(|point| self.is_untried(point)).collect();
            return (!left.is_empty()).then(|| left[self.rng.random_range(0..left.len())].clone());
        }
        for _ in 0..RANDOM_ATTEMPTS {
            let point = space.at_quantiles(|_| self.rng.random());
            if self.is_untried(&point) {
                return Some(point);
            }
        }
        space.settings()?.find(|point| self.is_untried(point))
    }

    /// `point` itself if it may be suggested, or else something close.
    pub fn near(&mut self, point: &Point) -> Option<Point> {
        let mut point = self.pool.space.nearest(point);
        if self.pool.closed {
            let nearest = self.pool.by_distance(&point).into_iter().map(|i| &self.pool.points[i]);
            return nearest.into_iter().find(|point| self.is_untried(point)).cloned();
        }
        for _ in 0..RANDOM_ATTEMPTS {
            if self.is_untried(&point) {
                return Some(point);
            }
            point = self.moved(&point, 0.02);
        }
        self.random()
    }

    /// The next point of a scrambled Sobol sequence.
    pub fn sobol(&mut self) -> Option<Point> {
        self.sobol_within(0.5, 1.0)
    }

    /// The same within `width` of each number's range, around the quantile `centre`.
    pub fn sobol_within(&mut self, centre: f64, width: f64) -> Option<Point> {
        let index = self.number() as u32 % SOBOL_POOL;
        self.near(&sobol_point(&self.pool.space, self.pool.seed, index, centre, width))
    }

    /// Of a few random settings, the farthest from every tried one.
    pub fn space_filling(&mut self) -> Option<Point> {
        const DRAWS: usize = 8;
        let mut drawn: Vec<Point> = (0..DRAWS).map(|_| self.random()).collect::<Option<_>>()?;
        let encoded = self.pool.space.encode(&drawn);
        let tried = self.pool.space.encode(self.target.trials.iter().map(|trial| &trial.point));
        let gap =
            |row| squared_distances(&tried, &encoded, row).into_iter().fold(f64::MAX, f64::min);
        let gaps: Vec<f64> = (0..DRAWS).map(|row| -gap(row)).collect();
        Some(drawn.swap_remove(ascending(&gaps)[0]))
    }

    /// The untried point with the highest score; the first of equals.
    pub fn best_of(&mut self, points: &[impl Borrow<Point>], scores: &[f64]) -> Option<Point> {
        self.leaders(points, scores)
            .into_iter()
            .next()
            .map(|(point, _)| point)
            .or_else(|| self.random())
    }

    fn leaders(&self, points: &[impl Borrow<Point>], scores: &[f64]) -> Vec<(Point, f64)> {
        let mut leaders: Vec<(&Point, f64)> = Vec::new();
        for (point, &score) in points.iter().map(Borrow::borrow).zip(scores) {
            let place = leaders.partition_point(|leader| leader.1 >= score);
            if place < LEADERS_MOVED && !score.is_nan() && self.is_untried(point) {
                leaders.insert(place, (point, score));
                leaders.truncate(LEADERS_MOVED);
            }
        }
        leaders.into_iter().map(|(point, score)| (point.clone(), score)).collect()
    }

    /// Like [`best_of`](Self::best_of), then refined around the leading candidates and `start`,
    /// which is usually the best trial so far.
    pub fn maximise(
        &mut self,
        points: &[impl Borrow<Point>],
        scores: &[f64],
        start: Option<&Point>,
        effort: Effort,
        score: impl Fn(&[Point]) -> Vec<f64>,
    ) -> Option<Point> {
        if self.pool.closed {
            return self.best_of(points, scores);
        }
        let mut leaders = self.leaders(points, scores);
        leaders.extend(start.map(|start| (self.pool.space.nearest(start), f64::NEG_INFINITY)));
        if leaders.is_empty() {
            return self.random();
        }
        // Each leader climbs its own hill: the highest now need not be the highest when refined.
        for round in 0..effort.rounds {
            let size = LARGEST_MOVE * effort.shrinkage.powi(round);
            let count = leaders.len();
            let moves: Vec<Point> =
                (0..effort.moves).map(|i| self.moved(&leaders[i % count].0, size)).collect();
            let scores = score(&moves);
            for (index, (point, score)) in moves.into_iter().zip(scores).enumerate() {
                if score > leaders[index % count].1 && self.is_untried(&point) {
                    leaders[index % count] = (point, score);
                }
            }
        }
        let (points, scores): (Vec<_>, Vec<_>) = leaders.into_iter().unzip();
        self.best_of(&points, &scores)
    }

    /// `wanted` if it is likely to end within the time budget, or else the nearest candidate that is.
    pub fn affordable(&self, wanted: Point) -> Option<Point> {
        let Pool { space, points, encoded, .. } = self.pool;
        let Some(costs) = self.costs.filter(|costs| !costs.fit_in(&space.encode([&wanted]))[0])
        else {
            return Some(wanted);
        };
        let (fits, mut nearest) =
            (costs.fit_in(encoded), self.pool.by_distance(&wanted).into_iter());
        nearest
            .find(|&index| fits[index] && self.is_untried(&points[index]))
            .map(|i| points[i].clone())
    }

    /// A random move of about `size` in a few of the parameters.
    fn moved(&mut self, from: &Point, size: f64) -> Point {
        let rng = &mut self.rng;
        let share = (3.0 / from.len() as f64).min(1.0);
        self.pool.space.build(|index, _, param| match (from[index], param.range()) {
            (inactive, _) if inactive.is_nan() => param.quantile(rng.random()),
            (kept, _) if !rng.random_bool(share) => kept,
            (_, None) if rng.random_bool((2.0 * size).min(1.0)) => param.quantile(rng.random()),
            (choice, None) => choice,
            (number, Some(range)) => {
                // A triangular step of standard deviation `size`, wide enough to reach a neighbour.
                let size = size.max(range.count().map_or(0.0, |count| 0.4 / count as f64));
                let step = (rng.random::<f64>() - rng.random::<f64>()) * 6f64.sqrt() * size;
                range.at(range.position(number) + step)
            }
        })
    }
}
