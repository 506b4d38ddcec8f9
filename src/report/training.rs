//! The trials' values by step.

use super::chart::{Chart, HALF_WIDTH};
use super::palette::Look;
use super::results::{Results, scale_of, worth_showing};
use super::scale::Scale;
use crate::error::Result;
use crate::trial::{State, Trial};

/// The newest so many curves are drawn, each with about so many points, to bound the page's size.
pub(super) const MOST_CURVES: usize = 200;
const MOST_POINTS: usize = 80;

fn points(trial: &Trial) -> Vec<(f64, f64)> {
    let curve = trial.curve();
    let kept = curve.iter().step_by(curve.len().div_ceil(MOST_POINTS).max(1)).chain(curve.last());
    kept.filter_map(|&(step, value)| Some((step as f64, value?))).collect()
}

/// Some of a task's trials, beside its best.
pub(super) fn plot(results: &Results, trials: &[Trial]) -> Result<Option<String>> {
    let kinds = [
        (State::Failed, Look::FAILED),
        (State::Stopped, Look::STOPPED),
        (State::Complete, Look::COMPLETE),
        (State::Running, Look::RUNNING),
    ];
    let newest = trials.iter().rev().map(|trial| (trial.state, points(trial)));
    let curves: Vec<_> =
        newest.filter(|(_, points)| !points.is_empty()).take(MOST_CURVES).collect();
    if curves.is_empty() {
        return Ok(None);
    }
    let best = results.best.as_ref().map(points).unwrap_or_default();
    let all = || curves.iter().flat_map(|(_, points)| points).chain(&best);
    let (first, last) =
        all().fold((f64::MAX, 0f64), |(low, high), &(x, _)| (low.min(x), high.max(x)));
    let occurring = kinds.iter().filter(|(state, _)| curves.iter().any(|curve| curve.0 == *state));
    let mut legend: Vec<_> =
        occurring.rev().map(|(state, look)| (state.to_string(), *look)).collect();
    legend.extend((!best.is_empty()).then(|| ("best".to_owned(), Look::BEST)));
    let y = scale_of(&results.label, &worth_showing(all().map(|(_, y)| *y), results.direction));
    let chart = Chart { size: (HALF_WIDTH, 290), x: Scale::whole("Step", first, last), y, legend };
    let svg = chart.draw(|canvas| {
        for (state, look) in kinds {
            for (_, points) in curves.iter().filter(|curve| curve.0 == state) {
                canvas.stroke(points.iter().copied(), look.colour, 1)?;
                canvas.markers(points.last().copied(), 3, look)?;
            }
        }
        canvas.line(best.iter().copied(), Look::BEST.colour)?;
        canvas.markers(best.last().copied(), 7, Look::BEST)
    });
    svg.map(Some)
}
