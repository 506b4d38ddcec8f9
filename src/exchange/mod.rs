//! Imports from other tuners, and an export that reads back whole.
//!
//! ```
//! use scot::exchange::{Import, ImportOptions, export};
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("runs.csv");
//! std::fs::write(&path, "task,depth,loss\nwine,3,0.21\nwine,8,0.17\n").unwrap();
//! let history = scot::History::in_memory();
//! let report = Import::read(&path, &ImportOptions::new().study("tree"))?.store(&history)?;
//! assert_eq!(report.tasks()[0].complete(), 2);
//!
//! let mut csv = Vec::new();
//! export(&history, Some("tree"), None, &mut csv)?;
//! # Ok::<(), scot::Error>(())
//! ```

mod batch;
mod cell;
mod conform;
mod details;
mod doubt;
mod export;
mod import;
mod infer;
mod merge;
mod options;
mod placement;
mod read;
mod report;
mod spaces;

pub use export::{export, export_to_file};
pub use import::Import;
pub use options::ImportOptions;
pub use report::{ImportReport, ImportedTask};

#[cfg(feature = "cli")]
pub(crate) use read::optuna_json::quote_non_finite;
#[cfg(feature = "replay")]
pub(crate) use read::replay::read_features;
