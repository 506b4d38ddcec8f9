//! Classification data sets, and the readers of their files.

mod dataset;

pub use dataset::Dataset;

pub(crate) use dataset::{Cells, Column, MISSING};
