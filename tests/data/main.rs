//! Data files and their profiles.
#![cfg(feature = "files")]

mod arff;
mod columns;
#[cfg(feature = "cli")]
mod command;
mod kinds;
mod layout;
mod limits;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod oversized;
mod reference;
mod round_trip;
mod spectrum;
mod support;
#[cfg(all(feature = "parquet", feature = "xlsx"))]
mod typed_formats;
