//! Whether a task's target is classes or a quantity.

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Cells;
use crate::error::{Error, Result, by_name};

const MOST_NUMBERED_CLASSES: usize = 30;

/// What a task's target is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// Classes.
    Classification,
    /// A quantity.
    Regression,
}

impl Kind {
    /// Text, switches and whole numbers with at most 30 values are classes.
    pub(crate) fn of(target: &Cells) -> Self {
        let Cells::Numeric(values) = target else { return Self::Classification };
        let mut seen = HashSet::new();
        let is_class = |value: &f64| {
            seen.insert((value + 0.0).to_bits());
            value.fract() == 0.0 && seen.len() <= MOST_NUMBERED_CLASSES
        };
        let are_classes = values.iter().filter(|value| !value.is_nan()).all(is_class);
        if are_classes { Self::Classification } else { Self::Regression }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Classification => "classification",
            Self::Regression => "regression",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        by_name("kind", &[Self::Classification, Self::Regression], Self::name, name, name)
    }
}
