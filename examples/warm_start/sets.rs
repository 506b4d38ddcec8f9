//! The study's data sets: those of the built-in memory, or the files of any folder.

use std::path::Path;
use std::time::Instant;

use scot::data::{Dataset, ReadOptions};
use scot::learners::{Learner, Metric};
use scot::memory::measured_tasks;
use scot::meta_features::{Group, MetaFeatures};
use scot::{Params, Profile};

use crate::Outcome;
use crate::design::design;
use crate::protocol::Sample;
use crate::twins::same_data;

const STORED: &str = include_str!("../../src/memory/recommend/meta-features.csv");
/// A recommendation averages up to so many other sets.
const FEWEST_OTHERS: usize = 3;

pub struct Source {
    pub name: String,
    pub profile: Profile,
    /// A list for each of [`Group::ALL`].
    pub meta_features: Vec<Vec<Option<f64>>>,
    pub file: Option<File>,
}

pub struct File {
    pub data: Dataset,
    sample: Sample,
    /// For the spectrum, for the whole profile, and then for each group.
    pub milliseconds: Vec<f64>,
}

/// The paper's own collection, in which no set has a twin.
pub fn builtin() -> Outcome<Vec<Source>> {
    let mut stored = csv::Reader::from_reader(STORED.as_bytes());
    let header = stored.headers()?.clone();
    let mut sources = Vec::new();
    for (task, row) in measured_tasks(Learner::Svm)?.iter().zip(stored.records()) {
        let row = row?;
        let values = |group: &Group| {
            let cells = header.iter().zip(&row).filter(|(name, _)| name.starts_with(group.name()));
            cells.map(|(_, cell)| cell.parse().ok()).collect()
        };
        if task.collection() == "uci" {
            let (name, profile) = (task.name().to_owned(), task.profile().clone());
            let meta_features = Group::ALL.iter().map(values).collect();
            sources.push(Source { name, profile, meta_features, file: None });
        }
    }
    Ok(sources)
}

/// Every file of a folder, with its class in the last column. What cannot be used is named.
pub fn in_folder(folder: &Path) -> Outcome<Vec<Source>> {
    let entries = folder.read_dir().map_err(|cause| format!("{}: {cause}", folder.display()))?;
    let mut paths: Vec<_> =
        entries.map(|entry| entry.map(|it| it.path())).collect::<Result<_, _>>()?;
    paths.sort();
    let mut sources: Vec<Source> = Vec::new();
    for path in paths {
        let is_twin = |new: &Source| {
            (sources.iter()).any(|kept| {
                same_data(&kept.name, &new.name) || kept.profile.same_data(&new.profile)
            })
        };
        match read(&path) {
            Ok(source) if is_twin(&source) => eprintln!("Left out {}, a twin", source.name),
            Ok(source) => sources.push(source),
            Err(cause) => eprintln!("Left out a file: {cause}"),
        }
    }
    if sources.len() <= FEWEST_OTHERS {
        return Err(format!("the study needs more than {FEWEST_OTHERS} data sets; add some").into());
    }
    Ok(sources)
}

fn read(path: &Path) -> scot::Result<Source> {
    let (data, sample) = (Dataset::read(path, &ReadOptions::new())?, Sample::read(path)?);
    let mut milliseconds =
        vec![timed(|| Profile::without_landmarks(&data)).1, timed(|| Profile::of(&data)).1];
    let mut measure = |&group: &Group| {
        let (features, time) = timed(|| MetaFeatures::of(&data, &[group]));
        milliseconds.push(time);
        features.iter().map(|(_, value)| value).collect()
    };
    Ok(Source {
        name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        profile: sample.profile.clone(),
        meta_features: Group::ALL.iter().map(&mut measure).collect(),
        file: Some(File { data, sample, milliseconds }),
    })
}

/// Each set's settings and accuracies, the defaults first. A set that the built-in memory holds is
/// not measured again.
pub fn results(sources: &[Source], learner: Learner) -> Outcome<Vec<Vec<(Params, f64)>>> {
    let (known, mut all) = (measured_tasks(learner)?, Vec::new());
    for (seed, Source { name, profile, file, .. }) in (0..).zip(sources) {
        match (known.iter().find(|task| task.profile().same_data(profile)), file) {
            (Some(task), _) => all.push(task.results(Metric::Accuracy)),
            (None, None) => return Err(format!("the built-in memory lacks {name}").into()),
            (None, Some(File { sample, .. })) => {
                eprintln!("Measuring {learner} on {name}");
                let settings = design(learner, sample, seed)?;
                let scores = sample.folds.evaluate_all(learner, &settings)?;
                let scores = scores.iter().map(|scores| scores.value(Metric::Accuracy));
                all.push(settings.into_iter().zip(scores).collect());
            }
        }
    }
    Ok(all)
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    (std::hint::black_box(work()), 1e3 * started.elapsed().as_secs_f64())
}
