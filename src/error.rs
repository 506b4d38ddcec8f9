//! The crate's one error type.

use std::fmt;
use std::path::Path;

/// The result of anything in scot that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for callers that react to the cause.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A search space is malformed.
    InvalidSpace,
    /// An argument or a setting makes no sense.
    InvalidArgument,
    /// A data set, a table or an imported file cannot be understood.
    InvalidData,
    /// The input is past a documented limit.
    TooLarge,
    /// No such study, task or trial.
    NotFound,
    /// The request contradicts what the history already holds.
    Conflict,
    /// The history cannot be read or written.
    Storage,
    /// A file cannot be read or written.
    Io,
    /// A model could not be fitted.
    Numerical,
}

/// An error whose message names the cause and the way out.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    is_unavailable: bool,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), is_unavailable: false }
    }

    pub(crate) fn space(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidSpace, message)
    }

    pub(crate) fn argument(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    pub(crate) fn data(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidData, message)
    }

    pub(crate) fn io(path: &Path, cause: &std::io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("{}: {cause}", path.display()))
    }

    /// Says where the error arose: a file, a line, a parameter.
    pub(crate) fn at(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    pub(crate) fn unavailable(self) -> Self {
        Self { is_unavailable: true, ..self }
    }

    /// Whether a wait for the history was ended early, so that the call may be made again.
    pub fn is_unavailable(&self) -> bool {
        self.is_unavailable
    }

    /// The class of the cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// The way out of a misspelt name: the nearest known one, or else the first few.
pub(crate) fn name_hint<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 12;
    let known: Vec<&str> = known.into_iter().collect();
    let wrong = wrong.to_lowercase();
    let nearest = known
        .iter()
        .map(|name| (strsim::jaro_winkler(&wrong, &name.to_lowercase()), name))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        None => "there are none".to_owned(),
        Some((likeness, name)) if likeness > 0.8 => format!("did you mean `{name}`?"),
        Some(_) if known.len() > LISTED => format!("use one of {}, …", known[..LISTED].join(", ")),
        Some(_) => format!("use one of {}", known.join(", ")),
    }
}

/// The one of `all` that is called `spelt` in any letter case. The error shows the name as `given`.
pub(crate) fn by_name<T: Copy>(
    kind: &str,
    all: &[T],
    name: fn(T) -> &'static str,
    given: &str,
    spelt: &str,
) -> Result<T> {
    let known = || all.iter().copied();
    known().find(|&one| name(one).eq_ignore_ascii_case(spelt.trim())).ok_or_else(|| {
        let hint = name_hint(given, known().map(name));
        Error::argument(format!("there is no {kind} `{given}`; {hint}"))
    })
}
