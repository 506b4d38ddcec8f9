//! The history, the tuner on top of it, and the commands that read and write it.

#[cfg(feature = "cli")]
mod commands;
#[cfg(feature = "files")]
mod exports;
mod files;
#[cfg(feature = "files")]
mod imports;
mod resume;
mod spaces;
mod support;
mod tuning;
mod workers;
