//! What an export holds beside the trials, as JSON in the first row of each study and task.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::goal::Goal;
use crate::space::{Params, Space};
use crate::task::{Neighbour, Profile, Program, Protocol, Task};

pub(super) const FORMAT: u32 = 3;

/// The columns of an export that come before the parameters, and those that come after.
pub(super) const LEADING: [&str; 6] = ["study", "direction", "task", "number", "state", "value"];
pub(super) const TRAILING: [&str; 6] =
    ["origin", "started", "finished", "failure", "task_details", "study_details"];
/// Format 2 adds these, and then a column for each metric, so that no earlier column moves.
pub(super) const ADDED: [&str; 6] = ["seconds", "step", "attempts", "curve", "front", "dir"];
/// Format 3 ends every row with the number of rows and then a few words, so that a cut anywhere shows.
pub(super) const ROWS: &str = "rows";
pub(super) const ROWS_END: &str = " in all";
pub(super) const METRIC_PREFIX: &str = "metric_";
pub(super) const PARAM_PREFIX: &str = "param_";

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StudyDetails {
    pub format: u32,
    pub space: Option<Space>,
    pub space_inferred: bool,
    #[serde(default, skip_serializing_if = "Goal::is_empty")]
    pub goal: Goal,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct TaskDetails {
    pub fingerprint: Option<String>,
    pub profile: Option<Profile>,
    pub recipe: u32,
    pub features: Option<Vec<f64>>,
    pub protocol: Option<Protocol>,
    pub fixed: Option<Params>,
    pub objective: Option<String>,
    #[serde(skip_serializing_if = "Goal::is_empty")]
    pub goal: Goal,
    pub space: Option<Space>,
    pub neighbours: Vec<Neighbour>,
    pub queue: Vec<Params>,
    /// Of a task's versions, the one with the highest is the newest. Later ones win a tie.
    pub recency: i64,
    /// The training time of runs that ended with no result.
    pub interrupted: f64,
    /// What computed the results, oldest first, each with the open check that it waits for.
    pub programs: Vec<(Program, Option<usize>)>,
    /// The open check that a trial waits for, by the trial's number.
    pub checks: BTreeMap<usize, usize>,
    /// Format 2 has a command's text. It may hold a secret, so only its digest is ever stored.
    #[serde(skip_serializing)]
    pub command: Option<String>,
}

impl TaskDetails {
    pub fn task(&self, name: &str) -> Task {
        Task {
            name: name.to_owned(),
            profile: self.profile.clone().filter(|_| self.recipe == Profile::RECIPE),
            features: self.features.clone(),
            fingerprint: self.fingerprint.clone(),
            protocol: self.protocol.clone(),
            fixed: self.fixed.clone(),
            objective: self.objective.clone(),
        }
    }
}
