//! What the parser of each format hands over.

use super::collector::Collector;
use super::notation::Notation;
use super::plan::Plan;
use crate::data::options::Treatment;
use crate::data::{Cells, Numbers};
use crate::{Error, Result};

/// A file's columns, as its parser found them.
pub(super) struct Parsed {
    pub names: Vec<String>,
    /// The columns that the header leaves without a name.
    pub unnamed: Vec<bool>,
    pub columns: Vec<Contents>,
    pub plan: Plan,
    /// Each row's line.
    pub lines: Vec<usize>,
    pub numbers: Numbers,
    /// Whether spellings such as `None` and `-` can mean a missing value.
    pub usual_missing: bool,
    /// Whether a column that the file lacks is all zeros, as in LIBSVM's format.
    #[cfg_attr(
        not(feature = "learners"),
        expect(dead_code, reason = "only new rows can lack one")
    )]
    pub is_sparse: bool,
    pub warnings: Vec<String>,
}

pub(super) enum Contents {
    /// The format says what type the column has.
    Declared(Cells),
    Untyped(Collector),
    /// With the reason.
    #[cfg_attr(not(feature = "parquet"), expect(dead_code, reason = "only Parquet has any"))]
    Unreadable(&'static str),
}

impl Parsed {
    /// The column that was named, or else the last that is neither ignored nor a stray separator's.
    pub fn target(&self) -> Result<usize> {
        let is_padding = |index: usize| {
            let made_up = self.names[index] == format!("V{}", index + 1);
            made_up
                && matches!(&self.columns[index], Contents::Untyped(column) if column.is_empty())
        };
        let ignored = |index: usize| {
            self.plan.treatments[index] == Some(Treatment::Ignore)
                || matches!(self.columns[index], Contents::Unreadable(_))
        };
        let last = || (0..self.names.len()).rfind(|&index| !ignored(index) && !is_padding(index));
        let target = self.plan.target.or_else(last);
        target.ok_or_else(|| {
            Error::argument("every column is ignored or empty; keep a target and a feature")
        })
    }
}

impl Contents {
    pub fn notation(&self) -> Option<&Notation> {
        match self {
            Self::Untyped(column) => Some(&column.notation),
            _ => None,
        }
    }
}
