//! A study's results as JSON and as text, for `scot tune` and `scot history show`.

use std::collections::BTreeSet;

use crate::{Estimate, History, Neighbour, State, StoredTask, Trial, Widening};
use serde_json::{Value as Json, json};

use crate::cli::output::{Outcome, counted};
use crate::cli::table::{one_line, short};

const NEIGHBOURS_SHOWN: usize = 3;
const FRONT_SHOWN: usize = 12;

/// The JSON document of some of a study's tasks.
pub fn document<'a>(
    history: &History,
    study: &str,
    tasks: impl IntoIterator<Item = &'a str>,
) -> Outcome<Json> {
    let mut document = json!({ "study": study, "direction": history.study(study)?.direction() });
    document["tasks"] =
        tasks.into_iter().map(|task| task_json(history, study, task)).collect::<Outcome<_>>()?;
    document["advice"] = json!({ "widen": history.ranges_to_widen(study)? });
    Ok(document)
}

/// A line on the ranges that are too narrow for most of a study's tasks, if any is.
pub fn about_ranges(history: &History, study: &str) -> Outcome<Option<String>> {
    let ends = Some(history.ranges_to_widen(study)?).filter(|ends| !ends.is_empty());
    let line = |ends: Vec<_>| {
        format!("Most tasks of `{study}` have their best at {}.", Widening::listed(&ends))
    };
    Ok(ends.map(|ends| one_line(&line(ends))))
}

fn task_json(history: &History, study: &str, task: &str) -> Outcome<Json> {
    let (best, stored) = (history.best(study, task)?, history.task(study, task)?);
    let mut document = json!({
        "task": stored.name(),
        "best_value": best.as_ref().and_then(Trial::value),
        "best_params": best.as_ref().map(Trial::params),
        "neighbours": stored.neighbours(),
        "front": history.front(study, task)?.iter().map(Trial::number).collect::<BTreeSet<_>>(),
        "advice": history.advice(study, task)?,
    });
    if let Some(estimate) = best.as_ref().and_then(Trial::estimate) {
        document["estimate"] = json!(estimate);
    }
    if stored.objectives().len() + stored.constraints().len() > 0 {
        document["objectives"] = stored.objectives().iter().map(ToString::to_string).collect();
        document["constraints"] = stored.constraints().iter().map(ToString::to_string).collect();
    }
    if let Some(nearest) = history.nearest_infeasible(study, task)? {
        document["nearest_infeasible"] = nearest.number().into();
    }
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
        "repeat": trial.repeat(),
        "metrics": trial.metrics(),
        "seconds": trial.seconds(),
        "step": trial.step(),
    });
    if !trial.curve().is_empty() {
        document["curve"] = json!(trial.curve());
    }
    if let Some(dir) = trial.dir() {
        document["dir"] = dir.to_string_lossy().into();
    }
    if trial.check.is_some() {
        document["unchecked"] = true.into();
    }
    if let Some(reason) = trial.failure() {
        document["failure"] = reason.into();
    }
    document
}

/// A trial's number, the metrics that its task's goal names, and its setting.
fn by_goal(task: &StoredTask, trial: &Trial) -> String {
    let metric = |name| Some(format!("{name} {}", short(trial.metric(name)?)));
    let metrics: Vec<_> = task.goal.names().into_iter().filter_map(metric).collect();
    format!("trial {}: {}  {}", trial.number(), metrics.join(", "), trial.params())
}

/// Nothing for one objective and no constraint. A long front is thinned, and keeps its ends.
fn front_lines(task: &StoredTask, front: &[Trial]) -> Vec<String> {
    if task.objectives().len() < 2 {
        let best = front.first().filter(|_| !task.constraints().is_empty());
        return Vec::from_iter(best.map(|best| format!("  feasible      {}", by_goal(task, best))));
    }
    let shown = front.len().min(FRONT_SHOWN);
    let rest =
        if shown < front.len() { format!(", of which {shown} follow") } else { String::new() };
    let member = |index: usize| &front[index * (front.len() - 1) / (shown - 1).max(1)];
    let members = (0..shown).map(|index| format!("    {}", by_goal(task, member(index))));
    std::iter::once(format!("  front         {}{rest}", counted(front.len(), "trial")))
        .chain(members)
        .collect()
}

/// A few lines on one task: its counts, its best trial and the past tasks that it drew on.
pub fn text(history: &History, study: &str, task: &str) -> Outcome<String> {
    let stored = history.task(study, task)?;
    let mut heading = format!("{}: {}", stored.name(), counted(stored.total(), "trial"));
    for state in [State::Stopped, State::Failed, State::Running] {
        if stored.count(state) > 0 {
            heading += &format!(", {} {state}", stored.count(state));
        }
    }
    let mut lines = vec![heading];
    let nearest = history.nearest_infeasible(study, task)?;
    match history.best(study, task)?.and_then(|best| Some((best.value()?, best))) {
        Some((value, best)) => {
            lines.push(format!("  best value    {} (trial {})", short(value), best.number()));
            lines.extend(best.estimate().map(|Estimate { low, high, runs, .. }| {
                let (low, high, runs) = (short(low), short(high), counted(runs, "run"));
                format!("  estimate      from {runs} and the model; 90% interval {low} to {high}")
            }));
            lines.push(format!("  best setting  {}", best.params()));
            lines.extend(best.dir().map(|dir| format!("  its folder    {}", dir.display())));
            lines.extend(front_lines(&stored, &history.front(study, task)?));
        }
        None if nearest.is_some() => {
            let bounds: Vec<_> = stored.constraints().iter().map(ToString::to_string).collect();
            lines.push(format!("  no trial is feasible under {}", bounds.join(", ")));
            lines.extend(
                nearest.map(|trial| format!("  nearest       {}", by_goal(&stored, &trial))),
            );
        }
        None if stored.count(State::Complete) > 0 && !stored.constraints().is_empty() => {
            lines.push(
                "  no trial is feasible: none in this space has the constraints' metrics"
                    .to_owned(),
            );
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
    if stored.count(State::Complete) > 0 {
        let advice = history.advice(study, task)?.lines();
        lines.extend(advice.iter().map(|(label, text)| format!("  {label:14}{text}")));
    }
    Ok(lines.iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n"))
}
