//! Trials: one setting and its result on one task.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::advice::Estimate;
use crate::curve::Curve;
use crate::measurement::Measurement;
use crate::secret::masked;
use crate::space::{Params, Space};

/// A trial fails when this many of its runs have ended with no result.
pub(crate) const MOST_ATTEMPTS: u32 = 3;

/// The training time counts as a metric of this name.
pub(crate) const SECONDS: &str = "seconds";

/// Whether a study looks for low values or high ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Direction {
    /// Lower is better.
    Minimize,
    /// Higher is better.
    Maximize,
}

impl Direction {
    /// A value on the scale where lower is better.
    pub(crate) fn loss(self, value: f64) -> f64 {
        match self {
            Self::Minimize => value,
            Self::Maximize => -value,
        }
    }
}

/// Identifies a trial within its history.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TrialId(pub(crate) i64);

impl From<i64> for TrialId {
    fn from(id: i64) -> Self {
        Self(id)
    }
}

impl From<TrialId> for i64 {
    fn from(id: TrialId) -> Self {
        id.0
    }
}

impl fmt::Display for TrialId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// How far a trial has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum State {
    /// Handed out, with no result yet.
    Running,
    /// Has a finite value.
    Complete,
    /// Has a reason instead of a value.
    Failed,
    /// Was ended early, since it was unlikely to be the best. It has a curve and no value.
    Stopped,
}

/// Why a setting was tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Origin {
    /// Chosen from past tasks alone.
    WarmStart,
    /// Chosen by a model of this task's results.
    Model,
    /// Chosen to cover the space.
    Exploration,
    /// Enqueued, recorded or imported by the user.
    User,
    /// Run again, to see whether the objective has changed.
    Rerun,
    /// Run again, to learn more of a noisy setting's mean.
    Repeat,
}

/// Gives an enum the names that it has in files and in JSON.
macro_rules! named {
    ($($kind:ident { $($variant:ident => $name:literal),* })*) => {$(
        impl $kind {
            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),*
                }
            }
        }

        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    )*};
}
named! {
    Direction { Minimize => "minimize", Maximize => "maximize" }
    State { Running => "running", Complete => "complete", Failed => "failed", Stopped => "stopped" }
    Origin { WarmStart => "warm-start", Model => "model", Exploration => "exploration", User => "user", Rerun => "rerun", Repeat => "repeat" }
}

/// One setting and, once it has finished, its result.
#[derive(Debug, Clone, PartialEq)]
pub struct Trial {
    pub(crate) id: TrialId,
    pub(crate) number: usize,
    pub(crate) state: State,
    pub(crate) origin: Origin,
    pub(crate) params: Params,
    pub(crate) value: Option<f64>,
    pub(crate) failure: Option<String>,
    pub(crate) started: Option<SystemTime>,
    pub(crate) finished: Option<SystemTime>,
    pub(crate) metrics: BTreeMap<String, f64>,
    pub(crate) step: Option<u64>,
    pub(crate) seconds: Option<f64>,
    pub(crate) curve: Curve,
    /// How many of its runs have ended with no result.
    pub(crate) attempts: u32,
    pub(crate) repeat: usize,
    /// The open check of its objective. Until that ends, its result does not count.
    pub(crate) check: Option<i64>,
    pub(crate) dir: Option<PathBuf>,
    pub(crate) estimate: Option<Estimate>,
    /// When a running trial last reported a step.
    pub(crate) active: Option<SystemTime>,
}

impl Trial {
    /// A running trial that the history has yet to give an id and a number.
    pub(crate) fn unsaved(params: Params, origin: Origin) -> Self {
        Self {
            id: TrialId(0),
            number: 0,
            state: State::Running,
            origin,
            params,
            value: None,
            failure: None,
            started: None,
            finished: None,
            metrics: BTreeMap::new(),
            step: None,
            seconds: None,
            curve: Curve::default(),
            attempts: 0,
            repeat: 0,
            check: None,
            dir: None,
            estimate: None,
            active: None,
        }
    }

