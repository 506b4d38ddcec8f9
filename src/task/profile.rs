//! What scot knows about a task's data.

use serde::{Deserialize, Serialize};

use super::dtw;
use super::spectrum::spectrum;
use crate::data::{Cells, Columns, Dataset, limits};
use crate::{Error, Result};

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

    /// The profile of a data set.
    pub fn of(data: &Dataset) -> Result<Self> {
        let classes = data.class_counts().into_iter().filter(|&count| count > 0).count();
        Self::measure(data.columns.iter().map(|column| &column.cells), data.rows(), classes)
    }

    /// The profile of feature columns held in memory, which [`Columns`] has an example of.
    /// `classes` is the number of classes, or 0 with no labels or a continuous target.
    pub fn of_columns(columns: &Columns, classes: usize) -> Result<Self> {
        let cells = &columns.cells;
        let rows = cells.first().map_or(0, Cells::rows);
        if rows == 0 {
            return Err(Error::data("there is nothing to profile: no columns, or no rows"));
        }
        if let Some(odd) = cells.iter().position(|column| column.rows() != rows) {
            return Err(Error::data(format!(
                "column {} has {} rows and the first has {rows}; give every column as many",
                odd + 1,
                cells[odd].rows()
            )));
        }
        limits::check_shape(rows, cells.len())?;
        Self::measure(cells.iter(), rows, classes)
    }

    fn measure<'a>(
        columns: impl Iterator<Item = &'a Cells>,
        rows: usize,
        classes: usize,
    ) -> Result<Self> {
        let (dimension, spectrum) = spectrum(columns, rows)?;
        Ok(Self { rows, classes, dimension, spectrum })
    }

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

    /// Whether both could describe the same rows. The slack allows for another processor's rounding.
    pub fn same_data(&self, other: &Self) -> bool {
        let shape = |of: &Self| (of.rows, of.dimension, of.spectrum.len());
        shape(self) == shape(other)
            && self.spectrum.iter().zip(&other.spectrum).all(|(a, b)| (a - b).abs() < 1e-9)
    }

    /// log K, log d, log(n/d) and ρ (Bardenet et al., 2013), not yet standardised.
    pub(crate) fn descriptors(&self) -> [f64; 4] {
        let log = |count: usize| (count.max(1) as f64).ln();
        [log(self.classes), log(self.dimension), log(self.rows) - log(self.dimension), self.rho()]
    }
}
