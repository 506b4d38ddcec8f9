//! Curves as strategies see them: the lowest loss so far, by the number of steps run.

use std::hash::{Hash, Hasher};

use crate::curve::Curve;
use crate::model::ranks::{ascending, mean_ranks};
use crate::trial::Direction;

/// A stopped trial is compared with at most this many longer ones.
const MOST_RIVALS: usize = 128;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Progress {
    /// The steps run and the loss at each new low. The first is the first report, even a NaN.
    lows: Vec<(f64, f64)>,
    /// The steps run at the last report.
    pub(crate) length: f64,
    /// How many reports in a row, up to the last, were not finite.
    pub(crate) broken: usize,
    /// 1 if the steps count from 0.
    shift: f64,
}

impl Hash for Progress {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let numbers = self.lows.iter().flat_map(|&(steps, loss)| [steps, loss]);
        numbers.chain([self.length]).for_each(|number| state.write_u64(number.to_bits()));
    }
}

impl Progress {
    pub fn of(curve: &Curve, direction: Direction) -> Option<Self> {
        let loss = |value: Option<f64>| value.map_or(f64::NAN, |value| direction.loss(value));
        Self::from_losses(curve.points().iter().map(|&(step, value)| (step, loss(value))))
    }

    pub fn from_losses(losses: impl IntoIterator<Item = (u64, f64)>) -> Option<Self> {
        let mut losses = losses.into_iter().peekable();
        let shift = f64::from(losses.peek()?.0 == 0);
        let mut progress = Self { lows: Vec::new(), length: 0.0, broken: 0, shift };
        for (step, loss) in losses {
            progress.extend(step, loss);
        }
        Some(progress)
    }

    /// Adds a report. False, with nothing done, unless its step is later than every other.
    pub fn extend(&mut self, step: u64, loss: f64) -> bool {
        let length = step as f64 + self.shift;
        if length <= self.length {
            return false;
        }
        self.length = length;
        self.broken = if loss.is_finite() { 0 } else { self.broken + 1 };
        let loss = if loss.is_finite() { loss } else { f64::INFINITY };
        if self.lows.is_empty() || loss < self.lowest() {
            self.lows.push((length, loss));
        }
        true
    }

    pub fn lowest(&self) -> f64 {
        self.low_after(f64::INFINITY).1
    }

    /// The last new low within this many steps, or else the first report.
    pub(crate) fn low_after(&self, steps: f64) -> (f64, f64) {
        self.lows[self.lows.partition_point(|low| low.0 <= steps).max(1) - 1]
    }

    /// The steps that it took to get as low as `loss`.
    pub(crate) fn steps_to(&self, loss: f64) -> Option<f64> {
        self.lows.get(self.lows.partition_point(|low| low.1 > loss)).map(|low| low.0)
    }
}

/// A finished trial: its loss, whether it was stopped, and its curve.
pub(crate) type Run<'a> = ((f64, bool), Option<&'a Progress>);

/// The losses of some trials, with one for each stopped trial that lies at its rank among the
/// complete ones' losses. Past the worst of those, a rank counts as their mean gap.
pub(crate) fn losses_with_stopped(runs: &[Run]) -> Vec<f64> {
    let ranks = ranks_with_stopped(runs);
    let complete = runs.iter().zip(&ranks).filter(|(run, _)| run.0.0.is_finite() && !run.0.1);
    let mut known: Vec<(f64, f64)> = complete.map(|(run, &rank)| (rank, run.0.0)).collect();
    known.sort_by(|a, b| a.0.total_cmp(&b.0));
    known.dedup();
    if known.len() < 2 {
        return ranks;
    }
    let loss = |&rank: &f64| {
        let above = known.partition_point(|own| own.0 < rank);
        let (low, high) = match known.get(above) {
            Some(&high) if above > 0 => (known[above - 1], high),
            _ => (known[0], known[known.len() - 1]),
        };
        let share = (rank - low.0) / (high.0 - low.0);
        let between = (low.1 * (1.0 - share) + high.1 * share).min(f64::MAX);
        if rank.is_finite() { between } else { rank }
    };
    ranks.iter().map(loss).collect()
}

