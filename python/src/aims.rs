//! The arguments that say what a search is after, and what it may spend.

use std::collections::HashMap;
use std::time::Duration;

use pyo3::prelude::*;
use scot::{Constraint, Objective, TunerBuilder};

use crate::convert;
use crate::records::Object;

#[pyclass(module = "scot_tuner._native", frozen)]
#[derive(Clone)]
pub struct Aims {
    pub objectives: Vec<Objective>,
    pub constraints: Vec<Constraint>,
    stop_early: bool,
    steps: Option<u64>,
    pub time_budget: Option<Duration>,
}

impl Aims {
    pub fn apply(&self, builder: TunerBuilder) -> TunerBuilder {
        let builder =
            builder.objectives(self.objectives.clone()).constraints(self.constraints.clone());
        let builder =
            self.steps.into_iter().fold(builder.stop_early(self.stop_early), TunerBuilder::steps);
        self.time_budget.into_iter().fold(builder, TunerBuilder::time_budget)
    }
}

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
        Ok(Self {
            objectives: objectives.map(convert::objectives).transpose()?.unwrap_or_default(),
            constraints: constraints.map(convert::constraints).transpose()?.unwrap_or_default(),
            stop_early,
            steps: steps.map(|steps| convert::count("steps", steps)).transpose()?,
            time_budget: time_budget
                .map(|time| convert::duration("time_budget", time))
                .transpose()?,
        })
    }

    /// For each constraint, by how much these metrics break it: infinite if its metric is missing.
    fn excesses(&self, metrics: HashMap<String, f64>) -> HashMap<String, f64> {
        let excess = |constraint: &Constraint| {
            let known = metrics.get(constraint.name()).filter(|metric| metric.is_finite());
            (
                constraint.to_string(),
                known.map_or(f64::INFINITY, |&metric| constraint.excess(metric)),
            )
        };
        self.constraints.iter().map(excess).collect()
    }
}
