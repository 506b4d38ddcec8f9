//! Where the task's other trials stood after as many steps, after the median rule (Golovin et al., 2017).
//!
//! A leader that had a lucky start leaves nearly every trial behind, the slow winners too.

use serde::{Deserialize, Serialize};

use crate::strategy::trials::observations::Observations;
use crate::strategy::trials::progress::Progress;

/// There are eight points for each halving of the steps.
const POINTS: u32 = 64;
const MOST_TRIALS: usize = 128;

/// Falling numbers of steps, each with the lowest loss that a third of the trials that ran so far
/// had not got below.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Peers(Vec<(f64, f64)>);

impl Peers {
    /// Of the newest trials that have ended.
    pub fn of(target: &Observations, full: f64) -> Self {
        let ended =
            target.trials.iter().rev().filter(|trial| trial.is_stopped || trial.is_complete());
        let curves: Vec<&Progress> =
            ended.filter_map(|trial| trial.progress.as_deref()).take(MOST_TRIALS).collect();
        let bar = |steps: f64| {
            let seen = curves.iter().filter(|own| own.covers(steps));
            let mut lows: Vec<f64> = seen.map(|own| own.low_after(steps)).collect();
            lows.sort_by(f64::total_cmp);
            Some((steps, *lows.get(lows.len().checked_sub(1)? * 2 / 3)?))
        };
        let mut steps: Vec<f64> =
            (0..POINTS).map(|point| (full * (-f64::from(point) / 8.0).exp2()).round()).collect();
        steps.dedup();
        Self(steps.into_iter().filter_map(bar).collect())
    }

    /// Whether a trial is clear of the worst third, at the last point that it has reached.
    pub fn are_matched_by(&self, trial: &Progress) -> bool {
        let reached = self.0.iter().find(|(steps, _)| *steps <= trial.length);
        reached.is_some_and(|&(_, bar)| trial.lowest() <= bar)
    }
}
