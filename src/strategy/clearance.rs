//! Keeps expected improvement from polishing one point where settings can be as close as it
//! likes. Ranks cannot tell a gain of 1e-9 from a real one, but distances can.

use nalgebra::DVectorView;
use rand::RngExt;

use super::results::Results;
use super::search::Search;
use crate::model::Matrix;
use crate::model::kernel::{Kernel, Scaled};
use crate::space::{Point, Space};

/// Taken from a log gain, it puts a setting behind all the others.
const DEMOTION: f64 = 1e6;
/// Within a squared distance of s²/4, the kernel changes by a twenty-fourth of the noise s².
const BLUR_PER_NOISE: f64 = 0.25;
/// A distance in the kernel's units, √5 to a length scale.
const PLATEAU_PER_TIE: f64 = 0.2;
/// A distance in the unit cube.
const POLISHING: f64 = 0.2;

/// Keeps new trials from being near-copies of old ones.
pub(super) struct Clearance {
    /// The kernel with no length longer than the cube.
    ruler: Kernel,
    tried: Scaled,
    /// Around each tried point, as a squared distance in `ruler`'s units.
    radii: Vec<f64>,
}

impl Clearance {
    /// A trial keeps clear what the model could not tell from it through the noise. Trials that tie
    /// for the best mark a plateau, and keep more clear the more of them there are.
    pub fn around(space: &Space, kernel: &Kernel, finished: &Results) -> Self {
        let lengths = kernel.lengths.iter().map(|length| length.min(1.0)).collect();
        let ruler = Kernel { lengths, ..kernel.clone() };
        let best = finished.losses.iter().copied().fold(f64::INFINITY, f64::min);
        let ties = finished.losses.iter().filter(|&&loss| loss == best).count().saturating_sub(1);
        let blur = BLUR_PER_NOISE * kernel.noise;
        let plateau = (PLATEAU_PER_TIE * ties as f64).min(1.0).powi(2).max(blur);
        let radii = finished.losses.iter().map(|&loss| if loss == best { plateau } else { blur });
        Self { tried: ruler.scale(&finished.encode(space)), radii: radii.collect(), ruler }
    }

    /// Puts the near-copies among some points behind all the others.
    pub fn demote(&self, encoded: &Matrix, scores: &mut [f64]) {
        let distances = self.ruler.scale(encoded).squared_distances(&self.tried);
        for (column, radius) in distances.column_iter().zip(&self.radii) {
            for (score, distance) in scores.iter_mut().zip(column.as_slice()) {
                *score -= if distance < radius { DEMOTION } else { 0.0 };
            }
        }
    }
}

/// If `proposal` only polishes the best trial: that trial with one parameter drawn again, in several
/// ways that have not been tried. A value that was unlucky early would otherwise never get a second look.
pub(super) fn switches(search: &mut Search, finished: &Results, proposal: &Point) -> Vec<Point> {
    const DRAWS: usize = 48;
    let space = &search.pool.space;
    // Its units are those of the cube.
    let cube = Kernel::unwarped(vec![5f64.sqrt(); space.width()], 1.0, 0.0);
    let Some(best) = finished.best().map(|best| space.nearest(best)) else { return Vec::new() };
    let active: Vec<usize> = (0..best.len()).filter(|&index| !best[index].is_nan()).collect();
    let apart = (space.encode([&best]) - space.encode([proposal])).norm();
    if active.is_empty() || apart >= POLISHING {
        return Vec::new();
    }
    let switch = |draw: usize| {
        let switched = active[draw % active.len()];
        let point = space.build(|index, _, param| match best[index] {
            kept if index != switched && !kept.is_nan() => kept,
            _ => param.quantile(search.rng.random()),
        });
        (point[switched] != best[switched]).then_some(point)
    };
    let drawn: Vec<Point> = (0..DRAWS.max(active.len())).filter_map(switch).collect();
    let gaps =
        cube.scale(&finished.encode(space)).squared_distances(&cube.scale(&space.encode(&drawn)));
    let is_new = |gaps: DVectorView<f64>| gaps.min() >= POLISHING.powi(2);
    drawn
        .into_iter()
        .zip(gaps.column_iter().map(is_new))
        .filter_map(|(point, is_new)| is_new.then_some(point))
        .collect()
}
