//! Python arguments as scot's types.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyBytes, PyFloat, PyInt, PyList, PyMapping, PySequence, PyString, PyTuple,
};
use scot::adapter::SpaceFile;
use scot::{Constraint, Direction, Measurement, Objective, Params, Space, TrialId, Value};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::errors::{exception, run, wrong_type};

/// The levels of a space: its parameters, their keys, `when`, lists in lists, and `{"null": True}`.
const SPACE_DEPTH: usize = 7;

/// PyO3 looks up some types and names on first use, and lets go of the GIL while it holds their lock.
/// A fork just then would leave the child waiting for ever, so they are looked up on import. That is
/// also why this crate does without `intern!`.
pub fn look_up_types(py: Python) {
    let none = py.None().into_bound(py);
    _ = (none.cast::<PyMapping>(), none.cast::<PySequence>(), none.extract::<bool>());
    _ = (none.get_type().name(), none.get_type().qualname());
    _ = (PathBuf::new().into_pyobject(py), SystemTime::now().into_pyobject(py));
}

pub fn value(what: &str, given: &Bound<PyAny>) -> PyResult<Value> {
    match given.is_instance_of::<PyList>() || given.is_instance_of::<PyTuple>() {
        true => Value::deserialize(tables(what, given, SPACE_DEPTH)?)
            .map_err(|cause| PyValueError::new_err(format!("{what}: {cause}"))),
        false => scalar(what, given),
    }
}

fn scalar(what: &str, given: &Bound<PyAny>) -> PyResult<Value> {
    let is_numpy_scalar = || given.getattr("ndim").is_ok_and(|ndim| ndim.eq(0).unwrap_or(false));
    let is_builtin = |given: &Bound<PyAny>| {
        given.is_instance_of::<PyFloat>()
            || given.is_instance_of::<PyInt>()
            || given.is_instance_of::<PyString>()
    };
    let given = match !is_builtin(given) && is_numpy_scalar() {
        true => &given.call_method0("item")?,
        false => given,
    };
    if given.is_none() {
        Ok(Value::Null)
    } else if let Ok(switch) = given.cast::<PyBool>() {
        Ok(Value::Bool(switch.is_true()))
    } else if given.is_instance_of::<PyInt>() {
        let too_large = |_| PyValueError::new_err(format!("{what} does not fit in 64 bits"));
        given.extract().map(Value::Int).map_err(too_large)
    } else if let Ok(number) = given.cast::<PyFloat>() {
        Ok(Value::Float(number.value()))
    } else if let Ok(text) = given.cast::<PyString>() {
        Ok(Value::Text(text.to_str()?.to_owned()))
    } else {
        Err(wrong_type(what, "a number, a string, a bool or None", given))
    }
}

fn entries<'py>(
    what: &str,
    given: &Bound<'py, PyAny>,
) -> PyResult<Vec<(String, Bound<'py, PyAny>)>> {
    let mapping = given.cast::<PyMapping>().map_err(|_| wrong_type(what, "a dict", given))?;
    let entries = mapping.items()?.iter().map(|item| {
        let (key, entry): (Bound<PyAny>, _) = item.extract()?;
        match key.cast::<PyString>() {
            Ok(name) => Ok((name.to_str()?.to_owned(), entry)),
            Err(_) => Err(wrong_type(&format!("a key of {what}"), "a string", &key)),
        }
    });
    entries.collect()
}

pub fn params(given: &Bound<PyAny>) -> PyResult<Params> {
    let values = entries("params", given)?.into_iter().map(|(name, entry)| {
        value(&format!("parameter `{name}`"), &entry).map(|value| (name, value))
    });
    values.collect()
}

/// A dict shaped like a space file, or the path of such a file.
pub fn space(given: &Bound<PyAny>) -> PyResult<Space> {
    space_file(given).map(|file| file.space)
}

pub fn space_file(given: &Bound<PyAny>) -> PyResult<SpaceFile> {
    if given.cast::<PyMapping>().is_ok() {
        let tables = tables("space", given, SPACE_DEPTH)?;
        return Space::deserialize(tables)
            .map(SpaceFile::of)
            .map_err(|cause| PyValueError::new_err(cause.to_string()));
    }
    let path = path("space", "a dict or the path of a TOML file", given)?;
    run(given.py(), || SpaceFile::read(&path))
}

