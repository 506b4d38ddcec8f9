//! A task's target column, read as classes or as a quantity.

use crate::data::{Cells, Kind, MISSING, encode};
use crate::error::{Error, Result};

pub(super) enum Response {
    /// Codes from 0 in order of appearance, or [`MISSING`]; and how many there are.
    Classes(Vec<u32>, usize),
    /// NaN is missing.
    Quantity(Vec<f64>),
}

impl Response {
    pub fn new(target: &Cells, kind: Option<Kind>) -> Result<Self> {
        Ok(match (kind.unwrap_or_else(|| Kind::of(target)), target) {
            (Kind::Classification, Cells::Nominal { codes, .. }) => Self::of_codes(codes),
            (Kind::Classification, Cells::Numeric(values)) => {
                Self::classes(values.iter().map(|x| (!x.is_nan()).then(|| (x + 0.0).to_bits())))
            }
            (Kind::Regression, Cells::Numeric(values)) => Self::Quantity(values.clone()),
            (Kind::Regression, Cells::Nominal { .. }) => {
                return Err(Error::data(
                    "the target is not numbers, so this cannot be regression; \
                     make the kind classification, or name another target",
                ));
            }
        })
    }

    pub fn of_codes(codes: &[u32]) -> Self {
        Self::classes(codes.iter().map(|&code| (code != MISSING).then_some(code.into())))
    }

    fn classes(labels: impl Iterator<Item = Option<u64>>) -> Self {
        let (codes, count) = encode(labels);
        Self::Classes(codes, count)
    }

    pub fn count_classes(&self) -> usize {
        match self {
            Self::Classes(_, count) => *count,
            Self::Quantity(_) => 0,
        }
    }

    /// The rows of the commonest class over those of the rarest.
    pub fn odds(&self) -> Option<f64> {
        let Self::Classes(codes, count) = self else { return None };
        let mut rows = vec![0u32; *count];
        codes.iter().filter(|&&code| code != MISSING).for_each(|&code| rows[code as usize] += 1);
        Some(f64::from(*rows.iter().max()?) / f64::from(*rows.iter().min()?))
    }

    /// Each row's class code or quantity; NaN where it is missing.
    pub fn numbers(&self) -> Box<dyn Iterator<Item = f64> + '_> {
        match self {
            Self::Classes(codes, _) => Box::new(
                codes.iter().map(|&code| if code == MISSING { f64::NAN } else { code.into() }),
            ),
            Self::Quantity(values) => Box::new(values.iter().copied()),
        }
    }
}
