//! A setting for new data from past tasks alone, without training anything.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::comparison::{Comparison, Similarity};
use crate::error::Result;
use crate::history::History;
use crate::learners::{Learner, Metric};
use crate::memories::Memory;
use crate::meta_features::MetaFeatures;
use crate::space::{Param, Params, Point, Space};
use crate::strategy::aggregate;
use crate::task::Neighbour;
use crate::task::{Profile, Task};
use crate::trial::Direction;
use crate::tuner::{Recommendation, Tuner, TunerBuilder, nothing_known};

/// Recommends a setting from the histories and memories that it is given, and never writes to them.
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
    direction: Direction,
    memories: Vec<History>,
    model: Option<String>,
    paths: Vec<PathBuf>,
    fixed: Params,
    /// The memory whose own space is searched, until another space is given.
    origin: Option<Memory>,
}

impl Recommender {
    /// A recommender for the study `LEARNER-METRIC`, with no past tasks yet.
    pub fn new(learner: Learner, metric: Metric) -> Self {
        Self::over(learner.study(metric), learner.space(), Direction::Maximize).model("none")
    }

    fn over(study: String, space: Space, direction: Direction) -> Self {
        let (memories, paths, fixed) = Default::default();
        Self { study, space, direction, memories, model: None, paths, fixed, origin: None }
    }

    /// Recommends arguments for a library's estimator, from the built-in memory of that model.
    ///
    /// ```
    /// use scot::{Profile, data::ReadOptions, memory::Recommender};
    /// let (wine, _) = Profile::read("examples/data/winequality-red.csv", &ReadOptions::new())?;
    /// let arguments = Recommender::for_model("lightgbm")?.by_ranking(&wine)?;
    /// assert!(arguments.params().float("learning_rate")? < 0.3);
    /// # Ok::<(), scot::Error>(())
    /// ```
    pub fn for_model(model: &str) -> Result<Self> {
        Ok(Self::for_memory(Memory::builtin(model)?).model(model))
    }

    /// Recommends a setting of a memory file's own space.
    pub fn for_file(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        Ok(Self::for_memory(Memory::open(&path)?).memory_path(path))
    }

    fn for_memory(memory: Memory) -> Self {
        let plain =
            Self::over(memory.name().to_owned(), memory.space().clone(), Direction::Minimize);
        Self { origin: Some(memory), ..plain }
    }

    /// Recommends a setting of the space that a study was last tuned in, from its tasks.
    pub fn for_study(history: &History, study: &str) -> Result<Self> {
        let stored = history.study(study)?;
        let space = stored.space.ok_or_else(|| nothing_known(study, None))?;
        Ok(Self::over(stored.name, space, stored.direction).memory(history))
    }

    /// Adds the study's tasks in a history, if it has any. The last one counts as the user's own.
    #[must_use]
    pub fn memory(mut self, history: &History) -> Self {
        self.memories.push(history.clone());
        self
    }

    /// As [`TunerBuilder::memory_path`], for [`by_ranking`](Self::by_ranking).
    #[must_use]
    pub fn memory_path(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths.push(path.into());
        self
    }

    /// As [`TunerBuilder::model`], for [`by_ranking`](Self::by_ranking).
    #[must_use]
    pub fn model(self, model: impl Into<String>) -> Self {
        Self { model: Some(model.into()), ..self }
    }

    /// As [`TunerBuilder::fixed`]. A model's recommendation includes these values.
    #[must_use]
    pub fn fixed(self, fixed: Params) -> Self {
        Self { fixed, ..self }
    }

    /// Recommends a setting of this space instead.
    #[must_use]
    pub fn space(self, space: Space) -> Self {
        Self { space, origin: None, ..self }
    }

    /// The first trial that the default strategy would give a new task with this profile.
    pub fn by_ranking(&self, profile: &Profile) -> Result<Recommendation> {
        let fixed: Vec<&str> = self.fixed.iter().map(|(name, _)| name).collect();
        let space = match &self.origin {
            Some(memory) => {
                let left = memory.untold(&fixed);
                let is_left = |(name, param): &(&str, &Param)| {
                    left.contains(name)
                        && param.conditions().all(|(parent, _)| left.contains(&parent))
                };
                Space::new(
                    self.space.iter().filter(is_left).map(|(name, param)| (name, param.clone())),
                )?
            }
            None => self.space.clone(),
        };
        let mut builder =
            Tuner::builder(&self.study, space, self.direction).fixed(self.fixed.clone());
        if let Some((own, others)) = self.memories.split_last() {
            builder = others.iter().fold(builder, TunerBuilder::memory).history(own);
        }
        builder = self.model.iter().fold(builder, TunerBuilder::model);
        builder = self.paths.iter().try_fold(builder, TunerBuilder::memory_path)?;
        // No file gives a task this name, so no past task is mistaken for the target.
        let mut first = builder.recommend(&Task::new("/new").with_profile(profile.clone()))?;
        if let Some(memory) = &self.origin {
            let arguments = memory.arguments(&first.params);
            first.params = arguments
                .iter()
                .chain(self.fixed.iter())
                .map(|(name, value)| (name, value.clone()))
                .collect();
        }
        Ok(first)
    }

    /// The [average](average_setting) of the best settings of the `count` nearest past tasks.
    /// Of equally near tasks, those of the history that was added last come first.
    pub fn by_neighbours(
        &self,
        profile: &Profile,
        comparison: Comparison,
        count: NonZeroUsize,
    ) -> Result<Recommendation> {
        self.by_distance(|task| Some(comparison.distance(profile, task.profile()?)), count)
    }

    /// The same with nearness by some groups of meta-features, standardised. Only the tasks of the
    /// [built-in memory](super::builtin) have them.
    pub fn by_meta_features(
        &self,
        features: &MetaFeatures,
        similarity: Similarity,
        count: NonZeroUsize,
    ) -> Result<Recommendation> {
        let distances = super::meta_features::distances(features, similarity);
        self.by_distance(|task| distances.get(task.name()).copied(), count)
    }

    fn by_distance(
        &self,
        distance: impl Fn(&Task) -> Option<f64>,
        count: NonZeroUsize,
    ) -> Result<Recommendation> {
        let mut past = Vec::new();
        for memory in self.memories.iter().rev() {
            if !self.is_in(memory)? {
                continue;
            }
            for stored in memory.tasks(&self.study)? {
                let distance = distance(&stored.task);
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
        let params = average_setting(&self.space, &settings)
            .ok_or_else(|| nothing_known(&self.study, None))?;
        let weight = (names.len() as f64).recip();
        let neighbours =
            names.into_iter().map(|task| Neighbour { task, weight, agreement: None }).collect();
        Ok(Recommendation { params, neighbours, warnings: Vec::new() })
    }

    fn is_in(&self, memory: &History) -> Result<bool> {
        memory.read(|store| Ok(store.matching_study(&self.study, self.direction)?.is_some()))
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
