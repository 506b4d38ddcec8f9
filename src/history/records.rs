//! What a history says about its studies and tasks.

use crate::goal::{Constraint, Goal, Objective};
use crate::space::Space;
use crate::task::Neighbour;
use crate::task::Task;
use crate::trial::{Direction, State};

/// One thing being tuned: a model and a metric, with a direction.
#[derive(Debug, Clone, PartialEq)]
pub struct Study {
    pub(crate) id: i64,
    pub(crate) name: String,
    pub(crate) direction: Direction,
    pub(crate) space: Option<Space>,
    pub(crate) space_inferred: bool,
    /// The one last used.
    pub(crate) goal: Goal,
}

impl Study {
    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether low or high values are better.
    pub fn direction(&self) -> Direction {
        self.direction
    }

    /// The space that was last tuned in or imported.
    pub fn space(&self) -> Option<&Space> {
        self.space.as_ref()
    }
}

/// A task as a history holds it.
#[derive(Debug, Clone, PartialEq)]
pub struct StoredTask {
    pub(crate) id: i64,
    pub(crate) task: Task,
    pub(crate) space: Option<Space>,
    pub(crate) neighbours: Vec<Neighbour>,
    pub(super) running: usize,
    pub(super) complete: usize,
    pub(super) failed: usize,
    pub(super) stopped: usize,
    pub(crate) goal: Goal,
}

impl StoredTask {
    /// The name.
    pub fn name(&self) -> &str {
        self.task.name()
    }

    /// The task with its profile and features.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// The space that this task was last tuned in, if it has been.
    pub fn space(&self) -> Option<&Space> {
        self.space.as_ref()
    }

    /// The objectives that it was last tuned for; none if it has one unnamed objective.
    pub fn objectives(&self) -> &[Objective] {
        &self.goal.objectives
    }

    /// The constraints that it was last tuned under.
    pub fn constraints(&self) -> &[Constraint] {
        &self.goal.constraints
    }

    /// The past tasks that its last suggestion drew on, heaviest first.
    pub fn neighbours(&self) -> &[Neighbour] {
        &self.neighbours
    }

    /// How many of its trials are in this state.
    pub fn count(&self, state: State) -> usize {
        match state {
            State::Running => self.running,
            State::Complete => self.complete,
            State::Failed => self.failed,
            State::Stopped => self.stopped,
        }
    }

    /// How many trials it has in all.
    pub fn total(&self) -> usize {
        self.running + self.complete + self.failed + self.stopped
    }
}

/// Where a task would go in a history; see [`History::resolve`](super::History::resolve).
#[derive(Debug, Clone, PartialEq)]
pub struct Resolution {
    pub(super) name: String,
    pub(super) space: Option<Space>,
    pub(crate) goal: Goal,
}

impl Resolution {
    /// The name that the task has there, or would get: `acme@2` if `acme` had other data.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The space to go on in: the task's own, else its newest version's, else the study's.
    pub fn space(&self) -> Option<&Space> {
        self.space.as_ref()
    }

    /// The objectives that go with that space.
    pub fn objectives(&self) -> &[Objective] {
        &self.goal.objectives
    }

    /// The constraints that go with that space.
    pub fn constraints(&self) -> &[Constraint] {
        &self.goal.constraints
    }
}
