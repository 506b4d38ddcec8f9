//! What running a trial gave.

use std::collections::BTreeMap;

use crate::curve::{Curve, check_step};
use crate::error::{Error, Result};

/// A trial's result: the first objective's value, named metrics, its last step and its training
/// time.
///
/// ```
/// use scot::{Direction, Measurement, Param, Space, Task, Tuner};
/// let space = Space::new([("depth", Param::int(1, 6))])?;
/// let mut tuner = Tuner::builder("tree", space, Direction::Maximize).build(Task::new("iris"))?;
/// let id = tuner.ask()?.unwrap().id();
/// let result = Measurement::new(0.93).with_metric("latency", 12.5).with_seconds(41.0);
/// assert_eq!(tuner.report(id, result)?.metrics()["latency"], 12.5);
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Measurement {
    /// Or the reason why there is none.
    pub(crate) value: Result<f64, String>,
    pub(crate) metrics: BTreeMap<String, f64>,
    pub(crate) step: Option<u64>,
    pub(crate) seconds: Option<f64>,
    pub(crate) curve: Curve,
    pub(crate) is_stopped: bool,
    /// The metric that the value was taken from, unless it was given as such.
    pub(crate) value_of: Option<String>,
}

impl Measurement {
    /// The first objective's value. NaN or an infinity fails the trial.
    pub fn new(value: f64) -> Self {
        Self::of(Ok(value))
    }

    /// A run that gave no value. It may still have taken time.
    pub fn failed(reason: impl Into<String>) -> Self {
        Self::of(Err(reason.into()))
    }

    /// A run that was ended early because it was unlikely to be the best, as by a pruner. It
    /// informs the search by the steps that it reported.
    pub fn stopped() -> Self {
        Self { is_stopped: true, ..Self::failed("it was stopped early") }
    }

    /// A result that has named metrics and no plain value. The value is the first objective, or
    /// the first of these if the task names none.
    pub fn from_metrics<N: Into<String>>(metrics: impl IntoIterator<Item = (N, f64)>) -> Self {
        let mut metrics = metrics.into_iter().map(|(name, value)| (name.into(), value)).peekable();
        let (value_of, first): (Option<String>, _) = metrics.peek().cloned().unzip();
        let result = Self::of(first.ok_or_else(|| "the result had no metrics".to_owned()));
        Self { value_of, ..result.with_metrics(metrics) }
    }

    pub(crate) fn of(value: Result<f64, String>) -> Self {
        let (metrics, curve) = Default::default();
        Self { value, metrics, step: None, seconds: None, curve, is_stopped: false, value_of: None }
    }

    /// Adds a named metric, or replaces it. One that is NaN or infinite is not stored.
    pub fn with_metric(mut self, name: impl Into<String>, value: f64) -> Self {
        self.metrics.insert(name.into(), value);
        self
    }

    /// Adds several metrics, as [`with_metric`](Self::with_metric) does.
    pub fn with_metrics<N: Into<String>>(
        self,
        metrics: impl IntoIterator<Item = (N, f64)>,
    ) -> Self {
        metrics.into_iter().fold(self, |result, (name, value)| result.with_metric(name, value))
    }

    /// The step, such as the epoch, at which the value was measured.
    pub fn with_step(mut self, step: u64) -> Self {
        self.step = Some(step);
        self
    }

    /// The first objective's values by step, beside any that were reported during the run.
    pub fn with_curve(mut self, curve: impl IntoIterator<Item = (u64, f64)>) -> Self {
        self.curve = curve.into_iter().collect();
        self
    }

    /// How long the training took, without any time spent in a queue.
    pub fn with_seconds(mut self, seconds: f64) -> Self {
        self.seconds = Some(seconds);
        self
    }

    /// The first objective's value, unless the run has failed.
    pub fn value(&self) -> Option<f64> {
        self.value.as_ref().ok().copied()
    }

    /// The named metrics.
    pub fn metrics(&self) -> &BTreeMap<String, f64> {
        &self.metrics
    }

    /// The training time, if one was given.
    pub fn seconds(&self) -> Option<f64> {
        self.seconds
    }

    /// Refuses the caller's mistakes, which unlike a NaN value say nothing about the setting.
    pub(crate) fn checked(self) -> Result<Self> {
        if let Some(seconds) = self.seconds.filter(|time| !(time.is_finite() && *time >= 0.0)) {
            let message = format!("a training time is 0 or more seconds, not {seconds}");
            return Err(Error::argument(message));
        }
        self.step.max(self.curve.last_step()).map(check_step).transpose()?;
        if self.metrics.keys().any(|name| name.trim().is_empty()) {
            return Err(Error::argument("a metric has no name; give it one"));
        }
        Ok(self)
    }

    /// The value if it is finite, and else why the trial has failed.
    pub(crate) fn verdict(&self) -> Result<f64, String> {
        let value = self.value.clone()?;
        if value.is_finite() { Ok(value) } else { Err(format!("the result was {value}")) }
    }
}

impl From<f64> for Measurement {
    fn from(value: f64) -> Self {
        Self::new(value)
    }
}
