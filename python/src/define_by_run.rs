//! The engine of `ScotSampler`.

use pyo3::prelude::*;
use scot::adapter::{self, Elsewhere, Ended};
use scot::{Param, Space};
use serde_json::json;

use crate::aims::Aims;
use crate::errors::{exception, run};
use crate::history::History;
use crate::records::{self, Object};
use crate::shared::Shared;
use crate::sources::Sources;
use crate::{convert, profile};

/// The library's `DefineByRun`, which describes each method. Trials go by Optuna's numbers.
#[pyclass(module = "scot_tuner._native", frozen)]
pub struct DefineByRun(Shared<adapter::DefineByRun>);

/// Reads a `Report` of `_records.py`.
fn read_report(report: &Object) -> PyResult<Ended> {
    let field = |name: &str| report.get_item(name);
    let result = convert::outcome(&field("result")?)?;
    let seconds = Some(field("seconds")?).filter(|seconds| !seconds.is_none());
    let result = convert::measurement(result, Some(&field("metrics")?), seconds.as_ref(), None)?;
    Ok(Ended::new(
        field("number")?.extract()?,
        convert::params(&field("params")?)?,
        convert::space(&field("space")?)?,
        result.with_curve(convert::curve(&field("curve")?)?),
        convert::metrics(&field("constraints")?)?,
    ))
}

#[pymethods]
impl DefineByRun {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "they are the sampler's own")]
    fn new(
        py: Python,
        history: &History,
        study: &str,
        task: &str,
        experiment: &str,
        direction: &str,
        seed: u64,
        data: Option<&Object>,
        space: Option<&Object>,
        default: &Object,
        sources: &Sources,
        aims: &Aims,
    ) -> PyResult<Self> {
        let any = Space::new([("x", Param::int(0, 1))]).map_err(exception)?;
        let options = scot::Tuner::builder(study, any, convert::direction(direction)?);
        let options = aims.0.apply(options.history(&history.0).seed(seed).experiment(experiment));
        let task = profile::task(task, data, None, None)?;
        let space = space.map(convert::space).transpose()?;
        let default = &convert::params(default)?;
        let engine =
            run(py, || adapter::DefineByRun::new(sources.apply(options)?, task, space, default))?;
        Ok(Self(Shared::new(engine)))
    }

    /// Those of `numbers` whose end it has not been told of.
    fn unended(&self, py: Python, mut numbers: Vec<u64>) -> PyResult<Vec<u64>> {
        self.0.with(py, |engine| {
            numbers.retain(|&number| !engine.has_ended(number));
            Ok(numbers)
        })
    }

    fn has_chosen(&self, py: Python, number: u64) -> PyResult<bool> {
        self.0.with(py, |engine| Ok(engine.has_chosen(number)))
    }

    fn choose<'py>(
        &self,
        number: u64,
        given: &Object<'py>,
        elsewhere: &Object<'py>,
        ignores_time: bool,
    ) -> PyResult<Object<'py>> {
        let (py, given) = (given.py(), convert::params(given)?);
        let elsewhere = convert::each("elsewhere", elsewhere, |other| {
            let (number, params, is_stored): (u64, Object, bool) = other.extract()?;
            Ok(Elsewhere { number, params: convert::params(&params)?, is_stored })
        })?;
        let choice = self
            .0
            .patiently(py, |engine| engine.choose(number, &given, &elsewhere, ignores_time))?;
        records::plain(py, &json!(choice.map(|choice| (choice.params, choice.origin))))
    }

    fn suggest<'py>(&self, number: u64, space: &Object<'py>) -> PyResult<Object<'py>> {
        let (py, wanted) = (space.py(), convert::space(space)?);
        records::plain(py, &json!(self.0.with(py, |engine| Ok(engine.suggest(number, &wanted)))?))
    }

    fn first_value<'py>(
        &self,
        number: u64,
        declared: &Object<'py>,
        settled: &Object<'py>,
        is_first: bool,
    ) -> PyResult<Object<'py>> {
        let (py, space, settled) =
            (declared.py(), convert::space(declared)?, convert::params(settled)?);
        let value = (self.0)
            .patiently(py, |engine| engine.first_value(number, &space, &settled, is_first))?;
        records::plain(py, &json!(value))
    }

    fn step(&self, py: Python, number: u64, steps: Vec<(u64, f64)>) -> PyResult<bool> {
        self.0.with(py, |engine| engine.step(number, &steps))
    }

    fn finish(&self, report: &Object) -> PyResult<()> {
        let ended = read_report(report)?;
        self.0.with(report.py(), |engine| engine.finish(ended))
    }

    fn release(&self, py: Python, number: u64) -> PyResult<()> {
        self.0.with(py, |engine| engine.release(number))
    }

    fn take_stock(&self, py: Python) -> PyResult<bool> {
        self.0.with(py, adapter::DefineByRun::take_stock)
    }

    fn catch_up(&self, reports: &Object) -> PyResult<()> {
        let ended = convert::each("reports", reports, read_report)?;
        self.0.with(reports.py(), |engine| engine.catch_up(ended))
    }

    fn neighbours<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::plain(py, &json!(self.0.patiently(py, |engine| engine.neighbours())?))
    }

    fn best<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        records::optional_trial(py, self.0.patiently(py, |engine| engine.best())?)
    }

    fn advice<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::plain(py, &json!(self.0.patiently(py, |engine| engine.advice())?))
    }

    #[getter]
    fn task(&self, py: Python) -> PyResult<String> {
        self.0.with(py, |engine| Ok(engine.task()))
    }
}
