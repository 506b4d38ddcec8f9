//! scot's own export.

use std::collections::{HashMap, HashSet};

use jiff::tz::TimeZone;
use serde::de::DeserializeOwned;

use super::Request;
use super::columns::after;
use super::length::Length;
use super::table::read_number;
use crate::curve::Curve;
use crate::data::{Numbers, Row, Sheet, is_missing};
use crate::error::{Error, Result};
use crate::exchange::batch::{Batch, Fidelity};
use crate::exchange::cell::{Clock, read_text, read_value};
use crate::exchange::details::{
    ADDED, FORMAT, LEADING, METRIC_PREFIX, PARAM_PREFIX, StudyDetails, TRAILING,
};
use crate::measurement::Measurement;
use crate::space::Params;
use crate::task::{Program, family};
use crate::trial::{MOST_ATTEMPTS, State, Trial};

pub(super) fn is_export(sheet: &Sheet) -> bool {
    ["study", "direction", "origin"].iter().all(|name| sheet.column(name).is_some())
}

pub(super) fn read(sheet: &mut Sheet, request: &mut Request) -> Result<Vec<Batch>> {
    if request.options.value_column.is_some() {
        return Err(Error::argument("scot's own export has one value; drop --value-column"));
    }
    let mut reader = Reader::new(sheet)?;
    let (mut batches, mut index) = (Vec::new(), HashMap::new());
    let mut length = Length::new(sheet);
    while sheet.read_row(&mut reader.row).map_err(damaged)? {
        let study = reader.cell("study", read_text)?;
        length.see(&reader.row, &study, reader.optional("task", read_text)?);
        let position = *index.entry(study).or_insert_with_key(|study| {
            batches.push(Batch::new(study, Fidelity::Exact));
            batches.len() - 1
        });
        reader.add_row(&mut batches[position])?;
    }
    length.check(sheet, request.path, &batches)?;
    batches.iter_mut().filter(|_| reader.format < 3).for_each(convert_to_3);
    request.notes.extend(reader.clock.note());
    Ok(batches)
}

fn damaged(cause: Error) -> Error {
    cause.at("the export is damaged or cut short")
}

/// Formats 1 and 2 have a command's text, and no order of versions but their numbers. They call the
/// first `acme` beside `acme@2`, where that now means the newest.
fn convert_to_3(batch: &mut Batch) {
    let names: HashSet<String> = batch.tasks.iter().map(|task| task.name.clone()).collect();
    let mut firsts: HashSet<&str> =
        names.iter().filter(|name| family(name) != *name).map(|name| family(name)).collect();
    firsts.retain(|first| names.contains(*first) && !names.contains(&format!("{first}@1")));
    for task in &mut batch.tasks {
        let details = &mut task.details;
        details.programs.extend(details.command.take().map(|text| (Program::new(&text), None)));
        details.objective = details.goal.objectives.first().map(|first| first.name().to_owned());
        details.recency =
            task.name.rsplit_once('@').and_then(|(_, last)| last.parse().ok()).unwrap_or(1);
        let neighbours = details.neighbours.iter_mut().map(|neighbour| &mut neighbour.task);
        for name in neighbours.chain([&mut task.name]).filter(|name| firsts.contains(name.as_str()))
        {
            *name += "@1";
        }
    }
}

struct Reader {
    row: Row,
    columns: HashMap<&'static str, usize>,
    params: Vec<(usize, String)>,
    metrics: Vec<(usize, String)>,
    numbers: Numbers,
    clock: Clock,
    format: u32,
}

