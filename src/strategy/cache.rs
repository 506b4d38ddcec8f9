//! Keeps a fit for as long as its inputs stay the same. Caches change speed, never a suggestion.

use std::sync::Arc;

use super::observations::{Observations, Results};
use crate::error::Result;
use crate::space::Point;

/// Everything that a fit was made from.
struct Inputs {
    past: Vec<Arc<Observations>>,
    points: Vec<Point>,
    losses: Vec<f64>,
}

pub(super) struct Cache<T>(Option<(Inputs, T)>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Cache<T> {
    /// What `fit` makes of these past tasks and these results of the target.
    pub fn get(
        &mut self,
        past: &[Arc<Observations>],
        results: &Results,
        fit: impl FnOnce() -> Result<T>,
    ) -> Result<&T> {
        let fresh = self.0.take().filter(|(inputs, _)| {
            inputs.past.iter().map(Arc::as_ptr).eq(past.iter().map(Arc::as_ptr))
                && inputs.losses == results.losses
                && inputs.points.iter().eq(results.points.iter().copied())
        });
        let entry = match fresh {
            Some(entry) => entry,
            None => {
                let points = results.points.iter().copied().cloned().collect();
                (Inputs { past: past.to_vec(), points, losses: results.losses.clone() }, fit()?)
            }
        };
        Ok(&self.0.insert(entry).1)
    }
}
