//! A setting for new data from past tasks alone, without training anything.

use std::num::NonZeroUsize;

use super::builtin::study_name;
use super::comparison::Comparison;
use crate::error::{Error, ErrorKind, Result};
use crate::history::History;
use crate::learners::{Learner, Metric};
use crate::space::{Params, Point, Space};
use crate::strategy::aggregate;
use crate::task::Neighbour;
use crate::task::{Profile, Task};
use crate::trial::Direction;
use crate::tuner::Tuner;

/// Recommends a learner's setting from the histories that it is given, and never writes to them.
///
/// ```
/// use scot::data::{Dataset, ReadOptions};
/// use scot::learners::{Learner, Metric};
/// use scot::memory::{Recommender, builtin};
///
/// let data = Dataset::read("examples/data/penguins.csv", &ReadOptions::new().target("species"))?;
/// let profile = scot::Profile::of(&data)?;
/// let recommendation = Recommender::new(Learner::Tree, Metric::Accuracy)
///     .memory(&builtin(Learner::Tree, Metric::Accuracy, &profile)?)
///     .by_ranking(&profile)?;
/// assert!(recommendation.params().int("min_leaf")? < 10);
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Recommender {
    study: String,
    space: Space,
    memories: Vec<History>,
}

/// A setting, and the past tasks that it comes from.
#[derive(Debug, Clone, PartialEq)]
pub struct Recommendation {
    params: Params,
    neighbours: Vec<Neighbour>,
}

impl Recommendation {
    /// A setting of the learner's default space.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// The past tasks, nearest first.
    pub fn neighbours(&self) -> &[Neighbour] {
        &self.neighbours
    }
}

impl Recommender {
    /// A recommender for the study `LEARNER-METRIC`, with no past tasks yet.
    pub fn new(learner: Learner, metric: Metric) -> Self {
        Self { study: study_name(learner, metric), space: learner.space(), memories: Vec::new() }
    }

    /// Adds the study's tasks in a history, if it has any.
    #[must_use]
    pub fn memory(mut self, history: &History) -> Self {
        self.memories.push(history.clone());
        self
    }

    /// The first trial that the default strategy would give a new task with this profile.
    pub fn by_ranking(&self, profile: &Profile) -> Result<Recommendation> {
        let builder = Tuner::builder(&self.study, self.space.clone(), Direction::Maximize);
        let builder = self.memories.iter().fold(builder, |builder, past| builder.memory(past));
        // No file gives a task this name, so no past task is mistaken for the target.
        let mut tuner = builder.build(Task::new("/new").with_profile(profile.clone()))?;
        let first = tuner.ask()?;
        let neighbours = tuner.neighbours()?;
        match first {
            Some(trial) if !neighbours.is_empty() => {
                Ok(Recommendation { params: trial.params, neighbours })
            }
            _ => Err(self.nothing_known()),
        }
    }

    /// The [average](average_setting) of the best settings of the `count` nearest past tasks.
    /// Of equally near tasks, those of the history that was added last come first.
    pub fn by_neighbours(
        &self,
        profile: &Profile,
        comparison: Comparison,
        count: NonZeroUsize,
    ) -> Result<Recommendation> {
        let mut past = Vec::new();
        for memory in self.memories.iter().rev() {
            if !self.is_in(memory)? {
                continue;
            }
            for stored in memory.tasks(&self.study)? {
                let distance = stored.task.profile().map(|own| comparison.distance(profile, own));
                past.extend(distance.map(|distance| (distance, memory, stored.task.name)));
            }
        }
        past.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut names, mut settings) = (Vec::new(), Vec::new());
        for (_, memory, name) in past {
            let best = memory.best(&self.study, &name)?;
            if let Some(best) = best.filter(|best| self.space.locate(&best.params).is_some()) {
                names.push(name);
                settings.push(best.params);
            }
            if names.len() == count.get() {
                break;
            }
        }
        let params = average_setting(&self.space, &settings).ok_or_else(|| self.nothing_known())?;
        let weight = (names.len() as f64).recip();
        let neighbours = names.into_iter().map(|task| Neighbour { task, weight }).collect();
        Ok(Recommendation { params, neighbours })
    }

    fn is_in(&self, memory: &History) -> Result<bool> {
        memory.read(|store| Ok(store.matching_study(&self.study, Direction::Maximize)?.is_some()))
    }

    fn nothing_known(&self) -> Error {
        let message = format!(
            "the study `{}` has no past task to recommend from; use the built-in memory, or \
             tune a data set first",
            self.study
        );
        Error::new(ErrorKind::NotFound, message)
    }
}

/// The mean of each number on its own scale and the majority of each choice, with the space's
/// conditions applied again. `None` if no setting has a place in the space.
///
/// ```
/// use scot::{Param, Params, Space};
/// let space = Space::new([("c", Param::int(1, 1000).log())])?;
/// let settings = [1, 100].map(|c| Params::new().with("c", c));
/// assert_eq!(scot::memory::average_setting(&space, &settings), Some(Params::new().with("c", 10)));
/// # Ok::<(), scot::Error>(())
/// ```
pub fn average_setting(space: &Space, settings: &[Params]) -> Option<Params> {
    let points: Vec<Point> = settings.iter().filter_map(|params| space.locate(params)).collect();
    (!points.is_empty()).then(|| space.params(&aggregate(space, &Vec::from_iter(&points))))
}
