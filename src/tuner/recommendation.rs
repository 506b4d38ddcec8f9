//! Settings from past tasks alone, with nothing trained and nothing written.

use std::sync::Arc;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::{Tuner, TunerBuilder};
use crate::error::Result;
use crate::memory::{Memory, NewTask, Recommendation, Sources};
use crate::space::{Params, Value};
use crate::strategy::{Observations, Suggester, TimeBudget};
use crate::task::Task;

/// The number of values of a range that [`FirstTrial`] chooses from.
const LEVELS: u32 = 32;

impl TunerBuilder {
    /// The first trial that a new task would get. Nothing is written.
    pub fn recommend(&self, task: &Task) -> Result<Recommendation> {
        self.new_task(task)?.recommend(self.suggester()?, self.whole_time())
    }

    fn new_task<'a>(&'a self, task: &'a Task) -> Result<NewTask<'a>> {
        NewTask::new(self.search(), task, &self.sources, self.history.as_ref())
    }

    pub(super) fn suggester(&self) -> Result<Suggester> {
        Suggester::new(self.strategy, &self.settled_lens()?, self.seed, self.candidates.as_deref())
    }

    fn whole_time(&self) -> Option<TimeBudget> {
        self.time_budget.map(|total| TimeBudget { total: total.as_secs_f64(), spent: 0.0 })
    }
}

/// Chooses a setting from memories one value at a time, for an objective that declares its
/// parameters only as it runs.
///
/// Each value suits those before it, and the best values of those that may yet come. Only the length
/// of a training is left open, since the other values would be far too bold if that never came.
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
        self.value_beside(&mut None, builder, task, (settled, name))
    }

    /// The same, keeping the memory's best values in `expected` from one call to the next.
    pub(crate) fn value_beside(
        &self,
        expected: &mut Option<Params>,
        builder: TunerBuilder,
        task: &Task,
        (settled, name): (&Params, &str),
    ) -> Result<Option<Value>> {
        let (Some(param), Some(memory)) =
            (builder.lens.space.get(name), builder.sources.last_memory(builder.search(), task)?)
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
        let mut builder = builder.candidates(candidates);
        if expected.is_none() {
            *expected = Some(self.best_of(&memory, &builder, task)?);
        }
        builder.sources.expected = expected.clone().unwrap_or_default();
        Ok(self.advised(&builder, task)?.and_then(|first| first.get(name).cloned()))
    }

    /// The first trial in the memory's own space.
    fn best_of(&self, memory: &Memory, builder: &TunerBuilder, task: &Task) -> Result<Params> {
        let sources = &builder.sources;
        let Some(space) = memory.open_space(&sources.fixed, sources.kind_of(task))? else {
            return Ok(Params::new());
        };
        let mut whole = Tuner::builder(&builder.study, space, builder.lens.direction);
        (whole.seed, whole.sources) = (builder.seed, sources.only(memory, builder.search()));
        Ok(self.advised(&whole, task)?.unwrap_or_default())
    }

    fn advised(&self, builder: &TunerBuilder, task: &Task) -> Result<Option<Params>> {
        let mut new = builder.new_task(task)?;
        new.past = self.share(new.past);
        let first = new.first_trial(builder.suggester()?, builder.whole_time())?;
        Ok(first.filter(|first| !first.neighbours.is_empty()).map(|first| first.params))
    }

    /// The value of `name` in the first trial of a task that has nothing to learn from.
    pub fn unaided_value(builder: &TunerBuilder, name: &str) -> Result<Option<Value>> {
        let (task, mut none) = (Task::new(name), Sources::default());
        none.model = Some("none".to_owned());
        let new = NewTask::new(builder.search(), &task, &none, None)?;
        let first = new.first_trial(builder.suggester()?, builder.whole_time())?;
        Ok(first.and_then(|first| first.params.get(name).cloned()))
    }

    fn share(&self, mut past: Vec<Arc<Observations>>) -> Vec<Arc<Observations>> {
        let (mut rng, is_many) = (ChaCha8Rng::seed_from_u64(self.variant), past.len() > 15);
        past.retain(|_| self.variant == 0 || !is_many || rng.random_ratio(1, 3));
        past
    }
}
