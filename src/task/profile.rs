//! What scot knows about a task's data.

use serde::{Deserialize, Serialize};

use super::dtw;

/// A data set's size and PCA spectrum.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub(crate) rows: usize,
    pub(crate) classes: usize,
    pub(crate) dimension: usize,
    pub(crate) spectrum: Vec<f64>,
}

impl Profile {
    /// The version of the recipe that turns data into a profile.
    pub(crate) const RECIPE: u32 = 1;

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of classes; 0 if the data has none.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// The number of encoded columns.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// Each principal component's share of the variance, largest first.
    pub fn spectrum(&self) -> &[f64] {
        &self.spectrum
    }

    /// The share of the dimensions that explains 95% of the variance.
    pub fn rho(&self) -> f64 {
        let mut explained = 0.0;
        let needed = self.spectrum.iter().take_while(|&&share| {
            let short = explained < 0.95;
            explained += share;
            short
        });
        needed.count() as f64 / self.dimension.max(1) as f64
    }

    /// The DTW distance between the two spectra.
    pub fn distance(&self, other: &Self) -> f64 {
        dtw::distance(&self.spectrum, &other.spectrum)
    }

    /// log K, log d, log(n/d) and ρ (Bardenet et al., 2013), not yet standardised.
    pub(crate) fn descriptors(&self) -> [f64; 4] {
        let log = |count: usize| (count.max(1) as f64).ln();
        [log(self.classes), log(self.dimension), log(self.rows) - log(self.dimension), self.rho()]
    }
}
