//! What a user can say about a file to import.

use crate::space::Space;
use crate::trial::Direction;

/// Overrides for what an import works out from the file.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct ImportOptions {
    pub(super) study: Option<String>,
    pub(super) task: Option<String>,
    pub(super) space: Option<Space>,
    pub(super) direction: Option<Direction>,
    pub(super) value_column: Option<String>,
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
}
