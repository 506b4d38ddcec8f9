//! Optuna's SQLite storage, which also has the ranges and the direction. Each of its studies is
//! one search on one data set, and so becomes a task.

use std::collections::HashMap;

use jiff::tz::TimeZone;
use rusqlite::Connection;
use serde::Deserialize;

use super::Request;
use super::optuna_json::{quote_non_finite, to_value};
use super::outcome::{Foreign, is_optuna_value, value_column};
use crate::error::{Error, ErrorKind, Result, name_hint};
use crate::exchange::batch::{Batch, Cells, Fidelity, set_cell};
use crate::exchange::cell::Clock;
use crate::exchange::infer;
use crate::history::{Fault, Stored, hold_off_forks, snapshot};
use crate::space::{Param, Value};
use crate::trial::Direction;

pub(super) fn read(request: &mut Request) -> Result<Batch> {
    hold_off_forks(|| read_database(request)).map_err(|fault| match fault {
        Fault::Refused(error) => error,
        Fault::Sqlite(cause) => unreadable(&cause),
        Fault::ReadOnly => unreadable(&"it is locked against reading"),
        Fault::Damaged(cause) | Fault::Unusable(cause) => unreadable(&cause),
    })
}

fn unreadable(cause: &dyn std::fmt::Display) -> Error {
    let cause = cause.to_string();
    let cause = cause.split(" in SELECT").next().unwrap_or_default();
    Error::data(format!(
        "cannot read this database as Optuna's ({cause}); if it is from before Optuna 3, run \
         `optuna storage upgrade`, and if it is a scot history, import its export"
    ))
}

fn read_database(request: &mut Request) -> Stored<Batch> {
    // Optuna may still be writing, and waits only a few seconds for a reader.
    let connection = snapshot(request.path)?;
    let mut reader = Reader {
        connection: &connection,
        batch: Batch::new(&request.stem, Fidelity::Nulls),
        distributions: HashMap::new(),
        declared: HashMap::new(),
    };
    for (id, name) in select_studies(&connection, request)? {
        let objective = reader.choose_objective(id, request).map_err(|fault| match fault {
            Fault::Refused(error) => error.at(format_args!("study `{name}`")).into(),
            other => other,
        })?;
        reader.read_trials(id, objective, &name)?;
    }
    let Reader { mut batch, declared, .. } = reader;
    let declared = declared.into_iter().filter_map(|(name, param)| Some((name, param?))).collect();
    batch.space = infer::space(&batch.columns, &batch.complete(), &[], &declared).ok();
    Ok(batch)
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

struct Reader<'a> {
    connection: &'a Connection,
    batch: Batch,
    /// By name and JSON, since each is repeated for every trial.
    distributions: HashMap<String, HashMap<String, Param>>,
    /// What covers all of a name's distributions; `None` if it was both a choice and a number.
    declared: HashMap<String, Option<Param>>,
}

impl Reader<'_> {
    fn choose_objective(&mut self, study: i64, request: &Request) -> Stored<i64> {
        let sql = "SELECT direction FROM study_directions WHERE study_id = ? ORDER BY objective";
        let directions: Vec<String> = self
            .connection
            .prepare_cached(sql)?
            .query_map([study], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        let names: Vec<String> = match directions.len() {
            1 => vec!["value".to_owned()],
            count => (0..count).map(|objective| format!("values_{objective}")).collect(),
        };
        let objective =
            value_column(&names, request.options.value_column.as_deref(), is_optuna_value)?;
        let direction = if directions[objective] == "MAXIMIZE" {
            Direction::Maximize
        } else {
            Direction::Minimize
        };
        if *self.batch.direction.get_or_insert(direction) != direction {
            let message = "its direction differs from that of the studies before it; import them one at a time with --task";
            return Err(Error::new(ErrorKind::Conflict, message).into());
        }
        Ok(objective as i64)
    }

    fn read_trials(&mut self, study: i64, objective: i64, task: &str) -> Stored<()> {
        let mut statement = self.connection.prepare_cached(
            "SELECT trials.trial_id, number, state, value, value_type,
                    coalesce(datetime_start, ''), coalesce(datetime_complete, '')
             FROM trials LEFT JOIN trial_values
                 ON trial_values.trial_id = trials.trial_id AND objective = ?
             WHERE study_id = ? ORDER BY trials.trial_id",
        )?;
        let mut clock = Clock::new(TimeZone::UTC);
        let mut rows = statement.query([objective, study])?;
        while let Some(row) = rows.next()? {
            let trial = Foreign {
                number: row.get::<_, Option<u32>>(1)?.map_or(usize::MAX, |number| number as usize),
                state: row.get_ref(2)?.as_str()?,
                value: match row.get_ref(4)?.as_str_or_null()? {
                    Some("INF_POS") => Some(f64::INFINITY),
                    Some("INF_NEG") => Some(f64::NEG_INFINITY),
                    _ => row.get(3)?,
                },
                started: clock.read(row.get_ref(5)?.as_str()?),
                finished: clock.read(row.get_ref(6)?.as_str()?),
                cells: self.read_setting(row.get(0)?)?,
            };
            trial.add_to(&mut self.batch, task)?;
        }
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
        if !self.distributions.get(name).is_some_and(|known| known.contains_key(json)) {
            let param = serde_json::from_str::<Distribution>(&quote_non_finite(json))?.param();
            (self.declared.entry(name.to_owned()))
                .and_modify(|known| {
                    *known = known.as_ref().and_then(|known| covering(known, &param))
                })
                .or_insert_with(|| Some(param.clone()));
            self.distributions.entry(name.to_owned()).or_default().insert(json.to_owned(), param);
        }
        Ok(&self.distributions[name][json])
    }
}

#[derive(Deserialize)]
#[serde(tag = "name", content = "attributes")]
enum Distribution {
    #[serde(rename = "FloatDistribution")]
    Float { low: f64, high: f64, log: bool, step: Option<f64> },
    #[serde(rename = "IntDistribution")]
    Int { low: i64, high: i64, log: bool, step: f64 },
    #[serde(rename = "CategoricalDistribution")]
    Choice { choices: Vec<serde_json::Value> },
}

impl Distribution {
    fn param(self) -> Param {
        match self {
            Self::Float { low, high, log, step } => scaled(Param::float(low, high), log, step),
            Self::Int { low, high, log, step } => scaled(Param::int(low, high), log, Some(step)),
            Self::Choice { choices } => Param::choice(choices.iter().map(to_value)),
        }
    }
}

fn scaled(range: Param, log: bool, step: Option<f64>) -> Param {
    match step {
        _ if log => range.log(),
        Some(step) if step > 0.0 => range.step(step),
        _ => range,
    }
}

/// The smallest parameter that allows the values of both.
fn covering(a: &Param, b: &Param) -> Option<Param> {
    if let (Some(a), Some(b)) = (a.choices(), b.choices()) {
        return Some(Param::choice(
            a.iter().chain(b.iter().filter(|value| !a.contains(value))).cloned(),
        ));
    }
    let (a, b) = (a.range()?, b.range()?);
    let (low, high) = (a.low.min(b.low), a.high.max(b.high));
    let range = if a.whole && b.whole {
        Param::int(low as i64, high as i64)
    } else {
        Param::float(low, high)
    };
    Some(scaled(range, a.log && b.log, a.step.filter(|_| a.step == b.step && a.low == b.low)))
}
