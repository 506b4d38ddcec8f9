//! One data file, split for tuning a built-in learner on it.

use crate::Params;
use crate::data::Dataset;
use crate::learners::{CrossValidation, Learner, Metric, holdout_split, train_and_score};
use serde::{Deserialize, Serialize};

use crate::cli::tune::args::{Args, DEFAULT_FOLDS};

/// The rows that a setting is scored on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Rows {
    Folds,
    HeldOut,
}

pub struct Problem {
    pub learner: Learner,
    metric: Metric,
    /// The rows that tuning sees.
    pub tuning: Dataset,
    pub held_out: Option<Dataset>,
    pub folds: CrossValidation,
    /// Tells this problem from any whose scores cannot be compared with its own.
    pub fingerprint: String,
}

impl Problem {
    pub fn new(data: Dataset, learner: Learner, args: &Args) -> crate::Result<Self> {
        let (tuning, held_out) = match args.holdout {
            Some(share) => holdout_split(&data, share, args.seed).map(|(a, b)| (a, Some(b)))?,
            None => (data, None),
        };
        let folds = CrossValidation::new(&tuning, args.folds, args.seed)?;
        let fingerprint = match args.folds {
            DEFAULT_FOLDS => tuning.fingerprint(),
            other => format!("{}-{other}-folds", tuning.fingerprint()),
        };
        Ok(Self { learner, metric: args.metric, tuning, held_out, folds, fingerprint })
    }

    /// A setting's score, or why it has none.
    pub fn score(&self, params: &Params, rows: Rows) -> Result<f64, String> {
        match (rows, &self.held_out) {
            (Rows::HeldOut, Some(held_out)) => {
                train_and_score(self.learner, params, &self.tuning, held_out, self.metric)
            }
            _ => self.folds.evaluate(self.learner, params).map(|scores| scores.value(self.metric)),
        }
        .map_err(|error| error.to_string())
    }
}
