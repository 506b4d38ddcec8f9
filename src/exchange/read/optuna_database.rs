//! Optuna's SQLite storage, which also has the ranges and the direction. Each of its studies is
//! one search on one data set, and so becomes a task.

use std::collections::HashMap;

use jiff::tz::TimeZone;
use rusqlite::Connection;

use super::optuna_json::{quote_non_finite, read_text};
use super::optuna_ranges::{Distribution, covering};
use super::outcome::{
    Foreign, is_optuna_value, optuna_metric, read_constraints, read_state, value_column,
};
use super::{Request, optuna_journal};
use crate::error::{Error, ErrorKind, Result, name_hint};
use crate::exchange::batch::{Batch, Cells, Fidelity, TaskBatch, set_cell};
use crate::exchange::cell::Clock;
use crate::exchange::infer;
use crate::goal::{Goal, Objective};
use crate::history::{Fault, Stored, hold_off_forks, snapshot};
use crate::space::{Param, Value};
use crate::trial::Direction;

pub(super) fn read(request: &mut Request) -> Result<Vec<Batch>> {
    // Optuna may still be writing, and waits only a few seconds for a reader.
    hold_off_forks(|| read_tables(&snapshot(request.path)?, request)).map_err(explain)
}

pub(super) fn read_journal(request: &mut Request) -> Result<Vec<Batch>> {
    let tables = optuna_journal::play(&read_text(request)?, request.notes).map_err(explain)?;
    read_tables(&tables, request).map_err(explain)
}

fn explain(fault: Fault) -> Error {
    match fault {
        Fault::Refused(error) => error,
        Fault::Sqlite(cause) => unreadable(&cause),
        Fault::Damaged(cause) | Fault::Unusable(cause) => unreadable(&cause),
        _ => unreadable(&"it is locked against reading"),
    }
}

fn unreadable(cause: &dyn std::fmt::Display) -> Error {
    let cause = cause.to_string();
    let cause = cause.split(" in SELECT").next().unwrap_or_default();
    Error::data(format!(
        "cannot read this database as Optuna's ({cause}); if it is from before Optuna 2.6, run \
         `optuna storage upgrade`, and if it is a scot history, import its export"
    ))
}

fn rows<T>(connection: &Connection, sql: &str, id: i64) -> Stored<Vec<T>>
where
    T: for<'a> TryFrom<&'a rusqlite::Row<'a>, Error = rusqlite::Error>,
{
    Ok(connection
        .prepare_cached(sql)?
        .query_map([id], |row| row.try_into())?
        .collect::<Result<_, _>>()?)
}

/// One batch, or one for each direction if the studies differ in that.
fn read_tables(connection: &Connection, request: &mut Request) -> Stored<Vec<Batch>> {
    let sql = "SELECT max(CAST(library_version AS INTEGER)) < 5 FROM version_info";
    // Optuna keeps local times before version 5, and UTC since.
    let is_local = connection.query_row(sql, [], |row| row.get::<_, Option<bool>>(0))?;
    let zone = if is_local == Some(false) { TimeZone::UTC } else { TimeZone::system() };
    let mut readers: Vec<Reader> = Vec::new();
    for (id, name) in select_studies(connection, request)? {
        let (objectives, chosen) =
            objectives(connection, id, request).map_err(|fault| match fault {
                Fault::Refused(error) => error.at(format_args!("study `{name}`")).into(),
                other => other,
            })?;
        let direction = Some(objectives[chosen.unwrap_or(0)].direction());
        let index = readers
            .iter()
            .position(|reader| reader.batch.direction == direction)
            .unwrap_or(readers.len());
        if index == readers.len() {
            let mut batch = Batch::new(&request.stem, Fidelity::Nulls);
            batch.direction = direction;
            let (distributions, declared) = Default::default();
            let clock = Clock::new(zone.clone());
            readers.push(Reader { connection, clock, batch, distributions, declared });
        }
        readers[index].read_trials(id, &objectives, chosen, &name)?;
    }
    let has_space = request.options.space.is_some();
    let mut batches: Vec<Batch> =
        readers.into_iter().map(|reader| reader.finish(has_space)).collect();
    if batches.len() > 1 {
        split(&mut batches, request);
    }
    Ok(batches)
}

