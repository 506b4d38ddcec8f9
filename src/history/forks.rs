//! Lets a history cross a fork. SQLite's connections and locks must not, so a fork waits for the
//! work in hand and closes them all. Parent and child each open theirs again when they need them.

use std::cell::Cell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

/// What must be done to an open history at a fork.
#[cfg_attr(not(unix), allow(dead_code, reason = "Windows has no fork"))]
pub(super) trait Inherited: Send + Sync {
    fn before_fork(&self);
    fn in_child(&self);
}

type Watched = Vec<Arc<dyn Inherited>>;

/// Work on any history shares it, and a fork takes it alone.
static GATE: RwLock<()> = RwLock::new(());
static WATCHED: Mutex<Watched> = Mutex::new(Vec::new());

thread_local! {
    static IS_AT_WORK: Cell<bool> = const { Cell::new(false) };
}

fn watched() -> MutexGuard<'static, Watched> {
    WATCHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether this thread is inside [`hold_off`].
pub(super) fn are_held_off() -> bool {
    IS_AT_WORK.get()
}

/// Makes other threads' forks wait for `work`. Every use of SQLite goes through here.
pub(crate) fn hold_off<T>(work: impl FnOnce() -> T) -> T {
    struct AtWork;
    impl Drop for AtWork {
        fn drop(&mut self) {
            IS_AT_WORK.set(false);
        }
    }
    if are_held_off() {
        return work();
    }
    #[cfg(unix)]
    handlers::install();
    let _guards = (GATE.read().unwrap_or_else(PoisonError::into_inner), AtWork);
    IS_AT_WORK.set(true);
    work()
}

pub(super) fn watch(history: Arc<dyn Inherited>) {
    hold_off(|| watched().push(history));
}

pub(super) fn unwatch<T>(history: &Arc<T>) {
    let is_other = |other: &Arc<_>| !std::ptr::addr_eq(Arc::as_ptr(other), Arc::as_ptr(history));
    hold_off(|| watched().retain(is_other));
}

#[cfg(unix)]
mod handlers {
    use std::sync::{Once, RwLockWriteGuard};

    use super::*;

    thread_local! {
        static CLOSED_GATE: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) };
    }

    #[expect(unsafe_code, reason = "the standard library has no hook for forks")]
    pub fn install() {
        static ONCE: Once = Once::new();
        // SAFETY: the handlers are plain functions that last as long as the process.
        ONCE.call_once(|| {
            _ = unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) }
        });
    }

    extern "C" fn before() {
        // A thread that is at work can only be starting a program, and must not wait for itself.
        if !are_held_off() {
            CLOSED_GATE.set(Some(GATE.write().unwrap_or_else(PoisonError::into_inner)));
            watched().iter().for_each(|history| history.before_fork());
        }
    }

    extern "C" fn in_parent() {
        CLOSED_GATE.take();
    }

    extern "C" fn in_child() {
        if let Some(_gate) = CLOSED_GATE.take() {
            watched().iter().for_each(|history| history.in_child());
        }
    }
}
