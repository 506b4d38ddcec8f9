//! scot's types as plain Python values. `scot_tuner/_records.py` declares the dicts.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use scot::{State, StoredTask, Study, Trial};
use serde_json::{Value as Json, json};

use crate::profile::Profile;

pub type Object<'py> = Bound<'py, PyAny>;

pub fn plain<'py>(py: Python<'py>, json: &Json) -> PyResult<Object<'py>> {
    match json {
        Json::Null => py.None().into_bound_py_any(py),
        Json::Bool(switch) => switch.into_bound_py_any(py),
        Json::Number(number) if number.is_f64() => number.as_f64().into_bound_py_any(py),
        Json::Number(number) => number.as_i64().into_bound_py_any(py),
        Json::String(text) => text.into_bound_py_any(py),
        Json::Array(items) => list(py, items, plain),
        Json::Object(entries) => {
            let dict = PyDict::new(py);
            for (key, entry) in entries {
                dict.set_item(key, plain(py, entry)?)?;
            }
            Ok(dict.into_any())
        }
    }
}

pub fn list<'py, T>(
    py: Python<'py>,
    items: &[T],
    convert: impl Fn(Python<'py>, &T) -> PyResult<Object<'py>>,
) -> PyResult<Object<'py>> {
    let items: PyResult<Vec<_>> = items.iter().map(|item| convert(py, item)).collect();
    Ok(PyList::new(py, items?)?.into_any())
}

pub fn trial<'py>(py: Python<'py>, trial: &Trial) -> PyResult<Object<'py>> {
    let fields = json!({
        "id": trial.id(),
        "number": trial.number(),
        "state": trial.state(),
        "params": trial.params(),
        "value": trial.value(),
        "origin": trial.origin(),
        "repeat": trial.repeat(),
        "failure": trial.failure(),
        "metrics": trial.metrics(),
        "seconds": trial.seconds(),
        "step": trial.step(),
        "curve": trial.curve(),
    });
    let dict = plain(py, &fields)?;
    if let Some(estimate) = trial.estimate() {
        dict.set_item("estimate", plain(py, &json!(estimate))?)?;
    }
    if let Some(dir) = trial.dir() {
        dict.set_item("dir", dir.to_string_lossy())?;
    }
    dict.set_item("started", trial.started())?;
    dict.set_item("finished", trial.finished())?;
    Ok(dict)
}

pub fn optional_trial(py: Python, found: Option<Trial>) -> PyResult<Option<Object>> {
    found.map(|found| trial(py, &found)).transpose()
}

pub fn study<'py>(py: Python<'py>, study: &Study) -> PyResult<Object<'py>> {
    let (name, direction, space) = (study.name(), study.direction(), study.space());
    plain(py, &json!({ "name": name, "direction": direction, "space": space }))
}

pub fn task<'py>(py: Python<'py>, stored: &StoredTask) -> PyResult<Object<'py>> {
    let fields = json!({
        "name": stored.name(),
        "running": stored.count(State::Running),
        "complete": stored.count(State::Complete),
        "failed": stored.count(State::Failed),
        "stopped": stored.count(State::Stopped),
        "objectives": Json::from_iter(stored.objectives().iter().map(ToString::to_string)),
        "constraints": Json::from_iter(stored.constraints().iter().map(ToString::to_string)),
        "space": stored.space(),
        "neighbours": stored.neighbours(),
        "features": stored.task().features(),
    });
    let dict = plain(py, &fields)?;
    dict.set_item("profile", stored.task().profile().cloned().map(Profile))?;
    Ok(dict)
}
