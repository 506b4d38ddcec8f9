//! Sets scot's meta-features against the published ones, and asks what they add to the memories.
//!
//!     cargo run --release --example meta_features -- DATA [--store]

#[path = "common/memory_table.rs"]
mod memory_table;
#[path = "common/table.rs"]
mod table;
#[path = "common/twins.rs"]
mod twins;

use std::collections::HashMap;
use std::error::Error;
use std::path::{Path, PathBuf};

use clap::Parser;
use scot::data::{Dataset, ReadOptions};
use scot::learners::Learner;
use scot::memory::{Similarity, measured_tasks};
use scot::meta_features::{Group, MetaFeatures};
use scot::replay::Replay;
use statrs::statistics::{Data, OrderStatistics, RankTieBreaker};
use table::Table;

const AGREED: f64 = 0.8;
const MODELS: [&str; 3] = ["lightgbm", "xgboost", "random-forest"];
const FIRST_TRIALS: usize = 3;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

#[derive(Parser)]
struct Args {
    /// The folder that holds `uci`, `weka`, `medium` and `published`
    data: PathBuf,
    /// Only renew the values that `scot recommend` has for the built-in learners' data sets
    #[arg(long)]
    store: bool,
}

fn main() -> Outcome {
    let args = Args::parse();
    let mut sets = Vec::new();
    for task in measured_tasks(Learner::Svm)? {
        let file = args.data.join(format!("{}/{}.arff", task.collection(), task.name()));
        let features = MetaFeatures::of(&Dataset::read(file, &ReadOptions::new())?, Group::ALL);
        sets.push((task.name().to_owned(), features));
    }
    if args.store {
        return store(&sets);
    }
    println!("{}", agreement(&sets, &args.data.join("published/meta-features.csv"))?);
    println!("{}", first_trials(&args.data)?);
    Ok(())
}

fn store(sets: &[(String, MetaFeatures)]) -> Outcome {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/memory/recommend/meta-features.csv");
    let mut file = csv::Writer::from_path(path)?;
    file.write_record(["task"].into_iter().chain(sets[0].1.iter().map(|(name, _)| name)))?;
    for (name, features) in sets {
        let short = |value: f64| format!("{value:.4e}").parse().unwrap_or(value).to_string();
        let cells = features.iter().map(|(_, value)| value.map(short).unwrap_or_default());
        file.write_record([name.clone()].into_iter().chain(cells))?;
    }
    Ok(file.flush()?)
}

/// Spearman's correlation with the authors' values, over the sets where both are defined.
fn agreement(sets: &[(String, MetaFeatures)], published: &Path) -> Outcome<Table> {
    let rows: Vec<HashMap<String, String>> =
        csv::Reader::from_path(published)?.deserialize().collect::<Result<_, _>>()?;
    let mut table = Table::new(["Group", "At 0.8 or more", "The others"]);
    for group in Group::ALL {
        let names = sets[0].1.iter().map(|(name, _)| name);
        let (mut agreed, mut others) = (0, Vec::new());
        for name in names.filter(|name| name.starts_with(group.name())) {
            let pair = |row: &HashMap<String, String>| {
                let (_, own) = sets.iter().find(|(set, _)| Some(set) == row.get("task"))?;
                Some((own.get(name)?, row.get(name)?.parse::<f64>().ok()?))
            };
            let (ours, theirs): (Vec<f64>, Vec<f64>) = rows.iter().filter_map(pair).unzip();
            let [ours, theirs] =
                [ours, theirs].map(|values| Data::new(values).ranks(RankTieBreaker::Average));
            match -Similarity::Pearson.distance(&ours, &theirs) {
                AGREED.. => agreed += 1,
                low => others.push(format!("{} {low:.2}", &name[group.name().len() + 1..])),
            }
        }
        table.add(
            group.name(),
            [format!("{agreed} of {}", agreed + others.len()), others.join(", ")],
        );
    }
    Ok(table)
}

/// The mean regret of the first trials on each set left out, with one more group to find neighbours by.
fn first_trials(data: &Path) -> Outcome<Table> {
    let mut table = Table::new(["Regret over 3 trials"].into_iter().chain(MODELS));
    let memories: Vec<_> = MODELS.into_iter().map(memory_table::records).collect::<Outcome<_>>()?;
    for group in [None].into_iter().chain(Group::ALL.iter().copied().map(Some)) {
        // Every memory has the same data sets.
        let features = group.map(|group| memory_table::meta_features(&memories[0], data, group));
        let features = features.transpose()?.unwrap_or_default();
        let mut cells = Vec::new();
        for (model, records) in MODELS.iter().zip(&memories) {
            let tasks = memory_table::table(model, records, &features)?;
            let replay = Replay::new(&tasks).trials(FIRST_TRIALS).history_size(usize::MAX).seeds(1);
            cells.push(format!("{:.2}", replay.run(|| ())?.scores()[0].area()));
        }
        table.add(group.map_or("the profile alone", Group::name), cells);
    }
    Ok(table)
}
