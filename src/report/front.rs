//! The first objective against each other one, and against each constraint's metric.

use super::chart::{Chart, HALF_WIDTH};
use super::palette::{Look, MUTED};
use super::results::{Results, scale_of, worth_showing};
use crate::error::Result;
use crate::trial::Trial;

const MOST_PLOTS: usize = 6;
const MOST_NUMBERED: usize = 15;
const MOST_MARKERS: usize = 1_500;

/// None for a task with one objective and no constraint, or with no complete trial. A point of the
/// front leads to `link` and its trial's number.
pub(super) fn plots(results: &Results, link: &str) -> Result<Vec<String>> {
    let (goal, front) = (&results.stored.goal, &results.front);
    let mut plots = Vec::new();
    for metric in goal.further_metrics().into_iter().take(MOST_PLOTS) {
        let title = results.label_of(metric);
        let place = |trial: &Trial| trial.metric(metric.name()).zip(goal.value(trial));
        let of_kind = |is_feasible: bool| -> Vec<_> {
            results
                .trials
                .iter()
                .filter(|trial| goal.is_feasible(trial) == is_feasible)
                .filter_map(place)
                .collect()
        };
        let on_front: Vec<_> = front.iter().filter_map(place).collect();
        let groups = [
            ("infeasible", Look::FAILED, of_kind(false)),
            ("feasible", Look::COMPLETE, of_kind(true)),
        ];
        let points = || groups.iter().flat_map(|group| &group.2);
        if points().next().is_none() {
            continue;
        }
        let bounds = goal.constraints.iter().filter(|bound| bound.name() == metric.name());
        let bounds: Vec<f64> = bounds.map(|constraint| constraint.bound()).collect();
        // The front and the bounds are always in view.
        let axis = |title: &str, direction: crate::Direction, all: Vec<f64>, wanted: Vec<f64>| {
            let mut shown = [worth_showing(all.into_iter(), direction), wanted].concat();
            shown.sort_by(f64::total_cmp);
            scale_of(title, &shown)
        };
        let (xs, ys) = points().copied().unzip();
        let (front_xs, front_ys): (Vec<_>, Vec<_>) = on_front.iter().copied().unzip();
        let x = axis(&title, metric.direction(), xs, [front_xs, bounds.clone()].concat());
        let y = axis(&results.label, results.direction, ys, front_ys);
        let filled = groups.iter().rev().filter(|group| !group.2.is_empty());
        let mut legend: Vec<_> =
            filled.map(|(name, look, _)| ((*name).to_owned(), *look)).collect();
        let label = if goal.objectives.len() > 1 { "front" } else { "best" };
        legend.extend((!on_front.is_empty()).then(|| (label.to_owned(), Look::ON_FRONT)));
        plots.push(Chart { size: (HALF_WIDTH, 290), x, y, legend }.draw(|canvas| {
            for &bound in &bounds {
                canvas.line([(bound, f64::NEG_INFINITY), (bound, f64::INFINITY)], MUTED)?;
            }
            canvas.crowd(
                groups.iter().map(|(_, look, at)| (*look, at.clone())).collect(),
                MOST_MARKERS,
            )?;
            if goal.objectives.len() == 2 && goal.objectives[1] == *metric {
                let corners =
                    on_front.windows(2).flat_map(|pair| [pair[0], (pair[0].0, pair[1].1)]);
                canvas.stroke(corners.chain(on_front.last().copied()), Look::ON_FRONT.colour, 1)?;
            }
            canvas.markers(on_front.iter().copied(), 5, Look::ON_FRONT)?;
            for (trial, at) in front.iter().filter_map(|trial| Some((trial, place(trial)?))) {
                let (number, setting) = (trial.number, &trial.params);
                if front.len() <= MOST_NUMBERED {
                    canvas.label(at, &number.to_string())?;
                }
                let tooltip = format!(
                    "Trial {number}\n{}: {}\n{title}: {}\n{setting}",
                    results.label, at.1, at.0
                );
                canvas.link(at, &format!("{link}{number}"), &tooltip);
            }
            Ok(())
        })?);
    }
    Ok(plots)
}
