//! When to stop a trial early.
//!
//! A running trial lags behind a leader. Complete trials show, for each stage of a training, how
//! seldom a lag is made up in the result. Until they do, the rule is patient. What past tasks show
//! may not hold for this one, so with them it stops only the worst third of the trials that get so far.

mod evidence;
mod lag;
mod leader;
mod peers;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use leader::Leader;
use peers::Peers;

use super::cache::Cache;
use super::trials::observations::{Lens, Observations};
use super::trials::progress::Progress;
use crate::error::Result;
use crate::space::Point;

/// Values that are not finite stop a trial after so many in a row, or twice what others came back from.
const LEAST_BROKEN: usize = 3;
/// With nothing to go by, so many reports show that a curve is flat or will never have a value.
const LEAST_REPORTS: usize = 10;
/// A curve is flat if it has fallen by less than this share of another's fall.
const FLAT: f64 = 0.02;

/// What the user has said of a training's length.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Pacing {
    pub full: Option<u64>,
    /// No trial is stopped before it has run more steps than this.
    pub warm_up: u64,
}

/// A detached trial stores its rule. One that an earlier release stored has no lags.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StoppingRule {
    /// The length of a full training, if anything tells it.
    full: Option<f64>,
    warm_up: f64,
    /// For each stage, the lag beyond which a trial is stopped.
    hopeless_lags: Vec<Option<f64>>,
    peers: Peers,
    /// The longest run of values that were not finite in a complete trial, if there is one.
    healed: Option<usize>,
    /// How many trials were stopped before their first finite value.
    blanks: u32,
    /// For each further objective, the lowest loss that the trial can hope for, if there is a limit.
    hopes: Vec<Option<f64>>,
}

impl StoppingRule {
    fn learn(target: &Observations, past: &[Arc<Observations>], pacing: Pacing) -> Result<Self> {
        let teachers = evidence::teachers(past);
        let usual = || teachers.first().filter(|task| !task.is_framed())?.full_length();
        let full = pacing.full.map(|steps| steps as f64).or(target.full_length()).or_else(usual);
        let own = teachers.iter().copied().filter(|task| !task.is_framed()).chain([target]);
        let blank = |curve: &&Progress| curve.lowest().is_infinite();
        let stopped = target.trials.iter().filter(|trial| trial.is_stopped);
        let blanks = stopped.filter_map(|trial| trial.progress.as_deref()).filter(blank).count();
        let healed = own.flat_map(Observations::curves).map(|own| own.1.healed.max(own.1.broken));
        let lags = full.map(|full| evidence::hopeless_lags(target, &teachers, full)).transpose()?;
        let peers = full.filter(|_| !teachers.is_empty()).map(|full| Peers::of(target, full));
        let (hopeless_lags, peers) = (lags.unwrap_or_default(), peers.unwrap_or_default());
        let (warm_up, healed, blanks) = (pacing.warm_up as f64, healed.max(), blanks as u32);
        Ok(Self { full, warm_up, hopeless_lags, peers, healed, blanks, hopes: Vec::new() })
    }

    /// `front` holds the complete trials that may lead, and `running` the other trials under way.
    pub fn stops<'a>(
        &self,
        trial: &Progress,
        front: &[Leader],
        running: impl Iterator<Item = &'a Progress> + Clone,
    ) -> bool {
        if trial.length <= self.warm_up || self.full.is_some_and(|full| trial.length >= full) {
            return false;
        }
        if trial.broken > 0 {
            return trial.broken >= self.most_broken(trial, running);
        }
        let finished = front.iter().find(|leader| leader.outdoes(&self.hopes));
        let finished = finished.map(|leader| leader.progress.as_ref());
        // Whether a running trial will be feasible, and its other objectives, are unknown.
        let ahead = running.filter(|_| self.hopes.is_empty());
        let ahead = ahead.min_by(|a, b| a.level(a.length).total_cmp(&b.level(b.length)));
        finished.is_some_and(|leader| self.is_hopeless(trial, leader))
            || ahead.is_some_and(|leader| {
                finished.is_none_or(|best| leader.lowest() < best.lowest())
                    && self.is_hopeless(trial, leader)
            })
    }

    fn is_hopeless(&self, trial: &Progress, leader: &Progress) -> bool {
        if trial.lowest() <= leader.lowest() || !leader.is_falling() {
            return false;
        }
        let Some(full) = self.full else {
            return trial.count() >= LEAST_REPORTS && trial.fall() < FLAT * leader.fall();
        };
        let most = self.hopeless_lags.get(evidence::stage(trial.length / full)).copied().flatten();
        most.is_some_and(|most| lag::of(trial, trial.length, leader) > most)
            && !self.peers.are_matched_by(trial)
    }

    fn most_broken<'a>(
        &self,
        trial: &Progress,
        running: impl Iterator<Item = &'a Progress>,
    ) -> usize {
        let shown = running.filter(|other| other.lowest().is_finite()).map(|other| other.healed);
        let own = trial.lowest().is_finite().then_some(trial.healed);
        match shown.chain(self.healed).chain(own).max() {
            Some(healed) => LEAST_BROKEN.max(2 * healed),
            // If every trial starts so, one must get far enough to show it.
            None => LEAST_REPORTS << self.blanks.min(16),
        }
    }
}

/// Keeps the rule and the leaders until a trial ends, so that a step costs next to nothing.
#[derive(Default)]
pub(crate) struct Stopper(Cache<(StoppingRule, Vec<Leader>)>);

impl Stopper {
    /// The rule for a trial of this setting, and the trials that it has to beat.
    pub fn learn(
        &mut self,
        (target, past): (&Observations, &[Arc<Observations>]),
        lens: &Lens,
        pacing: Pacing,
        setting: &Point,
    ) -> Result<(StoppingRule, &[Leader])> {
        let fit =
            || Ok((StoppingRule::learn(target, past, pacing)?, Leader::all(target, &lens.goal)));
        let (rule, front) = self.0.get(past, target.digest(), fit)?;
        Ok((StoppingRule { hopes: leader::hopes(target, lens, setting)?, ..rule.clone() }, front))
    }
}
