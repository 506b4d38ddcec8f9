//! The page of a whole study: a row for each task, and the progress of the newest.

use askama::Template;

use super::chart::THIRD_WIDTH;
use super::results::Results;
use super::{cannot_draw, text};
use crate::error::Result;
use crate::history::History;
use crate::trial::{State, Trial};

const MOST_PLOTS: usize = 48;

#[derive(Template)]
#[template(path = "overview.html")]
struct Page<'a> {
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
    running: usize,
    best: Option<Trial>,
    heaviest_lender: String,
}

pub(super) fn render(history: &History, study: &str) -> Result<String> {
    let study = history.study(study)?;
    let (mut rows, mut plots, mut tasks_with_values) = (Vec::new(), Vec::new(), 0);
    for stored in history.tasks(&study.name)?.into_iter().rev() {
        let name = stored.name().to_owned();
        rows.push(Row {
            trials: stored.total(),
            failed: stored.count(State::Failed),
            running: stored.count(State::Running),
            best: history.best(&study.name, &name)?,
            heaviest_lender: stored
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
        study: &study.name,
        better: text::better(study.direction),
        trials: rows.iter().map(|row| row.trials).sum(),
        names: text::parameter_names(study.space(), settings),
        rows: &rows,
        plots,
        tasks_with_values,
    };
    page.render().map_err(cannot_draw)
}
