//! The value against each parameter, and which parameters mattered.

use super::chart::{Chart, HALF_WIDTH, LETTER_WIDTH, THIRD_WIDTH};
use super::palette::{INK, shade};
use super::results::Results;
use super::scale::Scale;
use super::text::{cell, percent};
use crate::error::Result;
use crate::space::{Domain, Param, Space};
use crate::strategy::Importance;
use crate::trial::Trial;

/// So few plots get half the page's width each, and more get a third.
pub(super) const FEW_PLOTS: usize = 2;
/// All the parameters' plots share this many markers, which bounds the page's size.
const MARKERS: usize = 9_000;
pub(super) const MOST_BARS: usize = 12;

pub(super) struct ParameterPlot {
    pub svg: String,
    pub caption: Option<String>,
}

/// One parameter as an axis of a plot.
#[derive(Clone, Copy)]
pub(super) struct Axis<'a> {
    pub name: &'a str,
    pub param: &'a Param,
}

impl Axis<'_> {
    /// The parameter's own scale, stretched to `beyond`. Labels of choices share `letters` letters.
    pub fn scale(&self, beyond: impl Iterator<Item = f64>, letters: usize) -> Scale {
        match &self.param.domain {
            Domain::Choice(values) => {
                Scale::categories(self.name, &values.iter().map(cell).collect::<Vec<_>>(), letters)
            }
            Domain::Number(range) => {
                let (low, high) = beyond
                    .fold((range.low, range.high), |(low, high), x| (low.min(x), high.max(x)));
                match (range.log, range.whole) {
                    (true, whole) if !whole || high >= 10.0 * low => {
                        Scale::log(self.name, [low, high])
                    }
                    (_, true) => Scale::whole(self.name, low, high),
                    _ => Scale::linear(self.name, [low, high]),
                }
            }
        }
    }

    /// Where a trial lies, if the parameter was active in it. Choices are spread out a little.
    pub fn place(&self, trial: &Trial, spread_seed: f64) -> Option<f64> {
        let coordinate = self.param.coordinate(trial.params.get(self.name)?)?;
        let offset = (trial.number as f64 * spread_seed + 0.5).fract() - 0.5;
        Some(coordinate + if self.param.choices().is_some() { 0.5 * offset } else { 0.0 })
    }
}

/// Multiples of these two fill the unit square evenly (the R2 sequence).
pub(super) const SPREAD: [f64; 2] = [0.754_877_666, 0.569_840_291];

/// The parameters that can vary, each with its share of the importance, the largest first.
pub(super) fn ranked<'a>(space: &'a Space, importances: &[Importance]) -> Vec<(Axis<'a>, Importance)> {
    let shares = importances.iter().copied().chain(std::iter::repeat(Importance::default()));
    let mut ranked: Vec<_> = (space.iter().map(|(name, param)| Axis { name, param }).zip(shares))
        .filter(|(axis, _)| axis.param.count() != Some(1))
        .collect();
    ranked.sort_by(|a, b| b.1.share.total_cmp(&a.1.share));
    ranked
}

pub(super) fn value_plots(results: &Results, axes: &[(Axis, Importance)]) -> Result<Vec<ParameterPlot>> {
    let finished = results.finished().count();
    let size = (if axes.len() <= FEW_PLOTS { HALF_WIDTH } else { THIRD_WIDTH }, 250);
    let plot = |(axis, _): &(Axis, Importance)| {
        let place = |trial: &Trial| axis.place(trial, SPREAD[0]);
        let letters = (size.0 as usize - 80) / LETTER_WIDTH as usize;
        let x = axis.scale(results.finished().filter_map(place), letters);
        let chart = Chart { size, x, y: results.value_scale("Value"), legend: Vec::new() };
        let svg = chart.draw(|canvas| results.scatter(canvas, MARKERS / axes.len(), place))?;
        let active = results.finished().filter_map(place).count();
        let caption = (active < finished).then(|| format!("In {active} of {finished} trials"));
        Ok(ParameterPlot { svg, caption })
    };
    axes.iter().map(plot).collect()
}

pub(super) fn importance_plot(ranked: &[(Axis, Importance)]) -> Result<String> {
    // The y axis runs upwards.
    let bars: Vec<_> = ranked.iter().take(MOST_BARS).rev().collect();
    let names: Vec<String> = bars.iter().map(|(axis, _)| axis.name.to_owned()).collect();
    let longest = bars.iter().map(|(_, own)| own.high).fold(0.01, f64::max);
    let chart = Chart {
        size: (HALF_WIDTH, 60 + 30 * bars.len().max(3) as u32),
        // With room for the longest bar's label.
        x: Scale::linear("Share of the variation (%)", [0.0, 120.0 * longest]),
        y: Scale::categories("", &names, 100 * names.len()),
        legend: Vec::new(),
    };
    chart.draw(|canvas| {
        bars.iter().enumerate().try_for_each(|(index, (_, own))| {
            let y = index as f64;
            canvas.bar((0.0, y + 0.3), (100.0 * own.share, y - 0.3), shade(0.6))?;
            canvas.line([(100.0 * own.low, y), (100.0 * own.high, y)], INK)?;
            canvas.label((100.0 * own.high, y), &percent(own.share))
        })
    })
}
