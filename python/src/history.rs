//! `scot_tuner.History`.

use std::path::Path;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use scot::exchange::{Import, ImportOptions};
use scot::report::Report;
use serde_json::json;

use crate::errors::{run, run_on_file, warn, wrong_type};
use crate::records::{self, Object};
use crate::trials::{Keeper, Trials};
use crate::{convert, profile};

/// Stores studies, tasks and trials: in the file at `path`, or with `None` in memory.
///
/// `path` may be a URL such as `sqlite:///team.db` or `postgresql://user@host/database`. With `create=False` it must exist already.
#[pyclass(module = "scot_tuner", frozen, extends = Trials)]
pub struct History(pub scot::History);

impl History {
    fn whole(history: scot::History) -> PyClassInitializer<Self> {
        PyClassInitializer::from(Trials(Keeper::History(history.clone())))
            .add_subclass(Self(history))
    }

    pub fn object(py: Python, history: scot::History) -> PyResult<Bound<Self>> {
        Bound::new(py, Self::whole(history))
    }

    /// What an argument called `history` stands for: a history, a path, or `None`.
    pub fn open(given: Option<&Object>, create: bool) -> PyResult<scot::History> {
        let Some(given) = given else { return Ok(scot::History::in_memory()) };
        if let Ok(open) = given.cast::<Self>() {
            return Ok(open.get().0.clone());
        }
        let place = convert::place("the history", "a path", given)?;
        let open = if create { scot::History::open } else { scot::History::open_existing };
        run_on_file(given.py(), || open(place))
    }
}

#[pymethods]
impl History {
    #[new]
    #[pyo3(signature = (path=None, *, create=true))]
    fn new(path: Option<&Object>, create: bool) -> PyResult<PyClassInitializer<Self>> {
        Self::open(path, create).map(Self::whole)
    }

    /// The history that the `scot` command uses: `SCOT_HISTORY`, or else the one in your data directory.
    #[staticmethod]
    #[pyo3(name = "default", signature = (*, create=true))]
    fn of_the_command(py: Python, create: bool) -> PyResult<Bound<Self>> {
        let place = run(py, scot::History::default_path)?.into_os_string().into_bound_py_any(py)?;
        Self::object(py, Self::open(Some(&place), create)?)
    }

    /// The file, or `None` in memory.
    #[getter]
    fn path(&self) -> Option<&Path> {
        self.0.path()
    }

    /// A server's URL, with no password.
    #[getter]
    fn url(&self) -> Option<&str> {
        self.0.url()
    }

