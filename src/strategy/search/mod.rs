//! The search for the best untried setting.

mod climb;
pub(super) mod pool;

use std::borrow::Borrow;
use std::collections::HashSet;

use climb::Climber;
use pool::{Pool, squared_distances};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::surrogate::cost::Costs;
use super::trials::observations::Observations;
use crate::model::ranks::ascending;
use crate::space::Point;

const RANDOM_ATTEMPTS: usize = 200;
/// Twice what a task can hold. Constraints may leave nothing of a far larger lattice.
const MOST_SCANNED: usize = 200_000;
/// So many of the best candidates are climbed from.
const LEADERS: usize = 2;
const ROUNDS: usize = 6;
/// The highest start need not lie on the highest hill, so all take part in the first rounds.
const HEATS: usize = 2;

/// The search for one suggestion. Whatever it returns is untried; `None` means that nothing is.
pub(crate) struct Search<'a> {
    pub pool: &'a Pool,
    pub rng: ChaCha8Rng,
    /// Only under a time budget.
    pub costs: Option<&'a Costs>,
    pub target: &'a Observations,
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

    /// Whether it is untried, and allowed.
    pub fn is_untried(&self, point: &Point) -> bool {
        !self.tried.contains(point) && self.pool.allows(point)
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
        let left = points.iter().find(|point| self.is_untried(point)).cloned();
        left.or_else(|| space.settings()?.take(MOST_SCANNED).find(|point| self.is_untried(point)))
    }

    /// `point` itself if it may be suggested, or else something close.
    pub fn near(&mut self, point: &Point) -> Option<Point> {
        let point = self.pool.repaired(self.pool.space.nearest(point));
        if !self.pool.closed && self.is_untried(&point) {
            return Some(point);
        }
        let pool = self.pool;
        let wanted = pool.space.encode([&point]);
        let closeness =
            |at: &_| Vec::from_iter(squared_distances(at, &wanted, 0).iter().map(|d| -d));
        let of_moves = |moves: &[Point]| closeness(&pool.space.encode(moves));
        self.maximise(&pool.points, &closeness(&pool.encoded), Some(&point), of_moves)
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
        let best = self.leaders(points, scores).into_iter().next();
        best.map(|(point, _)| point).or_else(|| self.random())
    }

    fn leaders(&self, points: &[impl Borrow<Point>], scores: &[f64]) -> Vec<(Point, f64)> {
        let mut leaders: Vec<(&Point, f64)> = Vec::new();
        for (point, &score) in points.iter().map(Borrow::borrow).zip(scores) {
            let place = leaders.partition_point(|leader| leader.1 >= score);
            if place < LEADERS && !score.is_nan() && self.is_untried(point) {
                leaders.insert(place, (point, score));
                leaders.truncate(LEADERS);
            }
        }
        leaders.into_iter().map(|(point, score)| (point.clone(), score)).collect()
    }

    /// Like [`best_of`](Self::best_of), then climbs from the leading candidates and `start`,
    /// which is usually the best trial so far.
    pub fn maximise(
        &mut self,
        points: &[impl Borrow<Point>],
        scores: &[f64],
        start: Option<&Point>,
        score: impl Fn(&[Point]) -> Vec<f64>,
    ) -> Option<Point> {
        if self.pool.closed {
            return self.best_of(points, scores);
        }
        let Self { pool: Pool { space, .. }, .. } = *self;
        let start = start.map(|start| (space.nearest(start), f64::NEG_INFINITY));
        let starts = self.leaders(points, scores).into_iter().chain(start);
        let mut climbers: Vec<_> = starts.map(|(at, height)| Climber::new(at, height)).collect();
        for round in 0..ROUNDS {
            climbers.sort_by(|a, b| b.height.total_cmp(&a.height));
            climbers.truncate(if round < HEATS { usize::MAX } else { 1 });
            for climber in &mut climbers {
                let is_untried = |at: &Point| !self.tried.contains(at) && self.pool.allows(at);
                climber.climb(self.pool, &mut self.rng, is_untried, &score);
            }
        }
        let (points, heights): (Vec<_>, Vec<_>) =
            climbers.into_iter().map(|climber| (climber.point, climber.height)).unzip();
        self.best_of(&points, &heights)
    }

    /// The space's defaults, filled in from `point`, if no trial has had them yet.
    pub fn untried_default(&self, point: &Point) -> Option<Point> {
        let Pool { space, points, closed, .. } = self.pool;
        let is_due = space.has_defaults() && !self.tried.iter().any(|own| space.is_default(own));
        let default = is_due.then(|| space.with_defaults(point))?;
        let is_allowed =
            if *closed { points.contains(&default) } else { self.pool.allows(&default) };
        (space.is_default(&default) && is_allowed).then_some(default)
    }

    /// `wanted` if it is likely to end within the time budget, or else the nearest candidate that is.
    pub fn affordable(&self, wanted: Point) -> Option<Point> {
        let Pool { space, points, encoded, .. } = self.pool;
        let Some(costs) = self.costs.filter(|costs| !costs.fit_in(&space.encode([&wanted]))[0])
        else {
            return Some(wanted);
        };
        let nearest = ascending(&squared_distances(encoded, &space.encode([&wanted]), 0));
        let fits = costs.fit_in(encoded);
        let mut left = nearest.into_iter().filter(|&index| fits[index]).map(|index| &points[index]);
        left.find(|point| self.is_untried(point)).cloned()
    }
}
