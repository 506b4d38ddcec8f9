//! What scot knows about a task's data.

use serde::{Deserialize, Serialize};
use statrs::statistics::Statistics;

use super::landmarks::Landmarks;
use super::response::Response;
use super::spectrum::spectrum;
use super::{digest, dtw};
use crate::data::{Cells, Columns, Dataset, Kind};
use crate::{Error, Result};

/// A data set's size, its PCA spectrum and, if its target is known, its landmarks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub(crate) rows: usize,
    pub(crate) classes: usize,
    pub(crate) dimension: usize,
    pub(crate) spectrum: Vec<f64>,
    /// A profile stored in a history of format 1 has neither of these.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    digest: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    target: Option<TargetProfile>,
    /// The mean variance of the numeric columns, which is 1 if they are standardised.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) variance: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct TargetProfile {
    kind: Kind,
    digest: String,
    /// A quantity's standard deviation, which is the unit of some penalties; 1 for classes.
    spread: f64,
    landmarks: Option<Landmarks>,
    /// The rows of the commonest class over those of the rarest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    odds: Option<f64>,
}

impl Profile {
    /// The version of the recipe that turns data into a spectrum.
    pub(crate) const RECIPE: u32 = 1;

    /// The profile of a data set.
    pub fn of(data: &Dataset) -> Result<Self> {
        let columns: Vec<&Cells> = data.columns.iter().map(|column| &column.cells).collect();
        let profile = Self::without_landmarks(data)?;
        Ok(match Response::of_codes(&data.labels) {
            Response::Classes(_, 0) => profile,
            response => profile.with_target(&columns, &response),
        })
    }

    /// The spectrum of a data set without its landmarks, which take most of the time on small data.
    pub fn without_landmarks(data: &Dataset) -> Result<Self> {
        let columns: Vec<&Cells> = data.columns.iter().map(|column| &column.cells).collect();
        Self::measure(&columns, data.rows())
    }

    /// The profile of feature columns held in memory, which [`Columns`] has an example of.
    /// `classes` is the number of classes, or 0 with no labels or a continuous target.
    pub fn of_columns(columns: &Columns, classes: usize) -> Result<Self> {
        Ok(Self { classes, ..Self::measure(&Vec::from_iter(&columns.cells), columns.rows()?)? })
    }

    /// The same with the target, as one more column, which finds near tasks much better.
    /// With no `kind`, categories and whole numbers with at most 30 values are classes. Rows with no
    /// target are left out.
    ///
    /// ```
    /// use scot::{Kind, Profile, data::Columns};
    ///
    /// let sizes = (0..100).map(f64::from);
    /// let prices = Columns::new().numeric(sizes.clone().map(|size| 80.0 + 2.5 * size));
    /// let profile = Profile::of_labelled(&Columns::new().numeric(sizes), &prices, None)?;
    /// assert_eq!(profile.kind(), Some(Kind::Regression));
    /// # Ok::<(), scot::Error>(())
    /// ```
    pub fn of_labelled(columns: &Columns, target: &Columns, kind: Option<Kind>) -> Result<Self> {
        let rows = columns.rows()?;
        match &target.cells[..] {
            [target] if target.rows() == rows => {
                let response = Response::new(target, kind)?;
                let known = response.numbers().enumerate().filter(|(_, value)| !value.is_nan());
                let known: Vec<usize> = known.map(|(row, _)| row).collect();
                if (1..rows).contains(&known.len()) {
                    let select = |all: &[Cells]| Columns {
                        cells: all.iter().map(|cells| cells.select_rows(&known)).collect(),
                    };
                    return Self::of_labelled(
                        &select(&columns.cells),
                        &select(std::slice::from_ref(target)),
                        kind,
                    );
                }
                let columns = Vec::from_iter(&columns.cells);
                Ok(Self::measure(&columns, rows)?.with_target(&columns, &response))
            }
            _ => Err(Error::data(format!("give the target as one column of {rows} rows"))),
        }
    }

