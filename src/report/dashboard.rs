//! The pages that only the dashboard has: every study, one trial, and a notice.

use askama::Template;

use super::palette::{KINDS, kind_by_origin};
use super::results::{Results, time_taken};
use super::{Live, cannot_draw, links, text, training};
use crate::error::{Error, ErrorKind, Result};
use crate::history::{Activity, History, Study};
use crate::trial::Trial;

#[derive(Template)]
#[template(path = "studies.html")]
struct Studies<'a> {
    live: Option<&'a Live>,
    place: String,
    /// With the numbers of tasks and trials, newest first.
    rows: Vec<(Study, usize, usize)>,
    activities: Vec<Activity>,
}

pub(crate) fn studies(history: &History, live: &Live) -> Result<String> {
    let (studies, sizes, activities) =
        history.read(|store| Ok((store.studies()?, store.sizes()?, store.activities()?)))?;
    let row = |study: Study| {
        let (_, tasks, trials) =
            sizes.iter().copied().find(|(id, ..)| *id == study.id).unwrap_or_default();
        (study, tasks, trials)
    };
    let rows = studies.into_iter().rev().map(row).collect();
    Studies { live: Some(live), place: history.to_string(), rows, activities }
        .render()
        .map_err(cannot_draw)
}

#[derive(Template)]
#[template(path = "notice.html")]
struct Notice<'a> {
    live: Option<&'a Live>,
    heading: &'a str,
    message: &'a str,
}

pub(crate) fn notice(heading: &str, message: &str) -> String {
    Notice { live: Some(&Live::default()), heading, message }.render().unwrap_or_default()
}

#[derive(Template)]
#[template(path = "trial.html")]
struct TrialPage<'a> {
    live: Option<&'a Live>,
    study: &'a str,
    results: &'a Results,
    trial: &'a Trial,
    facts: Vec<(String, String)>,
    spellings: Vec<(&'static str, String)>,
    /// The best trial's number, if that is another.
    rival: Option<usize>,
    curve: Option<String>,
    log: Option<(String, String)>,
}

/// `extras` gives a trial's setting as flags, and the path and the end of its log if it has one.
pub(crate) fn trial(
    history: &History,
    (study, task, number): (&str, &str, usize),
    live: &Live,
    extras: impl Fn(&str, &Trial) -> (String, Option<(String, String)>),
) -> Result<String> {
    let results = &Results::read(history, &history.study(study)?, history.task(study, task)?)?;
    let trial = results.trials.iter().find(|trial| trial.number == number).ok_or_else(|| {
        Error::new(ErrorKind::NotFound, format!("task `{task}` has no trial {number}"))
    })?;
    let (flags, log) = extras(results.stored.name(), trial);
    let mut spellings =
        vec![("JSON", serde_json::json!(trial.params).to_string()), ("Flags", flags)];
    spellings.extend(trial.dir().map(|dir| ("Its folder", dir.display().to_string())));
    let facts = [
        ("State", Some(results.state(trial))),
        (&results.label, trial.value.map(|value| value.to_string())),
        ("Chosen by", Some(KINDS[kind_by_origin(trial.origin)].0.to_owned())),
        ("Earlier runs of this setting", (trial.repeat > 0).then(|| trial.repeat.to_string())),
        ("Started (UTC)", trial.started.and_then(text::moment)),
        ("Last step (UTC)", trial.active.and_then(text::moment)),
        ("Time", time_taken(trial).map(text::duration)),
    ];
    let facts = facts.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
    let first = results.stored.objectives().first().map(|own| own.name().to_owned());
    let others = trial.metrics.iter().filter(|own| Some(own.0) != first.as_ref());
    let metrics = others.map(|(name, value)| (name.clone(), value.to_string()));
    let page = TrialPage {
        live: Some(live),
        study,
        results,
        trial,
        facts: facts.chain(metrics).collect(),
        spellings,
        rival: results.best.as_ref().map(Trial::number).filter(|best| *best != number),
        curve: training::plot(results, std::slice::from_ref(trial))?,
        log,
    };
    page.render().map_err(cannot_draw)
}
