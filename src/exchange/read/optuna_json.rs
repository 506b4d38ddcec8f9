//! The output of `optuna trials --format json`, flattened or not.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::UTF_8;
use jiff::tz::TimeZone;
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde_json::{Map, Value as Json};

use super::outcome::{
    Foreign, is_optuna_value, optuna_metric, read_constraints, read_state, value_column,
};
use super::{FORMATS, Request};
use crate::error::{Error, ErrorKind, Result};
use crate::exchange::batch::{Batch, Fidelity};
use crate::exchange::cell::Clock;
use crate::space::Value;
use crate::trial::State;

const MOST_BYTES: u64 = 1 << 30;

pub(super) fn read(request: &mut Request) -> Result<Batch> {
    let text = read_text(request)?;
    let mut reader = Reader {
        batch: Batch::new(&request.stem, Fidelity::Nulls),
        clock: Clock::new(TimeZone::system()),
        request,
        refusal: None,
    };
    let mut parser = serde_json::Deserializer::from_str(&text);
    let parsed = parser.deserialize_seq(&mut reader).and_then(|()| parser.end());
    let Reader { batch, clock, refusal, .. } = reader;
    parsed.map_err(|cause| match refusal {
        Some(error) => error.at(format_args!("line {}", cause.line())),
        None if cause.is_data() || text.trim_start().starts_with('{') => {
            Error::data(format!("this JSON is not a list of Optuna's trials; {FORMATS}"))
        }
        None => Error::data(format!("the JSON is damaged ({cause}); write it again")),
    })?;
    request.notes.extend(clock.note());
    Ok(batch)
}

pub(super) fn read_text(request: &Request) -> Result<String> {
    let failed = |cause: std::io::Error| Error::new(ErrorKind::Io, cause.to_string());
    let mut file = std::fs::File::open(request.path).map_err(failed)?;
    if file.metadata().map_err(failed)?.len() > MOST_BYTES {
        return Err(Error::new(
            ErrorKind::TooLarge,
            "over 1 GiB, the limit for JSON; import a CSV",
        ));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(failed)?;
    match UTF_8.decode(&bytes) {
        (text, _, false) => Ok(quote_non_finite(&text).into_owned()),
        _ => Err(Error::data("JSON must be UTF-8 or UTF-16 text; save it as UTF-8")),
    }
}

/// Python writes `NaN` and `Infinity` bare, which is not JSON. This makes strings of them.
pub(crate) fn quote_non_finite(json: &str) -> Cow<'_, str> {
    let (mut mended, mut copied) = (String::new(), 0);
    let (mut in_string, mut escaped) = (false, false);
    for (at, byte) in json.bytes().enumerate() {
        if in_string {
            (in_string, escaped) = (escaped || byte != b'"', !escaped && byte == b'\\');
        } else if byte == b'"' {
            in_string = true;
        } else if at >= copied
            && matches!(byte, b'N' | b'I' | b'-')
            && let Some(word) = ["NaN", "Infinity", "-Infinity"]
                .into_iter()
                .find(|word| json[at..].starts_with(word))
        {
            mended.extend([&json[copied..at], "\"", word, "\""]);
            copied = at + word.len();
        }
    }
    if copied == 0 { json.into() } else { (mended + &json[copied..]).into() }
}

/// A list or a table, which Optuna allows as a choice with a warning, becomes its text.
pub(super) fn to_value(json: &Json) -> Value {
    let scalar = serde::Deserialize::deserialize(json).ok().filter(|_| !json.is_array());
    scalar.unwrap_or_else(|| Value::Text(json.to_string()).respelt())
}

/// Takes the trials one at a time, so that the whole document is never in memory as a tree.
struct Reader<'a, 'r> {
    request: &'a Request<'r>,
    batch: Batch,
    clock: Clock,
    refusal: Option<Error>,
}

