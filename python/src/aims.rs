//! The arguments that say what a search is after, and what it may spend.

use std::collections::HashMap;

use pyo3::prelude::*;
use scot::Constraint;

use crate::convert;
use crate::records::Object;

#[pyclass(module = "scot_tuner._native", frozen)]
pub struct Aims(pub scot::adapter::Aims);

#[pymethods]
impl Aims {
    #[new]
    #[pyo3(signature = (objectives=None, constraints=None, stop_early=false, steps=None, time_budget=None))]
    pub fn new(
        objectives: Option<&Object>,
        constraints: Option<&Object>,
        stop_early: bool,
        steps: Option<&Object>,
        time_budget: Option<&Object>,
    ) -> PyResult<Self> {
        let seconds = |time| convert::duration("time_budget", time);
        Ok(Self(scot::adapter::Aims {
            objectives: objectives.map(convert::objectives).transpose()?.unwrap_or_default(),
            constraints: constraints.map(convert::constraints).transpose()?.unwrap_or_default(),
            stop_early,
            steps: steps.map(|steps| convert::count("steps", steps)).transpose()?,
            time_budget: time_budget.map(seconds).transpose()?,
        }))
    }

    /// For each constraint, by how much these metrics break it: NaN if its metric is missing.
    fn excesses(&self, metrics: HashMap<String, f64>) -> Vec<f64> {
        let excess = |constraint: &Constraint| {
            let known = metrics.get(constraint.name()).filter(|metric| metric.is_finite());
            known.map_or(f64::NAN, |&metric| constraint.excess(metric))
        };
        self.0.constraints.iter().map(excess).collect()
    }
}
