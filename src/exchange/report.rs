//! What an import kept and what it skipped.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::json;

/// The outcome of an [`Import`](super::Import).
#[derive(Debug, Clone, Serialize)]
pub struct ImportReport {
    pub(super) tasks: Vec<ImportedTask>,
    pub(super) notes: Vec<String>,
}

impl ImportReport {
    /// What happened to each task of the file.
    pub fn tasks(&self) -> &[ImportedTask] {
        &self.tasks
    }

    /// What was inferred, assumed or left out, for the user to check.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// The trials that an import added to one task, and those it did not.
#[derive(Debug, Clone, Serialize)]
pub struct ImportedTask {
    pub(super) study: String,
    pub(super) task: String,
    pub(super) added: usize,
    pub(super) complete: usize,
    pub(super) failed: usize,
    pub(super) stopped: usize,
    #[serde(serialize_with = "as_list")]
    pub(super) skipped: BTreeMap<&'static str, usize>,
}

fn as_list<S: Serializer>(skipped: &BTreeMap<&str, usize>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(skipped.iter().map(|(why, trials)| json!({ "reason": why, "trials": trials })))
}

impl ImportedTask {
    /// The study's name in the history.
    pub fn study(&self) -> &str {
        &self.study
    }

    /// The task's name in the history.
    pub fn task(&self) -> &str {
        &self.task
    }

    /// How many trials were added, in any state.
    pub fn added(&self) -> usize {
        self.added
    }

    /// How many of those have a value.
    pub fn complete(&self) -> usize {
        self.complete
    }

    /// How many of those failed, or have a value that is not finite.
    pub fn failed(&self) -> usize {
        self.failed
    }

    /// How many of those were stopped early, and so have no value.
    pub fn stopped(&self) -> usize {
        self.stopped
    }

    /// Each reason for leaving trials out, and how many it applies to.
    pub fn skipped(&self) -> impl Iterator<Item = (&str, usize)> {
        self.skipped.iter().map(|(reason, count)| (*reason, *count))
    }
}
