//! The `--history` flag.

use std::path::{Path, PathBuf};

use crate::{ErrorKind, History};

use crate::cli::output::{Failure, Outcome};

#[derive(clap::Args, Clone)]
pub struct HistoryOption {
    /// The history: a file, sqlite:///FILE or postgresql://USER@HOST/DATABASE [default: $SCOT_HISTORY, else scot/history.db in your data directory]
    #[arg(id = "history", long, value_name = "FILE|URL", global = true)]
    file: Option<PathBuf>,
}

impl HistoryOption {
    /// What `--history` named, with no password, for a hint that repeats the flag.
    pub fn given(&self) -> Option<String> {
        self.file.as_ref().map(|place| shown(place))
    }

    /// A file, or a URL that may hold a password.
    pub fn path(&self) -> Outcome<PathBuf> {
        match &self.file {
            Some(url) if History::server_of(url).is_some() => Ok(url.clone()),
            given => given
                .as_deref()
                .map_or_else(History::default_path, History::file_of)
                .map_err(Failure::usage),
        }
    }

    pub fn shown(&self) -> Outcome<String> {
        Ok(shown(&self.path()?))
    }

    /// For a command that stores something: creates the file if need be.
    pub fn open(&self) -> Outcome<History> {
        Ok(History::open(self.path()?)?)
    }

    /// For a command that needs what is stored: a missing file is an error.
    pub fn open_existing(&self) -> Outcome<History> {
        Ok(History::open_existing(self.path()?)?)
    }

    /// For a step or a result, which waits in a local file if the history is away.
    pub fn open_for_change(&self) -> Outcome<History> {
        Ok(History::open_for_change(self.path()?)?)
    }

    /// For a command that can do without: a missing file reads as an empty history.
    pub fn open_or_empty(&self) -> Outcome<History> {
        match History::open_existing(self.path()?) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(History::in_memory()),
            opened => Ok(opened?),
        }
    }
}

fn shown(place: &Path) -> String {
    History::server_of(place).unwrap_or_else(|| place.display().to_string())
}
