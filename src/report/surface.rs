//! The model's surface over the two parameters that mattered most.

use super::chart::{Chart, HALF_WIDTH, LETTER_WIDTH};
use super::palette::{Look, Shape, shade};
use super::parameters::{Axis, SPREAD};
use super::results::Results;
use crate::error::Result;
use crate::goal::Goal;
use crate::model::ranks::mean_ranks;
use crate::space::{Params, Space};
use crate::strategy::{Assessment, Importance};
use crate::trial::{State, Trial};

const SIZE: (u32, u32) = (HALF_WIDTH, 330);
const LEVELS: u64 = 56;
/// A few distinct shades show the contours.
const SHADES: f64 = 10.0;
const MARKERS: usize = 700;

pub(super) struct Surface {
    pub svg: String,
    /// Of the parameters across and up.
    pub names: [String; 2],
    /// The trial whose values the other parameters keep, if there are others.
    pub held_at: Option<usize>,
}

/// `None` unless two parameters were ever active together in a complete trial.
pub(super) fn plot(
    results: &Results,
    space: &Space,
    ranked: &[(Axis, Importance)],
    model: &Assessment,
) -> Result<Option<Surface>> {
    let Some((x, y, anchor)) = choose_axes(results, ranked) else { return Ok(None) };
    let (xs, ys) = (levels(x), levels(y));
    let settings: Vec<Params> =
        (ys.iter().flat_map(|&up| xs.iter().map(move |&across| (across, up))))
            .map(|(across, up)| {
                let params = anchor.params.clone().with(x.name, x.param.value(across));
                params.with(y.name, y.param.value(up))
            })
            .collect();
    let predictions = model.predict(&settings);
    let best = predictions.iter().copied().fold(f64::INFINITY, f64::min);
    let worst = predictions.iter().copied().fold(best + 1e-9, f64::max);
    // Half by rank, since the model's own scale is flat around the optimum, where the eye looks.
    let ranks = mean_ranks(&predictions);
    let colour = |(value, rank): (&f64, &f64)| {
        let depth = 0.5 * ((worst - value) / (worst - best) + 1.0 - rank / ranks.len() as f64);
        shade((depth * SHADES).floor() / (SHADES - 1.0))
    };
    let colours: Vec<_> = predictions.iter().zip(&ranks).map(colour).collect();

    let place = |trial: &Trial| Some((x.place(trial, SPREAD[0])?, y.place(trial, SPREAD[1])?));
    let inside = |trial: &&Trial| space.locate(&trial.params).is_some_and(|at| space.contains(&at));
    let in_state = |state| -> Vec<_> {
        let trials = results.trials.iter().filter(|trial| trial.state == state);
        trials.filter(inside).filter_map(place).collect()
    };
    let (complete, failed) = (in_state(State::Complete), in_state(State::Failed));
    let best_trial = results.best.as_ref().and_then(place);
    let swatch = |depth| Look { colour: shade(depth), shape: Shape::Square };
    let legend = [
        Some(("better", swatch(1.0))),
        Some(("worse", swatch(0.1))),
        Some(("trial", Look::ON_SURFACE)),
        failed.first().map(|_| ("failed", Look::FAILED)),
        best_trial.map(|_| ("best", Look::BEST)),
    ];
    let chart = Chart {
        size: SIZE,
        x: x.scale(std::iter::empty(), (SIZE.0 as usize - 130) / LETTER_WIDTH as usize),
        y: y.scale(std::iter::empty(), 130),
        legend: legend.into_iter().flatten().map(|(name, look)| (name.to_owned(), look)).collect(),
    };
    let svg = chart.draw(|canvas| {
        canvas.cells(&xs, &ys, &colours)?;
        canvas.crowd(vec![(Look::FAILED, failed), (Look::ON_SURFACE, complete)], MARKERS)?;
        canvas.markers(best_trial, 9, Look::BEST)
    })?;
    Ok(Some(Surface {
        svg,
        names: [x.name, y.name].map(String::from),
        held_at: (ranked.len() > 2).then_some(anchor.number),
    }))
}

/// The most important pair that can be active together, and the best trial in which they were.
fn choose_axes<'a>(
    results: &'a Results,
    ranked: &[(Axis<'a>, Importance)],
) -> Option<(Axis<'a>, Axis<'a>, &'a Trial)> {
    let mut pairs =
        (1..ranked.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    pairs.find_map(|(first, second)| {
        let (x, y) = (ranked[first].0, ranked[second].0);
        let has_both = |t: &&Trial| t.params.get(x.name).and(t.params.get(y.name)).is_some();
        let best_of = |best, trial: &'a Trial| {
            if Goal::default().prefers(trial, best, results.direction) { Some(trial) } else { best }
        };
        let anchor = (results.best.as_ref().filter(has_both))
            .or_else(|| results.trials.iter().filter(has_both).fold(None, best_of))?;
        Some((x, y, anchor))
    })
}

/// The coordinates to predict at: every value if there are few, or else evenly along the scale.
fn levels(axis: Axis) -> Vec<f64> {
    let count = axis.param.count().unwrap_or(u64::MAX);
    let mut levels: Vec<f64> = match axis.param.range() {
        Some(range) if count <= LEVELS => (0..count).map(|index| range.nth(index)).collect(),
        Some(range) => (0..LEVELS).map(|i| range.at(i as f64 / (LEVELS - 1) as f64)).collect(),
        None => (0..count).step_by(count.div_ceil(2 * LEVELS) as usize).map(|i| i as f64).collect(),
    };
    levels.dedup();
    levels
}
