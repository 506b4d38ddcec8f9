//! Curves as strategies see them: losses by the number of steps run.

use std::hash::{Hash, Hasher};

use crate::curve::Curve;
use crate::model::ranks::{ascending, mean_ranks};
use crate::trial::Direction;

/// A stopped trial is compared with at most this many longer ones.
const MOST_RIVALS: usize = 128;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Progress {
    /// Those whose loss was finite.
    reports: Vec<Report>,
    /// The steps run at the last report.
    pub(crate) length: f64,
    /// How many reports in a row, up to the last, were not finite.
    pub(crate) broken: usize,
    /// The most of those in a row that a finite one followed.
    pub(crate) healed: usize,
    /// The sum of its rises from one report to the next.
    rises: f64,
    /// 1 if the steps count from 0.
    shift: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Report {
    steps: f64,
    loss: f64,
    /// The lowest loss so far.
    low: f64,
}

impl Hash for Progress {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let numbers = self.reports.iter().flat_map(|report| [report.steps, report.loss]);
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
        let mut progress = Self { shift, ..Self::default() };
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
        if !loss.is_finite() {
            self.broken += 1;
            return true;
        }
        self.healed = self.healed.max(std::mem::take(&mut self.broken));
        self.rises += self.reports.last().map_or(0.0, |last| (loss - last.loss).max(0.0));
        self.reports.push(Report { steps: length, loss, low: loss.min(self.lowest()) });
        true
    }

    /// How many finite values it has.
    pub fn count(&self) -> usize {
        self.reports.len()
    }

    fn until(&self, steps: f64) -> &[Report] {
        &self.reports
            [..self.reports.partition_point(|own| own.steps <= steps).max(1).min(self.count())]
    }

    pub fn lowest(&self) -> f64 {
        self.reports.last().map_or(f64::INFINITY, |last| last.low)
    }

    /// Whether so many steps lie between its first report and its end.
    pub fn covers(&self, steps: f64) -> bool {
        (self.start().0..=self.length).contains(&steps)
    }

    /// The lowest loss within this many steps, or else the first.
    pub fn low_after(&self, steps: f64) -> f64 {
        self.until(steps).last().map_or(f64::INFINITY, |last| last.low)
    }

    /// Where it stands after this many steps: its lowest loss in the last quarter of them.
    pub fn level(&self, steps: f64) -> f64 {
        let mut recent = self.until(steps).iter().rev();
        let Some(last) = recent.next() else { return f64::INFINITY };
        let recent = recent.take_while(|own| own.steps > 0.75 * steps);
        // Most reports of a long curve are never looked at.
        recent.take(64).map(|own| own.loss).fold(last.loss, f64::min)
    }

    /// The steps and the loss of its first finite report.
    pub fn start(&self) -> (f64, f64) {
        self.reports.first().map_or((f64::INFINITY, f64::INFINITY), |own| (own.steps, own.loss))
    }

    pub fn fall(&self) -> f64 {
        self.start().1 - self.lowest()
    }

    /// Its mean fall in a doubling of the steps, within this many.
    pub fn pace(&self, steps: f64) -> f64 {
        (self.start().1 - self.low_after(steps)) / (steps / self.start().0).log2().max(1.0)
    }

    /// The deviation of its values around their trend. A step of pure noise rises by σ/√π on average.
    pub fn noise(&self) -> f64 {
        std::f64::consts::PI.sqrt() * self.rises / (self.count().max(2) - 1) as f64
    }

    pub fn is_falling(&self) -> bool {
        self.fall() > 2.0 * self.noise()
    }

    /// Whether a trial's result is this curve's last or lowest value, as far as rounding shows.
    pub fn ends_in(&self, result: f64) -> bool {
        let is_near = |loss: f64| (loss - result).abs() <= 0.1 * self.fall() + self.noise();
        self.reports.last().is_some_and(|last| is_near(last.loss) || is_near(last.low))
    }

    /// The steps that it took to get as low as `loss`, between two reports on a log scale.
    pub fn steps_to(&self, loss: f64) -> Option<f64> {
        let index = self.reports.partition_point(|own| own.low > loss);
        let (after, before) = (self.reports.get(index)?, self.reports[index.saturating_sub(1)]);
        let share = if index == 0 { 0.0 } else { (before.low - loss) / (before.low - after.low) };
        Some(before.steps * (after.steps / before.steps).powf(share))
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
            rivals.map(|(rank, rival)| (*rank, rival.low_after(peers[0].1.length))).unzip();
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
