//! What other tuners' states and values mean here.

use std::time::SystemTime;

use crate::error::{Error, Result, name_hint};
use crate::exchange::batch::{Batch, Cells};
use crate::space::Params;
use crate::trial::{Origin, Trial};

/// One trial as another tuner recorded it.
pub(super) struct Foreign<'a> {
    pub number: usize,
    /// Empty if the format has no states.
    pub state: &'a str,
    pub value: Option<f64>,
    pub started: Option<SystemTime>,
    pub finished: Option<SystemTime>,
    pub cells: Cells,
}

impl Foreign<'_> {
    /// Adds the trial to a task, or counts it as skipped.
    pub fn add_to(self, batch: &mut Batch, task: &str) -> Result<()> {
        let state = self.state.to_lowercase();
        // pandas writes the enum's full name if it is not converted first.
        match state.trim_start_matches("trialstate.") {
            "complete" | "completed" | "" => {
                let result = self.value.ok_or("it has no value in the imported file");
                self.keep(batch, task, result)?;
            }
            "fail" | "failed" => self.keep(batch, task, Err("it failed before it was imported"))?,
            "pruned" => batch.prune(task, self.cells),
            "running" | "waiting" => batch.skip(task, "not finished"),
            _ => {
                let hint =
                    name_hint(self.state, ["COMPLETE", "FAIL", "PRUNED", "RUNNING", "WAITING"]);
                return Err(Error::data(format!("unknown state `{}`; {hint}", self.state)));
            }
        }
        Ok(())
    }

    fn keep(self, batch: &mut Batch, task: &str, result: Result<f64, &str>) -> Result<()> {
        let Self { number, started, finished, cells, .. } = self;
        if result.is_err() && cells.iter().all(Option::is_none) {
            batch.skip(task, "failed before any parameter was chosen");
            return Ok(());
        }
        let trial = Trial::unsaved(Params::new(), Origin::User).ended(result.map_err(String::from));
        batch.push(task, Trial { number, started, finished, ..trial }, cells)
    }
}

/// Picks the value among a file's `names`: the one asked for, or else the only `candidate`.
/// `accuracy` may be asked for where the file has `value_accuracy` or `mean_test_accuracy`.
pub(super) fn value_column(
    names: &[String],
    asked: Option<&str>,
    is_candidate: impl Fn(&str) -> bool,
) -> Result<usize> {
    let candidates: Vec<usize> =
        (0..names.len()).filter(|&column| is_candidate(&names[column].to_lowercase())).collect();
    let named = || names.iter().map(String::as_str).filter(|name| !name.is_empty());
    if let Some(asked) = asked {
        let ending = format!("_{}", asked.to_lowercase());
        return (names.iter().position(|name| name == asked))
            .or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(asked)))
            .or_else(|| {
                candidates
                    .iter()
                    .copied()
                    .find(|&column| names[column].to_lowercase().ends_with(&ending))
            })
            .ok_or_else(|| {
                Error::data(format!("there is no column `{asked}`; {}", name_hint(asked, named())))
            });
    }
    let (problem, choices): (_, Vec<&str>) = match candidates[..] {
        [only] => return Ok(only),
        [] => (
            "no column is named as the trials' value",
            named().filter(|name| name.len() < 80).take(30).collect(),
        ),
        _ => (
            "there are several objectives",
            candidates.iter().map(|&column| names[column].as_str()).collect(),
        ),
    };
    Err(Error::data(format!("{problem}; choose one with --value-column: {}", choices.join(", "))))
}

/// Whether Optuna would call an objective so: `value`, `value_accuracy`, `values_0`.
pub(super) fn is_optuna_value(name: &str) -> bool {
    name == "value" || name.starts_with("value_") || name.starts_with("values_")
}
