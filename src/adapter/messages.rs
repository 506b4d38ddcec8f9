//! What a program that embeds scot should tell its user.

use std::collections::HashSet;
use std::mem::take;

use crate::error::{ErrorKind, Result};
use crate::tuner::Tuner;

/// Lines for the log, and warnings. Each warning is given once, however many tuners have it.
#[derive(Default)]
pub struct Messages {
    notes: Vec<String>,
    warnings: Vec<String>,
    warned: HashSet<String>,
    has_introduced: bool,
}

impl Messages {
    pub(super) fn warn(&mut self, warnings: impl IntoIterator<Item = String>) {
        self.warnings.extend(warnings.into_iter().filter(|new| self.warned.insert(new.clone())));
    }

    /// Takes in what a tuner has to say by now.
    pub(super) fn hear(&mut self, tuner: &Tuner) {
        self.notes.extend(tuner.take_notes());
        self.warn(tuner.warnings().iter().cloned());
    }

    /// The first call says what the task borrows, and warns if the history is of little use.
    pub(super) fn introduce(&mut self, tuner: &Tuner) -> Result<()> {
        if !self.has_introduced {
            self.hear(tuner);
            self.warn(tuner.recall()?.warning());
            let named = |line| format!("{}: {line}", tuner.task().name());
            self.notes.extend(tuner.borrowing()?.map(named));
            self.has_introduced = true;
        }
        Ok(())
    }

    /// A run goes on, with a warning, if somebody else has ended one of its trials first.
    pub(super) fn unless_ended<T>(&mut self, stored: Result<T>) -> Result<Option<T>> {
        match stored {
            Err(error) if error.kind() == ErrorKind::Conflict => {
                self.warn([format!("a result was not stored: {error}")]);
                Ok(None)
            }
            stored => stored.map(Some),
        }
    }

    /// The new lines for the log, and the new warnings.
    pub fn take(&mut self) -> (Vec<String>, Vec<String>) {
        (take(&mut self.notes), take(&mut self.warnings))
    }
}
