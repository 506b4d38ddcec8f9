//! The page of one task.

use askama::Template;

use super::borrowed::{self, SourceRow};
use super::chart::HALF_WIDTH;
use super::palette::{KINDS, kind_by_origin};
use super::parameters::{self, ParameterPlot};
use super::results::{Results, time_taken};
use super::surface::{self, Surface};
use super::{Report, cannot_draw, text};
use crate::error::Result;
use crate::strategy::{Explanation, Snapshot};
use crate::task::Task;
use crate::trial::{State, Trial};
use crate::tuner::Inspection;

const LENDERS_IN_VIEW: usize = 8;

#[derive(Template)]
#[template(path = "task.html")]
struct Page<'a> {
    study: &'a str,
    results: &'a Results,
    /// Labels and ways to write the best setting.
    spellings: Vec<(String, String)>,
    progress: Option<String>,
    parameters: Vec<ParameterPlot>,
    importance: Option<String>,
    surface: Option<Surface>,
    sources: Vec<SourceRow>,
    lighter_lenders: Vec<SourceRow>,
    spectra: Option<String>,
    names: Vec<&'a str>,
}

pub(super) fn render(report: &Report, task: &str) -> Result<String> {
    let study = report.history.study(&report.study)?;
    let results = &Results::read(&report.history, &study, report.history.task(&study.name, task)?)?;
    let (model, past) = explain(report, results)?;
    let has_values = results.count(State::Complete) > 0;

    let fitted = model.as_ref().filter(|_| results.has_ranking());
    let importances = fitted.map(Explanation::importances).unwrap_or_default();
    let ranked = results.space.as_ref().map_or(Vec::new(), |s| parameters::ranked(s, &importances));
    let telling = fitted.filter(|_| ranked.len() > 1 && ranked[0].1 > 0.0);
    let mut sources = borrowed::sources(&results.stored, &past, model.as_ref());
    let lighter_lenders = sources.split_off(sources.len().min(LENDERS_IN_VIEW));

    let page = Page {
        study: &study.name,
        results,
        spellings: results.best.iter().map(as_json).chain(report.spellings.clone()).collect(),
        progress: has_values
            .then(|| results.progress_plot((HALF_WIDTH, 290), 2_000))
            .transpose()?,
        parameters: parameters::value_plots(results, if has_values { &ranked } else { &[] })?,
        importance: telling.map(|_| parameters::importance_plot(&ranked)).transpose()?,
        surface: match (telling, &results.space) {
            (Some(model), Some(space)) => surface::plot(results, space, &ranked, model)?,
            _ => None,
        },
        sources,
        lighter_lenders,
        spectra: borrowed::spectra_plot(&results.stored, &past)?,
        names: text::parameter_names(
            results.space.as_ref(),
            results.trials.iter().map(Trial::params),
        ),
    };
    page.render().map_err(cannot_draw)
}

/// The model of the task and the past tasks that it drew on. Later ones lent it nothing.
fn explain(report: &Report, results: &Results) -> Result<(Option<Explanation>, Vec<Task>)> {
    let Some(space) = &results.space else { return Ok((None, Vec::new())) };
    let Inspection { target, mut past } = Inspection::of(
        &report.history,
        &report.study,
        results.stored.name(),
        space,
        report.memory.as_ref(),
    )?;
    let neighbours = results.stored.neighbours();
    past.retain(|observations| {
        neighbours.iter().any(|source| source.task == observations.task.name)
    });
    let snapshot = Snapshot { target: &target, past: &past, number: results.trials.len() };
    let model = results.has_ranking().then(|| Explanation::fit(space, snapshot)).transpose()?;
    Ok((model, past.iter().map(|observations| observations.task.clone()).collect()))
}

fn as_json(best: &Trial) -> (String, String) {
    ("JSON".to_owned(), serde_json::json!(best.params).to_string())
}

impl Page<'_> {
    fn total_time(&self) -> Option<String> {
        self.results
            .trials
            .iter()
            .filter_map(time_taken)
            .reduce(|a, b| a.saturating_add(b))
            .map(text::duration)
    }

    fn has_failures(&self) -> bool {
        self.results.count(State::Failed) > 0
    }

    fn last_failure(&self) -> Option<&str> {
        self.results.trials.iter().rev().find_map(Trial::failure)
    }

    fn row_class(&self, trial: &Trial) -> &'static str {
        match &self.results.best {
            Some(best) if best.id == trial.id => "best",
            _ => trial.state.name(),
        }
    }

    fn origin(trial: &Trial) -> &'static str {
        KINDS[kind_by_origin(trial.origin)].0
    }

    fn value(trial: &Trial) -> String {
        trial.value.map(text::score).unwrap_or_default()
    }

    fn started(trial: &Trial) -> String {
        trial.started.and_then(text::moment).unwrap_or_default()
    }

    fn time(trial: &Trial) -> String {
        time_taken(trial).map(text::duration).unwrap_or_default()
    }
}
