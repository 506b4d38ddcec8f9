//! `scot_tuner.History`.

use std::path::Path;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyFileNotFoundError, PyValueError};
use pyo3::prelude::*;
use scot::ErrorKind;

use crate::errors::{exception, run, wrong_type};
use crate::records::{self, Object};
use crate::snapshot::Snapshot;
use crate::{convert, profile};

/// Stores studies, tasks and trials: in the file at `path`, or with `None` in memory.
///
/// The file is the one that the `scot` command uses. With `create=False` it must exist already.
#[pyclass(module = "scot_tuner", frozen)]
pub struct History(pub scot::History);

#[pymethods]
impl History {
    #[new]
    #[pyo3(signature = (path=None, *, create=true))]
    fn new(path: Option<&Bound<PyAny>>, create: bool) -> PyResult<Self> {
        let Some(given) = path else { return Ok(Self(scot::History::in_memory())) };
        let path = convert::path("the history", "a path", given)?;
        let open = if create { scot::History::open } else { scot::History::open_existing };
        run(given.py(), || Ok(open(path)))?.map(Self).map_err(|error| match error.kind() {
            ErrorKind::NotFound => PyFileNotFoundError::new_err(error.to_string()),
            _ => exception(error),
        })
    }

    /// The file, or `None` in memory.
    #[getter]
    fn path(&self) -> Option<&Path> {
        self.0.path()
    }

    /// Every study, oldest first.
    fn studies<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::list(py, &run(py, || self.0.studies())?, records::study)
    }

    /// The study of this name.
    fn study<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Object<'py>> {
        records::study(py, &run(py, || self.0.study(name))?)
    }

    /// A study's tasks, oldest first.
    fn tasks<'py>(&self, py: Python<'py>, study: &str) -> PyResult<Object<'py>> {
        records::list(py, &run(py, || self.0.tasks(study))?, records::task)
    }

    /// One task of a study.
    fn task<'py>(&self, py: Python<'py>, study: &str, task: &str) -> PyResult<Object<'py>> {
        records::task(py, &run(py, || self.0.task(study, task))?)
    }

    /// A task's trials, in the order of their numbers.
    fn trials<'py>(&self, py: Python<'py>, study: &str, task: &str) -> PyResult<Object<'py>> {
        records::list(py, &run(py, || self.0.trials(study, task))?, records::trial)
    }

    /// The trials of one task, or of the whole study, as a pandas frame.
    #[pyo3(signature = (study, task=None))]
    fn trials_dataframe<'py>(
        &self,
        py: Python<'py>,
        study: &str,
        task: Option<&str>,
    ) -> PyResult<Object<'py>> {
        let tasks: Vec<_> = run(py, || {
            let tasks = match task {
                Some(task) => vec![self.0.task(study, task)?],
                None => self.0.tasks(study)?,
            };
            let names = tasks.iter().map(|task| task.name());
            names.map(|name| Ok((name.to_owned(), self.0.trials(study, name)?))).collect()
        })?;
        records::frame(py, &tasks)
    }

    /// The trial with this id, as it is now.
    fn trial<'py>(&self, trial: &Object<'py>) -> PyResult<Object<'py>> {
        let (py, id) = (trial.py(), convert::trial_id(trial)?);
        records::trial(py, &run(py, || self.0.trial(id))?)
    }

    /// A task's best trial within the space that it was last tuned in.
    fn best<'py>(&self, py: Python<'py>, study: &str, task: &str) -> PyResult<Option<Object<'py>>> {
        records::optional_trial(py, run(py, || self.0.best(study, task))?)
    }

    /// Gives a running trial its value. NaN or an infinity makes it a failed trial.
    fn tell<'py>(&self, trial: &Object<'py>, value: &Object<'py>) -> PyResult<Object<'py>> {
        let (id, value) = (convert::trial_id(trial)?, convert::number("value", value)?);
        records::trial(trial.py(), &run(trial.py(), || self.0.tell(id, value))?)
    }

    /// Ends a running trial without a value.
    fn fail<'py>(&self, trial: &Object<'py>, reason: &str) -> PyResult<Object<'py>> {
        let (py, id) = (trial.py(), convert::trial_id(trial)?);
        records::trial(py, &run(py, || self.0.fail(id, reason))?)
    }

    /// Adds `(params, value)` pairs to a task, all or none, and creates what is not there yet.
    #[pyo3(signature = (study, direction, task, results, *, data=None, features=None))]
    fn add_task(
        &self,
        study: &str,
        direction: &str,
        task: &str,
        results: &Bound<PyAny>,
        data: Option<&Bound<PyAny>>,
        features: Option<&Bound<PyAny>>,
    ) -> PyResult<()> {
        let (direction, py) = (convert::direction(direction)?, results.py());
        let task = profile::task(task, data, features, None)?;
        let results = convert::each("results", results, |result| {
            let [params, value]: [Bound<PyAny>; 2] = (result.extract())
                .map_err(|_| wrong_type("a result", "a (params, value) pair", result))?;
            Ok((convert::params(&params)?, convert::number("a result's value", &value)?))
        })?;
        run(py, || self.0.add_task(study, direction, task, results))
    }

    /// Deletes one task with its trials, or with `None` the whole study.
    #[pyo3(signature = (study, task))]
    fn delete(&self, py: Python, study: &str, task: Option<&str>) -> PyResult<()> {
        run(py, || self.0.delete(study, task))
    }

    /// What an argument called `history` stands for: a history, a path, or `None`.
    #[staticmethod]
    #[pyo3(signature = (history, create=true))]
    pub fn _of(history: Option<&Bound<PyAny>>, create: bool) -> PyResult<Self> {
        match history.and_then(|given| given.cast::<Self>().ok()) {
            Some(open) => Ok(Self(open.get().0.clone())),
            None => Self::new(history, create),
        }
    }

    #[staticmethod]
    fn _restore(py: Python, json: &str) -> PyResult<Self> {
        let snapshot: Snapshot =
            serde_json::from_str(json).map_err(|cause| PyValueError::new_err(cause.to_string()))?;
        run(py, || snapshot.restore()).map(Self)
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        let (py, history) = (this.py(), &this.get().0);
        if let Some(path) = history.path() {
            return (this.get_type(), (path.as_os_str(),)).into_bound_py_any(py);
        }
        let json = run(py, || Ok(serde_json::json!(Snapshot::of(history)?).to_string()))?;
        (this.get_type().getattr("_restore")?, (json,)).into_bound_py_any(py)
    }

    fn __copy__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    // `sklearn.clone` copies deeply, and a clone must write to the same history.
    fn __deepcopy__<'py>(this: Bound<'py, Self>, _memo: &Object<'py>) -> Bound<'py, Self> {
        this
    }

    fn __repr__(&self) -> String {
        self.path().map_or("History()".to_owned(), |path| format!("History({path:?})"))
    }
}
