//! What a user can say about a file to import.

use crate::goal::Objective;
use crate::history::History;
use crate::space::Space;
use crate::trial::{Direction, State};

/// Overrides for what an import works out from the file.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct ImportOptions {
    pub(super) study: Option<String>,
    pub(super) task: Option<String>,
    pub(super) space: Option<Space>,
    pub(super) direction: Option<Direction>,
    pub(super) value_column: Option<String>,
    pub(super) objectives: Vec<Objective>,
    pub(super) param_columns: Vec<String>,
    pub(super) ignored_columns: Vec<String>,
    /// What a run with fewer steps than the longest is.
    pub(super) short_runs: Option<State>,
    pub(super) history: Option<History>,
}

impl ImportOptions {
    /// Leaves everything to the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// The study to import into. If the file holds several, the one to take.
    pub fn study(mut self, name: impl Into<String>) -> Self {
        self.study = Some(name.into());
        self
    }

    /// The task to import into. If the file holds several, the one to take.
    pub fn task(mut self, name: impl Into<String>) -> Self {
        self.task = Some(name.into());
        self
    }

    /// The study's space, which also settles the names and types of the file's parameters.
    pub fn space(mut self, space: Space) -> Self {
        self.space = Some(space);
        self
    }

    /// Whether low or high values are better.
    pub fn direction(mut self, direction: Direction) -> Self {
        self.direction = Some(direction);
        self
    }

    /// The column that holds the trials' values.
    pub fn value_column(mut self, name: impl Into<String>) -> Self {
        self.value_column = Some(name.into());
        self
    }

    /// Adds a column to the objectives, for a table that has several. The first holds the values.
    pub fn objective(mut self, objective: Objective) -> Self {
        if self.objectives.is_empty() {
            self.value_column.get_or_insert_with(|| objective.name().to_owned());
            self.direction.get_or_insert(objective.direction());
        }
        self.objectives.push(objective);
        self
    }

    /// Takes a table's column for a parameter. If the table marks none, only these are.
    pub fn param_column(mut self, name: impl Into<String>) -> Self {
        self.param_columns.push(name.into());
        self
    }

    /// Leaves a table's column out.
    pub fn ignore_column(mut self, name: impl Into<String>) -> Self {
        self.ignored_columns.push(name.into());
        self
    }

    /// Takes runs with fewer steps than the longest for complete, and not for stopped early.
    pub fn short_runs_are_complete(mut self) -> Self {
        self.short_runs = Some(State::Complete);
        self
    }

    /// Takes runs with fewer steps than the longest for stopped early.
    pub fn short_runs_are_stopped(mut self) -> Self {
        self.short_runs = Some(State::Stopped);
        self
    }

    /// The history that the trials are for. The space of their study can then name a table's parameters.
    pub fn history(mut self, history: &History) -> Self {
        self.history = Some(history.clone());
        self
    }
}
