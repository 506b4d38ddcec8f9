//! Measures the built-in memory again, from the ARFF files in the folders `uci` and `weka` of DATA.
//!
//!     cargo run --release --example build_memory -- DATA [LEARNER...]
//!
//! Finished data sets wait in `target/memory`, so an interrupted run goes on from there, and
//! several runs share the work.

#[path = "common/protocol.rs"]
mod protocol;

use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use protocol::{Sample, UNIFORM_SETTINGS};
use scot::Params;
use scot::learners::{Learner, Metric};
use serde_json::json;

const SETTINGS: usize = 128;
const ITERATIONS: [i32; 12] = [2, 4, 7, 13, 25, 50, 100, 180, 330, 600, 1_100, 2_000];
const PRODUCT_TERMS: [i32; 7] = [1, 2, 3, 5, 9, 16, 30];

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> Outcome {
    let mut arguments = std::env::args().skip(1);
    let folder = PathBuf::from(arguments.next().ok_or("usage: build_memory DATA [LEARNER...]")?);
    let named: Vec<Learner> = arguments.map(|name| name.parse()).collect::<Result<_, _>>()?;
    let files = data_files(&folder)?;
    let learners = if named.is_empty() { Learner::ALL } else { &named };
    learners.iter().try_for_each(|&learner| build(learner, &files))
}

fn data_files(folder: &Path) -> Outcome<Vec<(&'static str, PathBuf)>> {
    let mut files = Vec::new();
    for collection in ["uci", "weka"] {
        let folder = folder.join(collection);
        for entry in fs::read_dir(&folder).map_err(|e| format!("{}: {e}", folder.display()))? {
            files.push((collection, entry?.path()));
        }
    }
    files.retain(|(_, path)| path.extension().is_some_and(|extension| extension == "arff"));
    files.sort();
    Ok(files)
}

fn build(learner: Learner, files: &[(&str, PathBuf)]) -> Outcome {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = root.join(format!("target/memory/{learner}"));
    fs::create_dir_all(&folder)?;
    let part = |index: usize| folder.join(format!("{index}.json"));
    for (index, (collection, path)) in files.iter().enumerate() {
        let mut file = File::options().create(true).append(true).open(part(index))?;
        if file.try_lock().is_ok() && file.metadata()?.len() == 0 {
            let started = Instant::now();
            file.write_all(measure(learner, collection, path, index as u32)?.as_bytes())?;
            eprintln!("{learner} {} {:.1?}", path.display(), started.elapsed());
        }
    }
    let lines: Vec<String> =
        (0..files.len()).map(part).map(fs::read_to_string).collect::<Result<_, _>>()?;
    // Otherwise another run is still at work, and will be the one to finish.
    if lines.iter().all(|line| line.ends_with('\n')) {
        fs::write(root.join(format!("src/memory/measured/{learner}.jsonl")), lines.concat())?;
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}

/// One line of the memory.
fn measure(learner: Learner, collection: &str, path: &Path, seed: u32) -> Outcome<String> {
    let (sample, space) = (Sample::read(path)?, learner.space());
    let settings = design(learner, &sample, seed)?;
    let parameters: Vec<&str> = space.iter().map(|(name, _)| name).collect();
    let scores = sample.folds.evaluate_all(learner, &settings)?;
    let trials = settings.iter().zip(scores).map(|(setting, scores)| {
        let values: Vec<_> = parameters.iter().map(|name| setting.get(name)).collect();
        let score = |metric| (scores.value(metric) * 1e5).round() / 1e5;
        (values, score(Metric::BalancedAccuracy), score(Metric::Accuracy))
    });
    let line = json!({
        "name": path.file_stem().unwrap_or_default().to_string_lossy(), "collection": collection,
        "profile": sample.profile, "parameters": parameters, "trials": trials.collect::<Vec<_>>(),
    });
    Ok(format!("{line}\n"))
}

/// The defaults; then AdaBoost's grid, or else Sobol points, different for every task, first over
/// the whole space and then where good settings are usually found.
fn design(learner: Learner, sample: &Sample, seed: u32) -> Outcome<Vec<Params>> {
    let mut settings = vec![learner.defaults(sample.folds.data())];
    if learner == Learner::AdaBoost {
        let grid = PRODUCT_TERMS.iter().flat_map(|&terms| {
            ITERATIONS
                .map(|count| Params::new().with("iterations", count).with("product_terms", terms))
        });
        settings.extend(grid.filter(|setting| *setting != settings[0]).collect::<Vec<_>>());
        return Ok(settings);
    }
    for index in 0..SETTINGS - 1 {
        let share = |axis| f64::from(sobol_burley::sample(index as u32, axis, seed));
        let focused = index >= UNIFORM_SETTINGS;
        let setting = match learner {
            Learner::Svm => svm_setting(share, focused, sample.profile.dimension()),
            _ => tree_setting(share, focused),
        };
        settings.push(learner.space().check(&setting)?);
    }
    Ok(settings)
}

fn svm_setting(share: impl Fn(u32) -> f64, focused: bool, dimension: usize) -> Params {
    let middle = -(dimension as f64).log2();
    let [c, gamma] = match focused {
        true => [(-3.0, 13.0), ((middle - 8.0).max(-15.0), middle + 4.0)],
        false => [(-15.0, 15.0); 2],
    };
    let power = |axis, (low, high): (f64, f64)| short((low + share(axis) * (high - low)).exp2());
    Params::new().with("c", power(0, c)).with("gamma", power(1, gamma))
}

fn tree_setting(share: impl Fn(u32) -> f64, focused: bool) -> Params {
    let largest_leaf = if focused { 10.0 } else { 50.0 };
    let min_leaf = 0.5 * (2.0 * largest_leaf + 1.0_f64).powf(share(0));
    let reduced_error_pruning = !focused && share(2) < 0.5;
    let setting = Params::new()
        .with("min_leaf", min_leaf.round() as i64)
        .with("reduced_error_pruning", reduced_error_pruning)
        .with("binary_splits", share(3) < 0.5)
        .with("mdl_correction", share(4) < 0.5)
        .with("laplace_smoothing", share(5) < 0.5);
    match reduced_error_pruning {
        true => setting.with("pruning_folds", 2 + (9.0 * share(1)) as i64),
        false => setting
            .with("confidence", short(0.001 + 0.499 * share(1)))
            .with("subtree_raising", share(6) < 0.5)
            .with("collapsing", share(7) < 0.5),
    }
}

/// Four significant digits, which keep the files small.
fn short(number: f64) -> f64 {
    format!("{number:.3e}").parse().unwrap_or(number)
}
