//! How predictions are scored.

use std::fmt;
use std::str::FromStr;

use strum::{IntoStaticStr, VariantArray};

use crate::data::Dataset;
use crate::error::{Error, by_name};

/// A score from 0 to 1, higher being better.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Metric {
    /// The mean recall of the classes that occur among the scored rows.
    #[default]
    BalancedAccuracy,
    /// The share of rows that are classified correctly.
    Accuracy,
}

impl Metric {
    /// Every metric, the default first.
    pub const ALL: &'static [Self] = Self::VARIANTS;

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Metric {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        by_name("metric", Self::ALL, Self::name, name, &name.replace('_', "-"))
    }
}

/// Both metrics of one set of predictions.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Score {
    balanced_accuracy: f64,
    accuracy: f64,
}

impl Score {
    pub fn of(predictions: &[u32], test: &Dataset) -> Self {
        let mut classes = vec![(0.0, 0.0); test.classes.len()];
        for (&label, &predicted) in test.labels.iter().zip(predictions) {
            let (hits, rows) = &mut classes[label as usize];
            *hits += f64::from(label == predicted);
            *rows += 1.0;
        }
        classes.retain(|&(_, rows)| rows > 0.0);
        let recalls: f64 = classes.iter().map(|(hits, rows)| hits / rows).sum();
        Self {
            balanced_accuracy: recalls / classes.len() as f64,
            accuracy: classes.iter().map(|(hits, _)| hits).sum::<f64>() / test.rows() as f64,
        }
    }

    pub fn get(self, metric: Metric) -> f64 {
        match metric {
            Metric::BalancedAccuracy => self.balanced_accuracy,
            Metric::Accuracy => self.accuracy,
        }
    }
}
