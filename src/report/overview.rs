//! The page of a whole study: a row for each task, and the progress of the newest.

use askama::Template;
use serde_json::json;

use super::chart::THIRD_WIDTH;
use super::ranges::{self, Range};
use super::results::Results;
use super::table::{Column, Row, Table, cells};
use super::{Live, Report, cannot_draw, links, text};
use crate::advice::Widening;
use crate::error::Result;
use crate::history::{Activity, StoredTask};
use crate::trial::{State, Trial};

const MOST_PLOTS: usize = 48;

#[derive(Template)]
#[template(path = "overview.html")]
struct Page<'a> {
    live: Option<&'a Live>,
    study: &'a str,
    better: &'static str,
    tasks: usize,
    trials: usize,
    table: Table,
    ranges: Vec<Range<'a>>,
    too_narrow: String,
    /// Each with its task's name, and how many values lie beyond its axis.
    plots: Vec<(String, String, usize)>,
    tasks_with_values: usize,
}

pub(super) fn render(Report { history, study, live, .. }: &Report) -> Result<String> {
    let (study, mut tasks) = (history.study(study)?, history.tasks(study)?);
    tasks.reverse();
    let trials = tasks.iter().map(StoredTask::total).sum();
    let is_partial = live.as_ref().is_some_and(|live| live.is_partial(trials));
    let listed = if is_partial { &tasks[..tasks.len().min(ranges::MOST_MARKS)] } else { &tasks };
    let (bests, activities) =
        (history.bests(&study, listed)?, history.read(|store| store.activities())?);
    let names = text::parameter_names(study.space(), bests.iter().flatten().map(Trial::params));
    let metrics: Vec<_> =
        tasks.iter().map(|task| task.objectives().first().map(ToString::to_string)).collect();
    let is_mixed = metrics.iter().any(|own| *own != metrics[0]);
    let shared = tasks.first().and_then(|task| task.objectives().first()).filter(|_| !is_mixed);
    let title = shared.map_or("Best value".to_owned(), |own| format!("Best {}", text::label(own)));

    let mut columns =
        vec![Column::text("task", "Task"), Column::result("value", &title, study.direction)];
    columns.extend(is_mixed.then(|| Column::new("metric", "Metric")));
    columns.extend(Column::parameters(&names, study.space()));
    columns.extend([Column::new("trials", "Trials"), Column::text("state", "Of them")]);
    columns.push(Column::text("source", "Borrowed most from"));
    let row = |((task, best), metric): ((&StoredTask, &Option<Trial>), &Option<String>)| {
        let mut own = vec![json!(task.name()), json!(best.as_ref().and_then(Trial::value))];
        own.extend(is_mixed.then(|| json!(metric)));
        own.extend(cells(&names, best.as_ref().map(Trial::params)));
        own.extend([
            json!(task.total()),
            json!(counts(task, activities.iter().find(|own| own.task == task.id))),
        ]);
        own.push(json!(task.neighbours().first().map(|past| past.task())));
        Row { class: "", cells: own }
    };
    let table = Table {
        columns,
        is_partial,
        rows: tasks.iter().zip(&bests).zip(&metrics).map(row).collect(),
        link: live.as_ref().map(|_| links::task(&study.name, "")).unwrap_or_default(),
        hint: "Search by name, or filter, as in: running, trials>20",
        page: live.as_ref().map(|live| live.page),
    };

    let with_values = || tasks.iter().filter(|task| task.count(State::Complete) > 0);
    let plot = |task: &StoredTask| {
        let results = Results::read(history, &study, task.clone())?;
        Ok((
            task.name().to_owned(),
            results.progress_plot((THIRD_WIDTH, 210), 200)?,
            results.far_off(),
        ))
    };
    let named = tasks
        .iter()
        .zip(&bests)
        .filter_map(|(task, best)| Some((task.name(), best.as_ref()?.params())));
    let page = Page {
        live: live.as_ref(),
        study: &study.name,
        better: text::better(study.direction),
        tasks: tasks.len(),
        trials,
        table,
        ranges: study
            .space()
            .map(|space| ranges::of(space, &Vec::from_iter(named)))
            .unwrap_or_default(),
        too_narrow: Widening::listed(&history.ranges_to_widen(&study.name)?),
        plots: with_values().take(MOST_PLOTS).map(plot).collect::<Result<_>>()?,
        tasks_with_values: with_values().count(),
    };
    page.render().map_err(cannot_draw)
}

/// The trials that are not complete.
fn counts(task: &StoredTask, activity: Option<&Activity>) -> Option<String> {
    let (running, interrupted) =
        activity.map_or((0, 0), |own| (own.running, own.interrupted.len()));
    let ended = [State::Stopped, State::Failed].map(|state| (task.count(state), state.name()));
    let all = [(running, "running"), (interrupted, "interrupted")].into_iter().chain(ended);
    all.filter(|own| own.0 > 0)
        .map(|(count, name)| format!("{count} {name}"))
        .reduce(|a, b| a + ", " + &b)
}
