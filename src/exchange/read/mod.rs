//! Tells a file's format from its contents, and reads it into batches.

mod columns;
mod dict;
mod export;
mod guess;
mod length;
mod optuna_database;
mod optuna_journal;
pub(super) mod optuna_json;
mod optuna_ranges;
mod outcome;
mod partial;
pub(super) mod replay;
mod sample;
mod table;
mod types;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::UTF_8;

use super::ImportOptions;
use super::batch::{Batch, Entry, Fidelity, TaskBatch};
use super::doubt::Doubt;
use crate::data::Sheet;
use crate::error::{Error, ErrorKind, Result, name_hint};
use crate::goal::{Goal, Objective};
use crate::history::is_database;
use crate::task::family;
use crate::trial::Direction;

/// Names that mark the header of any of the tables, under a title.
const HEADER_NAMES: [&str; 9] = [
    "task",
    "loss",
    "number",
    "value",
    "state",
    "params",
    "config",
    "mean_test_score",
    "study_details",
];

/// The way out of a file in any other format.
const FORMATS: &str = "scot reads tables of runs (CSV, xlsx or Parquet), Optuna's database, journal \
    and `optuna trials --format json`, and its own export; save the runs as a table with a column \
    for each parameter and one for the value";

/// What every reader is given.
struct Request<'a> {
    path: &'a Path,
    /// The name for a study or a task that the file does not name.
    stem: String,
    options: &'a ImportOptions,
    notes: &'a mut Vec<String>,
    doubt: &'a mut Doubt,
    /// Set by the reader of tables, the only one that has columns to overrule.
    is_table: bool,
}

/// The batches are only a guess if `doubt` is given a reason.
pub(super) fn batches(
    path: &Path,
    options: &ImportOptions,
    notes: &mut Vec<String>,
    doubt: &mut Doubt,
) -> Result<Vec<Batch>> {
    let path = &crate::History::file_of(path)?;
    let table = path.join(replay::TRIALS);
    let path = if path.is_dir() { &table } else { path };
    // Opening a database here would drop the locks that this process holds on it.
    let start = (!is_database(path)).then(|| first_bytes(path)).transpose();
    let start = start.map_err(|cause| Error::io(path, &cause))?;
    let mut request = Request { path, stem: stem(path), options, notes, doubt, is_table: false };
    let batches = (read(&mut request, start))
        .and_then(|batches| check_filled(&batches).and_then(|()| select(batches, options)))
        .map_err(|error| error.at(path.display()))?;
    let overrules = !options.param_columns.is_empty()
        || !options.ignored_columns.is_empty()
        || options.short_runs.is_some();
    if overrules && !request.is_table {
        let message = "this file says itself what its parameters and states are; drop the flags about columns and short runs";
        return Err(Error::argument(message).at(path.display()));
    }
    Ok(batches)
}

/// Empty for a pipe, which can be read only once and is taken for a table.
fn first_bytes(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut start = Vec::new();
    if path.metadata()?.is_file() {
        File::open(path)?.take(256).read_to_end(&mut start)?;
    }
    Ok(start)
}

fn stem(path: &Path) -> String {
    let mut named = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    if replay::is_table(path) {
        return named
            .parent()
            .and_then(Path::file_name)
            .unwrap_or("trials".as_ref())
            .to_string_lossy()
            .into();
    }
    if named.extension().is_some_and(|extension| extension == "gz") {
        named.set_extension("");
    }
    named.file_stem().unwrap_or_default().to_string_lossy().into()
}

fn read(request: &mut Request, start: Option<Vec<u8>>) -> Result<Vec<Batch>> {
    let Some(start) = start else { return optuna_database::read(request) };
    let opening: String = UTF_8.decode(&start).0.split_whitespace().collect();
    if opening.starts_with("{\"op_code\"") {
        return optuna_database::read_journal(request);
    }
    if ["[{", "[]", "{\""].iter().any(|json| opening.starts_with(json)) {
        return Ok(vec![optuna_json::read(request)?]);
    }
    let mut expected = HEADER_NAMES.to_vec();
    expected.extend(request.options.value_column.as_deref());
    let mut sheet = Sheet::open(request.path, &expected)?;
    let batches = match export::is_export(&sheet) {
        true => export::read(&mut sheet, request)?,
        false => vec![table::read(&mut sheet, request)?],
    };
    request.notes.extend_from_slice(sheet.warnings());
    Ok(batches)
}

