//! A tuner in a program whose code it watches.

use super::Messages;
use crate::error::Result;
use crate::measurement::Measurement;
use crate::trial::TrialId;
use crate::tuner::Tuner;

/// It hears of the code only when trials are asked for. A tuner in doubt has no best, and a program
/// that merely reads results should get them.
pub struct Watched {
    pub tuner: Tuner,
    messages: Messages,
    is_watching: bool,
    /// The digest that the tuner has.
    code: Option<String>,
    /// That of the whole program, when a trial was last asked for with no objective.
    program: Option<String>,
    /// Until it gets a first objective: whether the task was empty, so that all results are its own.
    vouches: bool,
}

impl Watched {
    pub fn new(tuner: Tuner, is_watching: bool) -> Result<Self> {
        let vouches = is_watching && tuner.trials()?.is_empty();
        let messages = Messages::default();
        Ok(Self { tuner, messages, is_watching, code: None, program: None, vouches })
    }

    pub fn messages(&mut self) -> &mut Messages {
        self.messages.hear(&self.tuner);
        &mut self.messages
    }

    /// Takes the digest of the objective that will run the next trials.
    pub fn watch_objective(&mut self, digest: &str) -> Result<()> {
        self.watch(digest).map(|()| self.vouches = false)
    }

    /// Takes the digest of the whole program, which stands in while no objective is known. Only a
    /// notebook's changes.
    pub fn watch_program(&mut self, digest: &str) -> Result<()> {
        let has_changed = self.program.as_ref().is_some_and(|last| last != digest);
        self.vouches &= !has_changed;
        if has_changed || self.code.is_none() {
            self.watch(digest)?;
        }
        self.program = Some(digest.to_owned());
        Ok(())
    }

    fn watch(&mut self, digest: &str) -> Result<()> {
        if self.is_watching && self.code.as_deref() != Some(digest) {
            self.tuner.set_experiment(digest, self.vouches)?;
            self.code = Some(digest.to_owned());
        }
        Ok(())
    }

    /// Says what the task borrows, the first time.
    pub fn introduce(&mut self) -> Result<()> {
        self.messages.introduce(&self.tuner)
    }

    /// A run goes on, with a warning, if somebody else has ended this trial first.
    pub fn report(&mut self, trial: TrialId, result: Measurement) -> Result<()> {
        self.messages.unless_ended(self.tuner.report(trial, result)).map(drop)
    }
}