impl Reader {
    fn new(sheet: &Sheet) -> Result<Self> {
        let find = |name: &'static str| match sheet.column(name) {
            Some(column) => Ok((name, column)),
            None => Err(Error::data(format!(
                "the export has lost its column `{name}`; export it again"
            ))),
        };
        let prefixed = |prefix| {
            let named = sheet.header().iter().enumerate().filter_map(|(column, name)| {
                Some(read_text(after(prefix, name)?).map(|name| (column, name)))
            });
            named.collect::<Result<_>>()
        };
        let added = ADDED.into_iter().map(find).filter(Result::is_ok);
        Ok(Self {
            row: Row::default(),
            columns: LEADING
                .into_iter()
                .chain(TRAILING)
                .map(find)
                .chain(added)
                .collect::<Result<_>>()?,
            params: prefixed(PARAM_PREFIX)?,
            metrics: prefixed(METRIC_PREFIX)?,
            numbers: sheet.numbers(),
            clock: Clock::new(TimeZone::UTC),
            format: FORMAT,
        })
    }

    fn refuse(&self, column: &str, error: Error) -> Error {
        error.at(format_args!("line {}, column `{column}`", self.row.line()))
    }

    fn optional<T>(&self, column: &str, read: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
        let text = self
            .columns
            .get(column)
            .map(|&index| self.row.cell(index))
            .filter(|text| !is_missing(text));
        text.map(read).transpose().map_err(|error| self.refuse(column, error))
    }

    fn cell<T>(&self, column: &str, read: impl Fn(&str) -> Result<T>) -> Result<T> {
        self.optional(column, read)?
            .ok_or_else(|| self.refuse(column, Error::data("it is missing; fill it in")))
    }

    fn add_row(&mut self, batch: &mut Batch) -> Result<()> {
        let direction = self.cell("direction", read_word)?;
        if *batch.direction.get_or_insert(direction) != direction {
            return Err(self
                .refuse("direction", Error::data("the study's earlier rows have the other one")));
        }
        if let Some(details) = self.optional("study_details", read_study_details)? {
            (batch.space, batch.space_inferred) = (details.space, details.space_inferred);
            (batch.goal, self.format) = (details.goal, details.format);
        }
        if self.optional("number", |_| Ok(()))?.is_none()
            && self.optional("state", |_| Ok(()))?.is_none()
        {
            return self
                .optional("task", read_text)?
                .map_or(Ok(()), |task| self.add_details(batch, &task));
        }
        let task = self.cell("task", read_text)?;
        self.add_details(batch, &task)?;
        let trial = self.trial()?;
        let mut values = Vec::new();
        for (column, name) in &self.params {
            let value = read_value(self.row.cell(*column), self.numbers)
                .map_err(|error| self.refuse(name, error))?;
            values.extend(value.map(|value| (name.as_str(), value)));
        }
        let cells = batch.columns.cells(values)?;
        batch.push(&task, trial, cells)
    }

    fn add_details(&self, batch: &mut Batch, task: &str) -> Result<()> {
        let task = batch.task(task);
        if let Some(details) = self.optional("task_details", read_json)? {
            task.details = details;
        }
        Ok(())
    }

    fn trial(&mut self) -> Result<Trial> {
        let curve = self.optional("curve", read_json::<Curve>)?.unwrap_or_default();
        let trial =
            Trial { curve, ..Trial::unsaved(Params::new(), self.cell("origin", read_word)?) };
        let trial = match self.cell("state", read_word)? {
            State::Running => trial,
            State::Stopped => trial.measured(Measurement {
                is_stopped: true,
                ..self.measurement(Err(String::new()))?
            }),
            State::Failed => {
                let reason = self.optional("failure", read_text)?.unwrap_or_default();
                trial.measured(self.measurement(Err(reason))?)
            }
            State::Complete => {
                let value = read_number(&self.row, self.columns["value"], "value", self.numbers)?;
                let value = self.cell("value", |_| Ok(value.unwrap_or(f64::NAN)))?;
                trial.measured(self.measurement(Ok(value))?)
            }
        };
        let number = self.cell("number", |text| self.whole(text))? as usize;
        let attempts = self.optional("attempts", |text| self.whole(text))?.unwrap_or(0);
        let attempts = attempts.min(MOST_ATTEMPTS.into()) as u32;
        let [started, finished] =
            ["started", "finished"].map(|name| self.clock.read(self.row.cell(self.columns[name])));
        let dir = self.optional("dir", read_text)?.map(Into::into);
        Ok(Trial { number, started, finished, attempts, dir, ..trial })
    }

    fn measurement(&self, value: Result<f64, String>) -> Result<Measurement> {
        let mut result = Measurement::of(value);
        for (column, name) in &self.metrics {
            let metric = read_number(&self.row, *column, name, self.numbers)?;
            result.metrics.extend(metric.map(|metric| (name.clone(), metric)));
        }
        if let Some(&column) = self.columns.get("seconds") {
            result.seconds = read_number(&self.row, column, "seconds", self.numbers)?;
        }
        result.step = self.optional("step", |text| self.whole(text))?;
        result.checked().map_err(|error| error.at(format_args!("line {}", self.row.line())))
    }

    /// A spreadsheet may have saved 2 as 2.0.
    fn whole(&self, text: &str) -> Result<u64> {
        let resaved =
            || self.numbers.parse(text).filter(|number| number.fract() == 0.0 && *number >= 0.0);
        (text.parse().ok().or_else(|| resaved().map(|number| number as u64)))
            .ok_or_else(|| Error::data("expected 0, 1, 2 and so on"))
    }
}

fn read_word<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_value(text.to_lowercase().into())
        .map_err(|cause| Error::data(cause.to_string()))
}

fn read_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|cause| Error::data(format!("{cause}; export it again")))
}

fn read_study_details(text: &str) -> Result<StudyDetails> {
    if read_json::<serde_json::Value>(text)?["format"].as_u64() > Some(FORMAT.into()) {
        return Err(Error::data("the export is from a newer release; upgrade scot"));
    }
    read_json(text)
}
