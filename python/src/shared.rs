//! State that threads share, and that a fork may catch in use.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, TryLockError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::errors::{lock, run};

pub struct Shared<T> {
    state: Mutex<T>,
    /// The process in which the lock is known to work.
    process: AtomicU32,
}

impl<T: Send> Shared<T> {
    pub fn new(state: T) -> Self {
        Self { state: Mutex::new(state), process: std::process::id().into() }
    }

    /// Works on the state while other Python threads go on.
    pub fn with<R: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut T) -> scot::Result<R> + Send,
    ) -> PyResult<R> {
        if self.process.load(Ordering::Relaxed) != std::process::id() {
            // The thread that holds it was left behind in the parent.
            if matches!(self.state.try_lock(), Err(TryLockError::WouldBlock)) {
                return Err(PyRuntimeError::new_err(
                    "this process was forked while another thread was using the tuner; build one in each process, on the same history",
                ));
            }
            self.process.store(std::process::id(), Ordering::Relaxed);
        }
        run(py, || work(&mut lock(&self.state)))
    }
}
