//! What other tuners' states and values mean here.

use std::time::SystemTime;

use crate::error::{Error, Result, name_hint};
use crate::exchange::batch::{Batch, Cells};
use crate::goal::Constraint;
use crate::measurement::Measurement;
use crate::space::Params;
use crate::trial::{Origin, State, Trial};

/// What is put before the name of one of Optuna's constraints to make a metric of it.
const CONSTRAINT_PREFIX: &str = "constraint_";

/// One trial as another tuner recorded it.
#[derive(Default)]
pub(super) struct Foreign {
    pub number: usize,
    /// `None` for one that has yet to finish.
    pub state: Option<State>,
    pub value: Option<f64>,
    pub metrics: Vec<(String, f64)>,
    /// Optuna's, by their keys: a trial is feasible if none is above 0.
    pub constraints: Vec<(String, f64)>,
    pub curve: Vec<(u64, f64)>,
    pub step: Option<u64>,
    pub seconds: Option<f64>,
    pub started: Option<SystemTime>,
    pub finished: Option<SystemTime>,
    pub cells: Cells,
}

/// What the words of Optuna, W&B, MLflow, Ray, Ax, Hyperopt and people mean.
pub(super) fn read_state(word: &str) -> Result<Option<State>> {
    // pandas writes an enum's full name if it is not converted first.
    let plain = word.rsplit('.').next().unwrap_or(word).to_lowercase().replace([' ', '_', '-'], "");
    Ok(Some(match plain.as_str() {
        "complete" | "completed" | "finished" | "terminated" | "done" | "ok" | "success"
        | "succeeded" => State::Complete,
        "fail" | "failed" | "failure" | "error" | "errored" | "crashed" | "diverged" | "oom" => {
            State::Failed
        }
        "pruned" | "stopped" | "earlystopped" | "stoppedearly" => State::Stopped,
        // Whoever ended these said nothing about their settings.
        "running" | "waiting" | "pending" | "scheduled" | "queued" | "paused" | "new"
        | "killed" | "cancelled" | "canceled" | "aborted" | "preempted" | "interrupted"
        | "timeout" | "timedout" | "partial" | "incomplete" | "candidate" | "staged"
        | "dispatched" | "abandoned" | "stale" => return Ok(None),
        _ => {
            let hint = name_hint(word, ["COMPLETE", "FAIL", "PRUNED", "RUNNING", "WAITING"]);
            return Err(Error::data(format!("unknown state `{word}`; {hint}")));
        }
    }))
}

/// The constraints in one of a trial's system attributes: a list under `constraints`, or one
/// under `constraints:KEY`. `text` is JSON, or what Python prints.
pub(super) fn read_constraints(attribute: &str, text: &str) -> Vec<(String, f64)> {
    let numbers = text
        .trim_matches(['[', ']', '(', ')'])
        .split(',')
        .map(|number| number.trim().trim_matches('"').parse());
    let keyed = numbers.enumerate().filter_map(|(index, number)| {
        let key = match attribute.strip_prefix("constraints")? {
            "" => index.to_string(),
            key => key.strip_prefix(':')?.to_owned(),
        };
        Some((key, number.ok()?))
    });
    keyed.collect()
}

impl Foreign {
    /// Adds the trial to a task, or counts it as skipped.
    pub fn add_to(self, batch: &mut Batch, task: &str) -> Result<()> {
        let Self { number, started, finished, cells, mut curve, step, .. } = self;
        let result = match (self.state, self.value) {
            (None, _) => {
                batch.skip(task, "not finished");
                return Ok(());
            }
            (Some(State::Complete), Some(value)) => Measurement::new(value),
            _ if cells.iter().all(Option::is_none) => {
                batch.skip(task, "ended before any parameter was chosen");
                return Ok(());
            }
            (Some(State::Complete), None) => {
                Measurement::failed("it has no value in the imported file")
            }
            (Some(State::Stopped), partial) => {
                curve.extend(step.zip(partial));
                Measurement::stopped()
            }
            _ => Measurement::failed("it failed before it was imported"),
        };
        let is_complete = result.value().is_some();
        let mut result =
            result.with_curve(curve).with_metrics(self.metrics.into_iter().filter(|_| is_complete));
        (result.step, result.seconds) =
            (step, self.seconds.filter(|time| time.is_finite() && *time >= 0.0));
        let goal = &mut batch.task(task).details.goal;
        for (key, value) in self.constraints {
            let constraint = Constraint::at_most(format!("{CONSTRAINT_PREFIX}{key}"), 0.0);
            result = result.with_metric(constraint.name(), value);
            if !goal.constraints.contains(&constraint) {
                goal.constraints.push(constraint);
            }
        }
        let trial = Trial::unsaved(Params::new(), Origin::User).measured(result.checked()?);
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
        let is_short_for = |&column: &usize| {
            let name = names[column].to_lowercase();
            let short =
                ["value_", "values_", "mean_test_"].iter().find_map(|own| name.strip_prefix(own));
            short.unwrap_or(metric_name(&name)).eq_ignore_ascii_case(asked)
        };
        return (names.iter().position(|name| name == asked))
            .or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(asked)))
            .or_else(|| (0..names.len()).find(is_short_for))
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
    let way_out =
        if candidates.is_empty() { "" } else { "; or name each with --objective COLUMN:min" };
    Err(Error::data(format!(
        "{problem}; choose one with --value-column: {}{way_out}",
        choices.join(", ")
    )))
}

/// A column's name without what MLflow or W&B put before a metric's.
pub(super) fn metric_name(name: &str) -> &str {
    let prefixes = ["metrics.", "metrics/", "summary."];
    prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name)
}

/// Whether Optuna would call an objective so: `value`, `value_accuracy`, `values_0`.
pub(super) fn is_optuna_value(name: &str) -> bool {
    name == "value" || name.starts_with("value_") || name.starts_with("values_")
}

/// The metric that Optuna's column `values_accuracy` or `values_0` stands for, as `ScotSampler`
/// names it.
pub(super) fn optuna_metric(column: &str) -> &str {
    let named = column.split_once('_').map(|(_, name)| name);
    named.filter(|name| name.parse::<usize>().is_err()).unwrap_or(column)
}
