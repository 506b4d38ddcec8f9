//! When to stop a trial early.
//!
//! A trial is described by how far it has come, how far it lags behind the leader, and whether it
//! has stalled. For each such situation, scot counts how often a trial in it went on to beat the
//! leader, in past tasks and in the target. Only the order of losses is used.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::acquisition::improvement::front;
use super::cache::Cache;
use super::cache::memoised;
use super::transfer::nearness::MOST_SOURCES;
use super::trials::observations::{Observation, Observations};
use super::trials::progress::Progress;
use crate::error::Result;
use crate::goal::Goal;

/// Stage k is where 2^(−k/2) of a full training has been run.
const STAGES: usize = 16;
/// The upper ends of the classes of lag. Two more follow: any higher lag, and a loss that even the
/// leader's first step beat.
const LAGS: [f64; 7] = [0.0, 0.5, 1.0, 1.5, 2.25, 3.0, 4.0];
const CELLS: usize = STAGES * (LAGS.len() + 2) * 2;
/// So many of a task's best trials serve as leaders when its curves are counted.
const LEADERS: usize = 6;
const MOST_CHALLENGERS: usize = 64;
/// A trial is stopped after so many values in a row that are not finite.
const MOST_BROKEN: usize = 3;
/// How many cases the guess counts for, and each of the target's own.
const GUESS_WEIGHT: f64 = 20.0;
const OWN_WEIGHT: f64 = 2.0;
/// The chance of winning that is worth a whole training.
const LEAST_CHANCE: f64 = 0.03;
/// Half that chance is enough once the best has stood for so many trials.
const PATIENCE: f64 = 20.0;

/// Where a trial stands against a leader.
#[derive(Clone, Copy)]
struct Situation {
    stage: usize,
    lag: usize,
    /// Whether the last two fifths of its steps brought no new low.
    has_stalled: bool,
}

impl Situation {
    /// `None` if the trial has already got lower than the leader ever did.
    fn of(trial: &Progress, steps: f64, leader: &Progress, full: f64) -> Option<Self> {
        let (since, loss) = trial.low_after(steps);
        let (first, at_first) = leader.low_after(0.0);
        // The lag is log₂ of how many times as long as the leader the trial took to get this low.
        let lag = (steps / leader.steps_to(loss)?).log2();
        let is_off_scale = loss > at_first && steps >= first;
        Some(Self {
            stage: ((2.0 * (full / steps).log2()).round().max(0.0) as usize).min(STAGES - 1),
            lag: if is_off_scale { LAGS.len() + 1 } else { LAGS.partition_point(|&end| end < lag) },
            has_stalled: since <= 0.6 * steps && steps >= 4.0 * first,
        })
    }

    fn cell(self) -> usize {
        (self.stage * (LAGS.len() + 2) + self.lag) * 2 + usize::from(self.has_stalled)
    }

    /// The chance of winning before any curve is seen: high for a trial that keeps up, and falling
    /// with its lag, the faster the later it is.
    fn guess(self) -> f64 {
        let lag =
            LAGS.get(self.lag).copied().unwrap_or(if self.lag == LAGS.len() { 5.0 } else { 2.0 });
        let halvings_left = 0.5 * self.stage as f64 + 0.5;
        let stalled = if self.has_stalled { 0.3 } else { 1.0 };
        0.5 * stalled * (-4.0 * lag / halvings_left.sqrt()).exp()
    }
}

/// For each situation, how often a trial in it won, and how often one was in it.
struct Counts(Vec<[f64; 2]>);

impl Counts {
    /// `full` is the length of a full training, at which longer curves are cut.
    fn of(task: &Observations, full: f64) -> Self {
        let mut counts = vec![[0.0; 2]; CELLS];
        let full = task.full_length().map_or(full, |own| own.min(full));
        let end = |progress: &Progress| progress.low_after(full).1;
        let mut curves: Vec<(&Progress, bool)> = (task.trials.iter())
            .filter(|trial| trial.loss.is_some_and(f64::is_finite))
            .filter_map(|trial| Some((trial.progress.as_deref()?, trial.is_stopped)))
            .collect();
        curves.sort_by(|a, b| end(a.0).total_cmp(&end(b.0)));
        let leaders = curves.iter().filter(|(_, is_stopped)| !is_stopped).take(LEADERS);
        let leaders: Vec<&Progress> = leaders.map(|(curve, _)| *curve).collect();
        // A tuner's suggestions are like the better half of random settings.
        let challengers =
            curves.iter().take(curves.len().div_ceil(2).clamp(LEADERS, MOST_CHALLENGERS));
        for &(trial, is_stopped) in challengers {
            for &leader in leaders.iter().filter(|leader| !std::ptr::eq(**leader, trial)) {
                let won = f64::from(end(trial) < end(leader));
                let stages =
                    (0..STAGES).map(|stage| (full * 0.5f64.powf(0.5 * stage as f64)).round());
                let first = trial.low_after(0.0).0;
                // What would have come of a trial where it was stopped, nobody knows.
                let last = if is_stopped { trial.length - 1.0 } else { trial.length };
                let mut stages: Vec<f64> =
                    stages.filter(|steps| (first..=last).contains(steps)).collect();
                stages.dedup();
                for situation in
                    stages.iter().filter_map(|&at| Situation::of(trial, at, leader, full))
                {
                    let [wins, all] = &mut counts[situation.cell()];
                    (*wins, *all) = (*wins + won, *all + 1.0);
                }
            }
        }
        Self(counts)
    }
}

