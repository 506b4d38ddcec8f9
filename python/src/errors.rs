//! The way into scot and back: the GIL is let go, and errors and panics become exceptions.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::exceptions::{PyArithmeticError, PyOSError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use scot::ErrorKind;

thread_local! {
    /// Set while this thread is in [`run`]. It holds what a signal's handler has raised during a wait.
    static INTERRUPTION: RefCell<Option<PyResult<()>>> = const { RefCell::new(None) };
}

/// Has scot log an outage of its history, and Ctrl-C end a wait for it.
pub fn hear_of_outages() {
    let log = |line: &str| {
        // Ctrl-C may come just while the line is logged.
        let said = Python::try_attach(|py| say(py, "alert", &[line.to_owned()])).unwrap_or(Ok(()));
        INTERRUPTION.set(INTERRUPTION.take().map(|state| state.and(said)));
    };
    scot::History::on_outage(log, || {
        // A handler may call scot itself, so nothing stays borrowed.
        let check = |()| Python::try_attach(check_interrupt).unwrap_or(Ok(()));
        let state = INTERRUPTION.take().map(|state| state.and_then(check));
        let is_interrupted = matches!(state, Some(Err(_)));
        INTERRUPTION.set(state);
        is_interrupted
    });
}

fn check_interrupt(py: Python) -> PyResult<()> {
    py.check_signals()?;
    py.import("scot_tuner._threads")?.call_method0("share_interrupt").map(drop)
}

/// Runs `work` while other Python threads go on.
pub fn run<T: Send>(py: Python, work: impl FnOnce() -> scot::Result<T> + Send) -> PyResult<T> {
    let outer = INTERRUPTION.replace(Some(Ok(())));
    let outcome = py.detach(|| catch_unwind(AssertUnwindSafe(work)));
    INTERRUPTION.replace(outer).transpose()?;
    match outcome {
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
    say(py, "warn", warnings)
}

/// Passes each line to a function of `_warnings.py`.
pub fn say(py: Python, how: &str, lines: &[String]) -> PyResult<()> {
    let say = |line| py.import("scot_tuner._warnings")?.call_method1(how, (line,)).map(drop);
    lines.iter().try_for_each(say)
}

pub fn wrong_type(what: &str, wanted: &str, given: &Bound<PyAny>) -> PyErr {
    match given.get_type().name() {
        Ok(name) => PyTypeError::new_err(format!("{what} must be {wanted}, not {name}")),
        Err(error) => error,
    }
}
