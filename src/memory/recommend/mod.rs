//! A setting for new data from past tasks alone, without training anything.

mod comparison;
mod learners;
mod meta_features;

use std::num::NonZeroUsize;
use std::path::PathBuf;

pub use comparison::{Comparison, Similarity};
pub use learners::{MeasuredTask, builtin, measured_tasks};
pub use meta_features::standardised_meta_features;

use super::Memory;
use super::recommendation::{NewTask, Recommendation, nothing_known};
use super::sources::{NONE, Search, Source, Sources};
use crate::error::{Error, Result};
use crate::goal::Goal;
use crate::history::History;
use crate::learners::{Learner, Metric};
use crate::meta_features::MetaFeatures;
use crate::space::{Params, Point, Space};
use crate::strategy::{Lens, Strategy, Suggester, aggregate};
use crate::task::{Neighbour, Profile, Task};
use crate::trial::Direction;

/// Recommends a setting from the histories and memories that it is given, and never writes to them.
///
/// ```
/// use scot::data::{Dataset, ReadOptions};
/// use scot::learners::{Learner, Metric};
/// use scot::memory::Recommender;
///
/// let data = Dataset::read("examples/data/penguins.csv", &ReadOptions::new().target("species"))?;
/// let profile = scot::Profile::of(&data)?;
/// let recommendation = Recommender::new(Learner::Tree, Metric::Accuracy).model("tree").by_ranking(&profile)?;
/// assert!(recommendation.params().int("min_leaf")? < 10);
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Recommender {
    study: String,
    space: Space,
    direction: Direction,
    /// The history that counts as the user's own.
    history: Option<History>,
    sources: Sources,
    paths: Vec<PathBuf>,
    /// The memory whose own space is searched, until another space is given.
    origin: Option<Memory>,
}

impl Recommender {
    /// A recommender for the study `LEARNER-METRIC`, with no past tasks yet.
    pub fn new(learner: Learner, metric: Metric) -> Self {
        let mut plain = Self::over(learner.study(metric), learner.space(), Direction::Maximize);
        plain.sources.metric = Some(metric.to_string());
        plain.model(NONE)
    }

    fn over(study: String, space: Space, direction: Direction) -> Self {
        let (history, sources, paths, origin) = Default::default();
        Self { study, space, direction, history, sources, paths, origin }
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
        let memory = Memory::open(path.into())?;
        let mut recommender = Self::for_memory(memory.clone());
        recommender.sources.add(Source::Memory(memory));
        Ok(recommender)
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

    /// The one for the arguments of `scot recommend`. Its space is the study's, or else the
    /// model's, or else that of the first file.
    #[doc(hidden)]
    pub fn of(
        study: Option<(&History, &str)>,
        model: Option<&str>,
        files: &[PathBuf],
    ) -> Result<Self> {
        let (recommender, files) = match (study, model, files) {
            (Some((history, study)), ..) => {
                (model.into_iter().fold(Self::for_study(history, study)?, Self::model), files)
            }
            (_, Some(model), _) => (Self::for_model(model)?, files),
            (.., [first, rest @ ..]) => (Self::for_file(first)?, rest),
            _ => return Err(Error::argument("name a model, a memory file or a study")),
        };
        Ok(files.iter().fold(recommender, Self::memory_path))
    }

    /// Adds the study's tasks in a history, if it has any. The last one counts as the user's own.
    #[must_use]
    pub fn memory(mut self, history: &History) -> Self {
        if let Some(earlier) = self.history.replace(history.clone()) {
            self.sources.add(Source::History(earlier));
        }
        self
    }

    /// Adds a memory file or another history, for [`by_ranking`](Self::by_ranking).
    #[must_use]
    pub fn memory_path(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths.push(path.into());
        self
    }

    /// Adds a built-in memory, for [`by_ranking`](Self::by_ranking).
    #[must_use]
    pub fn model(mut self, model: impl Into<String>) -> Self {
        self.sources.model = Some(model.into());
        self
    }

    /// The parameters that are set already. A model's recommendation includes their values.
    #[must_use]
    pub fn fixed(mut self, fixed: Params) -> Self {
        self.sources.fixed = fixed;
        self
    }

    /// Recommends a setting of this space instead.
    #[must_use]
    pub fn space(self, space: Space) -> Self {
        Self { space, origin: None, ..self }
    }

    /// The first trial that the default strategy would give a new task with this profile.
    pub fn by_ranking(&self, profile: &Profile) -> Result<Recommendation> {
        let mut sources = self.sources.clone();
        for path in &self.paths {
            sources.add(Source::open(path)?);
        }
        let Some(Memory { model, .. }) = &self.origin else {
            return self.first_trial(self.space.clone(), &sources, profile);
        };
        sources.fixed = model.settle(&sources.fixed, profile);
        let mut first = match model.open_space(&sources.fixed, profile.kind(), None)? {
            Some(space) => self.first_trial(space, &sources, profile)?,
            None => Recommendation { params: Params::new(), neighbours: vec![], warnings: vec![] },
        };
        first.params = model.complete(&first.params, &sources.fixed);
        Ok(first)
    }

    fn first_trial(&self, space: Space, from: &Sources, data: &Profile) -> Result<Recommendation> {
        let lens = &Lens { space, direction: self.direction, goal: Goal::default() };
        let search = Search { study: &self.study, lens, strategy: Strategy::Scot };
        // No file gives a task this name, so no past task is mistaken for the target.
        let task = Task::new("/new").with_profile(data.clone());
        let suggester = Suggester::new(search.strategy, lens, 0, None)?;
        NewTask::new(search, &task, from, self.history.as_ref())?.recommend(suggester, None)
    }

    /// The average of the best settings of the `count` nearest past tasks.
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
    /// [built-in memory](builtin()) have them.
    pub fn by_meta_features(
        &self,
        features: &MetaFeatures,
        similarity: Similarity,
        count: NonZeroUsize,
    ) -> Result<Recommendation> {
        let distances = meta_features::distances(features, similarity);
        self.by_distance(|task| distances.get(task.name()).copied(), count)
    }

    fn by_distance(
        &self,
        distance: impl Fn(&Task) -> Option<f64>,
        count: NonZeroUsize,
    ) -> Result<Recommendation> {
        let mut past = Vec::new();
        for memory in self.history.iter().chain(self.sources.histories().rev()) {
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
