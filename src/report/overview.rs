//! The page of a whole study: a row for each task, and the progress of the newest.

use askama::Template;

use super::chart::THIRD_WIDTH;
use super::results::Results;
use super::{Report, cannot_draw, text};
use crate::error::Result;
use crate::history::StoredTask;
use crate::trial::{State, Trial};

const MOST_PLOTS: usize = 48;
/// In the dashboard.
const TASKS_PER_PAGE: usize = 100;

#[derive(Template)]
#[template(path = "overview.html")]
struct Page<'a> {
    is_live: bool,
    page: usize,
    pages: usize,
    tasks: usize,
    study: &'a str,
    better: &'static str,
    trials: usize,
    names: Vec<&'a str>,
    rows: &'a [Row],
    plots: Vec<(String, String)>,
    tasks_with_values: usize,
}

struct Row {
    name: String,
    trials: usize,
    failed: usize,
    stopped: usize,
    running: usize,
    best: Option<Trial>,
    heaviest_source: String,
}

pub(super) fn render(Report { history, study, live_page, .. }: &Report) -> Result<String> {
    let (study, all) = (history.study(study)?, history.tasks(study)?);
    let (tasks, trials) = (all.len(), all.iter().map(StoredTask::total).sum());
    let each = live_page.map_or(tasks.max(1), |_| TASKS_PER_PAGE);
    let pages = tasks.div_ceil(each).max(1);
    let page = live_page.unwrap_or(1).clamp(1, pages);
    let (mut rows, mut plots, mut tasks_with_values) = (Vec::new(), Vec::new(), 0);
    for stored in all.into_iter().rev().skip((page - 1) * each).take(each) {
        let name = stored.name().to_owned();
        rows.push(Row {
            trials: stored.total(),
            failed: stored.count(State::Failed),
            stopped: stored.count(State::Stopped),
            running: stored.count(State::Running),
            best: history.best(&study.name, &name)?,
            heaviest_source: stored
                .neighbours()
                .first()
                .map(|n| n.task.clone())
                .unwrap_or_default(),
            name: name.clone(),
        });
        if stored.count(State::Complete) == 0 {
            continue;
        }
        tasks_with_values += 1;
        if plots.len() < MOST_PLOTS {
            let results = Results::read(history, &study, stored)?;
            plots.push((name, results.progress_plot((THIRD_WIDTH, 210), 200)?));
        }
    }
    let settings = rows.iter().filter_map(|row| Some(&row.best.as_ref()?.params));
    let page = Page {
        is_live: live_page.is_some(),
        page,
        pages,
        tasks,
        study: &study.name,
        better: text::better(study.direction),
        trials,
        names: text::parameter_names(study.space(), settings),
        rows: &rows,
        plots,
        tasks_with_values,
    };
    page.render().map_err(cannot_draw)
}
