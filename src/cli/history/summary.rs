//! A study's results as JSON and as text, for `scot tune` and `scot history show`.

use crate::{History, Neighbour, State, Trial};
use serde_json::{Value as Json, json};

use crate::cli::output::{Outcome, counted};
use crate::cli::table::{one_line, short};

const NEIGHBOURS_SHOWN: usize = 3;

/// The JSON document of some of a study's tasks.
pub fn document<'a>(
    history: &History,
    study: &str,
    tasks: impl IntoIterator<Item = &'a str>,
) -> Outcome<Json> {
    let mut document = json!({ "study": study, "direction": history.study(study)?.direction() });
    document["tasks"] =
        tasks.into_iter().map(|task| task_json(history, study, task)).collect::<Outcome<_>>()?;
    Ok(document)
}

fn task_json(history: &History, study: &str, task: &str) -> Outcome<Json> {
    let best = history.best(study, task)?;
    let mut document = json!({
        "task": task,
        "best_value": best.as_ref().and_then(Trial::value),
        "best_params": best.as_ref().map(Trial::params),
        "neighbours": history.task(study, task)?.neighbours(),
    });
    if let Some(newer) = history.newer_task(study, task)? {
        document["newer_task"] = newer.into();
    }
    document["trials"] = history.trials(study, task)?.iter().map(trial_json).collect();
    Ok(document)
}

fn trial_json(trial: &Trial) -> Json {
    let mut document = json!({
        "number": trial.number(),
        "state": trial.state(),
        "params": trial.params(),
        "value": trial.value(),
        "id": trial.id(),
        "origin": trial.origin(),
        "metrics": trial.metrics(),
        "seconds": trial.seconds(),
        "step": trial.step(),
    });
    if let Some(reason) = trial.failure() {
        document["failure"] = reason.into();
    }
    document
}

/// A few lines on one task: its counts, its best trial and the past tasks that it drew on.
pub fn text(history: &History, study: &str, task: &str) -> Outcome<String> {
    let stored = history.task(study, task)?;
    let mut heading = format!("{task}: {}", counted(stored.total(), "trial"));
    for state in [State::Failed, State::Running] {
        if stored.count(state) > 0 {
            heading += &format!(", {} {state}", stored.count(state));
        }
    }
    let mut lines = vec![heading];
    match history.best(study, task)?.and_then(|best| Some((best.value()?, best))) {
        Some((value, best)) => {
            lines.push(format!("  best value    {} (trial {})", short(value), best.number()));
            lines.push(format!("  best setting  {}", best.params()));
        }
        None if stored.count(State::Complete) > 0 => {
            lines.push("  no complete trial lies in the current space".to_owned());
        }
        None => lines.push("  no complete trial".to_owned()),
    }
    lines.extend(history.newer_task(study, task)?.map(|newer| format!("  newer task    {newer}")));
    let neighbours = stored.neighbours();
    if !neighbours.is_empty() {
        let mut agreeing: Vec<&Neighbour> =
            neighbours.iter().filter(|past| past.agreement().is_none_or(|r| r > 0.0)).collect();
        let say = |past: &Neighbour| past.weight() * past.agreement().unwrap_or(1.0);
        agreeing.sort_by(|a, b| say(b).total_cmp(&say(a)));
        // The user's own tasks come first, or the many built-in ones would hide them.
        let first = |builtin| {
            agreeing.iter().filter(move |past| past.is_builtin() == builtin).take(NEIGHBOURS_SHOWN)
        };
        let named: Vec<_> = (first(false).chain(first(true)))
            .map(|past| format!("{} ({:.0}%)", past.task(), 100.0 * past.weight()))
            .collect();
        lines.push(match (named.join(", "), neighbours.len() - named.len()) {
            _ if named.is_empty() => {
                let (heaviest, percent) = (neighbours[0].task(), 100.0 * neighbours[0].weight());
                format!("  learnt from   its own results; no past task agreed, not even {heaviest} ({percent:.0}%)")
            }
            (named, 0) => format!("  learnt from   {named}"),
            (named, rest) => format!("  learnt from   {named} and {rest} more"),
        });
    }
    Ok(lines.iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n"))
}
