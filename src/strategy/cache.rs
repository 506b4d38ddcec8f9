//! Keeps a fit for as long as its inputs stay the same. Caches change speed, never a suggestion.

use std::hash::Hash;
use std::sync::Arc;

use super::memo::digest;
use super::observations::Observations;
use crate::error::Result;

/// The past tasks that a fit was made from, and a digest of its other inputs.
type Inputs = (Vec<Arc<Observations>>, u128);

pub(super) struct Cache<T>(Option<(Inputs, T)>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Cache<T> {
    /// What `fit` makes of these past tasks and whatever else it depends on.
    pub fn get(
        &mut self,
        past: &[Arc<Observations>],
        others: impl Hash,
        fit: impl FnOnce() -> Result<T>,
    ) -> Result<&T> {
        let others = digest(others);
        let fresh = self.0.take().filter(|(inputs, _)| {
            inputs.1 == others && inputs.0.iter().map(Arc::as_ptr).eq(past.iter().map(Arc::as_ptr))
        });
        let entry = match fresh {
            Some(entry) => entry,
            None => ((past.to_vec(), others), fit()?),
        };
        Ok(&self.0.insert(entry).1)
    }
}