fn tables(what: &str, given: &Bound<PyAny>, depth: usize) -> PyResult<Json> {
    let is_text = given.is_instance_of::<PyString>() || given.is_instance_of::<PyBytes>();
    let is_array = given.getattr("ndim").is_ok_and(|ndim| ndim.gt(0).unwrap_or(false));
    if depth > 0 && given.cast::<PyMapping>().is_ok() {
        let nested = entries(what, given)?.into_iter().map(|(key, entry)| {
            tables(&format!("{what}[{key:?}]"), &entry, depth - 1).map(|entry| (key, entry))
        });
        nested.collect()
    } else if depth > 0 && !is_text && (is_array || given.cast::<PySequence>().is_ok()) {
        // Far past any limit of a space, yet `range(10**12)` is refused at once.
        if given.len().map_or(true, |length| length > 100_000) {
            return Err(PyValueError::new_err(format!("{what} is too long; use low and high")));
        }
        let what = format!("an item of {what}");
        given.try_iter()?.map(|item| tables(&what, &item?, depth - 1)).collect()
    } else {
        match scalar(what, given)? {
            // JSON would silently make it null.
            Value::Float(number) if !number.is_finite() => {
                Err(PyValueError::new_err(format!("{what} must be finite, not {number}")))
            }
            value => Ok(json!(value)),
        }
    }
}

/// Absolute, so that it means the same after a change of directory and in another process.
pub fn path(what: &str, wanted: &str, given: &Bound<PyAny>) -> PyResult<PathBuf> {
    Ok(std::path::absolute(expanded(what, wanted, given)?)?)
}

/// As [`path`], or the file that a URL such as `sqlite:///team.db` names, or a server's URL.
pub fn place(what: &str, wanted: &str, given: &Bound<PyAny>) -> PyResult<PathBuf> {
    if let Some(url) =
        given.extract::<PathBuf>().ok().filter(|url| scot::History::server_of(url).is_some())
    {
        return Ok(url);
    }
    let place = expanded(what, wanted, given)?;
    Ok(std::path::absolute(run(given.py(), || scot::History::file_of(place))?)?)
}

/// With the home directory for `~`.
fn expanded(what: &str, wanted: &str, given: &Bound<PyAny>) -> PyResult<PathBuf> {
    let path: PathBuf = given.extract().map_err(|_| wrong_type(what, wanted, given))?;
    if path.as_os_str().is_empty() || path.as_os_str().as_encoded_bytes().contains(&0) {
        return Err(PyValueError::new_err(format!("{what} is {path:?}; name a file")));
    }
    let home = given.py().import("os.path")?.call_method1("expanduser", (path.as_os_str(),))?;
    home.extract()
}

pub fn direction(given: &str) -> PyResult<Direction> {
    Direction::deserialize(json!(given)).map_err(|_| {
        PyValueError::new_err(format!("direction is {given:?}; use \"minimize\" or \"maximize\""))
    })
}

/// PyO3 would raise OverflowError, without the argument's name.
pub fn count<T: TryFrom<u64>>(what: &str, given: &Bound<PyAny>) -> PyResult<T> {
    if given.is_instance_of::<PyBool>() || !given.hasattr("__index__")? {
        return Err(wrong_type(what, "a whole number", given));
    }
    let count = given.extract::<u64>().ok().and_then(|count| count.try_into().ok());
    count.ok_or_else(|| {
        PyValueError::new_err(format!("{what} is {given}; it must be 0 or more and fit in 64 bits"))
    })
}

pub fn number(what: &str, given: &Bound<PyAny>) -> PyResult<f64> {
    given.extract().map_err(|_| match given.is_instance_of::<PyInt>() {
        true => PyValueError::new_err(format!("{what} is too large for a float")),
        false => wrong_type(what, "a number", given),
    })
}

/// A number of seconds, or a `timedelta`.
pub fn duration(what: &str, given: &Bound<PyAny>) -> PyResult<Duration> {
    let seconds = number(what, &given.call_method0("total_seconds").unwrap_or(given.clone()))?;
    Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero()).ok_or_else(|| {
        PyValueError::new_err(format!("{what} is {given}; give a number of seconds above 0"))
    })
}

/// A dict from names to directions, or a list of `"NAME:max"` or of such pairs.
pub fn objectives(given: &Bound<PyAny>) -> PyResult<Vec<Objective>> {
    let items = given
        .cast::<PyMapping>()
        .map_or(Ok(given.clone()), |dict| dict.items().map(Bound::into_any))?;
    one_or_each("objectives", &items, |item| match item.extract::<(String, String)>() {
        Ok((name, direction)) => parsed(&format!("{name}:{direction}")),
        Err(_) => parsed(
            item.extract()
                .map_err(|_| wrong_type("an objective", "text such as \"loss:min\"", item))?,
        ),
    })
}

