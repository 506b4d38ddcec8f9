//! What every learner provides.

use crate::data::Dataset;
use crate::error::Result;
use crate::space::{Param, Params};

/// A learner's parameters and its training.
pub(super) struct Definition {
    pub name: &'static str,
    /// The default search space.
    pub space: fn() -> Vec<(&'static str, Param)>,
    /// Every value that makes sense, with the same conditions.
    pub limits: fn() -> Vec<(&'static str, Param)>,
    /// A value for every parameter, active or not.
    pub defaults: fn(&Dataset) -> Params,
    /// A setting, perhaps partial, in the reference tool's terms.
    pub reference: fn(&Params) -> String,
    /// Trains with a whole, checked setting on at least one row.
    pub train: fn(&Params, &Dataset) -> Result<Box<dyn Model>>,
}

pub(super) trait Model {
    /// A class for each row of `data`, which is coded as the training rows were.
    fn predict(&self, data: &Dataset) -> Vec<u32>;

    /// The predictions had training stopped after each of these numbers of iterations, which
    /// increase. A model without iterations predicts the same for all.
    fn predict_after(&self, data: &Dataset, iterations: &[usize]) -> Vec<Vec<u32>> {
        vec![self.predict(data); iterations.len()]
    }

    /// For each row, the probability of each of `data`'s classes, if the learner has any.
    fn probabilities(&self, _: &Dataset) -> Option<Vec<Vec<f64>>> {
        None
    }

    fn sizes(&self) -> Vec<(&'static str, usize)>;
}

/// A parameter whose limits make it a positive whole number.
pub(super) fn count(setting: &Params, name: &str) -> Result<usize> {
    setting.int(name).map(|number| number as usize)
}

/// The index of the largest value; the first of several.
pub(crate) fn first_largest<T: PartialOrd>(values: &[T]) -> usize {
    (1..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
}
