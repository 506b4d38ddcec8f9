//! Climbs a score by its differences along each number, and by swaps of choices. Differences stand
//! in for a gradient, since steps, conditions and a memory's projections have none.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::index;

use super::pool::Pool;
use crate::space::{Point, Space};

/// As a share of a number's range.
const FIRST_STEP: f64 = 0.1;
/// A longer choice has this many of its values tried in one round.
const MOST_SWAPS: usize = 8;
/// The multiples of Newton's step that are tried.
const STRIDES: [f64; 4] = [0.5, 1.0, 2.0, 4.0];

pub(super) struct Climber {
    pub point: Point,
    /// −∞ at a start that has been tried, which any untried neighbour beats.
    pub height: f64,
    step: f64,
}

/// One parameter's other coordinate, and what that adds to the score.
#[derive(Clone, Copy)]
struct Probe {
    axis: usize,
    coordinate: f64,
    gain: f64,
}

impl Climber {
    pub fn new(point: Point, height: f64) -> Self {
        Self { point, height, step: FIRST_STEP }
    }

    /// Changes each parameter alone, then all that helped together, and moves to the best of those
    /// settings that `is_untried`.
    pub fn climb(
        &mut self,
        pool: &Pool,
        rng: &mut ChaCha8Rng,
        is_untried: impl Fn(&Point) -> bool,
        score: impl Fn(&[Point]) -> Vec<f64>,
    ) {
        let space = &pool.space;
        // Parameters that a change makes active get these.
        let spare: Vec<f64> = space.iter().map(|(_, param)| param.quantile(rng.random())).collect();
        let known = |(own, spare): (&f64, f64)| if own.is_nan() { spare } else { *own };
        let here: Vec<f64> = self.point.iter().zip(spare).map(known).collect();

        let mut probes = self.probes(space, rng);
        let changed = |probe: &Probe| {
            space.build(|axis, _, _| if axis == probe.axis { probe.coordinate } else { here[axis] })
        };
        let mut points: Vec<Point> =
            probes.iter().map(changed).map(|at| pool.repaired(at)).collect();
        points.extend(self.height.is_infinite().then(|| self.point.clone()));
        let mut scores = score(&points);
        let level = scores.get(probes.len()).copied().unwrap_or(self.height);
        probes.iter_mut().zip(&scores).for_each(|(probe, score)| probe.gain = score - level);

        let leaps = self.leaps(space, &here, &probes).into_iter().map(|at| pool.repaired(at));
        let leaps: Vec<Point> = leaps.collect();
        scores.extend(score(&leaps));
        points.extend(leaps);
        let from = self.point.clone();
        for (point, score) in points.into_iter().zip(scores) {
            if score > self.height && is_untried(&point) {
                (self.point, self.height) = (point, score);
            }
        }
        let moves =
            space.iter().zip(from.iter().zip(self.point.iter())).filter_map(|(own, ends)| {
                own.1.range().map(|range| (range.position(*ends.0) - range.position(*ends.1)).abs())
            });
        self.step = (0.5 * moves.fold(0.5 * self.step, f64::max)).min(2.0 * FIRST_STEP);
    }

    /// A step down and up each active number, and the other values of each active choice.
    fn probes(&self, space: &Space, rng: &mut ChaCha8Rng) -> Vec<Probe> {
        let mut probes = Vec::new();
        for (axis, ((_, param), &own)) in space.iter().zip(self.point.iter()).enumerate() {
            let others: Vec<f64> = match (param.range(), param.count().unwrap_or(0) as usize) {
                _ if own.is_nan() => continue,
                (Some(range), _) => {
                    Vec::from([-self.step, self.step].map(|by| range.moved(own, by)))
                }
                (None, count) => {
                    let drawn = index::sample(rng, count, count.min(MOST_SWAPS));
                    drawn.into_iter().map(|value| value as f64).collect()
                }
            };
            let others = others.into_iter().filter(|&other| other != own);
            probes.extend(others.map(|coordinate| Probe { axis, coordinate, gain: 0.0 }));
        }
        probes
    }

    /// Strides of Newton's method on the numbers, each by its own parabola; and one stride with
    /// more and more of the swaps that helped.
    fn leaps(&self, space: &Space, here: &[f64], probes: &[Probe]) -> Vec<Point> {
        let ranges: Vec<_> = space.iter().map(|(_, param)| param.range()).collect();
        let (mut parabolas, mut swaps) = (Vec::new(), Vec::<Probe>::new());
        for own in probes.chunk_by(|a, b| a.axis == b.axis) {
            let axis = own[0].axis;
            let Some(range) = ranges[axis] else {
                let helpful = own.iter().filter(|probe| probe.gain > 0.0);
                swaps.extend(helpful.max_by(|a, b| a.gain.total_cmp(&b.gain)));
                continue;
            };
            let at = range.position(here[axis]);
            let [(a, left), (b, right)] = [own[0], own[own.len() - 1]].map(|probe| {
                let offset = range.position(probe.coordinate) - at;
                (offset, probe.gain / offset)
            });
            let bend = if a == b { 0.0 } else { (right - left) / (b - a) };
            let slope = left - bend * a;
            // At the end of its range, a number may have nowhere to go.
            if slope.is_finite() && (a != b || own[0].gain > 0.0) {
                parabolas.push((axis, range, at, slope, -2.0 * bend));
            }
        }
        let steepest = parabolas.iter().map(|own| own.3.abs()).fold(f64::MIN_POSITIVE, f64::max);
        swaps.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        let leap = |stride: f64, swapped: usize| {
            let mut there = here.to_vec();
            for &(axis, range, at, slope, curvature) in &parabolas {
                there[axis] = range.at(at + stride * slope / curvature.max(steepest / self.step));
            }
            swaps[..swapped].iter().for_each(|swap| there[swap.axis] = swap.coordinate);
            space.build(|axis, _, _| there[axis])
        };
        let counts = std::iter::successors(Some(swaps.len()), |count| Some(count / 2));
        let swapping = counts.take_while(|&count| count > 0).map(|count| leap(1.0, count));
        STRIDES.into_iter().map(|stride| leap(stride, 0)).chain(swapping).collect()
    }
}
