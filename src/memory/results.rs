//! What a memory's task tells a ranker: points of the model's inputs, each with one loss.

use std::sync::Arc;

use super::file::{TaskRecord, TrialRecord};
use super::formula::Known;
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

/// A trial's index, and what it shows at one of its steps.
pub(super) type Reading = (usize, Observation);

impl TaskRecord {
    pub fn kind(&self) -> Option<Kind> {
        self.profile.as_ref().and_then(Profile::kind)
    }

    /// The losses of all trials' steps in a row. What is minimised is usually a loss like the
    /// first metric. A score may be any, so all metrics count alike, as normal scores.
    fn losses(&self, direction: Direction) -> Vec<f64> {
        let of_metric = |metric: usize| -> Vec<f64> {
            let curves = self.trials.iter().filter_map(|trial| trial.losses.get(metric));
            curves.flatten().copied().collect()
        };
        if direction == Direction::Minimize || self.metrics.len() == 1 {
            return of_metric(0);
        }
        let scores = (0..self.metrics.len()).map(|metric| normal_scores(&of_metric(metric)));
        scores.reduce(|sum, scores| sum + scores).map_or(Vec::new(), |sum| sum.data.into())
    }

    /// A trial with a curve gives its best step and, in turn, one of the others.
    /// `usual` describes the data if the task has no profile.
    pub(super) fn results(
        &self,
        model: &Model,
        direction: Direction,
        usual: &Known<'static>,
    ) -> Vec<Reading> {
        let sizes = self.profile.as_ref().map_or_else(|| usual.clone(), Model::sizes);
        let point = |trial: &TrialRecord, step: Option<&u32>| {
            let given = model.parameters.iter().map(|rule| match step {
                Some(&step) if model.steps.as_ref() == Some(&rule.name) => {
                    Some(Value::Int(step.into()))
                }
                _ => trial.params.get(&rule.name).cloned(),
            });
            model.point(&given.collect::<Vec<_>>(), &sizes)
        };
        let losses = self.losses(direction);
        let (mut rest, mut results) = (&losses[..], Vec::new());
        for (turn, trial) in self.trials.iter().enumerate() {
            let curve;
            (curve, rest) = rest.split_at(trial.losses.first().map_or(0, Vec::len));
            let scored = trial.steps.iter().map(|&step| u64::from(step)).zip(curve.iter().copied());
            let progress = Progress::of(&trial.curve, Direction::Minimize)
                .or_else(|| Progress::from_losses(scored));
            let (mut others, mut progress) = (ascending(curve), progress.map(Arc::new));
            if others.is_empty() {
                let loss = progress
                    .as_ref()
                    .filter(|_| trial.stopped)
                    .map_or(f64::INFINITY, |curve| curve.lowest());
                let blank = Observation::new(point(trial, None), Some(loss));
                let (is_stopped, seconds) = (trial.stopped, trial.seconds);
                results.push((turn, Observation { is_stopped, progress, seconds, ..blank }));
                continue;
            }
            let best = others.remove(0);
            others.retain(|&at| trial.steps[at] >= FEWEST_STEPS);
            let other = others.get(turn % others.len().max(1)).copied();
            for at in std::iter::once(best).chain(other) {
                let (step, last) = (trial.steps.get(at), trial.steps.last());
                let share = step
                    .zip(last)
                    .map_or(1.0, |(&step, &last)| f64::from(step) / f64::from(last.max(1)));
                let (progress, seconds) =
                    (progress.take(), trial.seconds.map(|whole| share * whole));
                let blank = Observation::new(point(trial, step), Some(curve[at]));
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
