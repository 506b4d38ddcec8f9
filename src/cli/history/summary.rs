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
        // The user's own tasks come first, or the many built-in ones would hide them.
        let heaviest = |builtin| {
            let of_kind = move |past: &&Neighbour| past.task().starts_with("builtin/") == builtin;
            neighbours.iter().filter(of_kind).take(NEIGHBOURS_SHOWN)
        };
        let named: Vec<_> = (heaviest(false).chain(heaviest(true)))
            .map(|past| format!("{} ({:.0}%)", past.task(), 100.0 * past.weight()))
            .collect();
        let rest = neighbours.len() - named.len();
        let more = if rest == 0 { String::new() } else { format!(" and {rest} more") };
        lines.push(format!("  learnt from   {}{more}", named.join(", ")));
    }
    Ok(lines.iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n"))
}