impl<'de> Visitor<'de> for &mut Reader<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list of trials")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut trials: A) -> Result<(), A::Error> {
        let mut position = 0;
        while let Some(trial) = trials.next_element()? {
            if let Err(error) = self.add(&trial) {
                self.refusal = Some(error.at(format_args!("trial {position}")));
                return Err(de::Error::custom("refused"));
            }
            position += 1;
        }
        Ok(())
    }
}

impl Reader<'_, '_> {
    fn add(&mut self, trial: &Map<String, Json>) -> Result<()> {
        let text = |key: &str| trial.get(key).and_then(Json::as_str).unwrap_or_default();
        let cells =
            if let Some(Json::Object(params)) = trial.get("params") {
                self.batch
                    .columns
                    .cells(params.iter().map(|(name, json)| (name.as_str(), to_value(json))))?
            } else {
                // With --flatten, an inactive parameter may be null too.
                self.batch.fidelity = Fidelity::Blanks;
                let filled = trial.iter().filter(|(_, json)| !json.is_null());
                self.batch.columns.cells(filled.filter_map(|(key, json)| {
                    Some((key.strip_prefix("params_")?, to_value(json)))
                }))?
            };
        if text("state").is_empty() {
            return Err(Error::data(format!("it has no `state`, as Optuna's have; {FORMATS}")));
        }
        let (state, fields) = (read_state(text("state"))?, fields(trial));
        let number = |json: &Json| json.as_f64().or_else(|| json.as_str()?.parse().ok());
        let objectives = fields.iter().filter(|(name, _)| is_optuna_value(name) && name != "value");
        let attributes = trial.get("system_attrs").and_then(Json::as_object).into_iter().flatten();
        let flattened =
            trial.iter().filter_map(|(key, json)| Some((key.strip_prefix("system_attrs_")?, json)));
        let step = |(name, json): &(String, &Json)| {
            Some((name.strip_prefix("intermediate_values_")?.parse().ok()?, number(json)?))
        };
        let foreign = Foreign {
            number: trial
                .get("number")
                .and_then(Json::as_u64)
                .map_or(usize::MAX, |number| number as usize),
            state,
            value: if state == Some(State::Complete) { self.value(&fields)? } else { None },
            metrics: objectives
                .filter_map(|(name, json)| Some((optuna_metric(name).to_owned(), number(json)?)))
                .collect(),
            constraints: (attributes.map(|(key, json)| (key.as_str(), json)).chain(flattened))
                .flat_map(|(key, json)| read_constraints(key, &json.to_string()))
                .collect(),
            curve: fields.iter().filter_map(step).collect(),
            started: self.clock.read(text("datetime_start")),
            finished: self.clock.read(text("datetime_complete")),
            cells,
            ..Foreign::default()
        };
        foreign.add_to(&mut self.batch, &self.request.stem)
    }

    fn value(&self, fields: &[(String, &Json)]) -> Result<Option<f64>> {
        let (names, values): (Vec<_>, Vec<_>) = fields.iter().cloned().unzip();
        let column =
            value_column(&names, self.request.options.value_column.as_deref(), is_optuna_value)?;
        match values[column] {
            Json::Null => Ok(None),
            json => {
                (json.as_f64().or_else(|| json.as_str()?.parse().ok()).map(Some)).ok_or_else(|| {
                    Error::data(format!("`{}` is {json}, not a number; correct it", names[column]))
                })
            }
        }
    }
}

/// A trial's fields under the names that they have as columns of Optuna's CSV.
fn fields(trial: &Map<String, Json>) -> Vec<(String, &Json)> {
    let mut fields: Vec<(String, &Json)> = Vec::new();
    for (key, json) in trial.iter().filter(|(key, _)| !key.starts_with("params")) {
        match json {
            Json::Object(named) => {
                fields.extend(named.iter().map(|(name, json)| (format!("{key}_{name}"), json)))
            }
            Json::Array(listed) => fields
                .extend(listed.iter().enumerate().map(|(i, json)| (format!("{key}_{i}"), json))),
            _ => fields.push((key.clone(), json)),
        }
    }
    fields
}
