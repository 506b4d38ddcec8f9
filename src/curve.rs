//! A trial's values by step.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// A longer curve is thinned when its trial ends.
const MOST_STEPS: usize = 10_000;

/// In rising order of the steps, none of them twice. A value that was not finite is `None`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<(u64, Option<f64>)>")]
pub(crate) struct Curve(Vec<(u64, Option<f64>)>);

impl From<Vec<(u64, Option<f64>)>> for Curve {
    fn from(points: Vec<(u64, Option<f64>)>) -> Self {
        points.into_iter().map(|(step, value)| (step, value.unwrap_or(f64::NAN))).collect()
    }
}

/// Of the values for one step, the last counts.
impl FromIterator<(u64, f64)> for Curve {
    fn from_iter<I: IntoIterator<Item = (u64, f64)>>(points: I) -> Self {
        let finite = |(step, value): (u64, f64)| (step, value.is_finite().then_some(value));
        let mut points: Vec<_> = points.into_iter().map(finite).collect();
        points.reverse();
        points.sort_by_key(|(step, _)| *step);
        points.dedup_by_key(|(step, _)| *step);
        Self(points)
    }
}

impl Curve {
    pub fn points(&self) -> &[(u64, Option<f64>)] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn last_step(&self) -> Option<u64> {
        self.0.last().map(|(step, _)| *step)
    }

    /// This curve with the steps of a later one, evenly thinned if there are too many.
    pub fn merged(&self, later: Self) -> Self {
        let Self(all) = [self.0.clone(), later.0].concat().into();
        let (count, kept) = (all.len(), all.len().min(MOST_STEPS));
        Self((0..kept).map(|index| all[index * (count - 1) / (kept - 1).max(1)]).collect())
    }
}

/// The history keeps steps as signed numbers.
pub(crate) fn check_step(step: u64) -> Result<i64> {
    i64::try_from(step)
        .map_err(|_| Error::argument(format!("a step is at most {}, not {step}", i64::MAX)))
}
