//! The page of one task.

use askama::Template;

use super::borrowed::{self, SourceRow};
use super::chart::HALF_WIDTH;
use super::front::{self, Front};
use super::palette::{KINDS, kind_by_origin};
use super::parameters::{self, ParameterPlot};
use super::results::{Results, time_taken};
use super::surface::{self, Surface};
use super::{Report, cannot_draw, text, training};
use crate::error::Result;
use crate::strategy::Assessment;
use crate::task::Task;
use crate::trial::{State, Trial};
use crate::tuner::Inspection;

const SOURCES_IN_VIEW: usize = 8;

#[derive(Template)]
#[template(path = "task.html")]
struct Page<'a> {
    is_live: bool,
    study: &'a str,
    results: &'a Results,
    /// Labels and ways to write the best setting.
    spellings: Vec<(String, String)>,
    progress: Option<String>,
    advice: Vec<(&'static str, String)>,
    /// Whether the first parameter surely matters more than an even share.
    is_telling: bool,
    front: Option<Front>,
    nearest: Option<Trial>,
    training: Option<String>,
    parameters: Vec<ParameterPlot>,
    importance: Option<String>,
    surface: Option<Surface>,
    sources: Vec<SourceRow>,
    lighter_sources: Vec<SourceRow>,
    /// How many of the past tasks can no longer be read.
    unread: usize,
    spectra: Option<String>,
    names: Vec<&'a str>,
}

pub(super) fn render(report: &Report, task: &str) -> Result<String> {
    let study = report.history.study(&report.study)?;
    let results = &Results::read(&report.history, &study, report.history.task(&study.name, task)?)?;
    let Some(space) = &results.space else { return page(report, results, None, &[]) };
    let inspection = Inspection::of(&report.history, &study, &results.stored, space)?;
    let tasks: Vec<Task> = inspection.past.iter().map(|other| other.task.clone()).collect();
    if !results.has_ranking() {
        return page(report, results, None, &tasks);
    }
    inspection.assess(|model| page(report, results, Some(model), &tasks))?
}

fn page(
    report: &Report,
    results: &Results,
    model: Option<&Assessment>,
    past: &[Task],
) -> Result<String> {
    let has_values = results.count(State::Complete) > 0;
    let importances = model.map(Assessment::importances).unwrap_or_default();
    let ranked = results.space.as_ref().map_or(Vec::new(), |s| parameters::ranked(s, &importances));
    let telling = model.filter(|_| ranked.len() > 1 && ranked[0].1.share > 0.0);
    let mut sources = borrowed::sources(&results.stored, past);
    let lighter_sources = sources.split_off(sources.len().min(SOURCES_IN_VIEW));

    let page = Page {
        is_live: report.live_page.is_some(),
        study: &report.study,
        results,
        spellings: results.best.iter().map(as_json).chain(report.spellings.clone()).collect(),
        progress: has_values
            .then(|| results.progress_plot((HALF_WIDTH, 290), 2_000))
            .transpose()?,
        advice: model.map(|model| model.advice().lines()).unwrap_or_default(),
        is_telling: ranked.first().is_some_and(|own| own.1.low * ranked.len() as f64 > 1.0)
            && model.is_some_and(|model| !model.has_too_few_trials()),
        front: front::plots(results, report.history.front(&report.study, results.stored.name())?)?,
        nearest: report.history.nearest_infeasible(&report.study, results.stored.name())?,
        training: training::plot(results)?,
        parameters: parameters::value_plots(results, if has_values { &ranked } else { &[] })?,
        importance: telling.map(|_| parameters::importance_plot(&ranked)).transpose()?,
        surface: match (telling, &results.space) {
            (Some(model), Some(space)) => surface::plot(results, space, &ranked, model)?,
            _ => None,
        },
        sources,
        lighter_sources,
        unread: model.map_or(0, |_| results.stored.neighbours().len().saturating_sub(past.len())),
        spectra: borrowed::spectra_plot(&results.stored, past)?,
        names: text::parameter_names(
            results.space.as_ref(),
            results.trials.iter().map(Trial::params),
        ),
    };
    page.render().map_err(cannot_draw)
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

    fn constraints(&self) -> String {
        self.results
            .stored
            .constraints()
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// The metrics that the objectives and the constraints name.
    fn metrics(&self) -> Vec<&str> {
        self.results.stored.goal.names()
    }

    fn metric(trial: &Trial, name: &str) -> String {
        trial.metric(name).map(text::score).unwrap_or_default()
    }

    fn state(&self, trial: &Trial) -> String {
        match (trial.state, trial.step) {
            (State::Complete, _) if !self.results.stored.goal.is_feasible(trial) => {
                "infeasible".to_owned()
            }
            (State::Stopped | State::Running, Some(step)) => {
                format!("{}, step {step}", trial.state)
            }
            (state, _) => state.to_string(),
        }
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
