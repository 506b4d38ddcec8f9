//! The arguments that say what a search is after, and what it may spend.

use std::collections::HashMap;

use pyo3::prelude::*;

use crate::convert;
use crate::records::Object;

#[pyclass(module = "scot_tuner._native", frozen)]
pub struct Aims(pub scot::adapter::Aims);

#[pymethods]
impl Aims {
    #[new]
    #[pyo3(signature = (objectives=None, constraints=None, stop_early=false, steps=None, time_budget=None, noisy=false, until_converged=false, min_steps=None))]
    #[expect(clippy::too_many_arguments, reason = "keywords are Python's builder")]
    pub fn new(
        objectives: Option<&Object>,
        constraints: Option<&Object>,
        stop_early: bool,
        steps: Option<&Object>,
        time_budget: Option<&Object>,
        noisy: bool,
        until_converged: bool,
        min_steps: Option<&Object>,
    ) -> PyResult<Self> {
        let seconds = |time| convert::duration("time_budget", time);
        Ok(Self(scot::adapter::Aims {
            objectives: objectives.map(convert::objectives).transpose()?.unwrap_or_default(),
            constraints: constraints.map(convert::constraints).transpose()?.unwrap_or_default(),
            stop_early,
            noisy,
            until_converged,
            min_steps: min_steps.map(|steps| convert::count("min_steps", steps)).transpose()?,
            steps: steps.map(|steps| convert::count("steps", steps)).transpose()?,
            time_budget: time_budget.map(seconds).transpose()?,
        }))
    }

    fn excesses(&self, params: &Object, metrics: HashMap<String, f64>) -> PyResult<Vec<f64>> {
        Ok(self.0.excesses(&convert::params(params)?, &metrics))
    }
}
