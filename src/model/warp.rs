//! An increasing map from losses to 0…1, which a shift or a scale of the losses leaves as it is.
//!
//! With u the distance from the best loss, it is u/(u + c). That is straight for a large knee c. A
//! small one spreads the good results and squeezes the poor ones, and no outlier gets past 1. The unit
//! is the upper quartile, since the median falls to nothing as trials gather at the optimum.

use super::Vector;

pub(crate) struct Warp {
    best: f64,
    unit: f64,
    /// Each loss's u. A failure lies one unit beyond the worst result.
    distances: Vector,
    /// The distinct u, rising, with how many losses have each.
    levels: Vec<(f64, f64)>,
}

impl Warp {
    pub fn of(losses: &[f64]) -> Self {
        let mut finite: Vec<f64> = losses.iter().copied().filter(|loss| loss.is_finite()).collect();
        finite.sort_by(f64::total_cmp);
        finite.dedup();
        // Halves, since the difference of two finite numbers need not be finite.
        let half = |index: usize| finite.get(index).map_or(0.0, |loss| 0.5 * loss);
        let (best, unit) = (half(0), half(3 * finite.len() / 4) - half(0));
        let mut warp = Self { best, unit, distances: Vector::zeros(0), levels: Vec::new() };
        let failed = finite.last().map_or(0.0, |&worst| warp.distance(worst) + 1.0);
        let distance = |&loss: &f64| if loss.is_finite() { warp.distance(loss) } else { failed };
        let mut distances: Vec<f64> = losses.iter().map(distance).collect();
        warp.distances = distances.clone().into();
        distances.sort_by(f64::total_cmp);
        warp.levels =
            distances.chunk_by(|a, b| a == b).map(|tied| (tied[0], tied.len() as f64)).collect();
        warp
    }

    /// Single precision hides what a shift or a scale does to the last digits.
    fn distance(&self, loss: f64) -> f64 {
        let exact = (0.5 * loss - self.best) / self.unit.max(f64::MIN_POSITIVE);
        f64::from(exact.clamp(-1e12, 1e12) as f32)
    }

    /// The warped losses.
    pub fn values(&self, knee: f64) -> Vector {
        self.distances.map(|u| u / (u + knee))
    }

    /// Any other loss, such as a bound. Below the best it goes on in a straight line.
    pub fn value(&self, loss: f64, knee: f64) -> f64 {
        let u = self.distance(loss);
        u / (u.max(0.0) + knee)
    }

    /// The loss that has this value, or the worst if that is lower.
    pub fn loss(&self, value: f64, knee: f64) -> f64 {
        let u = knee * value / (1.0 - value.max(0.0)).max(0.0);
        2.0 * (self.best + self.unit * u.min(self.levels.last().map_or(0.0, |worst| worst.0)))
    }

    /// How many losses are above the best. Each has a gap below it that the warp stretches.
    pub fn count_gaps(&self) -> f64 {
        self.levels.iter().skip(1).map(|level| level.1).sum()
    }

    /// The slope in log c of Σ log gap, which is the warp's part of a likelihood.
    pub fn slope_of_log_gaps(&self, knee: f64) -> f64 {
        let value = |level: (f64, f64)| level.0 / (level.0 + knee);
        self.levels.windows(2).map(|two| two[1].1 * (value(two[0]) + value(two[1]) - 1.0)).sum()
    }
}
