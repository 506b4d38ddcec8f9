//! The `scot` command.

use std::ffi::OsString;
use std::panic::catch_unwind;

use pyo3::prelude::*;

/// As a Rust program has it.
const PANICKED: u8 = 101;

/// Runs the command in this process, which it may end, and gives the exit status. `program` is
/// the command line that starts it again.
#[pyfunction]
pub fn command(py: Python, program: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| catch_unwind(|| scot::cli::run(program, arguments)).unwrap_or(PANICKED))
}
