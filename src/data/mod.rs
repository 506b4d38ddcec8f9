//! Data sets, and the readers of their files.

mod columns;
mod dataset;
#[cfg(feature = "files")]
mod gauge;
mod kind;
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
pub use dataset::Dataset;
#[doc(hidden)]
pub use dataset::{ColumnKind, ColumnSummary, Reading};
pub use kind::Kind;
#[cfg(feature = "files")]
pub use options::ReadOptions;

pub(crate) use columns::{Cells, MISSING, encode, range};
#[cfg(feature = "files")]
pub(crate) use dataset::Column;
#[cfg(feature = "learners")]
pub(crate) use read::Unlabelled;
#[cfg(feature = "files")]
pub(crate) use sheet::{Numbers, Row, Sheet, is_missing};
