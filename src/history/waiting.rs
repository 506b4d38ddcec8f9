//! How a program hears that scot waits for a history, and how it ends the wait.

use std::cell::Cell;
use std::io::Write;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use super::forks;
use crate::error::Result;

/// Between two attempts.
pub(super) const PAUSE: Duration = Duration::from_millis(25);

pub(super) struct Hooks {
    pub say: Box<dyn Fn(&str) + Send + Sync>,
    pub is_interrupted: Box<dyn Fn() -> bool + Send + Sync>,
}

static HOOKS: RwLock<Option<Arc<Hooks>>> = RwLock::new(None);

pub(super) fn set_hooks(hooks: Hooks) {
    *HOOKS.write().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(hooks));
}

fn hooks() -> Option<Arc<Hooks>> {
    HOOKS.read().unwrap_or_else(PoisonError::into_inner).clone()
}

thread_local! {
    static IS_IMPATIENT: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn say(line: &str) {
    match hooks() {
        Some(hooks) => (hooks.say)(line),
        None => drop(writeln!(std::io::stderr(), "scot: {line}")),
    }
}

/// The hook may wait for a thread that is forking, and so must not hold that off.
pub(super) fn is_interrupted() -> bool {
    !forks::are_held_off() && hooks().is_some_and(|hooks| (hooks.is_interrupted)())
}

pub(super) fn is_impatient() -> bool {
    IS_IMPATIENT.get()
}

/// Within `work`, what would wait out an outage gives an error that
/// [`is_unavailable`](crate::Error::is_unavailable).
pub(crate) fn without_waiting<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_IMPATIENT.set(self.0);
        }
    }
    let _restore = Restore(IS_IMPATIENT.replace(true));
    work()
}

pub(super) fn patiently<T>(mut work: impl FnMut() -> Result<T>) -> Result<T> {
    loop {
        match without_waiting(&mut work) {
            Err(error) if error.is_unavailable() && !is_impatient() && !is_interrupted() => {
                std::thread::sleep(4 * PAUSE);
            }
            outcome => return outcome,
        }
    }
}
