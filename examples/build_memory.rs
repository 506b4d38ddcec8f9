//! Measures the built-in memory again, from the ARFF files in the folders `uci` and `weka` of DATA.
//!
//!     cargo run --release --example build_memory -- DATA [--keep-scores] [LEARNER...]
//!
//! With `--keep-scores` only the profiles and the models' rules are renewed, which takes seconds.
//! Finished data sets wait in `target/memory`, so an interrupted run goes on from there, and
//! several runs share the work.

#[path = "common/design.rs"]
mod design;
#[path = "common/protocol.rs"]
mod protocol;

use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use design::design;
use flate2::{Compression, write::GzEncoder};
use protocol::Sample;
use scot::Params;
use scot::data::{Dataset, ReadOptions};
use scot::learners::{Learner, Metric};
use serde_json::json;

const CREDIT: &str = "Data from the UCI Machine Learning Repository and OpenML.";

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> Outcome {
    let mut arguments = std::env::args().skip(1);
    let folder = PathBuf::from(arguments.next().ok_or("usage: build_memory DATA [LEARNER...]")?);
    let (flags, names): (Vec<_>, Vec<_>) = arguments.partition(|word| word == "--keep-scores");
    let named: Vec<Learner> = names.iter().map(|name| name.parse()).collect::<Result<_, _>>()?;
    let files = data_files(&folder)?;
    let learners = if named.is_empty() { Learner::ALL } else { &named };
    learners.iter().try_for_each(|&learner| build(learner, &files, !flags.is_empty()))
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

fn build(learner: Learner, files: &[(&str, PathBuf)], keeps_scores: bool) -> Outcome {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = root.join(format!("target/memory/{learner}"));
    fs::create_dir_all(&folder)?;
    let part = |index: usize| folder.join(format!("{index}.json"));
    for (index, (collection, path)) in files.iter().enumerate() {
        let mut file = File::options().create(true).append(true).open(part(index))?;
        if file.try_lock().is_ok() && file.metadata()?.len() == 0 {
            let started = Instant::now();
            file.write_all(
                line(learner, collection, path, index as u32, keeps_scores)?.as_bytes(),
            )?;
            eprintln!("{learner} {} {:.1?}", path.display(), started.elapsed());
        }
    }
    let lines: Vec<String> =
        (0..files.len()).map(part).map(fs::read_to_string).collect::<Result<_, _>>()?;
    // Otherwise another run is still at work, and will be the one to finish.
    if lines.iter().all(|line| line.ends_with('\n')) {
        let name = if learner == Learner::Svm { "svc".to_owned() } else { learner.to_string() };
        let file = File::create(root.join(format!("src/memory/builtin/{name}.scot")))?;
        let mut file = GzEncoder::new(file, Compression::best());
        write!(file, "{}\n{}", header(learner, &name, root)?, lines.concat())?;
        file.finish()?;
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}

/// The memory's first line: the learner's own space, unless a file in `memories/models` says more.
fn header(learner: Learner, name: &str, root: &Path) -> Outcome<serde_json::Value> {
    let (space, sample) = (
        learner.space(),
        Dataset::read(
            root.join("examples/data/penguins.csv"),
            &ReadOptions::new().target("species"),
        )?,
    );
    let defaults = learner.defaults(&sample);
    let rules = space
        .iter()
        .map(|(name, _)| json!({ "name": name, "defaults": Vec::from_iter(defaults.get(name)) }));
    let mut header = json!({
        "scot_memory": 1, "name": name, "space": space, "parameters": rules.collect::<Vec<_>>(),
        "provenance": format!("Measured with scot's own {learner} learner. {CREDIT}"),
    });
    if let Ok(text) = fs::read_to_string(root.join(format!("examples/memories/models/{name}.toml")))
    {
        toml::from_str::<serde_json::Map<_, _>>(&text)?
            .into_iter()
            .for_each(|(key, value)| header[key] = value);
    }
    Ok(header)
}

/// One task of the memory.
fn line(
    learner: Learner,
    collection: &str,
    path: &Path,
    seed: u32,
    keeps_scores: bool,
) -> Outcome<String> {
    const METRICS: [Metric; 2] = [Metric::BalancedAccuracy, Metric::Accuracy];
    let (sample, name) =
        (Sample::read(path)?, path.file_stem().unwrap_or_default().to_string_lossy());
    let results: Vec<(Params, [f64; 2])> = if keeps_scores {
        let tasks = scot::memory::measured_tasks(learner)?;
        let task =
            tasks.iter().find(|task| task.name() == name).ok_or("a set has no scores yet")?;
        let [first, second] = METRICS.map(|metric| task.results(metric));
        first.into_iter().zip(second).map(|((setting, a), (_, b))| (setting, [a, b])).collect()
    } else {
        let settings = design(learner, &sample, seed)?;
        let scores = sample.folds.evaluate_all(learner, &settings)?;
        let rounded =
            scores.iter().map(|all| METRICS.map(|metric| (all.value(metric) * 1e5).round() / 1e5));
        settings.iter().cloned().zip(rounded).collect()
    };
    let trials = results.iter().map(|(setting, scores)| {
        let named = setting
            .iter()
            .map(|(name, value)| (if name == "c" { "C" } else { name }, value.clone()));
        json!({ "params": named.collect::<Params>(), "losses": scores.map(|score| [-score]) })
    });
    let line = json!({
        "name": name, "collection": collection, "profile": sample.profile,
        "metrics": METRICS.map(|metric| metric.to_string()), "trials": trials.collect::<Vec<_>>(),
    });
    Ok(format!("{line}\n"))
}
