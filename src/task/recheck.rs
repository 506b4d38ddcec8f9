//! Whether a setting's reruns show that the objective has changed. docs/versions.md has the rule.

/// A check never needs more.
pub(crate) const MOST_RERUNS: usize = 3;
/// Two results that differ by this share are one result, summed in another order.
const ROUNDING: f64 = 1e-9;
/// The stored best was lucky, by about two deviations of the noise. A shift within this many is noise.
const SURELY_NOISE: f64 = 4.0;
/// A shift past this many deviations is a change. The noise is known from a few runs only.
const SURELY_CHANGE: f64 = 12.0;
/// Scores such as an accuracy come in steps. Within this many, two noisy runs may well be equal.
const CHANCE_STEPS: f64 = 10.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Same,
    Changed,
    /// Another rerun will tell.
    Open,
}

/// All are losses, so lower is better.
pub(crate) struct Evidence<'a> {
    /// What the setting gave before.
    pub stored: f64,
    /// What it gives today. There is at least one.
    pub reruns: &'a [f64],
    /// The task's earlier results, a list for each setting.
    pub settings: &'a [Vec<f64>],
}

pub(crate) fn are_equal(a: f64, b: f64) -> bool {
    (a - b).abs() <= ROUNDING * a.abs().max(b.abs())
}

fn mean(values: &[f64]) -> f64 {
    values.iter().map(|value| value / values.len() as f64).sum()
}

impl Evidence<'_> {
    pub fn verdict(&self) -> Verdict {
        if self.reruns.iter().any(|&rerun| are_equal(rerun, self.stored)) {
            return Verdict::Same;
        }
        let shift = self
            .reruns
            .iter()
            .map(|rerun| (rerun - self.stored).abs())
            .fold(f64::INFINITY, f64::min);
        let mut results: Vec<f64> = self.settings.iter().map(|runs| mean(runs)).collect();
        results.sort_by(f64::total_cmp);
        let gaps = results.windows(2).map(|pair| pair[1] - pair[0]);
        let step = gaps.filter(|&gap| gap > 0.0).fold(f64::INFINITY, f64::min);
        let (noise, repeats) = self.noise();
        let is_exact = repeats >= if shift > CHANCE_STEPS * step { 1 } else { 2 }
            && noise <= ROUNDING * self.stored.abs();
        if repeats > 0 && shift <= SURELY_NOISE * noise {
            Verdict::Same
        } else if is_exact || shift > widest_noise(&results) {
            Verdict::Changed
        } else if self.reruns.len() < MOST_RERUNS {
            Verdict::Open
        } else if shift <= SURELY_CHANGE * noise {
            Verdict::Same
        } else {
            Verdict::Changed
        }
    }

    /// The pooled standard deviation of the runs of one setting, and its degrees of freedom.
    fn noise(&self) -> (f64, usize) {
        let groups = || self.settings.iter().map(Vec::as_slice).chain([self.reruns]);
        let squares = |runs: &[f64]| runs.iter().map(|run| (run - mean(runs)).powi(2)).sum::<f64>();
        let repeats: usize = groups().map(|runs| runs.len() - 1).sum();
        ((groups().map(squares).sum::<f64>() / repeats.max(1) as f64).sqrt(), repeats)
    }
}

/// The most that noise could move the best, if all of the results' spread were noise. Few results
/// show that spread poorly, and skewed noise shows in the upper quartile.
fn widest_noise(ascending: &[f64]) -> f64 {
    let (count, above_best) = (ascending.len(), |result: &f64| result - ascending[0]);
    let gap = ascending[count / 2..].iter().map(above_best).find(|&gap| gap > 0.0);
    let by_median = gap.map_or(f64::INFINITY, |gap| gap * (2.0 + 20.0 / count as f64));
    by_median.max(2.0 * above_best(&ascending[3 * count / 4]))
}
