//! How the built-in memory's scores are measured, so that new scores can be compared with them.

use std::path::Path;

use scot::Profile;
use scot::data::{Dataset, ReadOptions};
use scot::learners::{CrossValidation, holdout_split};

const MOST_ROWS: usize = 2_000;
const FOLDS: usize = 5;

/// After the defaults, this many of the SVM's and the tree's settings cover the whole space evenly.
pub const UNIFORM_SETTINGS: usize = 64;

/// The rows of a data set that are measured: all, or a stratified sample of a large one.
pub struct Sample {
    pub profile: Profile,
    pub folds: CrossValidation,
}

impl Sample {
    pub fn read(path: &Path) -> scot::Result<Self> {
        let mut data = Dataset::read(path, &ReadOptions::new())?;
        if data.rows() > MOST_ROWS {
            data = holdout_split(&data, 1.0 - MOST_ROWS as f64 / data.rows() as f64, 0)?.0;
        }
        Ok(Self { profile: Profile::of(&data)?, folds: CrossValidation::new(&data, FOLDS, 0)? })
    }
}
