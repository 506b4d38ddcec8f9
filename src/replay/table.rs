//! A table: the known loss of many settings on each of several tasks.

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::space::{Params, Space};
use crate::task::Task;

/// Known losses to replay strategies on. Lower is better.
#[derive(Debug, Clone)]
pub struct Table {
    pub(super) space: Space,
    pub(super) tasks: Vec<TaskRows>,
}

#[derive(Debug, Clone)]
pub(super) struct TaskRows {
    pub task: Task,
    pub settings: Vec<Params>,
    pub losses: Vec<f64>,
}

impl Table {
    /// A table from each task's settings, which must lie in `space`, and their finite losses.
    pub fn new(
        space: Space,
        tasks: impl IntoIterator<Item = (Task, Vec<(Params, f64)>)>,
    ) -> Result<Self> {
        let mut names = HashSet::new();
        let mut checked = Vec::new();
        for (task, rows) in tasks {
            let place = format!("task `{}`", task.name());
            if rows.is_empty() || !names.insert(task.name().to_owned()) {
                return Err(Error::data("give each task once, with at least one row").at(place));
            }
            let (settings, losses): (Vec<Params>, Vec<f64>) = rows.into_iter().unzip();
            if let Some(row) = losses.iter().position(|loss| !loss.is_finite()) {
                return Err(Error::data(format!("row {row} has no finite loss; drop it")).at(place));
            }
            let settings: Result<_> = settings.iter().map(|params| space.check(params)).collect();
            checked.push(TaskRows { task, settings: settings.map_err(|e| e.at(place))?, losses });
        }
        if checked.is_empty() {
            return Err(Error::data("the table has no rows; add some"));
        }
        Ok(Self { space, tasks: checked })
    }

    /// The tasks, in the order of their first rows.
    pub fn tasks(&self) -> impl ExactSizeIterator<Item = &Task> {
        self.tasks.iter().map(|rows| &rows.task)
    }
}

impl TaskRows {
    /// 100·(loss − min)/(max − min) over this task's rows; 0 if they all tie.
    pub fn regret(&self) -> impl Fn(f64) -> f64 {
        // Halving keeps the difference of any two finite numbers finite.
        let low = 0.5 * self.losses.iter().copied().fold(f64::INFINITY, f64::min);
        let high = 0.5 * self.losses.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        move |loss| if high > low { 100.0 * ((0.5 * loss - low) / (high - low)) } else { 0.0 }
    }
}
