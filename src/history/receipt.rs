//! What became of a write whose connection was lost during its commit.

use std::sync::{Arc, Mutex, PoisonError};

#[derive(Clone, Copy, Default, PartialEq)]
#[cfg_attr(not(feature = "postgres"), expect(dead_code, reason = "only a server leaves doubt"))]
pub(super) enum Fate {
    #[default]
    Undone,
    InDoubt,
    Committed,
}

/// The next write settles it, whichever thread makes that.
#[derive(Clone, Default)]
pub(super) struct Receipt(Arc<Mutex<Fate>>);

impl Receipt {
    pub fn fate(&self) -> Fate {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[cfg(feature = "postgres")]
    pub fn set(&self, new: Fate) {
        let mut fate = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if *fate != Fate::Committed {
            *fate = new;
        }
    }
}
