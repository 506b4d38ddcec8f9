//! The answer to each address.

use std::sync::{Mutex, PoisonError};

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use serde::Deserialize;

use crate::cli::{report, trial_log, tune};
use crate::history::without_waiting;
use crate::report::{Live, dashboard};
use crate::secret::masked;
use crate::{ErrorKind, History, Result, Trial};

const LOG_LINES: usize = 60;

#[derive(Deserialize)]
pub struct Wanted {
    study: Option<String>,
    task: Option<String>,
    number: Option<usize>,
    page: Option<String>,
    q: Option<String>,
    sort: Option<String>,
}

pub struct Source {
    /// A file, or a URL that may hold a password.
    pub place: std::path::PathBuf,
    /// A file is opened for each request instead, since it may be replaced.
    pub server: Mutex<Option<History>>,
}

impl Source {
    pub fn open(&self) -> Result<History> {
        let mut server = self.server.lock().unwrap_or_else(PoisonError::into_inner);
        let history = server.clone().map_or_else(|| History::open_existing(&self.place), Ok)?;
        *server = history.url().map(|_| history.clone());
        Ok(history)
    }

    /// `known` is the stamp of the page that the browser has.
    pub fn answer(&self, wanted: &Wanted, known: Option<&HeaderValue>) -> Response {
        let answer = without_waiting(|| match self.open() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let place =
                    History::server_of(&self.place).unwrap_or(self.place.display().to_string());
                let message = format!(
                    "There is no history at {place} yet. The first `scot tune` creates it."
                );
                Ok(Html(dashboard::notice("Nothing is stored yet", &message)).into_response())
            }
            history => page(&history?, wanted, known),
        });
        answer.unwrap_or_else(|error| match error.kind() {
            ErrorKind::NotFound => not_found(&error.to_string()),
            _ => {
                let page =
                    dashboard::notice("The history cannot be read", &masked(&error.to_string()));
                (StatusCode::SERVICE_UNAVAILABLE, Html(page)).into_response()
            }
        })
    }
}

pub fn not_found(message: &str) -> Response {
    (StatusCode::NOT_FOUND, Html(dashboard::notice("Not found", message))).into_response()
}

fn page(history: &History, wanted: &Wanted, known: Option<&HeaderValue>) -> Result<Response> {
    let (study, task) = (wanted.study.as_deref(), wanted.task.as_deref());
    let stamp = stamp(history, study, task)?;
    // A log grows with no change to the history.
    if known.is_some_and(|known| *known == stamp) && wanted.number.is_none() {
        return Ok(StatusCode::NOT_MODIFIED.into_response());
    }
    let page = wanted.page.as_ref().and_then(|page| page.parse().ok()).unwrap_or(1);
    let is_first_look = known.is_none() && wanted.q.is_none() && wanted.sort.is_none();
    let live = Live { stamp: stamp.clone(), page, is_first_look };
    let html = match (study, task.zip(wanted.number)) {
        (None, _) => dashboard::studies(history, &live)?,
        (Some(study), None) => report::of(history, study, task)?.live(live).html()?,
        (Some(study), Some((task, number))) => {
            let extras = |task: &str, trial: &Trial| {
                let log = history.log(study, task, number).filter(|path| path.is_file());
                let end = |path| masked(&trial_log::last_lines(path, LOG_LINES).join("\n"));
                (
                    tune::as_flags(trial.params()),
                    log.as_deref().map(|path| (path.display().to_string(), end(path))),
                )
            };
            dashboard::trial(history, (study, task, number), &live, extras)?
        }
    };
    Ok(([(header::ETAG, stamp)], Html(html)).into_response())
}

/// Changes with anything that a page shows: results, goals and spaces, live workers, or the file.
fn stamp(history: &History, study: Option<&str>, task: Option<&str>) -> Result<String> {
    let file = history.path().and_then(|path| path.metadata().ok());
    let file = file.map(|about| (about.modified().ok(), about.created().ok()));
    let state = history.read(|store| {
        let own = study.map(|name| store.study(name)).transpose()?;
        let task = own.as_ref().zip(task).map(|(own, task)| store.task(own, task)).transpose()?;
        Ok(format!("{:?}", (file, store.stamp(study)?, store.activities()?, own, task)))
    })?;
    Ok(format!("\"{:x}\"", xxhash_rust::xxh3::xxh3_64(state.as_bytes())))
}