/// A study has one direction, so Optuna's studies of the other one go to a second.
fn split(batches: &mut [Batch], request: &mut Request) {
    let name = request.options.study.as_ref().unwrap_or(&request.stem);
    let main = request.options.direction.or(batches[0].direction);
    for batch in batches {
        (batch.is_split, batch.study) = (true, name.clone());
        if let Some(other) = batch.direction.filter(|_| batch.direction != main) {
            batch.study = format!("{name}-{other}");
            request.notes.push(format!(
                "the studies differ in direction, so those that {other} go to `{}`",
                batch.study
            ));
        }
    }
}

/// A study's objectives, and the one that counts unless all do.
fn objectives(
    connection: &Connection,
    study: i64,
    request: &Request,
) -> Stored<(Vec<Objective>, Option<usize>)> {
    let sql = "SELECT direction FROM study_directions WHERE study_id = ? ORDER BY objective";
    let directions: Vec<(String,)> = rows(connection, sql, study)?;
    let sql = "SELECT value_json FROM study_system_attributes WHERE study_id = ? AND key = 'study:metric_names'";
    let named = rows::<(String,)>(connection, sql, study)?.pop();
    let named: Vec<String> =
        named.and_then(|(json,)| serde_json::from_str(&json).ok()).unwrap_or_default();
    let numbered: Vec<String> = match directions.len() {
        1 => vec!["value".to_owned()],
        count => (0..count).map(|index| format!("values_{index}")).collect(),
    };
    let objective = |(index, (direction,)): (usize, &(String,))| {
        let name = named.get(index).map_or(optuna_metric(&numbered[index]), String::as_str);
        Objective::new(
            name,
            if direction == "MAXIMIZE" { Direction::Maximize } else { Direction::Minimize },
        )
    };
    let objectives: Vec<Objective> = directions.iter().enumerate().map(objective).collect();
    let all = Goal { objectives: objectives.clone(), ..Goal::default() };
    let asked = request.options.value_column.as_deref();
    if asked.is_none() && objectives.len() > 1 && all.check(objectives[0].direction()).is_ok() {
        return Ok((objectives, None));
    }
    let by_name = objectives.iter().position(|objective| Some(objective.name()) == asked);
    let chosen = by_name.map_or_else(|| value_column(&numbered, asked, is_optuna_value), Ok)?;
    Ok((objectives, Some(chosen)))
}

/// All of them, unless the study or the task that the user named is one of several.
fn select_studies(connection: &Connection, request: &Request) -> Stored<Vec<(i64, String)>> {
    let mut statement =
        connection.prepare("SELECT study_id, study_name FROM studies ORDER BY 1")?;
    let studies: Vec<(i64, String)> =
        statement.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    let options = request.options;
    let named = [&options.task, &options.study].into_iter().flatten();
    if let Some(study) =
        named.filter_map(|name| studies.iter().find(|study| study.1 == *name)).next()
    {
        return Ok(vec![study.clone()]);
    }
    match &options.task {
        Some(task) if studies.len() > 1 => {
            let hint = name_hint(task, studies.iter().map(|(_, name)| name.as_str()));
            let message =
                format!("--task picks one of Optuna's studies, and none is named `{task}`; {hint}");
            Err(Error::new(ErrorKind::NotFound, message).into())
        }
        _ => Ok(studies),
    }
}

type Declared = Vec<(String, Param)>;

struct Reader<'a> {
    connection: &'a Connection,
    clock: Clock,
    batch: Batch,
    /// The current study's, and their places by name and JSON, since each is repeated for every trial.
    distributions: (HashMap<(String, String), usize>, Declared),
    /// Each study's distributions, with their names.
    declared: HashMap<String, Declared>,
}

