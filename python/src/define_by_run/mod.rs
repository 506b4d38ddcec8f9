//! Tuning an objective that declares its parameters only as it runs, as Optuna's do.

mod conditions;
mod domain;
mod observed;
mod session;

use std::sync::Mutex;

use pyo3::prelude::*;
use scot::Space;
use serde_json::json;

use crate::errors::{lock, run};
use crate::history::History;
use crate::records::{self, Object};
use crate::{convert, profile};
use domain::Domain;
use observed::Sighting;
use session::{Ended, Session, Setup};

/// The engine of `ScotSampler`. Trials go by the numbers that Optuna gave them.
#[pyclass(module = "scot_tuner._native", frozen)]
pub struct DefineByRun(Mutex<Session>);

/// A trial's number, its setting, the space that it declared, and its value or why it has none.
type Report<'py> = (u64, Object<'py>, Object<'py>, Object<'py>);

fn read_report((number, params, space, result): Report) -> PyResult<Ended> {
    let (params, declared) = (convert::params(&params)?, convert::space(&space)?);
    let result = match result.extract::<String>() {
        Ok(reason) => Err(reason),
        Err(_) => Ok(result.extract()?),
    };
    let sighting = Sighting { params, domains: Domain::all(&declared), whole: result.is_ok() };
    Ok(Ended { number, sighting, result })
}

#[pymethods]
impl DefineByRun {
    #[new]
    fn new(
        history: &History,
        study: String,
        task: &str,
        direction: &str,
        seed: &Object,
        data: Option<&Object>,
        space: Option<&Object>,
    ) -> PyResult<Self> {
        let setup = Setup {
            history: history.0.clone(),
            study,
            task: profile::task(task, data, None, None)?,
            direction: convert::direction(direction)?,
            seed: convert::count("seed", seed)?,
        };
        let space: Option<Space> = space.map(convert::space).transpose()?;
        run(seed.py(), || Session::new(setup, space)).map(|session| Self(Mutex::new(session)))
    }

    /// Values for those parameters of `space` that the model has an opinion on.
    fn suggest<'py>(&self, number: u64, space: &Object<'py>) -> PyResult<Object<'py>> {
        let (py, wanted) = (space.py(), convert::space(space)?);
        records::plain(py, &json!(run(py, || lock(&self.0).suggest(number, &wanted))?))
    }

    /// Stores a trial that has just ended.
    fn finish(&self, py: Python, report: Report) -> PyResult<()> {
        let ended = read_report(report)?;
        run(py, || lock(&self.0).finish(ended))
    }

    /// Gives back a trial that was interrupted.
    fn release(&self, py: Python, number: u64) -> PyResult<()> {
        run(py, || lock(&self.0).release(number))
    }

    /// Stores trials that ended elsewhere, unless the history has them already.
    fn catch_up(&self, py: Python, reports: Vec<Report>) -> PyResult<()> {
        let ended = reports.into_iter().map(read_report).collect::<PyResult<_>>()?;
        run(py, || lock(&self.0).catch_up(ended))
    }
}
