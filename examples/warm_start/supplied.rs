//! The parts of the study that need its data sets and its published results.

use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::time::Instant;

use scot::data::{Dataset, ReadOptions};
use scot::learners::{CrossValidation, Learner, Metric};
use scot::memory::{Comparison, Similarity, average_setting};
use scot::{Params, Profile};

use crate::Outcome;
use crate::lookup::{NEIGHBOURS, Study};
use crate::spectra::VECTORS;
use crate::statistics::{against, mean, standard_error};
use crate::table::Table;

const TUNERS: [&str; 3] = ["rs", "pso", "smbo"];

/// A row of a published file, by column name.
type Record = BTreeMap<String, String>;

pub struct Supplied {
    /// In the order of a study's sets.
    data: Vec<Dataset>,
    published: PathBuf,
}

impl Supplied {
    pub fn read(uci: &Path, published: &Path, study: &Study) -> Outcome<Self> {
        let files = study.sets.iter().map(|set| uci.join(format!("{}.arff", set.task.name())));
        let data = files.map(|file| Dataset::read(file, &ReadOptions::new()));
        Ok(Self { data: data.collect::<Result<_, _>>()?, published: published.to_owned() })
    }

    fn records(&self, file: &str) -> Outcome<Vec<Record>> {
        let path = self.published.join(file);
        let records =
            csv::Reader::from_path(&path).and_then(|mut rows| rows.deserialize().collect());
        Ok(records.map_err(|cause| format!("{}: {cause}", path.display()))?)
    }

    pub fn extraction_times(&self) -> Outcome<Table> {
        let mut table = Table::new(["Milliseconds a data set", "Mean", "Longest"]);
        let mut add = |step: &str, times: Vec<f64>| {
            let longest = times.iter().copied().fold(0.0, f64::max);
            table.add(step, [mean(&times), longest].map(|time| format!("{time:.3}")));
        };
        let (profiles, times): (Vec<_>, _) =
            self.data.iter().map(|data| timed(|| Profile::of(data))).unzip();
        add("the spectrum", times);
        let profiles: Vec<Profile> = profiles.into_iter().collect::<Result<_, _>>()?;
        let bins = const { NonZeroU16::new(10).unwrap() };
        let vectors = VECTORS.map(|(family, vector)| (family, vector(bins, Similarity::Euclidean)));
        for (name, comparison) in [("DTW", Comparison::Dtw)].into_iter().chain(vectors) {
            let to_all =
                |own| profiles.iter().map(|other| comparison.distance(own, other)).sum::<f64>();
            let times = profiles.iter().map(|own| timed(|| to_all(own)).1);
            add(&format!("{name}, to all {} sets", profiles.len()), times.collect());
        }
        Ok(table)
    }

    /// Every combination of the groups of meta-features, and then a summary of them.
    pub fn meta_features(&self, study: &Study) -> Outcome<[Table; 2]> {
        let groups = self.standardised_groups(study)?;
        let variants: Vec<(Similarity, usize)> = Similarity::ALL
            .iter()
            .flat_map(|&similarity| NEIGHBOURS.map(|k| (similarity, k)))
            .collect();
        let names = variants.iter().map(|(similarity, k)| format!("{similarity}, k={k}"));
        let title = format!("{}: mean accuracy by meta-feature groups", study.learner);
        let mut all = Table::new([title.clone()].into_iter().chain(names.clone()));
        let mut by_variant = vec![Vec::new(); variants.len()];
        for combination in 1..1_usize << groups.len() {
            let chosen =
                || groups.iter().enumerate().filter(|(bit, _)| combination >> bit & 1 == 1);
            let columns = || chosen().flat_map(|(_, (_, columns))| columns);
            let vectors: Vec<Vec<f64>> = (0..study.sets.len())
                .map(|set| columns().map(|column| column[set]).collect())
                .collect();
            let means = Similarity::ALL.iter().flat_map(|similarity| {
                let orders = study.orders(|a, b| similarity.distance(&vectors[a], &vectors[b]));
                NEIGHBOURS.map(|k| mean(&study.scores(&orders, k)))
            });
            let means: Vec<f64> = means.collect();
            by_variant.iter_mut().zip(&means).for_each(|(own, &mean)| own.push(mean));
            let name: Vec<&str> =
                chosen().map(|(_, (group, _))| &group[..group.len().min(4)]).collect();
            all.add(name.join("+"), means.iter().map(|mean| format!("{mean:.4}")));
        }

        let mut summary =
            Table::new([&title, "Best", "Median", "Worst", "Above DTW", "Above the defaults"]);
        let by_dtw = study.orders_by(Comparison::Dtw);
        for ((name, (_, k)), mut means) in names.zip(&variants).zip(by_variant) {
            means.sort_by(|a, b| b.total_cmp(a));
            let count = means.len();
            let spread = [0, count / 2, count - 1].map(|place| format!("{:.4}", means[place]));
            let above = [study.scores(&by_dtw, *k), study.defaults()].map(|rival| {
                format!("{} of {count}", means.partition_point(|&own| own > mean(&rival)))
            });
            summary.add(name, spread.into_iter().chain(above));
        }
        Ok([all, summary])
    }

