//! The memory file: gzipped JSON Lines, with the model first and then a task on each line.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::model::Model;
use crate::curve::Curve;
use crate::error::{Error, ErrorKind, Result};
use crate::space::Params;
use crate::task::{Profile, Task};

const VERSION_KEY: &str = "scot_memory";
const VERSION: u64 = 1;
const MOST_BYTES: u64 = 128 << 20;
const MOST_HEADER_BYTES: usize = 4 << 20;
/// Values take far more room than their text, so these limit it before a line is parsed.
const MOST_ROOM: usize = 1 << 30;
const MOST_VALUES_OF_A_TASK: usize = 8_000_000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct TaskRecord {
    pub name: String,
    /// The collection of data sets that it comes from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub collection: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub features: Option<Vec<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// The first is the one that was tuned.
    pub metrics: Vec<String>,
    pub trials: Vec<TrialRecord>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct TrialRecord {
    pub params: Params,
    /// The steps at which it was scored, if there are several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<u32>,
    /// For each metric a loss at each step, a score being negated. Empty if the trial failed.
    pub losses: Vec<Vec<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// A packed trial's losses by step, which unlike `steps` stand for no other settings.
    #[serde(default, skip_serializing_if = "Curve::is_empty")]
    pub curve: Curve,
    /// Whether it was stopped early. It then has a curve and no `losses`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stopped: bool,
    /// A packed trial's named metrics, as it reported them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub reported: BTreeMap<String, f64>,
}

impl TaskRecord {
    pub fn task(&self) -> Task {
        let Self { profile, features, fingerprint, .. } = self;
        let (profile, features) = (profile.clone(), features.clone());
        Task { profile, features, fingerprint: fingerprint.clone(), ..Task::new(&self.name) }
    }

    fn is_whole(&self) -> bool {
        let fits = |trial: &TrialRecord| {
            (trial.losses.is_empty() || trial.losses.len() == self.metrics.len())
                && trial.losses.iter().all(|curve| curve.len() == trial.steps.len().max(1))
        };
        !self.metrics.is_empty() && self.trials.iter().all(fits)
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    // The cause may quote much of the file.
    let cause = cause.to_string();
    Error::data(format!(
        "this is no memory file, or it is damaged ({cause:.200}); copy it again, or make one with \
         `scot memory pack`"
    ))
}

fn too_large(what: &str) -> Error {
    Error::new(ErrorKind::TooLarge, format!("too large for a memory: {what}; pack fewer trials"))
}

pub(super) struct Reader<R>(io::Take<BufReader<MultiGzDecoder<R>>>);

impl<R: Read> Reader<R> {
    pub fn new(packed: R) -> Self {
        Self(BufReader::new(MultiGzDecoder::new(packed)).take(MOST_BYTES))
    }

    fn line(&mut self) -> Result<Option<String>> {
        let line = self.0.by_ref().lines().next().transpose().map_err(damaged)?;
        match self.0.limit() {
            0 => Err(too_large(&format!("it unpacks to over {} MiB", MOST_BYTES >> 20))),
            _ => Ok(line),
        }
    }

    pub fn model(&mut self) -> Result<Model> {
        let line = self.line()?.unwrap_or_default();
        if line.len() > MOST_HEADER_BYTES {
            return Err(too_large(&format!(
                "its space takes over {} MiB",
                MOST_HEADER_BYTES >> 20
            )));
        }
        let mut header: Map<String, Json> = serde_json::from_str(&line).map_err(damaged)?;
        match header.shift_remove(VERSION_KEY).as_ref().and_then(Json::as_u64) {
            Some(VERSION) => {}
            Some(newer) if newer > VERSION => {
                return Err(Error::data(format!(
                    "a newer scot wrote this memory, in format {newer}, and this one reads format \
                     {VERSION}; upgrade scot"
                )));
            }
            _ => return Err(damaged("it names no format")),
        }
        let model: Model = serde_json::from_value(header.into()).map_err(damaged)?;
        model.check().map_err(damaged)?;
        Ok(model)
    }

    /// What follows the model.
    pub fn tasks(mut self, model: &Model) -> Result<Vec<TaskRecord>> {
        let (mut tasks, mut room) = (Vec::new(), 0);
        // A trial is two objects, and is kept as up to four points.
        let object = 512 + 16 * model.inputs().iter().len();
        while let Some(line) = self.line()? {
            let count = |mark: u8| line.bytes().filter(|&byte| byte == mark).count();
            let values = count(b',').max(count(b'['));
            room += 4_096 + line.len() + 32 * values + 64 * count(b':') + object * count(b'{');
            if values > MOST_VALUES_OF_A_TASK {
                return Err(too_large(&format!("a task has over {MOST_VALUES_OF_A_TASK} values")));
            } else if room > MOST_ROOM {
                return Err(too_large(&format!("it would take over {} MiB", MOST_ROOM >> 20)));
            }
            let task: TaskRecord = serde_json::from_str(&line).map_err(damaged)?;
            if !task.is_whole() {
                return Err(damaged(format_args!("the losses of task `{}` are cut", task.name)));
            }
            tasks.push(task);
        }
        Ok(tasks)
    }
}

pub(super) fn write(model: &Model, tasks: &[TaskRecord], out: impl Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Header<'a> {
        scot_memory: u64,
        #[serde(flatten)]
        model: &'a Model,
    }
    let mut out = GzEncoder::new(out, Compression::default());
    writeln!(out, "{}", serde_json::to_string(&Header { scot_memory: VERSION, model })?)?;
    for task in tasks {
        writeln!(out, "{}", serde_json::to_string(task)?)?;
    }
    out.finish().map(drop)
}
