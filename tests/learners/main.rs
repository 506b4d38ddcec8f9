//! The built-in learners, cross-validation and `scot evaluate`.
#![cfg(feature = "cli")]

mod adaboost;
mod command;
mod meta_features;
mod settings;
mod svm;
mod tree;
mod validation;

use std::path::{Path, PathBuf};

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use scot::Params;
use scot::data::{Dataset, ReadOptions};
use scot::learners::{CrossValidation, Learner, Metric, ModelSummary, summarise_model};

fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data").join(path)
}

fn read(path: &Path) -> Dataset {
    Dataset::read(path, &ReadOptions::new()).unwrap()
}

/// Reads CSV rows under a header, the class last.
fn table(header: &str, rows: impl IntoIterator<Item = String>) -> Dataset {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data.csv");
    let lines: Vec<String> = [header.to_owned()].into_iter().chain(rows).collect();
    std::fs::write(&path, lines.join("\n")).unwrap();
    read(&path)
}

/// Each row this many times.
fn counted(header: &str, rows: &[(&str, usize)]) -> Dataset {
    table(header, rows.iter().flat_map(|&(row, times)| vec![row.to_owned(); times]))
}

fn accuracy(data: &Dataset, learner: Learner, params: &Params) -> f64 {
    let scores = CrossValidation::new(data, 5, 0).unwrap().evaluate(learner, params).unwrap();
    scores.value(Metric::Accuracy)
}

fn fit(data: &Dataset, learner: Learner, params: &Params) -> ModelSummary {
    summarise_model(learner, params, data).unwrap()
}

fn size(model: &ModelSummary, wanted: &str) -> usize {
    model.sizes().find(|(name, _)| *name == wanted).unwrap().1
}
