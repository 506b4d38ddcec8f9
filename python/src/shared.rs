//! State that threads share, and that a fork may catch in use.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use scot::adapter::{DefineByRun, Messages, Watched};

use crate::errors::{run, say, warn};

/// State that has things to tell the user.
pub trait Speaker: Send {
    fn messages(&mut self) -> &mut Messages;
}

impl Speaker for DefineByRun {
    fn messages(&mut self) -> &mut Messages {
        self.messages()
    }
}

impl Speaker for Watched {
    fn messages(&mut self) -> &mut Messages {
        self.messages()
    }
}

pub struct Shared<T> {
    state: Mutex<T>,
    /// The process in which the lock is known to work.
    process: AtomicU32,
}

impl<T: Speaker> Shared<T> {
    pub fn new(state: T) -> Self {
        Self { state: Mutex::new(state), process: std::process::id().into() }
    }

    /// Works on the state while other Python threads go on.
    pub fn with<R: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut T) -> scot::Result<R> + Send,
    ) -> PyResult<R> {
        self.call(py, || work(&mut self.lock()))
    }

    /// The same for work that may be begun again. While it waits for a history that is away, other
    /// threads can hand in their results.
    pub fn patiently<R: Send>(
        &self,
        py: Python,
        mut work: impl FnMut(&mut T) -> scot::Result<R> + Send,
    ) -> PyResult<R> {
        self.call(py, || scot::History::patiently(|| work(&mut self.lock())))
    }

    /// Only for use inside [`run`]: a thread that waited here with the GIL would stall all the others.
    fn lock(&self) -> MutexGuard<'_, T> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn call<R: Send>(
        &self,
        py: Python,
        work: impl FnOnce() -> scot::Result<R> + Send,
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
        let (outcome, (notes, warnings)) =
            run(py, || Ok((work()?, self.lock().messages().take())))?;
        say(py, "inform", &notes).and_then(|()| warn(py, &warnings)).map(|()| outcome)
    }
}
