//! What a trial at a setting is expected to gain, given a model of each output.

use super::observations::{Observation, Observations};
use super::prior::Scores;
use super::results::Results;
use super::surrogate::Surrogate;
use crate::goal::Goal;
use crate::model::acquisition::{log_expected_improvements, log_normal_cdf, normal_cdf};
use crate::model::gp::Forecast;
use crate::model::hypervolume::{Undominated, non_dominated};
use crate::model::ranks::{ascending, probit};
use crate::space::{Point, Space};

/// The boxes grow with a power of the front, so it is thinned: by the number of objectives.
const MOST_ON_FRONT: [usize; 5] = [1, 1, 40, 24, 14];
/// The borrowed model's mean is often right already, so only a gain beyond this counts. That keeps
/// it from polishing, which the own model does better.
const MARGIN: f64 = 0.7;
/// An objective counts as Φ(value / this).
const WARP: f64 = 1.4;
/// A forecast is poor this far along the way from the best result to the worst.
const POOR: f64 = 0.5;
/// Taken from a log gain, it puts a setting behind even the near-copies of earlier trials.
pub(super) const RULED_OUT: f64 = 1e9;

/// One output's surrogate, and the results that it was fitted to.
pub(super) struct Output<'a> {
    pub surrogate: Surrogate<'a>,
    pub results: Results<'a>,
}

pub(super) struct Acquisition<'a> {
    /// The objectives, and then the constraints' metrics.
    outputs: &'a [Output<'a>],
    gain: Gain,
    /// Each constraint's bound on the scale of its surrogate.
    thresholds: Vec<f64>,
}

enum Gain {
    /// Expected improvement on this value.
    Below(f64),
    /// Expected gain in hypervolume, after Φ has taken each objective to about its rank.
    /// Each objective has a floor.
    Within(Undominated, Vec<f64>),
}

/// The complete and feasible trials that no other beats, best first on the first objective.
pub(super) fn front<'a>(target: &'a Observations, goal: &Goal) -> Vec<&'a Observation> {
    let further = goal.count_objectives() - 1;
    let scored = |trial: &'a Observation| {
        let mut bounds = (further..).zip(&goal.constraints);
        let is_feasible = bounds.all(|(output, constraint)| {
            target.output_loss(output, trial).is_some_and(|loss| loss <= constraint.highest_loss())
        });
        let rest = (0..further).map(|output| target.output_loss(output, trial));
        let losses = std::iter::once(trial.loss).chain(rest).collect::<Option<Vec<f64>>>()?;
        (is_feasible && trial.is_complete()).then_some((trial, losses))
    };
    let (trials, losses): (Vec<_>, Vec<_>) = target.trials.iter().filter_map(scored).unzip();
    non_dominated(&losses).into_iter().map(|index| trials[index]).collect()
}

impl<'a> Acquisition<'a> {
    /// The first of each surrogate's pending settings are `running`.
    pub fn new(
        space: &Space,
        outputs: &'a [Output<'a>],
        goal: &Goal,
        front: &[&Point],
        running: &[&Point],
    ) -> Self {
        let objectives = goal.count_objectives();
        let bounded = outputs[objectives..].iter().zip(&goal.constraints);
        let thresholds: Vec<f64> =
            bounded.map(|(output, bound)| threshold(output, bound.highest_loss())).collect();
        let Output { surrogate: first, results } = &outputs[0];
        let margin = if first.belief.is_borrowed { MARGIN } else { 0.0 };
        if outputs.len() == 1 {
            let best = first.values.rows(0, results.len() + running.len()).min();
            return Self { outputs, gain: Gain::Below(best - margin), thresholds };
        }

        let front = front.iter().step_by(front.len().div_ceil(MOST_ON_FRONT[objectives]).max(1));
        let held: Vec<&Point> = front.chain(running).copied().collect();
        let means = |output: &Output| {
            let scores = output.surrogate.prior.scores_of_tried(space, &held);
            let mut means = output.surrogate.forecast(&scores).means;
            for (mean, point) in means.iter_mut().zip(&held) {
                let known = output.results.points.iter().position(|own| own == point);
                *mean = known.map_or(*mean, |index| output.surrogate.values[index]);
            }
            means
        };
        let means: Vec<_> = outputs.iter().map(means).collect();
        let is_feasible = |&row: &usize| {
            row < held.len() - running.len()
                || means[objectives..]
                    .iter()
                    .zip(&thresholds)
                    .all(|(mean, bound)| mean[row] <= *bound)
        };
        let rows = (0..held.len()).filter(is_feasible);
        let gain = if objectives == 1 {
            // Until a trial is feasible, any that is would be a gain.
            let poor = first.values.iter().copied().fold(0.0, f64::max) + 1.0;
            Gain::Below(rows.map(|row| means[0][row] - margin).fold(poor, f64::min))
        } else {
            let place =
                |row: usize| means[..objectives].iter().map(|mean| warp(mean[row])).collect();
            Gain::Within(
                Undominated::by(&rows.map(place).collect::<Vec<_>>(), objectives),
                outputs[..objectives].iter().map(floor).collect(),
            )
        };
        Self { outputs, gain, thresholds }
    }

    /// log(expected gain × the chance of being feasible) at some points, given by their scores
    /// under each output's prior.
    pub fn log_gains(&self, scores: &[&Scores]) -> Vec<f64> {
        let forecast = |(output, scores): (&Output, &&Scores)| output.surrogate.forecast(scores);
        let forecasts: Vec<Forecast> = self.outputs.iter().zip(scores).map(forecast).collect();
        let (objectives, bounded) = forecasts.split_at(forecasts.len() - self.thresholds.len());
        let mut gains = match &self.gain {
            Gain::Below(best) => log_expected_improvements(&objectives[0], *best),
            Gain::Within(undominated, floors) => (0..objectives[0].means.len())
                .map(|row| {
                    let warped = |forecast: &Forecast| {
                        let (mean, deviation) =
                            (forecast.means[row], forecast.variances[row].sqrt());
                        let [low, high] = [mean - deviation, mean + deviation].map(warp);
                        (0.5 * (high + low), 0.5 * (high - low))
                    };
                    let point: Vec<_> = objectives.iter().map(warped).collect();
                    undominated.expected_gain(&point, floors).max(f64::MIN_POSITIVE).ln()
                })
                .collect(),
        };
        for (Forecast { means, variances }, threshold) in bounded.iter().zip(&self.thresholds) {
            for ((gain, mean), variance) in gains.iter_mut().zip(means).zip(variances) {
                *gain += log_normal_cdf((threshold - mean) / variance.max(1e-18).sqrt());
            }
        }
        if let [only] = self.outputs {
            heed_records(&only.surrogate, scores[0], &objectives[0], &mut gains);
        }
        gains
    }
}

