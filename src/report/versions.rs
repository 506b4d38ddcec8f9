//! A task's versions over time.

use super::chart::{Chart, HALF_WIDTH};
use super::palette::{Look, MUTED};
use super::results::Results;
use super::scale::Scale;
use super::text;
use crate::error::Result;
use crate::history::History;
use crate::trial::Trial;

const MOST_VERSIONS: usize = 36;

pub(super) struct Versions {
    /// Each one's name, when its best trial ended, and that trial. The newest comes last.
    pub rows: Vec<(String, String, Option<Trial>)>,
    pub plot: String,
}

/// `None` for a task that has only one.
pub(super) fn of(history: &History, study: &str, results: &Results) -> Result<Option<Versions>> {
    let all =
        history.read(|store| store.versions(store.study(study)?.id, results.stored.name()))?;
    if all.len() < 2 {
        return Ok(None);
    }
    let row = |(id, task): &(i64, crate::Task)| {
        let best = if *id == results.stored.id {
            results.best.clone()
        } else {
            history.best(study, task.name())?
        };
        let day = best.as_ref().and_then(|best| text::moment(best.finished?)).unwrap_or_default();
        Ok((task.name().to_owned(), day, best))
    };
    let rows: Vec<_> =
        all[all.len().saturating_sub(MOST_VERSIONS)..].iter().map(row).collect::<Result<_>>()?;
    let point = |(place, row): (usize, &(_, _, Option<Trial>))| {
        Some((place as f64, row.2.as_ref()?.value?))
    };
    let points: Vec<(f64, f64)> = rows.iter().enumerate().filter_map(point).collect();
    let numbers: Vec<String> =
        rows.iter().map(|row| row.0.rsplit('@').next().unwrap_or("").to_owned()).collect();
    let (x, y) = (
        Scale::categories("Version", &numbers, 50),
        Scale::linear(&results.label, points.iter().map(|own| own.1)),
    );
    let plot = Chart { size: (HALF_WIDTH, 220), x, y, legend: Vec::new() }.draw(|canvas| {
        canvas.line(points.iter().copied(), MUTED)?;
        canvas.markers(points.iter().copied(), 4, Look::nth(0))
    })?;
    Ok(Some(Versions { rows, plot }))
}
