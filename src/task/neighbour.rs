//! A past task as the user is told of it.

use serde::{Deserialize, Serialize};

/// A past task that a tuner draws on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Neighbour {
    pub(crate) task: String,
    pub(crate) weight: f64,
}

impl Neighbour {
    /// The past task's name.
    pub fn task(&self) -> &str {
        &self.task
    }

    /// Its share of the prior; the weights add up to 1.
    pub fn weight(&self) -> f64 {
        self.weight
    }
}
