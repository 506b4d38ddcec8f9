//! A history as one CSV table, a trial to a row.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, Write};
use std::path::Path;

use super::cell::{write_json, write_text, write_time, write_value};
use super::details::{
    ADDED, FORMAT, LEADING, METRIC_PREFIX, PARAM_PREFIX, ROWS, ROWS_END, StudyDetails, TRAILING,
    TaskDetails,
};
use crate::error::{Error, ErrorKind, Result};
use crate::history::{History, Store, Stored, StoredTask, Study, once};
use crate::output_file;
use crate::task::Profile;
use crate::trial::Trial;

/// Writes a history, or one study or task of it, as CSV that [`Import`](super::Import) reads back
/// whole. No cell is a formula to a spreadsheet. Gives the number of trials.
pub fn export(
    history: &History,
    study: Option<&str>,
    task: Option<&str>,
    output: impl Write,
) -> Result<usize> {
    history.read(once(|store| {
        let selected = select(store, study, task)?;
        // A study or a task with nothing in it still gets a row.
        let rows = |tasks: &[StoredTask]| {
            tasks.iter().map(|task| task.total().max(1)).sum::<usize>().max(1)
        };
        let rows = selected.iter().map(|(_, tasks)| rows(tasks)).sum();
        let mut table = Table::start(output, names(store, &selected)?, rows)?;
        for (study, tasks) in &selected {
            table.write_study(store, study, tasks)?;
        }
        table.writer.flush().map_err(unwritten)?;
        Ok(selected.iter().flat_map(|(_, tasks)| tasks).map(StoredTask::total).sum())
    }))
}

/// As [`export`], to a file. An old one stays until the new one is whole.
pub fn export_to_file(
    history: &History,
    study: Option<&str>,
    task: Option<&str>,
    path: impl AsRef<Path>,
) -> Result<usize> {
    history.check_output(&path)?;
    output_file::replace(path.as_ref(), |file| export(history, study, task, file))
}

type Selection = Vec<(Study, Vec<StoredTask>)>;

fn select(store: &Store, study: Option<&str>, task: Option<&str>) -> Stored<Selection> {
    if let (Some(study), Some(task)) = (study, task) {
        let study = store.study(study)?;
        let task = store.task(&study, task)?;
        return Ok(vec![(study, vec![task])]);
    }
    let mut selected = Vec::new();
    for study in study.map_or_else(|| store.studies(), |name| Ok(vec![store.study(name)?]))? {
        let mut tasks = store.tasks(study.id)?;
        let named = task.map(|name| store.named_version(study.id, name)).transpose()?;
        tasks.retain(|stored| {
            named.as_ref().is_none_or(|named| named.iter().any(|(id, _)| *id == stored.id))
        });
        if task.is_none() || !tasks.is_empty() {
            selected.push((study, tasks));
        }
    }
    if let (Some(task), []) = (task, selected.as_slice()) {
        let message = format!("no study has a task `{task}`; check its name");
        return Err(Error::new(ErrorKind::NotFound, message).into());
    }
    Ok(selected)
}

/// The names that get a column.
#[derive(Default)]
struct Names {
    params: BTreeSet<String>,
    metrics: BTreeSet<String>,
}

fn names(store: &Store, selected: &Selection) -> Stored<Names> {
    let mut names = Names::default();
    for task in selected.iter().flat_map(|(_, tasks)| tasks) {
        store.each_trial(task.id, |trial| {
            for (name, _) in trial.params.iter() {
                if !names.params.contains(name) {
                    names.params.insert(name.to_owned());
                }
            }
            names.metrics.extend(trial.metrics.into_keys());
            Ok(())
        })?;
    }
    Ok(names)
}

fn details(store: &Store, stored: &StoredTask) -> Stored<TaskDetails> {
    // The checks' ids mean nothing in another history, so they are numbered afresh.
    let mut open: HashMap<i64, usize> = HashMap::new();
    let mut number = |check: i64| {
        let next = open.len();
        *open.entry(check).or_insert(next)
    };
    let programs = store.programs(stored.id)?.into_iter().rev();
    let programs: Vec<_> = programs.map(|one| (one.program, one.check.map(&mut number))).collect();
    let mut checks = BTreeMap::new();
    if programs.iter().any(|(_, check)| check.is_some()) {
        store.each_trial(stored.id, |trial| {
            checks.extend(trial.check.map(|check| (trial.number, number(check))));
            Ok(())
        })?;
    }
    let task = stored.task.clone();
    let versions = store.versions(store.version(stored.id)?.0, &task.name)?;
    Ok(TaskDetails {
        fingerprint: task.fingerprint,
        profile: task.profile,
        recipe: Profile::RECIPE,
        features: task.features,
        protocol: task.protocol,
        fixed: task.fixed,
        objective: task.objective,
        goal: stored.goal.clone(),
        space: stored.space.clone(),
        neighbours: stored.neighbours.clone(),
        queue: store.queued(stored.id)?,
        recency: versions.iter().take_while(|(id, _)| *id != stored.id).count() as i64,
        interrupted: store.progress(stored.id)?.interrupted,
        programs,
        checks,
        command: None,
    })
}