/// A verdict for each situation, for trainings of one length.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct StoppingRule {
    /// The length of a full training.
    full: f64,
    /// The situations in which a trial is stopped, in rising order.
    hopeless: Vec<usize>,
}

impl StoppingRule {
    /// `None` while nothing tells how long a full training is.
    pub fn learn(
        target: &Observations,
        past: &[Arc<Observations>],
        steps: Option<u64>,
    ) -> Result<Option<Self>> {
        let mut with_curves: Vec<&Observations> = (past.iter().rev().map(Arc::as_ref))
            .filter(|task| task.full_length().is_some())
            .collect();
        with_curves.sort_by_key(|task| task.remoteness);
        with_curves.truncate(MOST_SOURCES);
        let usual = || with_curves.first().filter(|task| !task.is_framed())?.full_length();
        let Some(full) = steps.map(|steps| steps as f64).or(target.full_length()).or_else(usual)
        else {
            return Ok(None);
        };
        let mut totals = Counts::of(target, full).0;
        totals.iter_mut().flatten().for_each(|count| *count *= OWN_WEIGHT);
        for task in with_curves {
            let fit = || Ok((Counts::of(task, full), 2 * CELLS));
            let counts = memoised((task.digest(), full.to_bits()), fit)?;
            totals.iter_mut().flatten().zip(counts.0.iter().flatten()).for_each(|(a, b)| *a += b);
        }
        // The longer the best has stood, the likelier it is that the winner starts slowly.
        let finished = target.finished();
        let best = crate::model::ranks::ascending(&finished.losses).first().copied().unwrap_or(0);
        let patience = 1.0 + finished.len().saturating_sub(best + 1) as f64 / PATIENCE;

        let mut hopeless = Vec::new();
        for (stage, lag) in
            (0..STAGES).flat_map(|stage| (0..LAGS.len() + 2).map(move |lag| (stage, lag)))
        {
            for situation in [false, true].map(|has_stalled| Situation { stage, lag, has_stalled })
            {
                let [wins, all] = totals[situation.cell()];
                let chance = (wins + GUESS_WEIGHT * situation.guess()) / (all + GUESS_WEIGHT);
                let left = 1.0 - 0.5f64.powf(0.5 * stage as f64);
                if chance < LEAST_CHANCE * left / patience {
                    hopeless.push(situation.cell());
                }
            }
        }
        Ok(Some(Self { full, hopeless }))
    }

    /// `others` are the target's other running trials.
    pub fn stops<'a>(
        &self,
        trial: &Progress,
        leader: Option<&'a Leader>,
        others: impl Iterator<Item = &'a Progress>,
    ) -> bool {
        if trial.length >= self.full {
            return false;
        }
        let finished = leader.map(|leader| (leader.loss, leader.progress.as_ref()));
        let may_lead = |other: &&Progress| {
            other.length >= trial.length && leader.is_none_or(|leader| leader.yields_to_running)
        };
        let running = others.filter(may_lead).map(|other| (other.lowest(), other));
        let leader = finished.into_iter().chain(running).min_by(|a, b| a.0.total_cmp(&b.0));
        let situation = (leader.filter(|(loss, _)| *loss <= trial.lowest()))
            .and_then(|(_, leader)| Situation::of(trial, trial.length, leader, self.full));
        trial.broken >= MOST_BROKEN
            || situation.is_some_and(|at| self.hopeless.binary_search(&at.cell()).is_ok())
    }
}

/// The complete trial that a running one has to beat.
pub(crate) struct Leader {
    loss: f64,
    progress: Arc<Progress>,
    /// Not where other metrics count, since a running trial's are unknown.
    yields_to_running: bool,
}

impl Leader {
    /// The best feasible trial or, with several objectives, the front's weakest on the first.
    pub fn of(target: &Observations, goal: &Goal) -> Option<Self> {
        let with_curve = |trial: &Observation| Some((trial.loss?, trial.progress.clone()?));
        let (loss, progress) = front(target, goal).into_iter().rev().find_map(with_curve)?;
        Some(Self { loss, progress, yields_to_running: goal.further_outputs().next().is_none() })
    }
}

/// Keeps the rule and the leader until a trial ends, so that a step costs next to nothing.
#[derive(Default)]
pub(crate) struct Stopper(Cache<(Option<StoppingRule>, Option<Leader>)>);

impl Stopper {
    pub fn learn(
        &mut self,
        target: &Observations,
        past: &[Arc<Observations>],
        goal: &Goal,
        steps: Option<u64>,
    ) -> Result<Option<(&StoppingRule, Option<&Leader>)>> {
        let fit = || Ok((StoppingRule::learn(target, past, steps)?, Leader::of(target, goal)));
        let (rule, leader) = self.0.get(past, target.digest(), fit)?;
        Ok(rule.as_ref().map(|rule| (rule, leader.as_ref())))
    }
}
