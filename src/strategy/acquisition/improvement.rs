//! What a trial at a setting is expected to gain, given a model of each output.

use std::f64::consts::SQRT_2;

use crate::goal::Goal;
use crate::model::acquisition::{log_expected_improvements, log_normal_cdf, normal_cdf};
use crate::model::gp::Forecast;
use crate::model::hypervolume::{Undominated, non_dominated};
use crate::model::ranks::{ascending, probit};
use crate::space::{Point, Space};
use crate::strategy::surrogate::Surrogate;
use crate::strategy::transfer::nearness::SourceTask;
use crate::strategy::transfer::prior::Scores;
use crate::strategy::trials::observations::{Observation, Observations};

/// The boxes grow with a power of the front, so it is thinned: by the number of objectives.
const MOST_ON_FRONT: [usize; 5] = [1, 1, 40, 24, 14];

pub(crate) struct Improvement<'a> {
    /// Of the objectives, and then of the constraints' metrics.
    surrogates: &'a [Surrogate<'a>],
    gain: Gain,
    /// Each constraint's bound on the scale of its surrogate.
    thresholds: Vec<f64>,
}

enum Gain {
    /// Expected improvement on this value.
    Below(f64),
    /// Expected gain in hypervolume, after Φ has taken each objective to about its rank.
    /// Each objective has a floor, and a spread of its values.
    Within(Undominated, Vec<f64>, Vec<f64>),
}

/// The complete and feasible trials that no other beats, best first on the first objective.
pub(crate) fn front<'a>(target: &'a Observations, goal: &Goal) -> Vec<&'a Observation> {
    let further = goal.count_objectives() - 1;
    let scored = |trial: &'a Observation| {
        let mut bounds = (further..).zip(goal.bounds());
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

impl<'a> Improvement<'a> {
    /// The first of each surrogate's pending settings are `running`.
    pub fn new(
        space: &Space,
        surrogates: &'a [Surrogate<'a>],
        goal: &Goal,
        front: &[&Point],
        running: &[&Point],
    ) -> Self {
        let (objectives, first) = (goal.count_objectives(), &surrogates[0]);
        let bounded = surrogates[objectives..].iter().zip(goal.bounds());
        let thresholds: Vec<f64> =
            bounded.map(|(surrogate, bound)| threshold(surrogate, bound.highest_loss())).collect();
        if surrogates.len() == 1 {
            let best = first.values.rows(0, first.results.len() + running.len()).min();
            return Self { surrogates, gain: Gain::Below(best), thresholds };
        }

        let front = front.iter().step_by(front.len().div_ceil(MOST_ON_FRONT[objectives]).max(1));
        let held: Vec<&Point> = front.chain(running).copied().collect();
        let means = |surrogate: &Surrogate| {
            let scores = surrogate.prior.scores_of_tried(space, &held);
            let mut means = surrogate.forecast(&scores).means;
            for (mean, point) in means.iter_mut().zip(&held) {
                let known = surrogate.results.points.iter().position(|own| own == point);
                *mean = known.map_or(*mean, |index| surrogate.values[index]);
            }
            means
        };
        let means: Vec<_> = surrogates.iter().map(means).collect();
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
            Gain::Below(rows.map(|row| means[0][row]).fold(poor, f64::min))
        } else {
            let spreads: Vec<f64> = surrogates[..objectives].iter().map(spread).collect();
            let place = |row: usize| {
                means
                    .iter()
                    .zip(&spreads)
                    .map(|(mean, spread)| normal_cdf(mean[row] / spread))
                    .collect()
            };
            let front = Undominated::by(&rows.map(place).collect::<Vec<_>>(), objectives);
            Gain::Within(front, surrogates[..objectives].iter().map(floor).collect(), spreads)
        };
        Self { surrogates, gain, thresholds }
    }

    /// log(expected gain × the chance of being feasible) at some points, given by their scores
    /// under each output's prior.
    pub fn log_gains(&self, scores: &[&Scores]) -> Vec<f64> {
        let forecast = |(surrogate, scores): (&Surrogate, &&Scores)| surrogate.forecast(scores);
        let forecasts: Vec<Forecast> = self.surrogates.iter().zip(scores).map(forecast).collect();
        let (objectives, bounded) = forecasts.split_at(forecasts.len() - self.thresholds.len());
        let mut gains = match &self.gain {
            Gain::Below(best) => log_expected_improvements(&objectives[0], *best),
            Gain::Within(undominated, floors, spreads) => (0..objectives[0].means.len())
                .map(|row| {
                    let warped = |(forecast, spread): (&Forecast, &f64)| {
                        let (mean, deviation) =
                            (forecast.means[row], forecast.variances[row].sqrt());
                        let [low, high] = [mean - deviation, mean + deviation]
                            .map(|end| normal_cdf(end / spread));
                        (0.5 * (high + low), 0.5 * (high - low))
                    };
                    let point: Vec<_> = objectives.iter().zip(spreads).map(warped).collect();
                    undominated.expected_gain(&point, floors).max(f64::MIN_POSITIVE).ln()
                })
                .collect(),
        };
        for (Forecast { means, variances }, threshold) in bounded.iter().zip(&self.thresholds) {
            for ((gain, mean), variance) in gains.iter_mut().zip(means).zip(variances) {
                *gain += log_normal_cdf((threshold - mean) / variance.max(1e-18).sqrt());
            }
        }
        gains
    }
}

/// What an objective's values are divided by, so that Φ gives the chance of being worse than a
/// usual one. Only past tasks give them a scale.
fn spread(surrogate: &Surrogate) -> f64 {
    let has_scale = !surrogate.prior.sources.is_empty() || !surrogate.results.has_ranking();
    SQRT_2 * if has_scale { 1.0 } else { surrogate.values.variance().sqrt().max(1e-9) }
}

/// A lowest loss that several trials share, such as an error of 0, is taken to be the limit.
fn floor(surrogate: &Surrogate) -> f64 {
    let losses = &surrogate.results.losses;
    let order = ascending(losses);
    let above = |place: usize| losses[order[place]] - losses[order[0]];
    let tied = (1..order.len()).take_while(|&place| above(place) <= 1e-9 * above(order.len() / 2));
    tied.last().map_or(0.0, |place| normal_cdf(surrogate.values[order[place]] / spread(surrogate)))
}

/// Where a bound on an output's losses lies among the values that stand for them.
fn threshold(surrogate: &Surrogate, bound: f64) -> f64 {
    // Until two results differ, the share of each past task's trials that kept it has to tell.
    let of_source = |source: &SourceTask| {
        let losses = source.observations.finished().losses;
        let kept = losses.iter().filter(|&&loss| loss <= bound).count();
        source.weight * probit((kept as f64 + 0.5) / (losses.len() + 1) as f64)
    };
    let guess = || surrogate.prior.sources.iter().map(of_source).sum::<f64>();
    let (values, losses) = (&surrogate.values, &surrogate.results.losses);
    match (surrogate.value_of(bound), losses.first()) {
        // A bound far below all results would draw the search to the variance alone.
        (Some(value), _) => value.max(values.min() - 3.0),
        (None, Some(&loss)) if loss <= bound => guess().max(values.max()),
        (None, Some(_)) => guess().min(values.min()),
        (None, None) => guess(),
    }
}