    /// The same with any number of targets. Several labels make a class of each combination, and
    /// several quantities count by their mean.
    #[doc(hidden)]
    pub fn of_targets(columns: &Columns, targets: &[Columns], kind: Option<Kind>) -> Result<Self> {
        if let [target] = targets {
            return Self::of_labelled(columns, target, kind);
        }
        let all = Columns { cells: targets.iter().flat_map(|one| one.cells.clone()).collect() };
        let is_quantity = |cells| Kind::of(cells) == Kind::Regression;
        let are_numbers = all.cells.iter().all(|cells| matches!(cells, Cells::Numeric(_)));
        let kind = kind.unwrap_or(match are_numbers && all.cells.iter().any(is_quantity) {
            true => Kind::Regression,
            false => Kind::Classification,
        });
        let numbers = |cells| Ok(Response::new(cells, Some(kind))?.numbers().collect());
        let numbers: Vec<Vec<f64>> = all.cells.iter().map(numbers).collect::<Result<_>>()?;
        let rows = (0..all.rows()?).map(|row| numbers.iter().map(move |column| column[row]));
        let target = match kind {
            Kind::Regression => Columns::new().numeric(rows.map(Statistics::mean)),
            Kind::Classification => {
                Columns::labels(rows.map(|row| Some(Vec::from_iter(row.map(f64::to_bits)))))
            }
        };
        Self::of_labelled(columns, &target, Some(kind))
    }

    /// Has the profile of a sample stand for a table with these rows, columns and digest.
    #[doc(hidden)]
    pub fn into_sample_of(self, (rows, dimension, digest): (usize, usize, String)) -> Self {
        Self { rows, dimension, digest: Some(digest), ..self }
    }

    fn measure(columns: &[&Cells], rows: usize) -> Result<Self> {
        let (dimension, spectrum, variance) = spectrum(columns.iter().copied(), rows)?;
        let digest = Some(digest::of_features(columns));
        Ok(Self { rows, classes: 0, dimension, spectrum, digest, target: None, variance })
    }

    fn with_target(self, columns: &[&Cells], response: &Response) -> Self {
        let (kind, spread) = match response {
            Response::Classes(..) => (Kind::Classification, 1.0),
            Response::Quantity(values) => {
                (Kind::Regression, values.iter().filter(|x| !x.is_nan()).population_std_dev())
            }
        };
        let target = TargetProfile {
            kind,
            digest: digest::of_target(response),
            spread: if spread.is_normal() { spread } else { 1.0 },
            landmarks: Landmarks::of(columns, response),
            odds: response.odds(),
        };
        Self { classes: response.count_classes(), target: Some(target), ..self }
    }

    /// What the target is, if the profile tells.
    pub fn kind(&self) -> Option<Kind> {
        let by_classes = (self.classes > 0).then_some(Kind::Classification);
        self.target.as_ref().map(|target| target.kind).or(by_classes)
    }

    /// Each landmark's name, and its squared error as a share of a constant's. There are none if
    /// the target is not known or there are too few rows.
    pub fn landmark_errors(&self) -> impl Iterator<Item = (&'static str, f64)> {
        self.landmarks().into_iter().flat_map(Landmarks::errors)
    }

    pub(crate) fn spread(&self) -> f64 {
        self.target.as_ref().map_or(1.0, |target| target.spread)
    }

    /// How imbalanced the classes are: 1 if they are not, or if that is not known.
    pub(crate) fn odds(&self) -> f64 {
        self.known_odds().unwrap_or(1.0)
    }

    pub(crate) fn known_odds(&self) -> Option<f64> {
        self.target.as_ref()?.odds
    }

    pub(crate) fn landmarks(&self) -> Option<&Landmarks> {
        self.target.as_ref()?.landmarks.as_ref()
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

    /// Whether both could describe the same data, as far as each of them tells.
    pub fn same_data(&self, other: &Self) -> bool {
        let same_features = match (&self.digest, &other.digest) {
            (Some(ours), Some(theirs)) => ours == theirs,
            // The slack allows for another processor's rounding.
            _ => {
                let shape = |of: &Self| (of.rows, of.dimension, of.spectrum.len());
                shape(self) == shape(other)
                    && self.spectrum.iter().zip(&other.spectrum).all(|(a, b)| (a - b).abs() < 1e-9)
            }
        };
        let targets = self.target.as_ref().zip(other.target.as_ref());
        same_features && targets.is_none_or(|(a, b)| a.kind != b.kind || a.digest == b.digest)
    }

    /// log K, log d, log(n/d) and ρ (Bardenet et al., 2013), not yet standardised.
    pub(crate) fn descriptors(&self) -> [f64; 4] {
        let log = |count: usize| (count.max(1) as f64).ln();
        [log(self.classes), log(self.dimension), log(self.rows) - log(self.dimension), self.rho()]
    }
}
