//! The table of a task's trials.

use serde_json::json;

use super::palette::{KINDS, kind_by_origin};
use super::results::Results;
use super::table::{Column, ROWS_A_PAGE, Row, Table, cells};
use super::{Live, links, text};
use crate::trial::{State, Trial};

pub(super) fn table(study: &str, results: &Results, live: Option<&Live>) -> Table {
    let Results { stored, space, trials, .. } = results;
    let names = text::parameter_names(space.as_ref(), trials.iter().map(Trial::params));
    let further = stored.goal.further_metrics();
    let first = stored.objectives().first().map_or("value", |first| first.name());
    let mut columns = vec![
        Column::new("trial", "Trial"),
        Column::new("state", "State"),
        Column::result(first, &results.label, results.direction),
    ];
    let of_metric = |own: &&crate::Objective| {
        Column::result(own.name(), &results.label_of(own), own.direction())
    };
    columns.extend(further.iter().map(of_metric));
    columns.extend(Column::parameters(&names, space.as_ref()));
    let rest = [("origin", "Chosen by"), ("started", "Started (UTC)"), ("time", "Seconds")];
    columns.extend(rest.map(|(name, title)| Column::new(name, title)));
    let has_failures = results.count(State::Failed) > 0;
    columns.extend(has_failures.then(|| Column::text("failure", "Failure")));
    let row = |trial: &Trial| {
        let mut own = vec![json!(trial.number), json!(results.state(trial)), json!(trial.value)];
        own.extend(further.iter().map(|metric| json!(trial.metric(metric.name()))));
        own.extend(cells(&names, Some(&trial.params)));
        own.push(json!(KINDS[kind_by_origin(trial.origin)].0));
        own.push(json!(trial.started.and_then(text::moment)));
        own.push(json!(trial.time_spent().map(|seconds| (1e3 * seconds).round() / 1e3)));
        own.extend(has_failures.then(|| json!(trial.failure)));
        Row { class: results.class(trial), cells: own }
    };
    let is_partial = live.is_some_and(|live| live.is_partial(trials.len()));
    Table {
        columns,
        is_partial,
        rows: trials
            .iter()
            .take(if is_partial { ROWS_A_PAGE } else { usize::MAX })
            .map(row)
            .collect(),
        link: live.map(|_| links::trial(study, stored.name())).unwrap_or_default(),
        hint: "Filter, as in: complete, trial>20",
        page: live.map(|live| live.page),
    }
}
