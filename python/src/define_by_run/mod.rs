//! Tuning an objective that declares its parameters only as it runs, as Optuna's do.

mod proposal;
mod ran;
mod session;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use scot::{Measurement, Space};
use serde_json::json;

use crate::aims::Aims;
use crate::errors::{inform, run, warn};
use crate::history::History;
use crate::records::{self, Object};
use crate::shared::Shared;
use crate::sources::Sources;
use crate::{convert, profile};
use proposal::Elsewhere;
use ran::Ended;
use session::{CONSTRAINT_PREFIX, Session, Setup};

/// The engine of `ScotSampler`. Trials go by the numbers that Optuna gave them.
#[pyclass(module = "scot_tuner._native", frozen)]
pub struct DefineByRun(Shared<Session>);

impl DefineByRun {
    fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut Session) -> scot::Result<T> + Send,
    ) -> PyResult<T> {
        let (outcome, warnings, line) = self.0.with(py, |session| {
            Ok((work(session)?, session.new_warnings(), session.borrowing.take()))
        })?;
        inform(py, line.as_slice())?;
        warn(py, &warnings).map(|()| outcome)
    }
}

/// Reads a `Report` of `_records.py`.
fn read_report(report: &Object) -> PyResult<Ended> {
    let field = |name: &str| report.get_item(name);
    let result = match field("result")? {
        stopped if stopped.is_none() => Measurement::stopped(),
        given => given.extract::<String>().map_or_else(
            |_| convert::result("a value", &given),
            |reason| Ok(Measurement::failed(reason)),
        )?,
    };
    let seconds = Some(field("seconds")?).filter(|seconds| !seconds.is_none());
    let result = convert::measurement(result, Some(&field("metrics")?), seconds.as_ref(), None)?;
    let named = convert::metrics(&field("constraints")?)?.into_iter();
    let constraints: Vec<_> =
        named.map(|(key, excess)| (format!("{CONSTRAINT_PREFIX}{key}"), excess)).collect();
    // An infinite excess is Optuna's way to say "far too much", and no failure.
    let finite = constraints.iter().map(|(name, excess)| (name, excess.clamp(f64::MIN, f64::MAX)));
    Ok(Ended {
        number: field("number")?.extract()?,
        params: convert::params(&field("params")?)?,
        declared: convert::space(&field("space")?)?,
        result: result.with_metrics(finite).with_curve(convert::curve(&field("curve")?)?),
        constraints: constraints.into_iter().map(|(name, _)| name).collect(),
    })
}

#[pymethods]
impl DefineByRun {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "they are the sampler's own")]
    fn new(
        history: &History,
        study: String,
        task: &str,
        direction: &str,
        seed: &Object,
        data: Option<&Object>,
        space: Option<&Object>,
        sources: &Sources,
        aims: &Aims,
    ) -> PyResult<Self> {
        let setup = Setup {
            history: history.0.clone(),
            study,
            task: profile::task(task, data, None, None, None)?,
            sources: sources.clone(),
            aims: aims.clone(),
            constraints: Vec::new(),
            direction: convert::direction(direction)?,
            seed: convert::count("seed", seed)?,
        };
        let space: Option<Space> = space.map(convert::space).transpose()?;
        run(seed.py(), || Session::new(setup, space)).map(|session| Self(Shared::new(session)))
    }

    /// Chooses a trial's setting, in place of any earlier choice, and gives it with its origin.
    /// `given` has the values that are settled already. `elsewhere` has the settings of other
    /// workers' trials, and whether each is in this history.
    fn propose<'py>(
        &self,
        number: u64,
        given: &Object<'py>,
        elsewhere: Vec<(Object<'py>, bool)>,
    ) -> PyResult<Object<'py>> {
        let (py, given) = (given.py(), convert::params(given)?);
        let elsewhere = (elsewhere.iter())
            .map(|(params, is_stored)| {
                Ok(Elsewhere { params: convert::params(params)?, is_stored: *is_stored })
            })
            .collect::<PyResult<Vec<_>>>()?;
        let (params, origin) =
            self.with(py, |session| session.propose(number, given, &elsewhere))?;
        (records::plain(py, &json!(params))?, origin).into_bound_py_any(py)
    }

    /// The chosen values for the parameters of `space`, as far as there are any.
    fn suggest<'py>(&self, number: u64, space: &Object<'py>) -> PyResult<Object<'py>> {
        let (py, wanted) = (space.py(), convert::space(space)?);
        records::plain(py, &json!(self.with(py, |session| Ok(session.suggest(number, &wanted)))?))
    }

    /// A value for a parameter that no trial has had yet, and whether it is a memory's. It is
    /// the last of `declared`, and `settled` has the others' values. Only a trial that `is_first`
    /// among those under way gets the best guess.
    fn first_value<'py>(
        &self,
        number: u64,
        declared: &Object<'py>,
        settled: &Object<'py>,
        is_first: bool,
    ) -> PyResult<Object<'py>> {
        let (py, declared, settled) =
            (declared.py(), convert::space(declared)?, convert::params(settled)?);
        let value =
            self.with(py, |session| session.first_value(number, declared, &settled, is_first))?;
        records::plain(py, &json!(value))
    }

    /// Stores a running trial's latest `(step, value)` pairs, and says whether to stop it.
    fn step(&self, number: u64, steps: &Object) -> PyResult<bool> {
        let curve = convert::curve(steps)?;
        self.with(steps.py(), |session| session.step(number, &curve))
    }

    /// Whether another trial is likely to end within the time budget, if there is one.
    fn has_time(&self, py: Python) -> PyResult<bool> {
        self.with(py, Session::has_time)
    }

    /// Stores a trial that has just ended.
    fn finish(&self, report: &Object) -> PyResult<()> {
        let ended = read_report(report)?;
        self.with(report.py(), |session| session.finish(ended))
    }

    /// Gives back a trial that was interrupted.
    fn release(&self, py: Python, number: u64) -> PyResult<()> {
        self.with(py, |session| session.release(number))
    }

    /// Stores trials that ended elsewhere, unless the history has them already.
    fn catch_up(&self, reports: &Object) -> PyResult<()> {
        let ended = convert::each("reports", reports, read_report)?;
        self.with(reports.py(), |session| session.catch_up(ended))
    }

    /// The past tasks that the strategy draws on now, heaviest first.
    fn neighbours<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::neighbours(py, &self.with(py, |session| session.neighbours())?)
    }

    /// The task's stored name.
    #[getter]
    fn task(&self, py: Python) -> PyResult<String> {
        self.with(py, |session| Ok(session.task().to_owned()))
    }
}
