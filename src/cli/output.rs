//! Results on stdout, messages on stderr, and the exit status.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};

use crate::secret::masked;

pub const INTERRUPTED: u8 = 130;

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
    pub fn usage(error: crate::Error) -> Self {
        Self::Usage(error.to_string())
    }

    pub fn exit(self) -> u8 {
        let (status, message) = match self {
            Self::Failed(message) => (1, message),
            Self::Usage(message) => (2, message),
            Self::Exhausted(message) => (3, message),
            Self::Interrupted => return INTERRUPTED,
        };
        note(masked(&format!("error: {message}")));
        status
    }
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

/// Prints a result and a newline: exactly as it is, except on a terminal.
pub fn print(result: impl Display) -> Outcome {
    if io::stdout().is_terminal() {
        print_styled(printable(&result.to_string()))
    } else {
        print_styled(result)
    }
}

/// Prints a result whose control characters are our own. A reader that has gone is not an error.
pub fn print_styled(result: impl Display) -> Outcome {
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
    // One write, so that workers' lines do not mix. With stderr gone there is nobody to tell.
    let _ = io::stderr().write_all(printable(&format!("{message}\n")).as_bytes());
}

pub fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
}

/// Names the metrics that a history will not store.
pub fn warn_of_lost_metrics(trial: &str, result: &crate::Measurement) {
    for (name, metric) in result.metrics().iter().filter(|(_, metric)| !metric.is_finite()) {
        warn(format_args!("{trial}: the metric `{name}` was {metric}, and is left out"));
    }
}

/// Text from a file or a program, with the control characters that would steer a terminal escaped.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\n' | '\t' => printable.push(letter),
            _ if letter.is_control() => printable.extend(letter.escape_default()),
            _ => printable.push(letter),
        }
    }
    printable
}

/// One word of a command that can be pasted into a shell.
pub fn shell_word(word: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "-_./=:,@+".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// `1 trial`, `2 trials`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A number to this many significant digits.
pub fn rounded(number: f64, digits: usize) -> String {
    format!("{:?}", format!("{number:.*e}", digits - 1).parse().unwrap_or(number))
}
