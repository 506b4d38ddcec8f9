//! Fits a memory to a user's space.

use std::f64::consts::SQRT_2;
use std::sync::{Arc, PoisonError};

use super::Memory;
use super::file::TaskRecord;
use super::formula::Known;
use super::model::Model;
use super::names::Binding;
use super::results::View;
use super::{Results, likeness, metric};
use crate::data::Kind;
use crate::model::ranks::ascending;
use crate::space::{Param, Params, Point, Space, Value};
use crate::strategy::{Frame, Lens, Observation, Observations, Projection};
use crate::task::Profile;
use crate::trial::Direction;

/// The quantiles of a space that show which of a model's inputs it moves.
const PROBES: [f64; 5] = [0.01, 0.3, 0.5, 0.7, 0.99];

/// How a model is being tuned.
#[derive(Clone, Copy)]
pub(super) struct Usage<'a> {
    pub lens: &'a Lens,
    pub profile: Option<&'a Profile>,
    pub kind: Option<Kind>,
    /// Parameters that are set and not tuned.
    pub fixed: &'a Params,
    /// Under the model's own names, values to assume of what is neither tuned nor fixed.
    pub expected: &'a Params,
    pub metric: Option<&'a str>,
}

fn read(binding: Option<Binding>, value_at: impl Fn(usize) -> Option<Value>) -> Option<Value> {
    let (index, aspect) = binding?;
    let value = value_at(index)?;
    aspect.map_or(Some(value.clone()), |aspect| aspect.of(&value))
}

impl Model {
    /// For each of the model's parameters, the one of the space that gives its value.
    fn bind_space(&self, space: &Space) -> Vec<Option<Binding>> {
        let (names, params): (Vec<&str>, Vec<&Param>) = space.iter().unzip();
        self.bind_if(&names, |rule, index| {
            params[index].choices().is_none_or(|all| all.iter().any(|value| rule.takes(value)))
        })
    }

    /// A task that never varied an input, such as the weight of a class, says nothing about it. If
    /// the user's settings, of which `probes` are some, move that input, its trials are spread over
    /// the input's range. Its ranker would otherwise hold that any other value is middling.
    fn spread_unmeasured(&self, trials: &mut [Observation], probes: &[Point]) {
        for (axis, input) in self.computed_inputs() {
            let Some(only) = trials.first().map(|trial| trial.point[axis]) else { return };
            let is_only = |point: &Point| point[axis] == only;
            if trials.iter().all(|trial| is_only(&trial.point)) && !probes.iter().all(is_only) {
                for (turn, trial) in trials.iter_mut().enumerate() {
                    let mut point = trial.point.to_vec();
                    point[axis] = input.quantile((turn as f64 * SQRT_2).fract());
                    trial.point = point.into_iter().collect();
                }
            }
        }
    }
}

impl Memory {
    /// The tasks of the user's kind, ready to be read at settings of the user's space. There are
    /// none if the memory knows no parameter of that.
    pub(super) fn observations(&self, usage: Usage) -> Vec<Observations> {
        let untouched = self.untouched(&usage.lens.space);
        if untouched.iter().all(|value| !value.is_nan()) {
            return Vec::new();
        }
        let usual = self.usual_sizes();
        let sizes = usage.profile.map_or_else(|| usual.clone(), Model::sizes);
        let (space, backgrounds) = (&usage.lens.space, self.backgrounds(usage));
        let view = View {
            is_score: usage.lens.direction == Direction::Maximize,
            metric: usage.metric.and_then(metric::recognise),
            stops_early: self.stops_early(space, &backgrounds[0], &sizes),
        };
        let project = |background| self.projection(space, background, sizes.clone());
        let frame = Arc::new(Frame {
            space: self.model.inputs().clone(),
            projections: backgrounds.into_iter().map(project).collect(),
            usual: untouched,
            is_unlike: self.difference(usage).is_some(),
        });
        let probe = |share| frame.projections[0](&space.at_quantiles(|_| share));
        let probes = PROBES.map(probe);
        (self.tasks.iter().enumerate())
            .filter(|(_, task)| self.suits(task, usage))
            .map(|(index, task)| {
                let results = &self.results(index, view, &usual);
                let outputs =
                    usage.lens.goal.further_outputs().map(|metric| task.by_metric(results, metric));
                let mut trials: Vec<_> = results.iter().map(|(_, own)| own.clone()).collect();
                self.model.spread_unmeasured(&mut trials, &probes);
                Observations::in_frame(task.task(), &frame, trials, outputs.collect())
            })
            .collect()
    }

    /// Tasks of the other kind are still better than none.
    fn suits(&self, task: &TaskRecord, usage: Usage) -> bool {
        let kind = usage.kind.filter(|&kind| self.count_tasks(kind) > 0);
        kind.zip(task.kind()).is_none_or(|(ours, theirs)| ours == theirs)
    }

    /// How the user's data is unlike that of every task, if it is.
    pub(super) fn difference(&self, usage: Usage) -> Option<String> {
        let tasks = self.tasks.iter().filter(|task| self.suits(task, usage));
        let stored: Vec<&Profile> = tasks.filter_map(|task| task.profile.as_ref()).collect();
        likeness::difference(usage.profile?, &stored)
    }

    /// Of the task at an index. Half of the tasks may be of the other kind, so each is read on demand.
    fn results(&self, index: usize, view: View, usual: &Known<'static>) -> Results {
        let known = || self.results.lock().unwrap_or_else(PoisonError::into_inner);
        let found = known().get(&(index, view)).cloned();
        found.unwrap_or_else(|| {
            let read = self.tasks[index].results(&self.model, view, usual).into();
            known().entry((index, view)).or_insert(read).clone()
        })
    }

