//! What a task borrowed from past tasks, and whether their advice held.

use super::chart::{Chart, HALF_WIDTH};
use super::palette::{INK, Look, Shape};
use super::scale::Scale;
use super::text::{percent, rounded};
use crate::error::Result;
use crate::history::StoredTask;
use crate::task::{Neighbour, Profile, Task};

const SPECTRA: usize = 5;
/// A longer spectrum has all its shape in its first few components, so its axis is logarithmic.
const LONG_SPECTRUM: usize = 40;

/// One row of the table of past tasks. A cell that is not known is empty.
pub(super) struct SourceRow {
    pub name: String,
    pub weight: String,
    /// The weight as a percentage of the heaviest.
    pub bar: u32,
    pub agreement: String,
    pub verdict: &'static str,
    pub distance: String,
}

/// The weights and agreements are those of the task's last suggestion, as its JSON has them.
pub(super) fn sources(stored: &StoredTask, past: &[Task]) -> Vec<SourceRow> {
    let heaviest = stored.neighbours().first().map_or(1.0, Neighbour::weight);
    let row = |neighbour: &Neighbour| {
        let agreement = neighbour.agreement;
        let profiles = stored.task().profile().zip(profile_of(neighbour, past));
        SourceRow {
            name: neighbour.task.clone(),
            weight: percent(neighbour.weight),
            bar: (100.0 * neighbour.weight / heaviest).round() as u32,
            agreement: agreement
                .map_or(String::new(), |agreement| format!("{agreement:+.2}").replace('-', "−")),
            verdict: agreement.map_or("", verdict),
            distance: profiles
                .map_or(String::new(), |(own, other)| rounded(own.distance(other), 3)),
        }
    };
    stored.neighbours().iter().map(row).collect()
}

fn verdict(agreement: f64) -> &'static str {
    match agreement {
        0.6.. => "strong",
        0.2.. => "some",
        -0.2.. => "none",
        _ => "opposed",
    }
}

fn profile_of<'a>(neighbour: &Neighbour, past: &'a [Task]) -> Option<&'a Profile> {
    past.iter().find(|task| task.name == neighbour.task)?.profile()
}

/// The task's spectrum over those of the heaviest past tasks, if both sides have profiles.
pub(super) fn spectra_plot(stored: &StoredTask, past: &[Task]) -> Result<Option<String>> {
    let Some(own) = stored.task().profile() else { return Ok(None) };
    let others = (stored.neighbours().iter())
        .filter_map(|neighbour| Some((neighbour.task(), profile_of(neighbour, past)?)))
        .take(SPECTRA)
        .enumerate()
        .map(|(index, (name, profile))| (name, profile.spectrum(), Look::nth(index)));
    let own = ("this task", own.spectrum(), Look { colour: INK, shape: Shape::Bead });
    let spectra: Vec<_> = std::iter::once(own).chain(others).collect();
    if spectra.len() == 1 {
        return Ok(None);
    }
    let longest = spectra.iter().map(|(_, shares, _)| shares.len()).max().unwrap_or(1);
    let shares = spectra.iter().flat_map(|(_, shares, _)| shares.iter().map(|share| 100.0 * share));
    let chart = Chart {
        size: (HALF_WIDTH, 270),
        x: match longest {
            ..=LONG_SPECTRUM => Scale::whole("Principal component", 1.0, longest as f64),
            _ => Scale::log("Principal component", [1.0, longest as f64]),
        },
        y: Scale::linear("Share of the variance (%)", shares.chain([0.0])),
        legend: spectra.iter().map(|(name, _, look)| ((*name).to_owned(), *look)).collect(),
    };
    let svg = chart.draw(|canvas| {
        spectra.iter().rev().try_for_each(|(_, shares, look)| {
            let points = || (1..).map(f64::from).zip(shares.iter().map(|share| 100.0 * share));
            canvas.line(points(), look.colour)?;
            canvas.markers(points().take(12), 3, *look)
        })
    });
    svg.map(Some)
}
