//! The ways of Horváth, Mantovani and de Carvalho (2021) to tell how near two data sets are.

use std::fmt;
use std::num::NonZeroU16;
use std::str::FromStr;

use strum::{IntoStaticStr, VariantArray};

use crate::error::{Error, by_name};
use crate::task::Profile;

/// Shares of the variance that differ by less than this differ by rounding.
const ROUNDING: f64 = 1e-9;

/// How two PCA spectra are compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Comparison {
    /// Whole, by dynamic time warping.
    Dtw,
    /// By how many components have a share in each of this many equal intervals.
    Histogram(NonZeroU16, Similarity),
    /// By how many components it takes to explain each of this many equal steps of the variance.
    CutPoints(NonZeroU16, Similarity),
}

impl Comparison {
    /// Smaller is nearer; see [`Similarity::distance`].
    pub fn distance(self, a: &Profile, b: &Profile) -> f64 {
        let spectra = [a.spectrum(), b.spectrum()];
        let ([a, b], similarity) = match self {
            Self::Dtw => return a.distance(b),
            Self::Histogram(bins, by) => (spectra.map(|own| histogram(own, bins.get().into())), by),
            Self::CutPoints(bins, by) => {
                (spectra.map(|own| cut_points(own, bins.get().into())), by)
            }
        };
        similarity.distance(&a, &b)
    }
}

/// Bin i counts the shares in ((i − 1)/b, i/b].
fn histogram(spectrum: &[f64], bins: usize) -> Vec<f64> {
    let mut counts = vec![0.0; bins];
    for share in spectrum.iter().filter(|&&share| share > ROUNDING) {
        counts[(((share - ROUNDING) * bins as f64) as usize).min(bins - 1)] += 1.0;
    }
    counts
}

/// Entry i is the first component, from 1, at which the cumulative share reaches i/b.
fn cut_points(spectrum: &[f64], bins: usize) -> Vec<f64> {
    let (mut components, mut explained) = (0, 0.0);
    let cut = |bin: usize| {
        while components < spectrum.len() && explained < bin as f64 / bins as f64 - ROUNDING {
            explained += spectrum[components];
            components += 1;
        }
        components as f64
    };
    (1..=bins).map(cut).collect()
}

/// How two vectors of one length are compared.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Similarity {
    /// Euclidean distance.
    #[default]
    Euclidean,
    /// The inner product.
    InnerProduct,
    /// The cosine of their angle; 0 if one is all zeros.
    Cosine,
    /// Pearson's correlation; 0 if one is constant.
    Pearson,
}

impl Similarity {
    /// Every measure, the default first.
    pub const ALL: &'static [Self] = Self::VARIANTS;

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Smaller is nearer: the Euclidean distance, or any other measure with its sign changed.
    ///
    /// ```
    /// use scot::memory::Similarity;
    /// assert_eq!(Similarity::Euclidean.distance(&[1.0, 1.0], &[4.0, 5.0]), 5.0);
    /// assert_eq!(Similarity::InnerProduct.distance(&[1.0, 1.0], &[4.0, 5.0]), -9.0);
    /// ```
    pub fn distance(self, a: &[f64], b: &[f64]) -> f64 {
        match self {
            Self::Euclidean => a.iter().zip(b).map(|(x, y)| (x - y).powi(2)).sum::<f64>().sqrt(),
            Self::InnerProduct => -dot(a, b),
            Self::Cosine => -cosine(a, b),
            Self::Pearson => -cosine(&centred(a), &centred(b)),
        }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(x, y)| x * y).sum()
}

fn cosine(a: &[f64], b: &[f64]) -> f64 {
    let lengths = (dot(a, a) * dot(b, b)).sqrt();
    if lengths > 0.0 { dot(a, b) / lengths } else { 0.0 }
}

fn centred(vector: &[f64]) -> Vec<f64> {
    let mean = vector.iter().sum::<f64>() / vector.len() as f64;
    vector.iter().map(|x| x - mean).collect()
}

impl fmt::Display for Similarity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Similarity {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        by_name("similarity", Self::ALL, Self::name, name, &name.trim().replace(['_', ' '], "-"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPECTRUM: [f64; 5] = [0.5, 0.3, 0.1, 0.1, 0.0];

    #[test]
    fn a_share_on_a_boundary_counts_in_the_lower_bin_and_zero_in_none() {
        assert_eq!(histogram(&SPECTRUM, 10), [2., 0., 1., 0., 1., 0., 0., 0., 0., 0.]);
        assert_eq!(histogram(&SPECTRUM, 2), [4., 0.]);
        assert_eq!(histogram(&[1.0], 4), [0., 0., 0., 1.]);
    }

    #[test]
    fn a_cut_point_is_reached_despite_rounding() {
        assert_eq!(cut_points(&SPECTRUM, 10), [1., 1., 1., 1., 1., 2., 2., 2., 3., 4.]);
        assert_eq!(cut_points(&[0.1; 10], 5), [2., 4., 6., 8., 10.]);
    }

    #[test]
    fn cosine_ignores_scale_and_pearson_also_a_shift() {
        let (a, scaled, shifted) = ([1.0, 2.0, 2.0], [3.0, 6.0, 6.0], [0.0, 1.0, 1.0]);
        assert_eq!(Similarity::Cosine.distance(&a, &scaled), -1.0);
        let cosine = 4.0 / (3.0 * 2f64.sqrt());
        assert!((Similarity::Cosine.distance(&a, &shifted) + cosine).abs() < 1e-12);
        assert!((Similarity::Pearson.distance(&a, &shifted) + 1.0).abs() < 1e-12);
        assert_eq!(Similarity::Pearson.distance(&a, &[7.0; 3]), 0.0);
    }
}
