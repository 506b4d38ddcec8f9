//! A table: the known loss of many settings on each of several tasks.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use crate::error::{Error, Result, name_hint};
use crate::space::{Params, Space};
use crate::task::Task;

/// Known losses to replay strategies on. Lower is better.
#[derive(Debug, Clone)]
pub struct Table {
    pub(super) space: Space,
    pub(super) tasks: Vec<TaskRows>,
    /// Where it was read from. Its curves are read only if they are needed.
    pub(super) folder: Option<PathBuf>,
}

#[derive(Debug, Clone)]
pub(super) struct TaskRows {
    pub task: Task,
    pub settings: Vec<Params>,
    pub losses: Vec<f64>,
    /// The other columns by their names in lower case, with NaN where a cell is no number.
    pub columns: HashMap<String, Vec<f64>>,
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
            let settings = settings.map_err(|error| error.at(place))?;
            checked.push(TaskRows { task, settings, losses, columns: HashMap::new() });
        }
        if checked.is_empty() {
            return Err(Error::data("the table has no rows; add some"));
        }
        Ok(Self { space, tasks: checked, folder: None })
    }

    /// The tasks, in the order of their first rows.
    pub fn tasks(&self) -> impl ExactSizeIterator<Item = &Task> {
        self.tasks.iter().map(|rows| &rows.task)
    }
}

impl TaskRows {
    /// A column that has a finite number in every row.
    pub fn column(&self, name: &str) -> Result<&[f64]> {
        let column = self.columns.get(&name.to_lowercase()).ok_or_else(|| {
            let mut known: Vec<&str> = self.columns.keys().map(String::as_str).collect();
            known.sort_unstable();
            Error::data(format!(
                "the table has no other column `{name}`; {}",
                name_hint(name, known)
            ))
        })?;
        match column.iter().position(|number| !number.is_finite()) {
            None => Ok(column),
            Some(row) => Err(Error::data(format!(
                "row {row} of task `{}` has no finite `{name}`; fill it in, or drop the row",
                self.task.name()
            ))),
        }
    }

    /// 100·(loss − min)/(max − min) over this task's rows; 0 if they all tie.
    pub fn regret(&self) -> impl Fn(f64) -> f64 {
        // Halving keeps the difference of any two finite numbers finite.
        let low = 0.5 * self.losses.iter().copied().fold(f64::INFINITY, f64::min);
        let high = 0.5 * self.losses.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        move |loss| if high > low { 100.0 * ((0.5 * loss - low) / (high - low)) } else { 0.0 }
    }
}