    /// If `place` is a server's address, even one that scot refuses, that with no password.
    #[staticmethod]
    fn _server_of(place: &str) -> Option<String> {
        let refused = || scot::History::file_of(place).is_err().then(|| "unknown://...".into());
        scot::History::server_of(place).or_else(refused)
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

    /// The name that a task has here, or would get, given its data: "acme@2" if "acme" had other data.
    #[pyo3(signature = (study, task, *, data=None, fingerprint=None))]
    fn resolve(
        &self,
        py: Python,
        study: &str,
        task: &str,
        data: Option<&Object>,
        fingerprint: Option<&str>,
    ) -> PyResult<String> {
        let task = profile::task(task, data, None, fingerprint)?;
        run(py, || Ok(self.0.resolve(study, &task)?.name().to_owned()))
    }

    /// The name of a task's newest version, such as "acme@2", unless that is the task itself.
    fn newer_task(&self, py: Python, study: &str, task: &str) -> PyResult<Option<String>> {
        run(py, || self.0.newer_task(study, task))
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
        let tasks = run(py, || {
            task.map_or_else(|| self.0.tasks(study), |one| Ok(vec![self.0.task(study, one)?]))
        })?;
        let named = |name| PyResult::Ok((name, self.trials(py, study, name)?));
        let tasks: PyResult<Vec<_>> = tasks.iter().map(|task| named(task.name())).collect();
        py.import("scot_tuner._frames")?.call_method1("trials_frame", (tasks?,))
    }

    /// A task's best trial within the space that it was last tuned in.
    fn best<'py>(&self, py: Python<'py>, study: &str, task: &str) -> PyResult<Option<Object<'py>>> {
        records::optional_trial(py, run(py, || self.0.best(study, task))?)
    }

    /// Whether a task is worth more trials, and whether its ranges are right.
    fn advice<'py>(&self, py: Python<'py>, study: &str, task: &str) -> PyResult<Object<'py>> {
        records::plain(py, &json!(run(py, || self.0.advice(study, task))?))
    }

    /// The ends of a study's ranges at which most of its tasks have their best results.
    fn ranges_to_widen<'py>(&self, py: Python<'py>, study: &str) -> PyResult<Object<'py>> {
        records::plain(py, &json!(run(py, || self.0.ranges_to_widen(study))?))
    }

    /// A task's feasible trials that no other beats on every objective.
    fn front<'py>(&self, py: Python<'py>, study: &str, task: &str) -> PyResult<Object<'py>> {
        records::list(py, &run(py, || self.0.front(study, task))?, records::trial)
    }

    /// If no complete trial of a task keeps its constraints, the one that comes nearest.
    fn nearest_infeasible<'py>(
        &self,
        py: Python<'py>,
        study: &str,
        task: &str,
    ) -> PyResult<Option<Object<'py>>> {
        records::optional_trial(py, run(py, || self.0.nearest_infeasible(study, task))?)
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
        warn(py, run(py, || self.0.near_miss(study))?.as_slice())?;
        run(py, || self.0.add_task(study, direction, task, results))
    }

    /// Deletes the trial with this number, or else one task, or with `None` the whole study.
    #[pyo3(signature = (study, task, *, trial=None))]
    fn delete(
        &self,
        py: Python,
        study: &str,
        task: Option<&str>,
        trial: Option<&Object>,
    ) -> PyResult<()> {
        match (task, trial.map(|number| convert::count("trial", number)).transpose()?) {
            (_, None) => run(py, || self.0.delete(study, task)),
            (Some(task), Some(number)) => run(py, || self.0.delete_trial(study, task, number)),
            (None, Some(_)) => Err(PyValueError::new_err("name the task that this trial is in")),
        }
    }

    /// Adds the trials of a file, as `scot history import` does, and says what it added and assumed.
    #[pyo3(signature = (file, *, study=None, task=None, space=None, direction=None, value_column=None,
        objectives=None, param_columns=Vec::new(), ignore_columns=Vec::new(), short_runs_are_complete=false,
        short_runs_are_stopped=false))]
    #[expect(clippy::too_many_arguments, reason = "keywords are Python's builder")]
    fn import_file<'py>(
        &self,
        file: &Object<'py>,
        study: Option<&str>,
        task: Option<&str>,
        space: Option<&Object>,
        direction: Option<&str>,
        value_column: Option<&str>,
        objectives: Option<&Object>,
        param_columns: Vec<String>,
        ignore_columns: Vec<String>,
        short_runs_are_complete: bool,
        short_runs_are_stopped: bool,
    ) -> PyResult<Object<'py>> {
        let mut options =
            study.into_iter().fold(ImportOptions::new().history(&self.0), ImportOptions::study);
        options = task.into_iter().fold(options, ImportOptions::task);
        options = value_column.into_iter().fold(options, ImportOptions::value_column);
        options =
            space.map(convert::space).transpose()?.into_iter().fold(options, ImportOptions::space);
        options = direction
            .map(convert::direction)
            .transpose()?
            .into_iter()
            .fold(options, ImportOptions::direction);
        let objectives = objectives.map(convert::objectives).transpose()?.unwrap_or_default();
        options = objectives.into_iter().fold(options, ImportOptions::objective);
        options = param_columns.into_iter().fold(options, ImportOptions::param_column);
        options = ignore_columns.into_iter().fold(options, ImportOptions::ignore_column);
        if short_runs_are_complete {
            options = options.short_runs_are_complete();
        }
        if short_runs_are_stopped {
            options = options.short_runs_are_stopped();
        }
        let (py, file) = (file.py(), convert::place("file", "a path", file)?);
        records::plain(py, &json!(run(py, || Import::read(file, &options)?.store(&self.0))?))
    }

    /// Writes the history, a study or a task as CSV that `import_file` reads back whole. Gives the
    /// number of trials.
    #[pyo3(signature = (output, *, study=None, task=None))]
    fn export(&self, output: &Object, study: Option<&str>, task: Option<&str>) -> PyResult<usize> {
        let (py, output) = (output.py(), convert::path("output", "a path", output)?);
        run(py, || scot::exchange::export_to_file(&self.0, study, task, &output))
    }

    /// Writes a study's results to a memory file for `memory=`, with no data rows, commands or logs.
    fn pack(&self, study: &str, output: &Object) -> PyResult<()> {
        let (py, output) = (output.py(), convert::path("output", "a path", output)?);
        run(py, || {
            self.0
                .check_output(&output)
                .and_then(|()| scot::Memory::pack(&self.0, study)?.save(&output))
        })
    }

    /// Brings a file of an earlier release to today's format. Gives the format that it had, or
    /// `None` if there was nothing to do.
    fn upgrade(&self, py: Python) -> PyResult<Option<u32>> {
        run(py, || self.0.upgrade())
    }

    /// A task's results, or an overview of a study, as an HTML page. `output` is a file for it.
    #[pyo3(signature = (study, task=None, *, output=None))]
    fn report<'py>(
        &self,
        py: Python<'py>,
        study: &str,
        task: Option<&str>,
        output: Option<&Object>,
    ) -> PyResult<Object<'py>> {
        let output = output.map(|given| convert::path("output", "a path", given)).transpose()?;
        let html = run(py, || {
            let report = Report::of(&self.0, study, task)?;
            output.map_or_else(|| report.html(), |path| report.save(path))
        })?;
        py.import("scot_tuner._page")?.call_method1("Page", (html,))
    }

    #[staticmethod]
    #[pyo3(signature = (history, create=true))]
    fn _of<'py>(
        py: Python<'py>,
        history: Option<&Object>,
        create: bool,
    ) -> PyResult<Bound<'py, Self>> {
        Self::object(py, Self::open(history, create)?)
    }

    /// What the first release's pickles of a history in memory call.
    #[staticmethod]
    fn _restore<'py>(json: &Object<'py>) -> PyResult<Object<'py>> {
        json.py().import("scot_tuner._pickles")?.call_method1("from_results", (json,))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        let (py, history) = (this.py(), &this.get().0);
        if let Some(path) = history.path() {
            return (this.get_type(), (path.as_os_str(),)).into_bound_py_any(py);
        }
        if history.url().is_some() {
            return py.import("scot_tuner._pickles")?.call_method1("of_server", (this,));
        }
        let mut export = Vec::new();
        if run(py, || history.studies())?.is_empty() {
            return (this.get_type(), ()).into_bound_py_any(py);
        }
        run(py, || scot::exchange::export(history, None, None, &mut export))?;
        let restore = py.import("scot_tuner._pickles")?.getattr("from_export")?;
        (restore, (export,)).into_bound_py_any(py)
    }

    fn __copy__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    // `sklearn.clone` copies deeply, and a clone must write to the same history.
    fn __deepcopy__<'py>(this: Bound<'py, Self>, _memo: &Object<'py>) -> Bound<'py, Self> {
        this
    }

    fn __repr__(&self) -> String {
        let place = self.path().or(self.url().map(Path::new));
        place.map_or("History()".to_owned(), |place| format!("History({place:?})"))
    }
}
