//! Warm starts from the settings that the authors' tuners found.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use scot::Params;
use scot::learners::{CrossValidation, Learner, Metric};
use scot::memory::{Comparison, average_setting};

use crate::Outcome;
use crate::lookup::{NEIGHBOURS, Study};
use crate::statistics::{against, mean};
use crate::table::Table;

const TUNERS: [&str; 3] = ["rs", "pso", "smbo"];

/// A row of a published file, by column name.
type Record = BTreeMap<String, String>;

/// DTW from each tuner's published optima, and from the stored ones, by real cross-validation.
pub fn compare(study: &Study, folder: &Path) -> Outcome<Table> {
    let learner = study.learner;
    let records =
        records(folder, if learner == Learner::Svm { "tuned-svm.csv" } else { "tuned-j48.csv" })?;
    let mut sources = Vec::new();
    for tuner in TUNERS {
        sources.push((tuner, optima(learner, &records, tuner)?));
    }
    let name = |set: usize| study.sets[set].source.name.as_str();
    let mut targets = Vec::new();
    for set in (0..study.sets.len()).filter(|&set| sources[0].1.contains_key(name(set))) {
        let Some(file) = &study.sets[set].source.file else { continue };
        targets.push((set, CrossValidation::new(&file.data, 5, 0)?));
    }
    let stored = targets.iter().map(|&(set, _)| (name(set), study.sets[set].best_setting.clone()));
    sources.push(("stored", stored.collect()));

    let title = format!("{learner}: optima of {} sets", targets.len());
    let mut table = Table::new([
        &title,
        "Mean accuracy",
        "By look-up",
        "Lead over the defaults",
        "Wins/ties/losses",
    ]);
    let defaults: Vec<f64> = targets.iter().map(|&(set, _)| study.sets[set].default).collect();
    let orders = study.orders_by(Comparison::Dtw);
    for ((source, optima), k) in sources.iter().flat_map(|source| NEIGHBOURS.map(|k| (source, k))) {
        let (mut real, mut looked_up) = (Vec::new(), Vec::new());
        for (set, folds) in &targets {
            let nearest = orders[*set].iter().filter_map(|&other| optima.get(name(other)));
            let setting = average_setting(&study.space, &Vec::from_iter(nearest.take(k).cloned()))
                .ok_or_else(|| format!("the tuner {source} has no published setting"))?;
            real.push(folds.evaluate(learner, &setting)?.value(Metric::Accuracy));
            looked_up.push(study.look_up(&study.sets[*set], &setting));
        }
        let means = [&real, &looked_up].map(|scores| format!("{:.4}", mean(scores)));
        table.add(format!("{source}, k={k}"), means.into_iter().chain(against(&real, &defaults)));
    }
    Ok(table)
}

fn records(folder: &Path, file: &str) -> Outcome<Vec<Record>> {
    let path = folder.join(file);
    let records = csv::Reader::from_path(&path).and_then(|mut rows| rows.deserialize().collect());
    Ok(records.map_err(|cause| format!("{}: {cause}", path.display()))?)
}

fn cell<'a>(record: &'a Record, column: &str) -> Outcome<&'a str> {
    Ok(record.get(column).ok_or_else(|| format!("a published file has no column {column}"))?)
}

fn number(record: &Record, column: &str) -> Outcome<f64> {
    let text = cell(record, column)?;
    Ok(text.parse().map_err(|_| format!("the published {column} `{text}` is not a number"))?)
}

/// By data set, the setting of a tuner's best repetition. A few repetitions have no result.
fn optima<'a>(
    learner: Learner,
    records: &'a [Record],
    tuner: &str,
) -> Outcome<HashMap<&'a str, Params>> {
    let mut results = Vec::new();
    for record in records {
        if cell(record, "tuner")? == tuner && !cell(record, "accuracy")?.is_empty() {
            results.push((number(record, "accuracy")?, record));
        }
    }
    results.sort_by(|a, b| a.0.total_cmp(&b.0));
    // A later entry replaces an earlier one.
    results
        .iter()
        .map(|(_, record)| Ok((cell(record, "dataset")?, setting(learner, record)?)))
        .collect()
}

fn setting(learner: Learner, record: &Record) -> Outcome<Params> {
    if learner == Learner::Svm {
        return Ok(Params::new()
            .with("c", number(record, "cost")?)
            .with("gamma", number(record, "gamma")?));
    }
    let flag = |column| cell(record, column).map(|text| text == "True");
    let setting = Params::new()
        .with("min_leaf", number(record, "M")?)
        .with("reduced_error_pruning", flag("R")?)
        .with("binary_splits", flag("B")?)
        .with("subtree_raising", !flag("S")?)
        .with("laplace_smoothing", flag("A")?)
        .with("collapsing", !flag("O")?)
        .with("mdl_correction", !flag("J")?);
    Ok(match flag("R")? {
        true => setting.with("pruning_folds", number(record, "N")?),
        false => setting.with("confidence", number(record, "C")?),
    })
}
