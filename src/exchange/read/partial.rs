//! Finds the partial results in a table that has steps and no states, as Ray's has.

use std::collections::HashMap;

use super::outcome::Foreign;
use crate::space::Value;
use crate::trial::State;

/// A row of a table, with what ties it to other rows.
pub(super) struct Run {
    pub line: usize,
    pub task: String,
    /// Rows of one task with one id are the steps of one trial.
    pub id: String,
    pub is_done: Option<bool>,
    pub trial: Foreign,
}

/// Makes one run of the rows that share an id: the latest step, with the others as its curve.
pub(super) fn join_steps(rows: Vec<Run>) -> Vec<Run> {
    let (mut runs, mut index_of) = (Vec::<Run>::new(), HashMap::new());
    for mut row in rows {
        let is_step = !row.id.is_empty() && row.trial.step.is_some();
        let index = match is_step {
            true => *index_of.entry((row.task.clone(), row.id.clone())).or_insert(runs.len()),
            false => runs.len(),
        };
        let Some(known) = runs.get_mut(index) else {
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

/// Ray marks a trial as done when a scheduler stops it, and often not when it ends by itself. So a
/// run is unfinished if it is not done although one as long is, and stopped if it is shorter than
/// the longest and no parameter says why. Gives the number of those.
pub(super) fn mark(runs: &mut [Run], trusts_short_runs: bool) -> usize {
    let (mut longest, mut longest_done) = (HashMap::new(), HashMap::new());
    for run in runs.iter() {
        let extend = |lengths: &mut HashMap<String, Option<u64>>| {
            let length = lengths.entry(run.task.clone()).or_default();
            *length = run.trial.step.max(*length);
        };
        extend(&mut longest);
        if run.is_done == Some(true) {
            extend(&mut longest_done);
        }
    }
    let mut stopped = 0;
    for Run { task, is_done, trial, .. } in
        runs.iter_mut().filter(|run| run.trial.state == Some(State::Complete))
    {
        // Steps count from 0 or from 1.
        let is_planned = |step: u64| {
            trial.cells.iter().flatten().any(|value| matches!(value, Value::Int(n) if step > 1 && (0..=1).contains(&n.saturating_sub_unsigned(step))))
        };
        if *is_done == Some(false) && longest_done.get(task).is_some_and(|done| *done >= trial.step)
        {
            trial.state = None;
        } else if !trusts_short_runs
            && trial.step.is_some_and(|step| Some(step) < longest[task] && !is_planned(step))
        {
            trial.state = Some(State::Stopped);
            stopped += 1;
        }
    }
    stopped
}
