//! The page of one task.

use askama::Template;

use super::borrowed::{self, SourceRow};
use super::chart::HALF_WIDTH;
use super::parameters::{self, ParameterPlot};
use super::results::{Results, time_taken};
use super::surface::{self, Surface};
use super::table::Table;
use super::versions::{self, Versions};
use super::{Live, Report, cannot_draw, front, links, text, training, trial_table};
use crate::advice::Advice;
use crate::error::Result;
use crate::strategy::{Assessment, Importance};
use crate::task::Task;
use crate::trial::{State, Trial};
use crate::tuner::Inspection;

const SOURCES_IN_VIEW: usize = 8;

#[derive(Template)]
#[template(path = "task.html")]
struct Page<'a> {
    live: Option<&'a Live>,
    study: &'a str,
    results: &'a Results,
    /// Labels and ways to write the best setting.
    spellings: Vec<(String, String)>,
    advice: Vec<(&'static str, String)>,
    progress: Option<String>,
    front: Vec<String>,
    training: Option<String>,
    table: Table,
    versions: Option<Versions>,
    parameters: Vec<ParameterPlot>,
    /// The largest first.
    importances: Vec<(&'a str, Importance)>,
    /// Whether the first of those surely has more than an even share.
    is_telling: bool,
    surface: Option<Surface>,
    sources: Vec<SourceRow>,
    lighter_sources: Vec<SourceRow>,
    /// How many of the past tasks can no longer be read.
    unread: usize,
    spectra: Option<String>,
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
    let (has_values, live) = (results.count(State::Complete) > 0, report.live.as_ref());
    let importances = model.map(Assessment::importances).unwrap_or_default();
    let ranked =
        results.space.as_ref().map_or(Vec::new(), |own| parameters::ranked(own, importances));
    let telling = model.filter(|_| ranked.len() > 1 && ranked[0].1.share > 0.0);
    let mut sources = borrowed::sources(&results.stored, past);
    let lighter_sources = sources.split_off(sources.len().min(SOURCES_IN_VIEW));
    let table = trial_table::table(&report.study, results, live);
    let shown = ranked.iter().take(telling.map_or(0, |_| parameters::MOST_BARS));

    let page = Page {
        live,
        study: &report.study,
        results,
        spellings: results.best.iter().flat_map(|best| spellings(report, best)).collect(),
        advice: model.map_or_else(Advice::default, Assessment::advice).lines(),
        progress: has_values
            .then(|| results.progress_plot((HALF_WIDTH, 290), 2_000))
            .transpose()?,
        front: front::plots(results, live.map_or("#front-", |_| &table.link))?,
        training: training::plot(results, &results.trials)?,
        table,
        versions: versions::of(&report.history, &report.study, results)?,
        parameters: parameters::value_plots(results, if has_values { &ranked } else { &[] })?,
        importances: shown.map(|(axis, own)| (axis.name, *own)).collect(),
        is_telling: telling.is_some_and(|model| {
            !model.has_too_few_trials() && ranked[0].1.low * ranked.len() as f64 > 1.0
        }),
        surface: match (telling, &results.space) {
            (Some(model), Some(space)) => surface::plot(results, space, &ranked, model)?,
            _ => None,
        },
        sources,
        lighter_sources,
        unread: model.map_or(0, |_| results.stored.neighbours().len().saturating_sub(past.len())),
        spectra: borrowed::spectra_plot(&results.stored, past)?,
    };
    page.render().map_err(cannot_draw)
}

fn spellings(report: &Report, best: &Trial) -> Vec<(String, String)> {
    let mut all = vec![("JSON".to_owned(), Page::json(best))];
    all.extend(report.spellings.clone());
    all.extend(report.flags.map(|write| ("Flags".to_owned(), write(&best.params))));
    all.extend(best.dir().map(|dir| ("Its folder".to_owned(), dir.display().to_string())));
    all
}

impl Page<'_> {
    /// The counts and times at the top, each with its label.
    fn tiles(&self) -> Vec<(&'static str, String)> {
        let Results { trials, activity, .. } = self.results;
        let (running, interrupted) =
            activity.as_ref().map_or((0, 0), |own| (own.running, own.interrupted.len()));
        let [failed, stopped] = [State::Failed, State::Stopped].map(|own| self.results.count(own));
        let counts = [
            ("Failed", failed),
            ("Stopped", stopped),
            ("Running", running),
            ("Interrupted", interrupted),
        ];
        let mut tiles = vec![("Trials", trials.len().to_string())];
        tiles.extend(counts.iter().filter(|own| own.1 > 0).map(|own| (own.0, own.1.to_string())));
        let time = trials.iter().filter_map(time_taken).reduce(|a, b| a.saturating_add(b));
        tiles.extend(time.map(|time| ("Time", text::duration(time))));
        let last = activity
            .as_ref()
            .and_then(|own| trials.iter().map(Trial::finished).chain([own.last]).max()?);
        tiles.extend(last.and_then(text::moment).map(|last| ("Last activity (UTC)", last)));
        tiles
    }

    fn constraints(&self) -> String {
        let all = self.results.stored.constraints().iter().map(ToString::to_string);
        all.collect::<Vec<_>>().join(", ")
    }

    /// The first objective and the further metrics, each with its label and a trial's value.
    fn metrics(&self, trial: &Trial) -> Vec<(String, String)> {
        let further = self.results.stored.goal.further_metrics().into_iter();
        let further = further.map(|own| (self.results.label_of(own), trial.metric(own.name())));
        let all = [(self.results.label.clone(), trial.value)].into_iter().chain(further);
        all.map(|(label, value)| (label, value.map(text::score).unwrap_or_default())).collect()
    }

    fn last_failure(&self) -> Option<&str> {
        self.results.trials.iter().rev().find_map(Trial::failure)
    }

    fn value(trial: &Trial) -> String {
        trial.value.map(text::score).unwrap_or_default()
    }

    fn json(trial: &Trial) -> String {
        serde_json::json!(trial.params).to_string()
    }
}
