//! What a memory's task tells a ranker: points of the model's inputs, each with one loss.

use std::sync::Arc;

use super::file::{TaskRecord, TrialRecord};
use super::formula::Known;
use super::metric;
use super::model::Model;
use crate::data::Kind;
use crate::goal::Objective;
use crate::model::ranks::{ascending, normal_scores};
use crate::space::Value;
use crate::strategy::{Observation, Progress};
use crate::task::Profile;
use crate::trial::{Direction, SECONDS};

/// Nobody trains for fewer steps, and the rankers would spend themselves on how bad that is.
const FEWEST_STEPS: u32 = 8;

/// How a user looks at results.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct View {
    pub is_score: bool,
    /// As [`metric::recognise`] has it.
    pub metric: Option<usize>,
    /// Whether a training keeps its best step.
    pub stops_early: bool,
}

/// A trial's index, and what it shows at one of its steps.
pub(super) type Reading = (usize, Observation);

/// What a curve tells of one length of training.
struct Sample {
    /// As a user would set it.
    length: Option<u32>,
    loss: f64,
    /// The steps that it would take.
    trained: u32,
}

/// A curve's best step and, in turn, one of the others. A curve of a model that `overfits` also
/// tells of a far longer training, once it has turned. With early stopping that gives its least
/// loss, and without, the loss goes on rising as a parabola in the log of the steps.
fn samples(steps: &[u32], curve: &[f64], turn: usize, overfits: bool, view: View) -> Vec<Sample> {
    let mut others = ascending(curve);
    let (best, last) = (others.remove(0), curve.len() - 1);
    let step = |at: usize| steps.get(at).copied();
    let at = |at| Sample { length: step(at), loss: curve[at], trained: step(at).unwrap_or(1) };
    others.retain(|&at| steps[at] >= FEWEST_STEPS);
    let far = at(best).trained.max(FEWEST_STEPS).saturating_mul(4 << (turn % 3));
    let has_turned = overfits && best < last;
    let other = match others.get(turn % others.len().max(1)) {
        _ if has_turned && view.stops_early => Some(Sample { length: Some(far), ..at(best) }),
        _ if has_turned && far > steps[last] && turn.is_multiple_of(2) => {
            let past_best = |step: u32| (f64::from(step) / f64::from(steps[best])).ln().powi(2);
            let rise = (curve[last] - curve[best]) * past_best(far) / past_best(steps[last]);
            Some(Sample { length: Some(far), loss: curve[best] + rise, trained: far })
        }
        Some(&own) if view.stops_early => {
            Some(Sample { length: step(own), ..at(ascending(&curve[..=own])[0]) })
        }
        other => other.copied().map(at),
    };
    std::iter::once(at(best)).chain(other).collect()
}

impl TaskRecord {
    pub fn kind(&self) -> Option<Kind> {
        self.profile.as_ref().and_then(Profile::kind)
    }

    /// The losses of all trials' steps in a row. With no known metric, what is minimised is usually a
    /// loss like the first, and a score may be any, so all count alike as normal scores. The other
    /// metrics are noisy, so a named one of them counts only as much as all together.
    fn losses(&self, view: View) -> Vec<f64> {
        let of_metric = |metric: usize| -> Vec<f64> {
            let curves = self.trials.iter().filter_map(|trial| trial.losses.get(metric));
            curves.flatten().copied().collect()
        };
        let is_named =
            |own: &String| view.metric.is_some() && metric::recognise(own) == view.metric;
        let (named, count) = (self.metrics.iter().position(is_named), self.metrics.len());
        if named.map_or(!view.is_score || count == 1, |metric| metric == 0) {
            return of_metric(0);
        }
        let weight = |metric| if named == Some(metric) { 1.0 + count as f64 } else { 1.0 };
        let scores = (0..count).map(|metric| normal_scores(&of_metric(metric)) * weight(metric));
        scores.reduce(|sum, scores| sum + scores).map_or(Vec::new(), |sum| sum.data.into())
    }

    /// A trial with a curve gives two of its steps.
    /// `usual` describes the data if the task has no profile.
    pub(super) fn results(
        &self,
        model: &Model,
        view: View,
        usual: &Known<'static>,
    ) -> Vec<Reading> {
        let sizes = self.profile.as_ref().map_or_else(|| usual.clone(), Model::sizes);
        let point = |trial: &TrialRecord, step: Option<u32>| {
            let given = model.parameters.iter().map(|rule| match step {
                Some(step) if model.steps.as_ref() == Some(&rule.name) => {
                    Some(Value::Int(step.into()))
                }
                _ => trial.params.get(&rule.name).cloned(),
            });
            model.point(&given.collect::<Vec<_>>(), &sizes)
        };
        let losses = self.losses(view);
        let (mut rest, mut results) = (&losses[..], Vec::new());
        for (turn, trial) in self.trials.iter().enumerate() {
            let curve;
            (curve, rest) = rest.split_at(trial.losses.first().map_or(0, Vec::len));
            let scored = trial.steps.iter().map(|&step| u64::from(step)).zip(curve.iter().copied());
            let progress = Progress::of(&trial.curve, Direction::Minimize)
                .or_else(|| Progress::from_losses(scored));
            let mut progress = progress.map(Arc::new);
            if curve.is_empty() {
                let loss = progress
                    .as_ref()
                    .filter(|_| trial.stopped)
                    .map_or(f64::INFINITY, |curve| curve.lowest());
                let blank = Observation::new(point(trial, None), Some(loss));
                let (is_stopped, seconds) = (trial.stopped, trial.seconds);
                results.push((turn, Observation { is_stopped, progress, seconds, ..blank }));
                continue;
            }
            for sample in samples(&trial.steps, curve, turn, model.stopping.is_some(), view) {
                let last = trial.steps.last().map_or(1, |&last| last.max(1));
                let share = f64::from(sample.trained) / f64::from(last);
                let (progress, seconds) =
                    (progress.take(), trial.seconds.map(|whole| share * whole));
                let blank = Observation::new(point(trial, sample.length), Some(sample.loss));
                results.push((turn, Observation { progress, seconds, ..blank }));
            }
        }
        results
    }

    /// The same readings by another metric, as far as they have it.
    pub(super) fn by_metric(&self, readings: &[Reading], metric: &Objective) -> Vec<Observation> {
        let read = |(trial, reading): &Reading| {
            let timed =
                reading.seconds.filter(|_| metric.name() == SECONDS && reading.is_complete());
            let value = self.trials[*trial].reported.get(metric.name()).copied().or(timed)?;
            Some(Observation::new(reading.point.clone(), Some(metric.direction().loss(value))))
        };
        readings.iter().filter_map(read).collect()
    }
}
