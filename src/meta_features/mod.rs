//! The 86 conventional meta-features that Horváth, Mantovani and de Carvalho (2021) set against PCA
//! spectra. The definitions follow the R packages mfe and ECoL, and Ho and Basu (2002).
//!
//! ```
//! use scot::data::{Dataset, ReadOptions};
//! use scot::meta_features::{Group, MetaFeatures};
//!
//! let data = Dataset::read("examples/data/penguins.csv", &ReadOptions::new().target("species"))?;
//! let features = MetaFeatures::of(&data, Group::ALL);
//! assert_eq!(features.iter().count(), 86);
//! assert_eq!(features.get("simple.classes"), Some(3.0));
//! # Ok::<(), scot::Error>(())
//! ```

mod complexity;
mod information;
mod landmarking;
mod linearity;
mod model;
mod neighbours;
mod network;
mod sample;
mod simple;
mod statistical;

use std::fmt;
use std::str::FromStr;
use std::time::Instant;

use strum::{IntoStaticStr, VariantArray};

use crate::data::Dataset;
use crate::error::{Error, by_name};
use sample::Sample;

/// Every measure but the simple ones is taken on a stratified sample of at most this many rows,
const MOST_ROWS: usize = 20_000;
/// and those that compare every two rows on one of this many.
const MOST_PAIRED_ROWS: usize = 2_000;

/// Names without their group, each with a value that is NaN where it is undefined.
type Measures = Vec<(String, f64)>;

/// A family of meta-features.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Group {
    /// Counts of rows, columns, categories and classes.
    Simple,
    /// Skewness, kurtosis and correlations.
    Statistical,
    /// Entropies and mutual information.
    Information,
    /// The accuracies of quick learners.
    Landmarking,
    /// The shape of a decision tree.
    Model,
    /// The milliseconds that those learners take, which differ from run to run.
    Time,
    /// How far the classes overlap.
    Complexity,
    /// The graph that joins each row to its nearest ones of the same class.
    Network,
}

impl Group {
    /// Every group.
    pub const ALL: &'static [Self] = Self::VARIANTS;

    /// What the names of its meta-features start with.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Group {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        by_name("group of meta-features", Self::ALL, Self::name, name, name)
    }
}

/// Some groups of one data set's meta-features.
#[derive(Debug, Clone, PartialEq)]
pub struct MetaFeatures(Vec<(String, Option<f64>)>);

impl MetaFeatures {
    /// Measures these groups. Samples are seeded, so all but the times come out the same every time.
    pub fn of(data: &Dataset, groups: &[Group]) -> Self {
        let sample = std::cell::LazyCell::new(|| Sample::of(data, MOST_ROWS));
        let paired = std::cell::LazyCell::new(|| Sample::of(data, MOST_PAIRED_ROWS));
        let mut all = Vec::new();
        for &group in Group::ALL.iter().filter(|group| groups.contains(group)) {
            let measures = match group {
                Group::Simple => simple::measure(data),
                Group::Statistical => statistical::measure(&sample),
                Group::Information => information::measure(&sample),
                Group::Landmarking => landmarking::measure(&sample, &paired),
                Group::Model => model::measure(&sample),
                Group::Time => {
                    let (sample, paired) = (&*sample, &*paired);
                    named([
                        ("tree_time", milliseconds(|| model::measure(sample))),
                        ("naive_bayes_time", milliseconds(|| landmarking::naive_bayes(sample))),
                        ("lda_time", milliseconds(|| landmarking::lda(sample))),
                        ("stump_time", milliseconds(|| landmarking::stumps(sample))),
                        ("nn_time", milliseconds(|| landmarking::nearest_neighbour(paired))),
                    ])
                }
                Group::Complexity => complexity::measure(&paired, data),
                Group::Network => network::measure(&paired),
            };
            let defined = |(name, value): (String, f64)| {
                (format!("{group}.{name}"), value.is_finite().then_some(value))
            };
            all.extend(measures.into_iter().map(defined));
        }
        Self(all)
    }

    /// Each name, such as `simple.classes`, with its value if that is defined.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Option<f64>)> {
        self.0.iter().map(|(name, value)| (name.as_str(), *value))
    }

    /// One value, if it was measured and is defined.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.iter().find(|(own, _)| *own == name)?.1
    }
}

fn milliseconds<T>(work: impl FnOnce() -> T) -> f64 {
    let began = Instant::now();
    std::hint::black_box(work());
    1e3 * began.elapsed().as_secs_f64()
}

fn named<const N: usize>(values: [(&str, f64); N]) -> Measures {
    values.map(|(name, value)| (name.to_owned(), value)).to_vec()
}

/// The mean of those that are defined.
fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let defined = values.into_iter().filter(|value| value.is_finite());
    let (sum, count) = defined.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// `NAME_min`, `NAME_max`, `NAME_mean` and `NAME_sd`. One value has a deviation of 0.
fn summary(name: &str, values: &[f64]) -> Measures {
    let (all, centre) = (|| values.iter().copied(), mean(values.iter().copied()));
    let squares: f64 = all().map(|value| (value - centre).powi(2)).sum();
    let deviation = if values.is_empty() {
        f64::NAN
    } else {
        (squares / (values.len() - 1).max(1) as f64).sqrt()
    };
    let (low, high) = (all().fold(f64::NAN, f64::min), all().fold(f64::NAN, f64::max));
    [("min", low), ("max", high), ("mean", centre), ("sd", deviation)]
        .map(|(end, value)| (format!("{name}_{end}"), value))
        .to_vec()
}
