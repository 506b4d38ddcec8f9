//! The trials that a tuner has handed out, and the one way by which their changes reach the history.

use std::collections::HashMap;
use std::sync::Mutex;

use super::{Tuner, lock};
use crate::curve::Curve;
use crate::error::Result;
use crate::history::{Applied, Change, Deed, Run, Store, Stored};
use crate::task::Neighbour;
use crate::trial::{Trial, TrialId};

/// What a tuner remembers from one ask to the next.
#[derive(Default)]
pub(super) struct Claims {
    /// The name that it owns trials under, once it has asked for one.
    pub owner: Option<String>,
    pub stored_neighbours: Option<(i64, Vec<Neighbour>)>,
    /// Whether an ask was given up, and so may have reserved a trial that nobody got.
    pub may_have_strays: bool,
    /// Until each has ended.
    handed_out: Mutex<HashMap<TrialId, Claim>>,
}

/// A trial as this tuner's run has made it.
struct Claim {
    trial: Trial,
    run: Run,
    steps: Vec<(u64, f64)>,
}

impl Claims {
    pub fn add(&self, trial: Trial, task: i64) {
        let run = Run { started: trial.started, task, check: trial.check };
        lock(&self.handed_out).insert(trial.id, Claim { trial, run, steps: Vec::new() });
    }

    pub fn remove(&self, id: TrialId) {
        lock(&self.handed_out).remove(&id);
    }

    pub fn steps(&self, id: TrialId) -> Curve {
        lock(&self.handed_out).get(&id).iter().flat_map(|claim| &claim.steps).copied().collect()
    }

    /// What is known of a trial without the history.
    pub fn trial(&self, id: TrialId) -> Trial {
        let known = lock(&self.handed_out).get(&id).map(|claim| claim.trial.clone());
        Trial { curve: self.steps(id), ..known.unwrap_or_else(|| Trial::unknown(id)) }
    }

    pub fn release_strays(&self, store: &Store) -> Stored<()> {
        let Some(owner) = self.owner.as_ref().filter(|own| store.workers.has_enlisted(own)) else {
            return Ok(());
        };
        for (id, _) in store.owned_by(owner)? {
            if store.trial(id, None)?.0.started != self.trial(id).started {
                store.release(id)?;
            }
        }
        Ok(())
    }
}

impl Tuner {
    pub(super) fn change(&self, id: TrialId, deed: Deed) -> Change {
        let run = lock(&self.claims.handed_out).get(&id).map(|claim| claim.run);
        Change { task: Some(self.job.version().id), run, ..Change::new(id, deed) }
    }

    /// Makes a change, and has `then` go on in its transaction. `None` if it waits in the journal.
    pub(super) fn submit<T>(
        &self,
        change: &Change,
        then: impl FnMut(&mut Store, Applied) -> Stored<T>,
    ) -> Result<Option<T>> {
        let outcome = self.job.history.submit(change, Some(self.job.study_id), then)?;
        if let Some(claim) = lock(&self.claims.handed_out).get_mut(&change.trial) {
            match &change.deed {
                Deed::Step(step, value) => claim.steps.push((*step, value.unwrap_or(f64::NAN))),
                Deed::Amend(params) => claim.trial.params.clone_from(params),
                _ => {}
            }
        }
        Ok(outcome)
    }

    /// The same with nothing to follow. Gives the trial.
    pub(super) fn make(&self, id: TrialId, deed: Deed) -> Result<Option<Trial>> {
        self.submit(&self.change(id, deed), |_, applied| Ok(applied.trial))
    }
}
