//! The history, the tuner on top of it, and the commands that read and write it.

#[cfg(feature = "cli")]
mod commands;
#[cfg(feature = "files")]
mod exports;
mod files;
mod formats;
mod goals;
mod identity;
#[cfg(feature = "files")]
mod imports;
#[cfg(feature = "files")]
mod manual;
#[cfg(feature = "files")]
mod other_tools;
mod outages;
mod results;
mod resume;
#[cfg(feature = "postgres")]
mod server;
mod spaces;
mod steps;
mod support;
mod tuning;
mod versions;
mod workers;
