//! How one tuner's own trials have ended.

use std::ops::Add;

use crate::trial::State;

/// After this many failures and no success, the fault is not likely to lie in the settings.
const FIRST_FEW: usize = 5;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    pub complete: usize,
    pub failed: usize,
    pub stopped: usize,
    /// Earlier failures that are run again. They may well fail again, which proves nothing new.
    pub retried: usize,
}

impl Tally {
    pub(super) fn count(&mut self, state: State) {
        match state {
            State::Complete => self.complete += 1,
            State::Failed => self.failed += 1,
            State::Stopped => self.stopped += 1,
            State::Running => {}
        }
    }

    #[cfg(feature = "cli")]
    pub fn total(self) -> usize {
        self.complete + self.failed + self.stopped
    }

    /// No trial starts while this holds, but one that is still running can yet end it.
    pub fn is_hopeless(self) -> bool {
        self.complete == 0 && self.failed >= self.retried + FIRST_FEW
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            complete: self.complete + other.complete,
            failed: self.failed + other.failed,
            stopped: self.stopped + other.stopped,
            retried: self.retried + other.retried,
        }
    }
}
