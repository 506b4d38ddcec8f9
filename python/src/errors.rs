//! The way into scot and back: the GIL is let go, and errors and panics become exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::{PyArithmeticError, PyOSError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use scot::ErrorKind;

/// Runs `work` while other Python threads go on.
pub fn run<T: Send>(py: Python, work: impl FnOnce() -> scot::Result<T> + Send) -> PyResult<T> {
    match py.detach(|| catch_unwind(AssertUnwindSafe(work))) {
        Ok(outcome) => outcome.map_err(exception),
        // PyO3's own PanicException would get past `except Exception`.
        Err(panic) => {
            let cause = (panic.downcast_ref::<String>().map(String::as_str))
                .or_else(|| panic.downcast_ref::<&str>().copied())
                .unwrap_or("no cause was given");
            Err(PyRuntimeError::new_err(format!("a bug in scot, please report it: {cause}")))
        }
    }
}

/// As [`run`], for work in which what is not found is a file.
pub fn run_on_file<T: Send>(
    py: Python,
    work: impl FnOnce() -> scot::Result<T> + Send,
) -> PyResult<T> {
    run(py, || Ok(work()))?.map_err(|error| match error.kind() {
        ErrorKind::NotFound => pyo3::exceptions::PyFileNotFoundError::new_err(error.to_string()),
        _ => exception(error),
    })
}

/// Logs what a task borrows.
pub fn inform(py: Python, lines: &[String]) -> PyResult<()> {
    lines.iter().try_for_each(|line| {
        py.import("scot_tuner._warnings")?.call_method1("inform", (line,)).map(drop)
    })
}

/// Only for use inside [`run`]: a thread that waited here with the GIL would stall all the others.
pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn exception(error: scot::Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Storage | ErrorKind::Io => PyOSError::new_err(message),
        ErrorKind::Numerical => PyArithmeticError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// Issues each as a `ScotWarning`, from the line of the user's code that led to it.
pub fn warn(py: Python, warnings: &[String]) -> PyResult<()> {
    (warnings.iter()).try_for_each(|text| {
        py.import("scot_tuner._warnings")?.call_method1("warn", (text,)).map(drop)
    })
}

/// A run goes on, with a warning, if somebody else has ended one of its trials first.
pub fn unless_ended<T>(
    stored: scot::Result<T>,
    warnings: &mut Vec<String>,
) -> scot::Result<Option<T>> {
    match stored {
        Err(error) if error.kind() == ErrorKind::Conflict => {
            warnings.push(format!("a result was not stored: {error}"));
            Ok(None)
        }
        stored => stored.map(Some),
    }
}

pub fn wrong_type(what: &str, wanted: &str, given: &Bound<PyAny>) -> PyErr {
    match given.get_type().name() {
        Ok(name) => PyTypeError::new_err(format!("{what} must be {wanted}, not {name}")),
        Err(error) => error,
    }
}