/// Applies the options: a name renames the file's only study or task, and picks one of several.
fn select(mut batches: Vec<Batch>, options: &ImportOptions) -> Result<Vec<Batch>> {
    let absent = |what: &str, name: &str, known: Vec<&str>| {
        let message = format!("the file has no {what} `{name}`; {}", name_hint(name, known));
        Err(Error::new(ErrorKind::NotFound, message))
    };
    match (&options.study, &mut batches[..]) {
        (None, _) | (_, [Batch { is_split: true, .. }, ..]) => {}
        (Some(name), [only]) => only.study.clone_from(name),
        (Some(name), all) if all.iter().all(|batch| batch.study != *name) => {
            return absent("study", name, all.iter().map(|batch| batch.study.as_str()).collect());
        }
        (Some(name), _) => batches.retain(|batch| batch.study == *name),
    }
    if let Some(name) = &options.task {
        let is_named = |task: &TaskBatch| task.name == *name || family(&task.name) == name;
        let mut tasks: Vec<_> = batches.iter_mut().flat_map(|batch| &mut batch.tasks).collect();
        if let [only] = &mut tasks[..] {
            only.name.clone_from(name);
        } else if tasks.iter().all(|task| !is_named(task)) {
            return absent("task", name, tasks.iter().map(|task| task.name.as_str()).collect());
        }
        for batch in &mut batches {
            // A bare name means the newest version.
            batch.tasks.retain(is_named);
            batch.tasks.sort_by_key(|task| (task.name == *name, task.details.recency));
            batch.tasks = Vec::from_iter(batch.tasks.pop());
        }
        batches.retain(|batch| !batch.tasks.is_empty());
    }
    for batch in &mut batches {
        settle(batch, options)?;
    }
    Ok(batches)
}

/// Checks the direction, and puts the trials back in the order in which they ran.
fn settle(batch: &mut Batch, options: &ImportOptions) -> Result<()> {
    match (batch.direction, options.direction) {
        (Some(stated), Some(given)) if stated != given && !batch.is_split => {
            let message =
                format!("the file's direction is {stated}, not {given}; leave it to the file");
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        (stated, given) => batch.direction = stated.or(given),
    }
    for task in &mut batch.tasks {
        task.entries.sort_by_key(|entry| entry.trial.number);
    }
    if batch.fidelity == Fidelity::Exact {
        return Ok(());
    }
    name_objectives(batch, options)?;
    // Skipped trials leave no gaps in the numbers.
    (batch.tasks.iter_mut().flat_map(|task| &mut task.entries))
        .for_each(|entry| entry.trial.number = 0);
    Ok(())
}

/// Gives each task the objectives that the options name.
fn name_objectives(batch: &mut Batch, options: &ImportOptions) -> Result<()> {
    if options.objectives.is_empty() {
        return Ok(());
    }
    let trials = || batch.tasks.iter().flat_map(|task| &task.entries).map(|entry| &entry.trial);
    let known: BTreeSet<&str> =
        trials().flat_map(|trial| trial.metrics.keys().map(String::as_str)).collect();
    let mut goal = Goal::default();
    for given in &options.objectives {
        let plain = [
            given.name(),
            outcome::optuna_metric(given.name()),
            outcome::metric_name(given.name()),
        ];
        let found = plain
            .iter()
            .find_map(|name| known.iter().find(|known| known.eq_ignore_ascii_case(name)));
        let name = found
            .copied()
            .or(goal.objectives.is_empty().then_some(given.name()))
            .ok_or_else(|| {
                Error::data(format!(
                    "the file has no objective `{}`; {}",
                    given.name(),
                    name_hint(given.name(), known.clone())
                ))
            })?;
        goal.objectives.push(Objective::new(name, given.direction()));
    }
    goal.check(batch.direction.unwrap_or(Direction::Minimize))?;
    for task in &mut batch.tasks {
        task.details.goal.objectives.clone_from(&goal.objectives);
        for Entry { trial, .. } in &mut task.entries {
            trial
                .metrics
                .extend(trial.value.map(|value| (goal.objectives[0].name().to_owned(), value)));
        }
    }
    Ok(())
}

/// An export may hold empty tasks, but another file with nothing to import is likely the wrong one.
fn check_filled(batches: &[Batch]) -> Result<()> {
    let tasks = || batches.iter().flat_map(|batch| &batch.tasks);
    if batches.iter().any(|batch| batch.fidelity == Fidelity::Exact)
        || tasks().any(|task| !task.entries.is_empty())
    {
        return Ok(());
    }
    let why = tasks().find_map(|task| task.skipped.keys().next()).unwrap_or(&"it has none");
    Err(Error::data(format!("there is no finished trial to import ({why})")))
}