    /// A trial of which nothing else is known while its history is away.
    pub(crate) fn unknown(id: TrialId) -> Self {
        Self { id, ..Self::unsaved(Params::new(), Origin::User) }
    }

    /// This trial with its whole result.
    pub(crate) fn measured(self, result: Measurement) -> Self {
        let (state, value, failure) = match result.verdict() {
            _ if result.is_stopped => (State::Stopped, None, None),
            Ok(value) => (State::Complete, Some(value), None),
            Err(reason) => (State::Failed, None, Some(masked(&reason))),
        };
        let Measurement { mut metrics, step, seconds, curve: reported, .. } = result;
        metrics.retain(|_, metric| metric.is_finite());
        let curve = self.curve.merged(reported);
        let step = step.or(curve.last_step());
        Self { state, value, failure, metrics, step, seconds, curve, active: None, ..self }
    }

    /// A named metric. The training time is one too, unless the trial was cut short.
    pub(crate) fn metric(&self, name: &str) -> Option<f64> {
        let timed = self.seconds.filter(|_| name == SECONDS && self.state == State::Complete);
        self.metrics.get(name).copied().or(timed)
    }

    /// Whether it is complete, waits for no check, and lies within a space.
    pub(crate) fn counts_in(&self, space: Option<&Space>) -> bool {
        self.state == State::Complete
            && self.check.is_none()
            && space.is_none_or(|space| space.check_point(&self.params).is_ok())
    }

    /// What the trial took from a time budget: its training time, or else how long it was out.
    pub(crate) fn time_spent(&self) -> Option<f64> {
        let out = || self.finished?.duration_since(self.started?).ok();
        // Whoever fails a trial for its attempts may come long after the last one.
        let is_lost = self.attempts >= MOST_ATTEMPTS;
        self.seconds.or_else(|| out().filter(|_| !is_lost).map(|time| time.as_secs_f64()))
    }

    /// The id to report the result under.
    pub fn id(&self) -> TrialId {
        self.id
    }

    /// The trial's place in its task, from 0.
    pub fn number(&self) -> usize {
        self.number
    }

    /// Running, complete, failed or stopped.
    pub fn state(&self) -> State {
        self.state
    }

    /// Why this setting was tried.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// How many earlier trials of its task have the same setting.
    pub fn repeat(&self) -> usize {
        self.repeat
    }

    /// The folder that `scot tune` gave its command, for checkpoints and the like.
    pub fn dir(&self) -> Option<&Path> {
        self.dir.as_deref()
    }

    /// The setting.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// A complete trial's value, with the user's sign.
    pub fn value(&self) -> Option<f64> {
        self.value
    }

    /// For the best of a [noisy](crate::TunerBuilder::noisy) task: its setting's mean value.
    pub fn estimate(&self) -> Option<Estimate> {
        self.estimate
    }

    /// The named metrics that were reported with the result.
    pub fn metrics(&self) -> &BTreeMap<String, f64> {
        &self.metrics
    }

    /// The last step that the trial reported.
    pub fn step(&self) -> Option<u64> {
        self.step
    }

    /// The first objective's value at each step that the trial reported, in the order of the
    /// steps. A value that was NaN or infinite is `None`.
    pub fn curve(&self) -> &[(u64, Option<f64>)] {
        self.curve.points()
    }

    /// The training time, if it was measured or reported.
    pub fn seconds(&self) -> Option<f64> {
        self.seconds
    }

    /// Whether the trial has been cut off so often that it fails if that happens again.
    pub fn is_last_attempt(&self) -> bool {
        self.state == State::Running && self.attempts >= MOST_ATTEMPTS - 1
    }

    /// Why a failed trial failed.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    /// When the trial was handed out, if that is known.
    pub fn started(&self) -> Option<SystemTime> {
        self.started
    }

    /// When its result came in, if that is known.
    pub fn finished(&self) -> Option<SystemTime> {
        self.finished
    }
}
