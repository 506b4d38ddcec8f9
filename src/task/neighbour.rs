//! A past task as the user is told of it.

use serde::{Deserialize, Serialize};

/// What the names of the built-in memories' tasks begin with.
pub(crate) const BUILTIN: &str = "builtin/";

/// A past task that a tuner draws on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Neighbour {
    pub(crate) task: String,
    pub(crate) weight: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) agreement: Option<f64>,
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

    /// How well it ranks the tuner's own results, from −1 to 1, once there are enough of them.
    pub fn agreement(&self) -> Option<f64> {
        self.agreement
    }

    /// Whether it belongs to a built-in memory.
    pub fn is_builtin(&self) -> bool {
        self.task.starts_with(BUILTIN)
    }
}
