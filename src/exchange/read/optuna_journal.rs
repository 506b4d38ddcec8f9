//! Optuna's journal: a log of operations, one JSON object to a line. It is played into the tables
//! of Optuna's database, which is then read as any other.

use std::collections::BTreeMap;

use rusqlite::Connection;
use serde::Deserialize;
use serde_json::Value as Json;

use super::optuna_json::quote_non_finite;
use crate::error::Error;
use crate::history::Stored;

const TABLES: &str = "
    CREATE TABLE version_info (library_version);
    CREATE TABLE studies (study_id INTEGER PRIMARY KEY, study_name UNIQUE);
    CREATE TABLE study_directions (study_id, objective, direction);
    CREATE TABLE study_system_attributes (study_id, key, value_json, UNIQUE (study_id, key));
    CREATE TABLE trials (trial_id INTEGER PRIMARY KEY, number, study_id, state, datetime_start, datetime_complete);
    CREATE TABLE trial_params (param_id INTEGER PRIMARY KEY, trial_id, param_name, param_value,
                               distribution_json, UNIQUE (trial_id, param_name));
    CREATE TABLE trial_values (trial_id, objective, value, UNIQUE (trial_id, objective));
    CREATE TABLE trial_intermediate_values (trial_id, step, intermediate_value, UNIQUE (trial_id, step));
    CREATE TABLE trial_system_attributes (trial_id, key, value_json, UNIQUE (trial_id, key));";

/// Optuna's states, by their numbers.
const STATES: [&str; 5] = ["RUNNING", "COMPLETE", "PRUNED", "FAIL", "WAITING"];

/// The fields of all operations together.
#[derive(Deserialize, Default)]
#[serde(default)]
struct Operation {
    op_code: Option<u8>,
    study_name: String,
    directions: Vec<u8>,
    study_id: i64,
    trial_id: i64,
    state: usize,
    datetime_start: Option<String>,
    datetime_complete: Option<String>,
    value: Json,
    values: Option<Vec<Json>>,
    param_name: Option<String>,
    param_value_internal: f64,
    distribution: String,
    params: BTreeMap<String, f64>,
    distributions: BTreeMap<String, String>,
    step: Option<i64>,
    intermediate_value: Json,
    intermediate_values: BTreeMap<i64, Json>,
    #[serde(alias = "system_attrs")]
    system_attr: BTreeMap<String, Json>,
}

pub(super) fn play(text: &str, notes: &mut Vec<String>) -> Stored<Connection> {
    let mut journal =
        Journal { tables: Connection::open_in_memory()?, studies: 0, is_open: Vec::new() };
    journal.tables.execute_batch(TABLES)?;
    for (line, json) in
        (1..).zip(text.split_inclusive('\n')).filter(|(_, json)| !json.trim().is_empty())
    {
        match serde_json::from_str::<Operation>(&quote_non_finite(json)) {
            Ok(operation) => journal.apply(operation)?,
            Err(_) if !json.ends_with('\n') => {
                notes.push(format!("skipped line {line}, which is still being written"))
            }
            Err(cause) => {
                return Err(Error::data(format!(
                    "line {line} of this journal is damaged ({cause}); remove it"
                ))
                .into());
            }
        }
    }
    Ok(journal.tables)
}

struct Journal {
    tables: Connection,
    /// Ids count every study and trial that was ever created.
    studies: i64,
    /// For each trial, whether it has yet to finish. Optuna ignores what comes later.
    is_open: Vec<bool>,
}

impl Journal {
    fn run(&self, sql: &str, params: impl rusqlite::Params) -> Stored<usize> {
        Ok(self.tables.prepare_cached(sql)?.execute(params)?)
    }

    fn apply(&mut self, operation: Operation) -> Stored<()> {
        let study = operation.study_id;
        match operation.op_code {
            Some(0) => {
                let sql = "INSERT OR IGNORE INTO studies VALUES (?, ?)";
                let is_new = self.run(sql, (self.studies, &operation.study_name))? == 1;
                if is_new {
                    for (objective, &direction) in (0..).zip(&operation.directions) {
                        let direction = if direction == 2 { "MAXIMIZE" } else { "MINIMIZE" };
                        self.run(
                            "INSERT INTO study_directions VALUES (?, ?, ?)",
                            (self.studies, objective, direction),
                        )?;
                    }
                    self.studies += 1;
                }
            }
            Some(1) => drop(self.run("DELETE FROM studies WHERE study_id = ?", [study])?),
            Some(3) => {
                for (key, json) in &operation.system_attr {
                    self.run(
                        "REPLACE INTO study_system_attributes VALUES (?, ?, ?)",
                        (study, key, json.to_string()),
                    )?;
                }
            }
            Some(4) => {
                let (sql, trial) = (
                    "INSERT INTO trials (trial_id, number, study_id) SELECT ?1, ?1, study_id FROM studies WHERE study_id = ?2",
                    self.is_open.len(),
                );
                if self.run(sql, [trial as i64, study])? == 1 {
                    self.is_open.push(true);
                    self.change(trial, operation)?;
                }
            }
            Some(5..=9) if self.is_open.get(operation.trial_id as usize) == Some(&true) => {
                self.change(operation.trial_id as usize, operation)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn change(&mut self, index: usize, mut operation: Operation) -> Stored<()> {
        let number = |json: &Json| json.as_f64().or_else(|| json.as_str()?.parse().ok());
        let trial = index as i64;
        if let Some(name) = operation.param_name {
            operation.params.insert(name.clone(), operation.param_value_internal);
            operation.distributions.insert(name, operation.distribution);
        }
        for (name, value) in &operation.params {
            let row = (trial, name, value, operation.distributions.get(name));
            self.run("REPLACE INTO trial_params VALUES (NULL, ?, ?, ?, ?)", row)?;
        }
        operation
            .intermediate_values
            .extend(operation.step.map(|step| (step, operation.intermediate_value)));
        for (step, value) in &operation.intermediate_values {
            self.run(
                "REPLACE INTO trial_intermediate_values VALUES (?, ?, ?)",
                (trial, step, number(value)),
            )?;
        }
        for (key, json) in &operation.system_attr {
            self.run(
                "REPLACE INTO trial_system_attributes VALUES (?, ?, ?)",
                (trial, key, json.to_string()),
            )?;
        }
        if matches!(operation.op_code, Some(4 | 6)) {
            for (objective, value) in (0..).zip(operation.values.unwrap_or(vec![operation.value])) {
                self.run(
                    "REPLACE INTO trial_values VALUES (?, ?, ?)",
                    (trial, objective, number(&value)),
                )?;
            }
            self.run(
                "UPDATE trials SET state = ?, datetime_start = coalesce(?, datetime_start), datetime_complete = ?
                 WHERE trial_id = ?",
                (STATES.get(operation.state).unwrap_or(&"?"), operation.datetime_start, operation.datetime_complete, trial),
            )?;
            self.is_open[index] = !(1..=3).contains(&operation.state);
        }
        Ok(())
    }
}