    /// By group, its columns with mean 0 and variance 1 over the study's sets.
    fn standardised_groups(&self, study: &Study) -> Outcome<BTreeMap<String, Vec<Vec<f64>>>> {
        let records = self.records("meta-features.csv")?;
        let mut rows = Vec::new();
        for name in study.sets.iter().map(|set| set.task.name()) {
            let row = records.iter().find(|row| row.get("task").is_some_and(|task| task == name));
            rows.push(row.ok_or_else(|| format!("meta-features.csv has no task {name}"))?);
        }
        let mut groups: BTreeMap<String, Vec<Vec<f64>>> = BTreeMap::new();
        for column in rows[0].keys() {
            let Some((group, _)) = column.split_once('.') else { continue };
            let values: Vec<f64> =
                rows.iter().map(|row| number(row, column)).collect::<Outcome<_>>()?;
            let (centre, spread) =
                (mean(&values), standard_error(&values) * (rows.len() as f64).sqrt());
            if spread > 0.0 {
                let standardised = values.iter().map(|value| (value - centre) / spread);
                groups.entry(group.to_owned()).or_default().push(standardised.collect());
            }
        }
        Ok(groups)
    }

    /// DTW from each tuner's published optima, and from the stored ones, by real cross-validation.
    pub fn published_optima(&self, study: &Study) -> Outcome<Table> {
        let learner = study.learner;
        let records =
            self.records(if learner == Learner::Svm { "tuned-svm.csv" } else { "tuned-j48.csv" })?;
        let mut sources = Vec::new();
        for tuner in TUNERS {
            sources.push((tuner, optima(learner, &records, tuner)?));
        }
        let name = |set: usize| study.sets[set].task.name();
        let mut targets = Vec::new();
        for set in (0..study.sets.len()).filter(|&set| sources[0].1.contains_key(name(set))) {
            targets.push((set, CrossValidation::new(&self.data[set], 5, 0)?));
        }
        let stored =
            targets.iter().map(|&(set, _)| (name(set), study.sets[set].best_setting.clone()));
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
        for ((source, optima), k) in
            sources.iter().flat_map(|source| NEIGHBOURS.map(|k| (source, k)))
        {
            let (mut real, mut looked_up) = (Vec::new(), Vec::new());
            for (set, folds) in &targets {
                let nearest = orders[*set].iter().filter_map(|&other| optima.get(name(other)));
                let setting =
                    average_setting(&study.space, &Vec::from_iter(nearest.take(k).cloned()))
                        .ok_or_else(|| format!("the tuner {source} has no published setting"))?;
                real.push(folds.evaluate(learner, &setting)?.value(Metric::Accuracy));
                looked_up.push(study.look_up(&study.sets[*set], &setting));
            }
            let means = [&real, &looked_up].map(|scores| format!("{:.4}", mean(scores)));
            table.add(
                format!("{source}, k={k}"),
                means.into_iter().chain(against(&real, &defaults)),
            );
        }
        Ok(table)
    }
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    (black_box(work()), 1e3 * started.elapsed().as_secs_f64())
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