pub fn constraints(given: &Bound<PyAny>) -> PyResult<Vec<Constraint>> {
    one_or_each("constraints", given, |item| {
        parsed(
            item.extract()
                .map_err(|_| wrong_type("a constraint", "text such as \"size<=100\"", item))?,
        )
    })
}

fn parsed<T: std::str::FromStr<Err = scot::Error>>(text: &str) -> PyResult<T> {
    text.parse().map_err(exception)
}

fn one_or_each<T>(
    what: &str,
    given: &Bound<PyAny>,
    convert: impl Fn(&Bound<PyAny>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    if given.is_instance_of::<PyString>() {
        Ok(vec![convert(given)?])
    } else {
        each(what, given, convert)
    }
}

pub fn metrics(given: &Bound<PyAny>) -> PyResult<Vec<(String, f64)>> {
    let metric = |(name, metric): (String, _)| {
        number(&format!("metric `{name}`"), &metric).map(|x| (name, x))
    };
    entries("metrics", given)?.into_iter().map(metric).collect()
}

/// A number, or a dict of named metrics.
pub fn result(what: &str, given: &Bound<PyAny>) -> PyResult<Measurement> {
    match given.cast::<PyMapping>() {
        Ok(_) => metrics(given).map(Measurement::from_metrics),
        Err(_) => number(what, given).map(Measurement::new),
    }
}

/// A result, the reason for a failure, or `None` for a trial that was stopped.
pub fn outcome(given: &Bound<PyAny>) -> PyResult<Measurement> {
    match given.extract::<Option<String>>() {
        Ok(reason) => Ok(reason.map_or_else(Measurement::stopped, Measurement::failed)),
        Err(_) => result("a value", given),
    }
}

/// What `tell` takes: a result, or else its `metrics` alone.
pub fn told(value: Option<&Bound<PyAny>>, metrics: Option<&Bound<PyAny>>) -> PyResult<Measurement> {
    let given = value.or(metrics).ok_or_else(|| {
        PyTypeError::new_err("value must be a number or a dict of metrics, not None")
    })?;
    result("value", given)
}

/// `(step, value)` pairs.
pub fn curve(given: &Bound<PyAny>) -> PyResult<Vec<(u64, f64)>> {
    each("curve", given, |point| {
        let [step, value]: [Bound<PyAny>; 2] = point
            .extract()
            .map_err(|_| wrong_type("a curve's item", "a (step, value) pair", point))?;
        Ok((count("step", &step)?, number("value", &value)?))
    })
}

/// A value or a failure, with the keywords that may come with it.
pub fn measurement(
    mut result: Measurement,
    metrics: Option<&Bound<PyAny>>,
    seconds: Option<&Bound<PyAny>>,
    step: Option<&Bound<PyAny>>,
) -> PyResult<Measurement> {
    result = result.with_metrics(metrics.map_or(Ok(Vec::new()), self::metrics)?);
    if let Some(seconds) = seconds {
        result = result.with_seconds(number("seconds", seconds)?);
    }
    step.map_or(Ok(result.clone()), |step| Ok(result.with_step(count("step", step)?)))
}

pub fn step(
    trial: &Bound<PyAny>,
    step: &Bound<PyAny>,
    value: &Bound<PyAny>,
) -> PyResult<(TrialId, u64, f64)> {
    Ok((trial_id(trial)?, count("step", step)?, number("value", value)?))
}

/// A trial as `ask` gave it, or its id.
pub fn trial_id(given: &Bound<PyAny>) -> PyResult<TrialId> {
    let id = match given.cast::<PyMapping>() {
        Ok(trial) => trial.get_item("id").map_err(|_| {
            PyValueError::new_err("this dict has no \"id\"; pass the trial that ask gave")
        })?,
        Err(_) => given.clone(),
    };
    count::<i64>("a trial's id", &id).map(TrialId::from)
}

pub fn each<T>(
    what: &str,
    given: &Bound<PyAny>,
    convert: impl Fn(&Bound<PyAny>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    let items = given.try_iter().map_err(|_| wrong_type(what, "a list", given))?;
    items.map(|item| convert(&item?)).collect()
}
