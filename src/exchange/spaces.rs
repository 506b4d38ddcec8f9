//! The spaces that an import gives to a study and its tasks, from their stored trials.

use std::collections::HashMap;

use super::batch::Columns;
use super::{conform, infer};
use crate::error::Result;
use crate::history::{Store, Stored, Study};
use crate::space::{Params, Space};
use crate::trial::{Origin, State, Trial};

/// Whether scot has suggested none of a task's trials, so that its space is an import's to set.
pub(super) fn is_imported(store: &Store, task: i64) -> Stored<bool> {
    let mut is_imported = true;
    store.each_trial(task, |trial| {
        is_imported &= trial.origin == Origin::User;
        Ok(())
    })?;
    Ok(is_imported)
}

/// A trial outside its task's space is never the best. So an imported task gets a space of its
/// own if the one that it would go on in leaves its best out, unless that is the user's.
pub(super) fn keep_bests(store: &Store, study: &Study, is_settled: bool) -> Stored<()> {
    let shared = store.study(&study.name)?.space.filter(|_| !is_settled);
    for task in store.tasks(study.id)? {
        let Some(space) = task.space().or(shared.as_ref()) else { continue };
        let mut best = None;
        store.each_trial(task.id, |trial| {
            if task.goal.prefers(&trial, best.as_ref(), study.direction) {
                best = Some(trial);
            }
            Ok(())
        })?;
        let Some(best) = best.filter(|best| space.check(&best.params).is_err()) else {
            continue;
        };
        if !is_imported(store, task.id)? {
            continue;
        }
        // If a parameter was added halfway, only the trials that are like the best can stay.
        let is_alike = |trial: &Trial| {
            trial.params.iter().map(|own| own.0).eq(best.params.iter().map(|own| own.0))
        };
        let mut own = space_of(store, &[task.id], None, |_| true)?.ok();
        if own.as_ref().is_none_or(|own| own.check(&best.params).is_err()) {
            own = space_of(store, &[task.id], None, is_alike)?.ok();
        }
        if let Some(own) = own.filter(|own| own.check(&best.params).is_ok()) {
            store.set_task_space(task.id, &own)?;
        }
    }
    Ok(())
}

/// The space of those of some tasks' trials that `counts` picks, with room for a `known` one.
fn space_of(
    store: &Store,
    tasks: &[i64],
    known: Option<&Space>,
    counts: impl Fn(&Trial) -> bool,
) -> Stored<Result<Space>> {
    let mut columns = Columns::default();
    let mut to_cells =
        |params: Params| columns.cells(params.iter().map(|(name, value)| (name, value.clone())));
    let hints = known.into_iter().flat_map(infer::extremes);
    let mut hints = hints.map(&mut to_cells).collect::<Result<Vec<_>>>()?;
    let mut rows = Vec::new();
    for &task in tasks {
        store.each_trial(task, |trial| {
            match trial.state {
                State::Complete if counts(&trial) => rows.push(to_cells(trial.params)?),
                // It may lack parameters, but still shows how wide the search was.
                State::Stopped => hints.push(to_cells(trial.params)?),
                _ => {}
            }
            Ok(())
        })?;
    }
    Ok(infer::space(&columns, &Vec::from_iter(&rows), &hints, &HashMap::new()))
}

/// From the whole study, so that the space grows with each import.
pub(super) fn infer(store: &Store, study: &Study, notes: &mut Vec<String>) -> Stored<()> {
    let tasks = store.task_ids(study.id)?;
    let note = match space_of(store, &tasks, study.space.as_ref(), |_| true)? {
        Ok(space) if study.space.as_ref() == Some(&space) => return Ok(()),
        Ok(space) => {
            store.set_study_space(study.id, &space, true)?;
            notes.extend(conform::spelling_notes(&space));
            let described: Vec<_> =
                space.iter().map(|(name, param)| infer::describe(name, param)).collect();
            format!("inferred the space, which --space would replace: {}", described.join("; "))
        }
        Err(cause) => format!("could not infer a space ({cause}); give one when you tune"),
    };
    notes.push(note);
    Ok(())
}
