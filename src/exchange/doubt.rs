//! What a table leaves open, for the user to settle.

use crate::error::Error;

/// Why a table is not imported as it is, and the options that scot would guess.
#[derive(Debug, Default)]
pub(crate) struct Doubt {
    /// Each thing that is unclear, as a sentence.
    pub reasons: Vec<String>,
    /// The likeliest parameters, if those are in doubt.
    pub params: Vec<String>,
    pub short_runs_are_complete: bool,
}

impl Doubt {
    /// The guess as the command's arguments.
    #[cfg(feature = "cli")]
    pub fn flags(&self) -> Vec<String> {
        // A name is found again by its words, so a line break in it need not be printed.
        let names = self.params.iter().map(|name| name.replace(char::is_control, " "));
        let names: Vec<String> = names.collect();
        let mut flags = match names.iter().any(|name| name.contains(',') || name.starts_with('-')) {
            true => names.iter().map(|name| format!("--param-column={name}")).collect(),
            false if names.is_empty() => Vec::new(),
            false => vec!["--param-column".to_owned(), names.join(",")],
        };
        flags.extend(self.short_runs_are_complete.then(|| "--short-runs-are-complete".to_owned()));
        flags
    }

    /// The refusal, with a `guess` in the caller's own language.
    pub fn refusal(&self, guess: &str) -> Error {
        let reasons = self.reasons.join(" ");
        Error::data(format!(
            "nothing was imported. {reasons} If this guess is right, use it:\n  {guess}"
        ))
    }

    /// The guess as Python's keywords and as Rust's options.
    pub fn in_code(&self) -> String {
        let (mut python, mut rust) = (Vec::new(), String::new());
        if !self.params.is_empty() {
            python.push(format!("param_columns={}", serde_json::json!(self.params)));
            rust.extend(self.params.iter().map(|name| format!(".param_column({name:?})")));
        }
        if self.short_runs_are_complete {
            python.push("short_runs_are_complete=True".to_owned());
            rust += ".short_runs_are_complete()";
        }
        format!("Python: {}\n  Rust: options{rust}", python.join(", "))
    }
}