/// Numbers that order some trials, of which the stopped ones have no final loss. Each of those
/// is taken to keep the place that it had, at its last step, among the trials that ran longer.
/// Failures stay infinite.
fn ranks_with_stopped(runs: &[Run]) -> Vec<f64> {
    let mut ranks = vec![f64::INFINITY; runs.len()];
    let complete: Vec<usize> =
        (0..runs.len()).filter(|&i| runs[i].0.0.is_finite() && !runs[i].0.1).collect();
    let losses: Vec<f64> = complete.iter().map(|&index| runs[index].0.0).collect();
    complete.iter().zip(&mean_ranks(&losses)).for_each(|(&index, &rank)| ranks[index] = rank);
    let mut worst = complete.len() as f64;

    let mut placed: Vec<(f64, &Progress)> =
        complete.iter().filter_map(|&index| Some((ranks[index], runs[index].1?))).collect();
    let stopped = (0..runs.len()).filter(|&i| runs[i].0.1 && runs[i].0.0.is_finite());
    let mut stopped: Vec<(usize, &Progress)> =
        stopped.filter_map(|i| Some((i, runs[i].1?))).collect();
    stopped.sort_by(|(_, a), (_, b)| {
        b.length.total_cmp(&a.length).then(a.lowest().total_cmp(&b.lowest()))
    });
    for peers in stopped.chunk_by(|a, b| a.1.length == b.1.length) {
        let rivals = placed.iter().step_by(placed.len().div_ceil(MOST_RIVALS).max(1));
        let (ends, then): (Vec<f64>, Vec<f64>) =
            rivals.map(|(rank, rival)| (*rank, rival.low_after(peers[0].1.length).1)).unzip();
        let ends: Vec<f64> = ascending(&ends).into_iter().map(|index| ends[index]).collect();
        let ahead = |peer: &Progress| then.iter().filter(|&&loss| loss <= peer.lowest()).count();
        for alike in peers.chunk_by(|a, b| ahead(a.1) == ahead(b.1)) {
            // Nothing that was stopped comes before the best that was not.
            let place = ahead(alike[0].1).max(1);
            let (low, high) = match ends.get(place) {
                Some(&high) => (ends[place - 1], high),
                None => (worst, worst + 1.0),
            };
            let own = mean_ranks(&alike.iter().map(|peer| peer.1.lowest()).collect::<Vec<_>>());
            for (&(index, progress), own) in alike.iter().zip(&own) {
                ranks[index] = low + (high - low) * own / (alike.len() + 1) as f64;
                placed.push((ranks[index], progress));
            }
            worst = worst.max(high);
        }
    }
    // One that was stopped with nothing to show was bad, but did not fail.
    let blank = (0..runs.len()).filter(|&index| runs[index].0.1 && !runs[index].0.0.is_finite());
    blank.for_each(|index| ranks[index] = worst + 1.0);
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With curves that never cross, being stopped hides nothing.
    #[test]
    fn stopped_trials_keep_their_place() {
        let levels = [0.3, 0.9, 0.1, 0.5, 0.7, 0.2, 0.8, 0.6];
        let lengths = [2, 1, 9, 9, 3, 3, 1, 2];
        let curve = |(level, length): (&f64, u64)| {
            Progress::from_losses((1..=length).map(|step| (step, level + 9.0 / step as f64)))
        };
        let curves: Vec<Progress> = levels.iter().zip(lengths).filter_map(curve).collect();
        let runs: Vec<Run> = curves
            .iter()
            .map(|curve| ((curve.lowest(), curve.length < 9.0), Some(curve)))
            .collect();
        assert_eq!(ascending(&losses_with_stopped(&runs)), ascending(&levels));
    }
}
