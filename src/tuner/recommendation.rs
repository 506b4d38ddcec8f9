//! Settings from past tasks alone, with nothing trained and nothing written.

use std::sync::Arc;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::TunerBuilder;
use super::view::Past;
use crate::error::{Error, ErrorKind, Result};
use crate::space::{Params, Value};
use crate::strategy::{Observations, Snapshot, Suggester, TimeBudget};
use crate::task::{Neighbour, Task};

/// The number of values of a range that [`FirstTrial`] chooses from.
const LEVELS: u32 = 32;

/// A setting, and the past tasks that it comes from.
#[derive(Debug, Clone, PartialEq)]
pub struct Recommendation {
    pub(crate) params: Params,
    pub(crate) neighbours: Vec<Neighbour>,
    pub(crate) warnings: Vec<String>,
}

impl Recommendation {
    /// The setting.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// The past tasks, nearest first.
    pub fn neighbours(&self) -> &[Neighbour] {
        &self.neighbours
    }

    /// What was asked for and had no effect.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

pub(crate) fn nothing_known(study: &str, cause: Option<&String>) -> Error {
    let usual = || {
        format!(
            "the study `{study}` has no past task to recommend from; use the built-in memory, or tune a data set first"
        )
    };
    Error::new(ErrorKind::NotFound, cause.cloned().unwrap_or_else(usual))
}

impl TunerBuilder {
    /// The first trial that a new task would get. Nothing is written.
    pub fn recommend(&self, task: &Task) -> Result<Recommendation> {
        let (past, warnings) = self.past_of(task)?;
        let (params, neighbours) = self
            .first_of(task, &past)?
            .ok_or_else(|| nothing_known(&self.study, warnings.first()))?;
        Ok(Recommendation { params, neighbours, warnings })
    }

    fn past_of(&self, task: &Task) -> Result<(Vec<Arc<Observations>>, Vec<String>)> {
        let mut borrowed = self.borrow(task, &self.read_histories()?)?;
        if let Some(history) = &self.history {
            borrowed.tasks.extend(Past::of_memory(history, 0, &self.study, &self.lens)?);
        }
        let past = borrowed.tasks.into_iter().map(|past| past.observations);
        Ok((
            past.filter(|past| past.usable() > 0 && task.may_learn_from(&past.task)).collect(),
            borrowed.warnings,
        ))
    }

    /// `None` if no past task has a say.
    fn first_of(
        &self,
        task: &Task,
        past: &[Arc<Observations>],
    ) -> Result<Option<(Params, Vec<Neighbour>)>> {
        Ok(self.opening(task, past)?.filter(|(_, neighbours)| !neighbours.is_empty()))
    }

    fn opening(
        &self,
        task: &Task,
        past: &[Arc<Observations>],
    ) -> Result<Option<(Params, Vec<Neighbour>)>> {
        let mut suggester =
            Suggester::new(self.strategy, &self.lens.space, self.seed, self.candidates.as_deref())?;
        let (target, goal) = (&Observations::new(task.clone()), &self.lens.goal);
        let time =
            self.time_budget.map(|total| TimeBudget { total: total.as_secs_f64(), spent: 0.0 });
        let snapshot = Snapshot { target, past, number: 0, goal, time };
        let (first, neighbours) = (suggester.suggest(snapshot)?, suggester.neighbours(snapshot)?);
        Ok(first.ok().map(|first| (first.params, neighbours)))
    }
}

/// Chooses a setting from memories one value at a time, for an objective that declares its
/// parameters only as it runs.
///
/// Each value suits those before it. A parameter that has not come yet may never come, so it is
/// taken to stay at its default.
///
/// ```
/// use scot::{Direction, FirstTrial, Param, Params, Space, Task, Tuner};
///
/// let so_far = Space::new([("trees", Param::int(1, 9)), ("eta", Param::float(1e-5, 1.0).log())])?;
/// let builder = Tuner::builder("churn", so_far, Direction::Minimize).model("xgboost");
/// let rate = FirstTrial::new(0).value(builder, &Task::new("acme"), &Params::new().with("trees", 3), "eta")?;
/// assert!(rate.and_then(|rate| rate.as_f64()) > Some(0.005));
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
pub struct FirstTrial {
    variant: u64,
}

impl FirstTrial {
    /// Variant 0 is the best guess. The others each follow a random third of the past tasks, for
    /// trials that start at the same time.
    pub fn new(variant: u64) -> Self {
        Self { variant }
    }

    /// The value of `name`, or `None` if no memory is in use. The builder's space has that
    /// parameter and the `settled` ones.
    pub fn value(
        &self,
        builder: TunerBuilder,
        task: &Task,
        settled: &Params,
        name: &str,
    ) -> Result<Option<Value>> {
        let (Some(param), Some((memory, _))) =
            (builder.lens.space.get(name), builder.memories(task)?.pop())
        else {
            return Ok(None);
        };
        let mut rng = ChaCha8Rng::seed_from_u64(builder.seed ^ self.variant.rotate_left(32));
        let (levels, offset) =
            (param.choices().map_or(LEVELS, |all| all.len() as u32), rng.random::<f64>());
        let value =
            |level| param.value(param.quantile((f64::from(level) + offset) / f64::from(levels)));
        let space = &builder.lens.space;
        if let Some(usual) = memory.untouched_value(space, name) {
            return Ok((self.variant == 0).then_some(usual));
        }
        let setting = |value| {
            Some(space.params(&space.nearest(&space.locate(&settled.clone().with(name, value))?)))
        };
        let candidates: Vec<Params> = (0..levels).map(value).filter_map(setting).collect();
        if candidates.is_empty() {
            return Ok(None);
        }
        let builder = builder.candidates(candidates);
        let past = builder.past_of(task)?.0;
        Ok(builder
            .first_of(task, &self.share(past))?
            .and_then(|(params, _)| params.get(name).cloned()))
    }

    /// The value of `name` in the first trial of a task that has nothing to learn from.
    pub fn unaided_value(builder: &TunerBuilder, name: &str) -> Result<Option<Value>> {
        let opening = builder.opening(&Task::new(name), &[])?;
        Ok(opening.and_then(|(params, _)| params.get(name).cloned()))
    }

    fn share(&self, mut past: Vec<Arc<Observations>>) -> Vec<Arc<Observations>> {
        let (mut rng, is_many) = (ChaCha8Rng::seed_from_u64(self.variant), past.len() > 15);
        past.retain(|_| self.variant == 0 || !is_many || rng.random_ratio(1, 3));
        past
    }
}
