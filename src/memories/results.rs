//! What a memory's task tells a ranker: points of the model's inputs, each with one loss.

use super::file::{TaskRecord, TrialRecord};
use super::formula::Known;
use super::model::Model;
use crate::data::Kind;
use crate::model::ranks::{ascending, normal_scores};
use crate::space::{Point, Value};
use crate::task::Profile;
use crate::trial::Direction;

/// Nobody trains for fewer steps, and the rankers would spend themselves on how bad that is.
const FEWEST_STEPS: u32 = 8;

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
    ) -> Vec<(Point, f64)> {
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
            let mut others = ascending(curve);
            if others.is_empty() {
                results.push((point(trial, None), f64::INFINITY));
                continue;
            }
            let best = others.remove(0);
            others.retain(|&at| trial.steps[at] >= FEWEST_STEPS);
            let other = others.get(turn % others.len().max(1)).copied();
            let chosen = std::iter::once(best).chain(other);
            results.extend(chosen.map(|at| (point(trial, trial.steps.get(at)), curve[at])));
        }
        results
    }
}