/// The borrowed model is drawn to the past tasks' very best trials, while the own model is there to
/// find what they missed. Neither goes for the variance alone where the past and the results agree
/// that settings are poor.
fn heed_records(surrogate: &Surrogate, scores: &Scores, forecast: &Forecast, gains: &mut [f64]) {
    let Surrogate { belief, values, .. } = surrogate;
    if belief.is_borrowed {
        scores.favour_records(gains);
    }
    if belief.is_confirmed {
        let poor = values.min() + POOR * (values.max() - values.min());
        for ((gain, mean), is_barren) in
            gains.iter_mut().zip(&forecast.means).zip(scores.are_barren())
        {
            *gain -= if is_barren && *mean > poor { RULED_OUT } else { 0.0 };
        }
    }
}

fn warp(value: f64) -> f64 {
    normal_cdf(value / WARP)
}

/// A lowest loss that several trials share, such as an error of 0, is taken to be the limit.
fn floor(Output { surrogate, results }: &Output) -> f64 {
    let order = ascending(&results.losses);
    let above = |place: usize| results.losses[order[place]] - results.losses[order[0]];
    let tied = (1..order.len()).take_while(|&place| above(place) <= 1e-9 * above(order.len() / 2));
    tied.last().map_or(0.0, |place| warp(surrogate.values[order[place]]))
}

/// Where a bound on an output's losses lies among the values that stand for them.
fn threshold(Output { surrogate, results }: &Output, bound: f64) -> f64 {
    // Sizes and times spread over orders of magnitude.
    let is_one_sided = results.losses.iter().all(|loss| loss * bound > 0.0);
    let scale = |loss: f64| if is_one_sided { loss.abs().ln() * loss.signum() } else { loss };
    let place = |index: usize| (scale(results.losses[index]), surrogate.values[index]);
    let known: Vec<(f64, f64)> = ascending(&results.losses).into_iter().map(place).collect();
    let (kept, bound) =
        (known.partition_point(|(loss, _)| *loss <= scale(bound)), (bound, scale(bound)));
    let between = |low: (f64, f64), high: (f64, f64)| {
        let threshold = low.1 + (high.1 - low.1) * (bound.1 - low.0) / (high.0 - low.0);
        Some(threshold).filter(|threshold| threshold.is_finite())
    };
    let (Some(&lowest), Some(&highest)) = (known.first(), known.last()) else {
        return past_threshold(surrogate, bound.0);
    };
    match kept {
        0 => (between(lowest, highest).unwrap_or_else(|| past_threshold(surrogate, bound.0)))
            .clamp(lowest.1 - 3.0, lowest.1 - 0.01),
        _ if kept == known.len() => (between(lowest, highest)
            .unwrap_or_else(|| past_threshold(surrogate, bound.0)))
        .max(highest.1 + 0.01),
        _ => between(known[kept - 1], known[kept]).unwrap_or(known[kept].1),
    }
}

/// The same by the share of each past task's trials that kept the bound.
fn past_threshold(surrogate: &Surrogate, bound: f64) -> f64 {
    let of_source = |source: &super::nearness::SourceTask| {
        let losses = source.observations.finished().losses;
        let kept = losses.iter().filter(|&&loss| loss <= bound).count();
        source.weight * probit((kept as f64 + 0.5) / (losses.len() + 1) as f64)
    };
    surrogate.prior.sources.iter().map(of_source).sum()
}
