//! What `History` and `Tuner` both do with a single trial.

use std::sync::Arc;

use pyo3::prelude::*;
use scot::Measurement;
use scot::adapter::Watched;

use crate::convert;
use crate::errors::run;
use crate::records::{self, Object};
use crate::shared::Shared;

/// The base of `History` and `Tuner`. A trial is given as the dict from `ask`, or by its id.
#[pyclass(module = "scot_tuner._native", frozen, subclass)]
pub struct Trials(pub Keeper);

pub enum Keeper {
    History(scot::History),
    Tuner(Arc<Shared<Watched>>),
}

/// Calls the method that both keepers have.
macro_rules! call {
    ($trials:ident, $py:expr, $($method:tt)*) => {
        match &$trials.0 {
            Keeper::History(history) => run($py, || history.$($method)*),
            Keeper::Tuner(shared) => shared.with($py, |own| own.tuner.$($method)*),
        }
    };
}

impl Trials {
    fn end<'py>(&self, trial: &Object<'py>, result: Measurement) -> PyResult<Object<'py>> {
        let (py, id) = (trial.py(), convert::trial_id(trial)?);
        records::trial(py, &call!(self, py, report(id, result))?)
    }
}

#[pymethods]
impl Trials {
    /// Stores a running trial's value. NaN or an infinity makes it a failed trial.
    ///
    /// `metrics` is a dict of named numbers, which may stand in place of the value. `seconds` is the
    /// training time, and `step` the last epoch.
    #[pyo3(signature = (trial, value=None, *, metrics=None, seconds=None, step=None))]
    fn tell<'py>(
        &self,
        trial: &Object<'py>,
        value: Option<&Object>,
        metrics: Option<&Object>,
        seconds: Option<&Object>,
        step: Option<&Object>,
    ) -> PyResult<Object<'py>> {
        let value = convert::told(value, metrics)?;
        self.end(trial, convert::measurement(value, metrics, seconds, step)?)
    }

    /// Ends a running trial as stopped early, by a rule of your own or after `observe`.
    #[pyo3(signature = (trial, *, metrics=None, seconds=None, step=None))]
    fn mark_stopped<'py>(
        &self,
        trial: &Object<'py>,
        metrics: Option<&Object>,
        seconds: Option<&Object>,
        step: Option<&Object>,
    ) -> PyResult<Object<'py>> {
        self.end(trial, convert::measurement(Measurement::stopped(), metrics, seconds, step)?)
    }

    /// Ends a running trial without a value.
    #[pyo3(signature = (trial, reason, *, metrics=None, seconds=None, step=None))]
    fn fail<'py>(
        &self,
        trial: &Object<'py>,
        reason: &str,
        metrics: Option<&Object>,
        seconds: Option<&Object>,
        step: Option<&Object>,
    ) -> PyResult<Object<'py>> {
        self.end(trial, convert::measurement(Measurement::failed(reason), metrics, seconds, step)?)
    }

    /// Stores a running trial's value after a step, such as an epoch. With `stop_early`, True means
    /// that the trial has been ended as stopped: leave its loop, and do not tell it.
    fn step(&self, trial: &Object, step: &Object, value: &Object) -> PyResult<bool> {
        let (id, step, value) = convert::step(trial, step, value)?;
        call!(self, trial.py(), step(id, step, value))
    }

    /// Gives a running trial back. The next ask on its task hands it out again.
    fn release(&self, trial: &Object) -> PyResult<()> {
        let id = convert::trial_id(trial)?;
        call!(self, trial.py(), release(id))
    }

    /// The trial with this id, as it is now.
    fn trial<'py>(&self, trial: &Object<'py>) -> PyResult<Object<'py>> {
        let (py, id) = (trial.py(), convert::trial_id(trial)?);
        records::trial(py, &call!(self, py, trial(id))?)
    }
}
