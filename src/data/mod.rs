//! Classification data sets, and the readers of their files.

mod columns;
mod dataset;
#[cfg(feature = "files")]
mod gauge;
pub(crate) mod limits;
#[cfg(feature = "files")]
mod names;
#[cfg(feature = "files")]
mod options;
#[cfg(feature = "files")]
mod read;
#[cfg(feature = "files")]
mod sheet;
#[cfg(feature = "files")]
mod source;

pub use columns::Columns;
pub use dataset::{ColumnKind, ColumnSummary, Dataset, Reading};
#[cfg(feature = "files")]
pub use options::ReadOptions;

pub(crate) use columns::{Cells, MISSING, range};
#[cfg(feature = "files")]
pub(crate) use dataset::Column;
#[cfg(feature = "files")]
pub(crate) use sheet::{Numbers, Row, Sheet, is_missing};
