//! The value against each parameter, and which parameters mattered.

use super::chart::{Chart, HALF_WIDTH, LETTER_WIDTH, THIRD_WIDTH};
use super::results::Results;
use super::scale::Scale;
use super::text::cell;
use crate::error::Result;
use crate::space::{Domain, Param, Space};
use crate::strategy::Importance;
use crate::trial::Trial;

/// So few plots get half the page's width each, and more get a third.
pub(super) const FEW_PLOTS: usize = 2;
/// All the parameters' plots share this many markers, which bounds the page's size.
const MARKERS: usize = 4_000;
pub(super) const MOST_BARS: usize = 12;

pub(super) struct ParameterPlot {
    pub name: String,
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
pub(super) fn ranked<'a>(
    space: &'a Space,
    importances: &[Importance],
) -> Vec<(Axis<'a>, Importance)> {
    let shares = importances.iter().copied().chain(std::iter::repeat(Importance::default()));
    let mut ranked: Vec<_> = (space.iter().map(|(name, param)| Axis { name, param }).zip(shares))
        .filter(|(axis, _)| axis.param.count() != Some(1))
        .collect();
    ranked.sort_by(|a, b| b.1.share.total_cmp(&a.1.share));
    ranked
}

pub(super) fn value_plots(
    results: &Results,
    axes: &[(Axis, Importance)],
) -> Result<Vec<ParameterPlot>> {
    let finished = results.finished().count();
    let size = (if axes.len() <= FEW_PLOTS { HALF_WIDTH } else { THIRD_WIDTH }, 250);
    let plot = |(axis, _): &(Axis, Importance)| {
        let placed: Vec<_> = results.placed(|trial| axis.place(trial, SPREAD[0]));
        let letters = (size.0 as usize - 80) / LETTER_WIDTH as usize;
        let mut x = axis.scale(placed.iter().map(|(_, x)| *x), letters);
        // The figure's heading has the whole name.
        x.title.clear();
        let chart = Chart { size, x, y: results.value_scale(), legend: Vec::new() };
        let svg = chart.draw(|canvas| results.scatter(canvas, MARKERS / axes.len(), &placed))?;
        let active = placed.len();
        let caption = (active < finished).then(|| format!("In {active} of {finished} trials"));
        Ok(ParameterPlot { name: axis.name.to_owned(), svg, caption })
    };
    axes.iter().map(plot).collect()
}
