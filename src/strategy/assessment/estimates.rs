//! The real value of each setting under noise, and which one to run again.
//!
//! What the other settings' results predict of a setting is its prior, and its own runs correct that.
//! A lucky result among poor neighbours is thus doubted until it is repeated.

use indexmap::IndexMap;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::Assessment;
use crate::advice::Estimate;
use crate::goal::Constraint;
use crate::model::acquisition::expected_improvement;
use crate::model::ranks::average;
use crate::space::Point;
use crate::strategy::trials::observations::Observation;
use crate::task::recheck::are_equal;
use crate::trial::Direction;

/// The noise of all settings counts for so many runs of each one's own.
const POOLED_RUNS: f64 = 4.0;
/// At least this share of the error of a prediction is the setting's own doing, and no noise.
const LEAST_SIGNAL: f64 = 0.3;
/// A repeat is judged by what so many would show, since one alone seldom overturns a lead.
const LOOKAHEAD: f64 = 3.0;
/// Fewer runs than this often agree by chance.
const LEAST_RUNS: usize = 4;
/// Of two settings with one estimate the surer is the safer, so each is charged so many deviations.
const CAUTION: f64 = 0.5;
/// To be named, one that has not been repeated is charged so many.
const CLEAR_LEAD: f64 = 2.0;
/// The leader was picked for its results, so its interval is this much wider than another's.
const SELECTION: f64 = 1.7;

pub(crate) struct Setting<'a> {
    pub point: &'a Point,
    /// Its complete runs.
    runs: Vec<&'a Observation>,
    running: usize,
    is_feasible: bool,
    has_failed: bool,
    /// The posterior of its mean loss, and the variance of one run.
    pub mean: f64,
    variance: f64,
    noise: f64,
}

/// The settings that have a complete run, in the order of their first.
pub(crate) struct Settings<'a> {
    all: Vec<Setting<'a>>,
    /// How many runs repeat an earlier one.
    repeats: usize,
}

impl Setting<'_> {
    fn losses(&self) -> impl Iterator<Item = f64> {
        self.runs.iter().map(|run| run.loss.unwrap_or(f64::NAN))
    }

    fn squares(&self) -> f64 {
        let mean = average(self.losses());
        self.losses().map(|loss| (loss - mean).powi(2)).sum()
    }
}

impl<'a> Assessment<'a> {
    pub fn settings(&self) -> Settings<'a> {
        let mut settings = self.grouped();
        let repeats: usize = settings.iter().map(|own| own.runs.len() - 1).sum();
        let predicted: IndexMap<&Point, (f64, f64)> =
            self.surrogate.results.points.iter().copied().zip(self.surrogate.left_out()).collect();
        let pooled = settings.iter().map(Setting::squares).sum::<f64>() / repeats as f64;
        for own in settings.iter_mut().filter(|_| self.goal.is_noisy) {
            // One that the model has left out is far from the best.
            let Some(&(prior, error)) = predicted.get(own.point) else { continue };
            let (count, usual) =
                (own.runs.len() as f64, if repeats > 0 { pooled } else { 0.5 * error });
            let noise = (POOLED_RUNS * usual + own.squares()) / (POOLED_RUNS + count - 1.0);
            let signal = (error - usual).max(LEAST_SIGNAL * error.max(usual));
            let trust = signal / (signal + noise / count);
            let mean = prior + trust * (own.mean - prior);
            if (mean + noise).is_finite() {
                (own.mean, own.variance, own.noise) = (mean, trust * noise / count, noise);
            }
        }
        Settings { all: settings, repeats }
    }

    /// Each with the mean of its runs, or the least if the task is not noisy.
    fn grouped(&self) -> Vec<Setting<'a>> {
        let mut groups = IndexMap::<&Point, Vec<&Observation>>::new();
        self.target.trials.iter().for_each(|own| groups.entry(&own.point).or_default().push(own));
        let setting = |trials: Vec<&'a Observation>| {
            let runs: Vec<_> = trials.iter().copied().filter(|own| own.is_complete()).collect();
            let (point, losses) = (&runs.first()?.point, runs.iter().filter_map(|run| run.loss));
            let running = trials.iter().filter(|own| own.loss.is_none()).count();
            let keeps = |(output, bound): (usize, &Constraint)| {
                let losses = runs.iter().map(|run| self.target.output_loss(output, run));
                average(losses.map(|loss| loss.unwrap_or(f64::NAN))) <= bound.highest_loss()
            };
            let is_feasible =
                (self.goal.count_objectives() - 1..).zip(self.goal.bounds()).all(keeps)
                    && self.pool.space.contains(point)
                    && self.pool.allows(point);
            let mean =
                if self.goal.is_noisy { average(losses) } else { losses.reduce(f64::min)? };
            let has_failed = trials.iter().any(|own| own.loss.is_some() && !own.is_complete());
            let (variance, noise) = (0.0, 0.0);
            Some(Setting { point, runs, running, is_feasible, has_failed, mean, variance, noise })
        };
        groups.into_values().filter_map(setting).collect()
    }
}

