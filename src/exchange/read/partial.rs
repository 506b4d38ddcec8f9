//! Finds the rows of a table that are no whole result: steps, runs cut short, and parents of runs.

use std::collections::{HashMap, HashSet};

use super::outcome::Foreign;
use crate::exchange::batch::cell;
use crate::space::Value;
use crate::trial::State;

/// A row of a table, with what ties it to other rows.
pub(super) struct Run {
    pub line: usize,
    pub task: String,
    pub id: String,
    pub parent: String,
    pub is_done: Option<bool>,
    pub trial: Foreign,
}

impl Run {
    pub fn has_setting(&self) -> bool {
        self.trial.cells.iter().any(Option::is_some)
    }

    /// The steps behind its value, if that would count as a result.
    fn length(&self) -> Option<u64> {
        self.trial.value.and(self.trial.step).filter(|_| self.trial.state == Some(State::Complete))
    }
}

/// Takes out the runs that only hold others, whose value is a copy of their best child's.
pub(super) fn take_parents(runs: &mut Vec<Run>) -> Vec<Run> {
    let children = runs.iter().filter(|run| !run.parent.is_empty() && run.has_setting());
    let parents: HashSet<String> = children.map(|run| run.parent.clone()).collect();
    runs.extract_if(.., |run| parents.contains(&run.id)).collect()
}

/// Makes one run of the rows with one id and setting: the latest step, with the others as its
/// curve. A step that comes again starts another run, as names are often used twice.
pub(super) fn join_steps(rows: Vec<Run>) -> Vec<Run> {
    let (mut runs, mut index_of, mut seen) = (Vec::<Run>::new(), HashMap::new(), HashSet::new());
    for mut row in rows {
        let key = format!("{:?}", (&row.task, &row.id, &row.trial.cells));
        let index = index_of.entry(key).or_insert(runs.len());
        if row.trial.step.is_none() || seen.contains(&(*index, row.trial.step)) {
            *index = runs.len();
        }
        seen.insert((*index, row.trial.step));
        let Some(known) = runs.get_mut(*index) else {
            runs.push(row);
            continue;
        };
        let mut curve = std::mem::take(&mut known.trial.curve);
        if curve.is_empty() {
            curve.extend(known.trial.step.zip(known.trial.value));
        }
        curve.extend(row.trial.step.zip(row.trial.value));
        if row.trial.step >= known.trial.step {
            std::mem::swap(known, &mut row);
        }
        known.trial.curve = curve;
    }
    runs
}

/// The most steps that any of these runs has, by task.
fn longest<'a>(runs: impl Iterator<Item = &'a Run>) -> HashMap<String, Option<u64>> {
    let mut longest = HashMap::new();
    for run in runs {
        let length: &mut Option<u64> = longest.entry(run.task.clone()).or_default();
        *length = run.trial.step.max(*length);
    }
    longest
}

/// Ray marks a trial as done when a scheduler stops it, and often not when it ends by itself. So a
/// run is unfinished if it is not done although one as long is.
pub(super) fn mark_unfinished(runs: &mut [Run]) {
    let done = longest(runs.iter().filter(|run| run.is_done == Some(true)));
    for run in runs.iter_mut().filter(|run| run.trial.state == Some(State::Complete)) {
        if run.is_done == Some(false)
            && done.get(&run.task).is_some_and(|&end| end >= run.trial.step)
        {
            run.trial.state = None;
        }
    }
}

/// The runs with fewer steps than their task's longest.
pub(super) fn short(runs: &[Run]) -> Vec<usize> {
    let longest = longest(runs.iter());
    let is_short = |run: &Run| run.length().is_some() && run.length() < longest[&run.task];
    (0..runs.len()).filter(|&index| is_short(&runs[index])).collect()
}

/// Whether every run's length is in proportion to one parameter, such as its epochs.
pub(super) fn are_lengths_planned(runs: &[Run], columns: usize) -> bool {
    let explains = |column: usize, first_step: u64| {
        let mut ratios = HashMap::new();
        runs.iter().filter_map(|run| Some((run, run.length()?))).all(|(run, length)| {
            let planned = cell(&run.trial.cells, column).and_then(Value::as_f64);
            let ratio = planned.map_or(0.0, |planned| (length + 1 - first_step) as f64 / planned);
            planned.is_some_and(|planned| planned.fract() == 0.0 && planned > 0.0)
                && *ratios.entry(&run.task).or_insert(ratio) == ratio
        })
    };
    (0..columns).any(|column| explains(column, 0) || explains(column, 1))
}
