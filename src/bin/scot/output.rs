//! Results on stdout, messages on stderr, and the exit status.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

pub type Outcome<T = ()> = Result<T, Failure>;

/// Why a command did not finish.
#[derive(Debug)]
pub enum Failure {
    Failed(String),
    Usage(String),
    Exhausted(String),
    Interrupted,
}

impl Failure {
    pub fn exit(self) -> ExitCode {
        let (status, message) = match self {
            Self::Failed(message) => (1, message),
            Self::Usage(message) => (2, message),
            Self::Exhausted(message) => (3, message),
            Self::Interrupted => return ExitCode::from(130),
        };
        note(format_args!("error: {message}"));
        ExitCode::from(status)
    }
}

impl From<scot::Error> for Failure {
    fn from(error: scot::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

/// Prints a result and a newline. A reader that has gone away is not an error.
pub fn print(result: impl Display) -> Outcome {
    match writeln!(io::stdout().lock(), "{result}") {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Failed(format!("cannot write the result: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Prints the one JSON document of a `--json` run.
pub fn print_json(document: &serde_json::Value) -> Outcome {
    print(document)
}

/// Prints progress or advice.
pub fn note(message: impl Display) {
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(io::stderr().lock(), "{message}");
}

pub fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
}
