//! The history, the tuner on top of it, and the commands that read and write it.

#[cfg(feature = "cli")]
mod commands;
#[cfg(feature = "files")]
mod exports;
mod files;
mod identity;
#[cfg(feature = "files")]
mod imports;
mod results;
mod resume;
mod spaces;
mod support;
mod tuning;
mod workers;