fn write_number(number: f64) -> String {
    format!("{number:?}")
}

fn unwritten(cause: impl Into<io::Error>) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write the export: {}", cause.into()))
}

struct Table<W: Write> {
    writer: csv::Writer<W>,
    names: Names,
    rows: usize,
    /// The numbers of the trials on the current task's front.
    front: BTreeSet<usize>,
    /// Details that wait for the next row.
    task_details: String,
    study_details: String,
}

impl<W: Write> Table<W> {
    fn start(output: W, names: Names, rows: usize) -> Result<Self> {
        let mut writer = csv::Writer::from_writer(output);
        let column = |prefix, name| format!("{prefix}{}", write_text(name));
        let header = (LEADING.map(String::from).into_iter())
            .chain(names.params.iter().map(|name| column(PARAM_PREFIX, name)))
            .chain(TRAILING.into_iter().chain(ADDED).map(String::from))
            .chain(names.metrics.iter().map(|name| column(METRIC_PREFIX, name)))
            .chain([ROWS.to_owned()]);
        writer.write_record(header).map_err(unwritten)?;
        Ok(Self {
            writer,
            names,
            rows,
            front: BTreeSet::new(),
            task_details: String::new(),
            study_details: String::new(),
        })
    }

    fn write_study(&mut self, store: &Store, study: &Study, tasks: &[StoredTask]) -> Stored<()> {
        let (space, space_inferred) = (study.space.clone(), study.space_inferred);
        let goal = study.goal.clone();
        self.study_details =
            write_json(&StudyDetails { format: FORMAT, space, space_inferred, goal });
        if tasks.is_empty() {
            self.write_row(study, None, None)?;
        }
        for stored in tasks {
            let task = &stored.task;
            self.task_details = write_json(&details(store, stored)?);
            let front =
                stored.goal.front(store.complete(stored.id, stored.space())?, study.direction);
            self.front = front.iter().map(Trial::number).collect();
            if stored.total() == 0 {
                self.write_row(study, Some(&task.name), None)?;
            }
            store.each_trial(stored.id, |trial| {
                Ok(self.write_row(study, Some(&task.name), Some(&trial))?)
            })?;
        }
        Ok(())
    }

    fn write_row(
        &mut self,
        study: &Study,
        task: Option<&str>,
        trial: Option<&Trial>,
    ) -> Result<()> {
        let of_trial =
            |cell: &dyn Fn(&Trial) -> Option<String>| trial.and_then(cell).unwrap_or_default();
        let leading: [String; LEADING.len()] = [
            write_text(&study.name),
            study.direction.to_string(),
            task.map(write_text).unwrap_or_default(),
            of_trial(&|trial| Some(trial.number.to_string())),
            of_trial(&|trial| Some(trial.state.to_string())),
            of_trial(&|trial| trial.value.map(write_number)),
        ];
        let params = self
            .names
            .params
            .iter()
            .map(|name| of_trial(&|trial| trial.params.get(name).map(write_value)));
        let trailing: [String; TRAILING.len()] = [
            of_trial(&|trial| Some(trial.origin.to_string())),
            write_time(trial.and_then(Trial::started)),
            write_time(trial.and_then(Trial::finished)),
            of_trial(&|trial| trial.failure().map(write_text)),
            std::mem::take(&mut self.task_details),
            std::mem::take(&mut self.study_details),
        ];
        let added: [String; ADDED.len()] = [
            of_trial(&|trial| trial.seconds.map(write_number)),
            of_trial(&|trial| trial.step.map(|step| step.to_string())),
            of_trial(&|trial| Some(trial.attempts.to_string())),
            of_trial(&|trial| (!trial.curve.is_empty()).then(|| write_json(&trial.curve))),
            of_trial(&|trial| self.front.contains(&trial.number).then(|| "true".to_owned())),
            of_trial(&|trial| trial.dir()?.to_str().map(write_text)),
        ];
        let metrics = (self.names.metrics.iter())
            .map(|name| of_trial(&|trial| trial.metrics.get(name).copied().map(write_number)));
        self.writer
            .write_record(
                leading
                    .into_iter()
                    .chain(params)
                    .chain(trailing)
                    .chain(added)
                    .chain(metrics)
                    .chain([format!("{}{ROWS_END}", self.rows)]),
            )
            .map_err(unwritten)
    }
}