    /// Whoever tunes the patience means to stop early.
    fn stops_early(&self, space: &Space, given: &[Option<Value>], sizes: &Known<'static>) -> bool {
        let model = &self.model;
        let mut rules = model.parameters.iter().zip(model.bind_space(space));
        model.stopping.as_deref().is_some_and(|name| {
            rules.any(|(rule, tuned)| rule.name == name && tuned.is_some())
                || model.numbers(given, sizes).get(name).is_some_and(|&patience| patience > 0.0)
        })
    }

    /// The value that a first trial gives this parameter, if the memory has no results on it.
    pub(crate) fn untouched_value(&self, space: &Space, name: &str) -> Option<Value> {
        let (index, (_, param)) = space.iter().enumerate().find(|(_, (own, _))| *own == name)?;
        Some(self.untouched(space)[index]).filter(|x| !x.is_nan()).map(|x| param.value(x))
    }

    /// A coordinate for each parameter that the memory has no results on, and NaN for the others:
    /// the library's default, or else the first of a choice and the middle of a range.
    fn untouched(&self, space: &Space) -> Point {
        let bindings = self.model.bind_space(space);
        let coordinate = |(index, (_, param)): (usize, (&str, &Param))| {
            let mut rules = (self.model.parameters.iter().zip(&bindings))
                .filter(|(_, binding)| binding.is_some_and(|(bound, _)| bound == index));
            match rules.next().map(|(rule, _)| rule) {
                Some(rule) if self.model.measures(rule) => f64::NAN,
                rule => (rule.and_then(|rule| param.nearest(rule.defaults.first()?)))
                    .and_then(|default| param.coordinate(&default))
                    .unwrap_or_else(|| {
                        param.quantile(if param.choices().is_some() { 0.0 } else { 0.5 })
                    }),
            }
        };
        space.iter().enumerate().map(coordinate).collect()
    }

    /// Those of `names` that are none of the model's parameters, whatever their aliases or prefixes.
    #[doc(hidden)]
    pub fn strangers<'a>(&self, names: &[&'a str]) -> Vec<&'a str> {
        let known = names.iter().zip(self.model.knows(names));
        known.filter(|(_, known)| !known).map(|(name, _)| *name).collect()
    }

    /// The parameter that is the length of a training, if none of `names` gives it and that makes
    /// a difference.
    pub(super) fn open_length(&self, names: &[&str]) -> Option<&str> {
        let mut rules = self.model.parameters.iter().zip(self.model.bind(names));
        let (rule, binding) =
            rules.find(|(rule, _)| self.model.steps.as_ref() == Some(&rule.name))?;
        (binding.is_none() && rule.defaults.len() > 1).then_some(&rule.name)
    }

    /// The medians over the tasks, for data that nothing describes.
    fn usual_sizes(&self) -> Known<'static> {
        let profiles = self.tasks.iter().filter_map(|task| task.profile.as_ref());
        let all: Vec<Known> = profiles.map(Model::sizes).collect();
        let median = |name: &'static str| {
            let sizes: Vec<f64> = all.iter().map(|sizes| sizes[name]).collect();
            (name, sizes[ascending(&sizes)[sizes.len() / 2]])
        };
        all.first().map_or_else(Known::new, |first| first.keys().copied().map(median).collect())
    }

    /// The values that the model's parameters may have where they are not tuned: one list for
    /// each way of filling in what is neither tuned nor fixed.
    fn backgrounds(&self, usage: Usage) -> Vec<Vec<Option<Value>>> {
        let rules = &self.model.parameters;
        let values: Vec<&Value> = usage.fixed.iter().map(|(_, value)| value).collect();
        let fixed: Vec<Option<Value>> = (self.model.bind_setting(usage.fixed).into_iter())
            .map(|binding| read(binding, |index| Some(values[index].clone())))
            .zip(rules)
            .map(|(fixed, rule)| fixed.or_else(|| usage.expected.get(&rule.name).cloned()))
            .collect();
        let mut backgrounds = vec![fixed.clone()];
        for (index, tuned) in self.model.bind_space(&usage.lens.space).into_iter().enumerate() {
            let defaults = &rules[index].defaults;
            if tuned.is_none() && fixed[index].is_none() && defaults.len() > 1 {
                let with = |background: &Vec<Option<Value>>, default: &Value| {
                    let mut background = background.clone();
                    background[index] = Some(default.clone());
                    background
                };
                let each = |background| defaults.iter().map(move |one| with(background, one));
                backgrounds = backgrounds.iter().flat_map(each).collect();
            }
        }
        backgrounds
    }

    fn projection(
        &self,
        space: &Space,
        background: Vec<Option<Value>>,
        sizes: Known<'static>,
    ) -> Projection {
        let (model, bindings) = (self.model.clone(), self.model.bind_space(space));
        let params: Vec<_> = space.iter().map(|(_, param)| param.clone()).collect();
        Box::new(move |point: &Point| {
            let value_at = |at: usize| (!point[at].is_nan()).then(|| params[at].value(point[at]));
            let given = (bindings.iter().zip(&background))
                .map(|(binding, other)| read(*binding, value_at).or_else(|| other.clone()));
            model.point(&given.collect::<Vec<_>>(), &sizes)
        })
    }
}
