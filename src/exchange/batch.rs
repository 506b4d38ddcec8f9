//! One study's trials as read from a file, in a form that is the same for every format.

use std::collections::{BTreeMap, HashMap};

use super::details::TaskDetails;
use crate::error::{Error, ErrorKind, Result};
use crate::goal::Goal;
use crate::history::MOST_TRIALS;
use crate::space::{Params, Space, Value};
use crate::trial::{Direction, State, Trial};

const MOST_PARAMETERS: usize = 1_000;
const MOST_VALUES: usize = 50_000_000;
/// A trial's own fields take about as much memory as this many values.
const VALUES_PER_TRIAL: usize = 8;

/// A setting with a place for each column; it may be short of columns that came later.
/// This takes a quarter of the memory of a [`Params`].
pub(super) type Cells = Vec<Option<Value>>;

pub(super) fn cell(cells: &[Option<Value>], column: usize) -> Option<&Value> {
    cells.get(column)?.as_ref()
}

pub(super) fn set_cell(cells: &mut Cells, column: usize, value: Value) {
    if cells.len() <= column {
        cells.resize(column + 1, None);
    }
    cells[column] = Some(value);
}

/// The names of the parameters, in the order in which they turned up.
#[derive(Debug, Default)]
pub(super) struct Columns {
    /// `None` for a column that is left out.
    pub names: Vec<Option<String>>,
    index: HashMap<String, usize>,
}

impl Columns {
    pub fn add(&mut self, name: &str) -> Result<usize> {
        if let Some(&column) = self.index.get(name) {
            return Ok(column);
        }
        if self.names.len() == MOST_PARAMETERS {
            let message = format!("the limit is {MOST_PARAMETERS} parameters; drop some columns");
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        self.index.insert(name.to_owned(), self.names.len());
        self.names.push(Some(name.to_owned()));
        Ok(self.names.len() - 1)
    }

    pub fn cells<'a>(
        &mut self,
        values: impl IntoIterator<Item = (&'a str, Value)>,
    ) -> Result<Cells> {
        let mut cells = vec![None; self.names.len()];
        for (name, value) in values {
            set_cell(&mut cells, self.add(name)?, value);
        }
        Ok(cells)
    }

    pub fn kept(&self) -> impl Iterator<Item = (usize, &str)> {
        self.names.iter().enumerate().filter_map(|(column, name)| Some((column, name.as_deref()?)))
    }

    pub fn params(&self, cells: Cells) -> Params {
        (self.names.iter().zip(cells))
            .filter_map(|(name, value)| name.as_deref().zip(value))
            .collect()
    }
}

/// How much of a setting a format preserves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fidelity {
    /// scot's own export, which is stored as it is.
    Exact,
    /// A null differs from an inactive parameter.
    Nulls,
    /// A blank is either.
    Blanks,
}

#[derive(Debug)]
pub(super) struct Entry {
    /// With its setting still in `cells`.
    pub trial: Trial,
    pub cells: Cells,
}

#[derive(Debug)]
pub(super) struct TaskBatch {
    pub name: String,
    pub details: TaskDetails,
    pub entries: Vec<Entry>,
    pub skipped: BTreeMap<&'static str, usize>,
}

impl TaskBatch {
    /// The settings of the complete trials. One that failed may have been cut short.
    pub fn complete(&self) -> impl Iterator<Item = &Cells> {
        let complete = self.entries.iter().filter(|entry| entry.trial.state == State::Complete);
        complete.map(|entry| &entry.cells)
    }
}

#[derive(Debug)]
pub(super) struct Batch {
    pub study: String,
    pub fidelity: Fidelity,
    /// The direction and the space, if the file states them.
    pub direction: Option<Direction>,
    pub space: Option<Space>,
    /// Whether `space` was itself inferred before it was exported.
    pub space_inferred: bool,
    pub columns: Columns,
    pub tasks: Vec<TaskBatch>,
    /// The study's last, in an export.
    pub goal: Goal,
    /// Whether the reader has made one of several studies out of the options' one name.
    pub is_split: bool,
    task_index: HashMap<String, usize>,
    values: usize,
}

impl Batch {
    pub fn new(study: &str, fidelity: Fidelity) -> Self {
        Self {
            study: study.to_owned(),
            fidelity,
            direction: None,
            space: None,
            space_inferred: false,
            columns: Columns::default(),
            tasks: Vec::new(),
            goal: Goal::default(),
            is_split: false,
            task_index: HashMap::new(),
            values: 0,
        }
    }

    /// The task that the file calls so, added if it is new.
    pub fn task(&mut self, name: &str) -> &mut TaskBatch {
        let index = self.task_index.get(name).copied().unwrap_or_else(|| {
            self.task_index.insert(name.to_owned(), self.tasks.len());
            self.tasks.push(TaskBatch {
                name: name.to_owned(),
                details: TaskDetails::default(),
                entries: Vec::new(),
                skipped: BTreeMap::new(),
            });
            self.tasks.len() - 1
        });
        &mut self.tasks[index]
    }

    pub fn push(&mut self, task: &str, trial: Trial, cells: Cells) -> Result<()> {
        self.values +=
            cells.len() + 2 * (trial.metrics.len() + trial.curve().len() / 4) + VALUES_PER_TRIAL;
        let problem = if self.values > MOST_VALUES {
            format!("the limit is {MOST_VALUES} cells in a study; import fewer tasks at a time")
        } else if self.task(task).entries.len() == MOST_TRIALS {
            format!("task `{task}` has over {MOST_TRIALS} trials, the limit; split it")
        } else {
            self.task(task).entries.push(Entry { trial, cells });
            return Ok(());
        };
        Err(Error::new(ErrorKind::TooLarge, problem))
    }

    pub fn skip(&mut self, task: &str, reason: &'static str) {
        *self.task(task).skipped.entry(reason).or_default() += 1;
    }

    pub fn settings(&self) -> impl Iterator<Item = &Cells> {
        self.tasks.iter().flat_map(|task| &task.entries).map(|entry| &entry.cells)
    }

    pub fn settings_mut(&mut self) -> impl Iterator<Item = &mut Cells> {
        let entries = self.tasks.iter_mut().flat_map(|task| &mut task.entries);
        entries.map(|entry| &mut entry.cells)
    }
}
