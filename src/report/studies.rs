//! The dashboard's first page: every study of a history.

use askama::Template;

use super::{cannot_draw, text};
use crate::error::Result;
use crate::history::{History, Study};

#[derive(Template)]
#[template(path = "studies.html")]
struct Page {
    is_live: bool,
    place: String,
    /// With the numbers of tasks and trials, newest first.
    rows: Vec<(Study, usize, usize)>,
}

pub(crate) fn render(history: &History) -> Result<String> {
    let (studies, sizes) = history.read(|store| Ok((store.studies()?, store.sizes()?)))?;
    let row = |study: Study| {
        let (_, tasks, trials) =
            sizes.iter().copied().find(|(id, ..)| *id == study.id).unwrap_or_default();
        (study, tasks, trials)
    };
    let rows = studies.into_iter().rev().map(row).collect();
    Page { is_live: true, place: history.to_string(), rows }.render().map_err(cannot_draw)
}
