//! The `--history` flag.

use std::path::PathBuf;

use crate::{ErrorKind, History};

use crate::cli::output::{Failure, Outcome};

#[derive(clap::Args, Clone)]
pub struct HistoryOption {
    /// The history: a file or sqlite:///FILE [default: $SCOT_HISTORY, else scot/history.db in your data directory]
    #[arg(id = "history", long, value_name = "FILE", global = true)]
    file: Option<PathBuf>,
}

impl HistoryOption {
    /// The file that `--history` named, for a hint that repeats the flag.
    pub fn given(&self) -> Option<&PathBuf> {
        self.file.as_ref()
    }

    pub fn path(&self) -> Outcome<PathBuf> {
        self.file
            .as_deref()
            .map_or_else(History::default_path, History::file_of)
            .map_err(Failure::usage)
    }

    /// For a command that stores something: creates the file if need be.
    pub fn open(&self) -> Outcome<History> {
        Ok(History::open(self.path()?)?)
    }

    /// For a command that needs what is stored: a missing file is an error.
    pub fn open_existing(&self) -> Outcome<History> {
        Ok(History::open_existing(self.path()?)?)
    }

    /// For a command that can do without: a missing file reads as an empty history.
    pub fn open_or_empty(&self) -> Outcome<History> {
        match History::open_existing(self.path()?) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(History::in_memory()),
            opened => Ok(opened?),
        }
    }
}