impl Reader<'_> {
    /// Gives each task its own space. The study's covers them all if one space can, and is else
    /// the last task's.
    fn finish(self, has_space: bool) -> Batch {
        let Self { mut batch, declared, .. } = self;
        let columns = &batch.columns;
        let space_of = |tasks: &[TaskBatch]| {
            let rows: Vec<&Cells> = tasks.iter().flat_map(TaskBatch::complete).collect();
            let ranges =
                covering(tasks.iter().filter_map(|task| declared.get(&task.name)).flatten());
            let space = infer::space(columns, &rows, &[], &ranges).ok()?;
            let fits = |cells: &&Cells| space.check_point(&columns.params(cells.to_vec())).is_ok();
            Some((rows.iter().all(fits), space))
        };
        let own: Vec<_> = batch.tasks.chunks(1).map(space_of).collect();
        let shared =
            (own.len() > 1).then(|| space_of(&batch.tasks)).flatten().filter(|(fits, _)| *fits);
        batch.space =
            shared.or_else(|| own.iter().flatten().last().cloned()).map(|(_, space)| space);
        for (task, own) in batch.tasks.iter_mut().zip(own).filter(|_| !has_space) {
            task.details.space = own.filter(|(fits, _)| *fits).map(|(_, space)| space);
        }
        batch
    }

    fn read_trials(
        &mut self,
        study: i64,
        objectives: &[Objective],
        chosen: Option<usize>,
        task: &str,
    ) -> Stored<()> {
        let connection = self.connection;
        if chosen.is_none() {
            self.batch.task(task).details.goal.objectives = objectives.to_vec();
        }
        let sql =
            "SELECT trial_id, state, coalesce(datetime_start, ''), coalesce(datetime_complete, '')
                   FROM trials WHERE study_id = ? ORDER BY trial_id";
        for (number, row) in
            rows::<(i64, String, String, String)>(connection, sql, study)?.into_iter().enumerate()
        {
            let (id, state, started, finished) = row;
            // What is not finite is NULL in these two tables.
            let sql = "SELECT value FROM trial_values WHERE trial_id = ? ORDER BY objective";
            let values = rows::<(Option<f64>,)>(connection, sql, id)?;
            let sql = "SELECT step, intermediate_value FROM trial_intermediate_values WHERE trial_id = ? AND step >= 0";
            let steps = rows::<(i64, Option<f64>)>(connection, sql, id)?.into_iter();
            let sql = "SELECT key, value_json FROM trial_system_attributes WHERE trial_id = ? AND key LIKE 'constraints%'";
            let attributes = rows::<(String, String)>(connection, sql, id)?;
            let named = objectives.iter().zip(&values).filter(|_| objectives.len() > 1);
            let trial = Foreign {
                number,
                state: read_state(&state)?,
                value: values.get(chosen.unwrap_or(0)).and_then(|(value,)| *value),
                metrics: named
                    .filter_map(|(objective, (value,))| {
                        Some((objective.name().to_owned(), (*value)?))
                    })
                    .collect(),
                constraints: attributes
                    .iter()
                    .flat_map(|(key, json)| read_constraints(key, json))
                    .collect(),
                curve: steps
                    .map(|(step, value)| (step as u64, value.unwrap_or(f64::NAN)))
                    .collect(),
                started: self.clock.read(&started),
                finished: self.clock.read(&finished),
                cells: self.read_setting(id)?,
                ..Foreign::default()
            };
            trial.add_to(&mut self.batch, task)?;
        }
        self.declared.insert(task.to_owned(), std::mem::take(&mut self.distributions).1);
        Ok(())
    }

    fn read_setting(&mut self, trial: i64) -> Stored<Cells> {
        let mut statement = self.connection.prepare_cached(
            "SELECT param_name, param_value, distribution_json FROM trial_params
             WHERE trial_id = ? ORDER BY param_id",
        )?;
        let mut cells = vec![None; self.batch.columns.names.len()];
        let mut rows = statement.query([trial])?;
        while let Some(row) = rows.next()? {
            let (name, stored) = (row.get_ref(0)?.as_str()?, row.get::<_, f64>(1)?);
            let param = self.distribution(name, row.get_ref(2)?.as_str()?)?;
            // A choice is stored as its index.
            let value = match param.choices() {
                Some(choices) => choices.get(stored as usize).cloned(),
                None => {
                    Some(param.value(param.coordinate(&Value::Float(stored)).unwrap_or(stored)))
                }
            };
            let value =
                value.ok_or_else(|| Fault::Damaged(format!("`{name}` has no choice {stored}")))?;
            set_cell(&mut cells, self.batch.columns.add(name)?, value);
        }
        Ok(cells)
    }

    fn distribution(&mut self, name: &str, json: &str) -> Stored<&Param> {
        let (places, params) = &mut self.distributions;
        let place = *places.entry((name.to_owned(), json.to_owned())).or_insert(params.len());
        if place == params.len() {
            let param = serde_json::from_str::<Distribution>(&quote_non_finite(json))?.param();
            params.push((name.to_owned(), param));
        }
        Ok(&params[place].1)
    }
}