impl<'a> Settings<'a> {
    pub fn feasible(&self) -> impl Iterator<Item = &Setting<'a>> {
        self.all.iter().filter(|own| own.is_feasible)
    }

    /// The feasible one with the best estimate, after the caution for one run or for several.
    fn best_by(&self, of_one_run: f64) -> Option<&Setting<'a>> {
        let caution = |own: &Setting| if own.runs.len() > 1 { CAUTION } else { of_one_run };
        let merit = |own: &Setting| own.mean + caution(own) * own.variance.sqrt();
        self.feasible().min_by(|a, b| merit(a).total_cmp(&merit(b)))
    }

    /// The one to name.
    pub fn leader(&self) -> Option<&Setting<'a>> {
        self.best_by(CLEAR_LEAD)
    }

    /// The number of the leader's first run, and its estimate.
    pub fn best(&self, direction: Direction) -> Option<(usize, Estimate)> {
        let leader = self.leader()?;
        // Settings differ in their noise, so it is mostly its own runs that tell the leader's.
        let freedom = self.repeats.min(leader.runs.len()) as f64 + 2.0;
        let quantile = StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(0.95);
        let reach = SELECTION * quantile * leader.variance.sqrt();
        let (value, runs) = (direction.loss(leader.mean), leader.runs.len());
        let estimate = Estimate { value, low: value - reach, high: value + reach, runs };
        Some((leader.runs[0].number, estimate))
    }

    pub fn disagree(&self) -> bool {
        self.all.iter().any(|own| {
            own.losses().any(|loss| !are_equal(loss, own.losses().next().unwrap_or(loss)))
        })
    }

    /// The setting whose repeats are expected to improve the answer most (the knowledge gradient of
    /// Frazier, Powell and Dayanik, 2008), if they can change it. With a `front`, its members take turns.
    pub fn worth_repeating(&self, front: &[&Point]) -> Option<&'a Point> {
        let leader = self.best_by(CAUTION)?;
        let taken = |own: &&Setting| own.runs.len() + own.running;
        let open = || self.feasible().filter(|own| !own.has_failed);
        if !front.is_empty() {
            return Some(open().filter(|own| front.contains(&own.point)).min_by_key(taken)?.point);
        }
        if self.repeats >= LEAST_RUNS && !self.disagree() {
            return None;
        }
        if taken(&leader) < LEAST_RUNS && !leader.has_failed {
            return Some(leader.point);
        }
        let others = self.feasible().filter(|own| own.point != leader.point);
        let runner_up = others.map(|own| own.mean).fold(f64::INFINITY, f64::min);
        let gain = |own: &Setting| {
            let left = 1.0 / (1.0 / own.variance + own.running as f64 / own.noise);
            let shift = left / (left + own.noise / LOOKAHEAD).sqrt();
            let rival = if own.point == leader.point { runner_up } else { leader.mean };
            expected_improvement((own.mean - rival).abs(), shift, 0.0)
        };
        let gains = open()
            .map(|own| (gain(own), own.point))
            .filter(|own| own.0 > 1e-3 * leader.noise.sqrt());
        gains.max_by(|a, b| a.0.total_cmp(&b.0)).map(|own| own.1)
    }
}
