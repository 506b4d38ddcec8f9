//! What a worker has to tell of a trial, as a value that can wait in the journal.
#![allow(dead_code)]

use serde::{Deserialize, Serialize};

use super::fault::Stored;
use super::store::Store;
use crate::trial::TrialId;

#[derive(Serialize, Deserialize)]
pub(crate) enum Change {
    Release(TrialId),
}

pub(crate) type Applied = ();

impl Change {
    pub(super) fn is_durable(&self) -> bool {
        true
    }

    pub(super) fn apply(&self, store: &Store) -> Stored<Applied> {
        let Self::Release(id) = self;
        store.release(*id, None)
    }

    pub(super) fn deliver(&self, store: &Store) -> Stored<()> {
        self.apply(store)
    }
}
