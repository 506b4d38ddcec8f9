//! The classification tasks of a library's built-in memory, as a replay table.

use std::error::Error;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use scot::data::{Dataset, ReadOptions};
use scot::memory::standardised_meta_features;
use scot::meta_features::{Group, MetaFeatures};
use scot::{Kind, Memory, Params, Profile, Task, replay};
use serde::Deserialize;

use crate::twins::same_data;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// A line of a memory file.
#[derive(Deserialize)]
pub struct Record {
    name: String,
    profile: Profile,
    trials: Vec<Trial>,
}

#[derive(Deserialize)]
struct Trial {
    params: Params,
    /// By metric and step.
    losses: Vec<Vec<f64>>,
}

fn read(model: &str) -> Outcome<Vec<Record>> {
    let path = format!("{}/src/memory/builtin/{model}.scot", env!("CARGO_MANIFEST_DIR"));
    let lines = BufReader::new(MultiGzDecoder::new(File::open(path)?)).lines().skip(1);
    lines.map(|line| Ok(serde_json::from_str(&line?)?)).collect()
}

/// The data sets that every library's memory has, each once and without its twins, in one order.
pub fn records(model: &str) -> Outcome<Vec<Record>> {
    let (mut all, mut records) = (read(model)?, Vec::<Record>::new());
    for Record { name, profile, .. } in read("mlp")? {
        if profile.kind() == Some(Kind::Classification)
            && !name.contains(':')
            && !records.iter().any(|kept| same_data(&kept.name, &name))
        {
            records.extend(all.extract_if(.., |record| record.name == name));
        }
    }
    Ok(records)
}

/// For each record, a group of meta-features of its file in `medium` or `uci` under `data`.
pub fn meta_features(records: &[Record], data: &Path, group: Group) -> Outcome<Vec<Vec<f64>>> {
    let mut rows = Vec::new();
    for Record { name, .. } in records {
        let medium = data.join(format!("medium/{name}.csv.gz"));
        let file = if medium.exists() { medium } else { data.join(format!("uci/{name}.arff")) };
        let set = Dataset::read(file, &ReadOptions::new().kind(Kind::Classification))?;
        rows.push(MetaFeatures::of(&set, &[group]).iter().map(|(_, value)| value).collect());
    }
    Ok(standardised_meta_features(&rows))
}

/// Each setting's log loss at its last step. `features` has a row for each record, or none.
pub fn table(model: &str, records: &[Record], features: &[Vec<f64>]) -> Outcome<replay::Table> {
    let tasks = records.iter().enumerate().map(|(index, record)| {
        let task = Task::new(&record.name).with_profile(record.profile.clone());
        let row = |trial: &Trial| Some((trial.params.clone(), *trial.losses.first()?.last()?));
        let task = features.get(index).cloned().into_iter().fold(task, Task::with_features);
        (task, record.trials.iter().filter_map(row).collect())
    });
    Ok(replay::Table::new(Memory::builtin(model)?.space().clone(), tasks)?)
}
