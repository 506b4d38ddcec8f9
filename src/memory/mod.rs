//! What a task learns from: the other tasks of its history, other histories, and memories.
//!
//! A [`Memory`] holds past tasks of one model in a file, built in or packed from a study. Wherever a
//! task comes from, the search, a [`Recommendation`] and a report all see it in the same form.

#[cfg_attr(not(feature = "learners"), expect(dead_code, reason = "recommendations use the rest"))]
mod arguments;
mod builtin;
mod file;
mod formula;
mod likeness;
mod metric;
mod model;
mod names;
mod pack;
mod past;
#[cfg(feature = "learners")]
mod recommend;
mod recommendation;
mod results;
mod rule;
mod sources;
mod transfer;

use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

#[cfg(feature = "learners")]
#[doc(hidden)]
pub use builtin::of_learner;
#[cfg(feature = "learners")]
pub use recommend::{Comparison, Recommender, Similarity, builtin};
#[cfg(feature = "learners")]
#[doc(hidden)]
pub use recommend::{MeasuredTask, average_setting, measured_tasks, standardised_meta_features};
pub use recommendation::Recommendation;

pub(crate) use past::{NEVER, Past, PastTask};
pub(crate) use recommendation::NewTask;
pub(crate) use sources::{Borrowed, Search, Source, Sources};

use file::{Reader, TaskRecord};
use model::Model;

use crate::data::Kind;
use crate::error::{Error, Result};
use crate::space::Space;

/// Past tasks of one model, with the names, defaults and scales of its parameters. It fits any
/// space that has some of those parameters.
///
/// ```
/// use scot::{Direction, Memory, Param, Space, Task, Tuner};
///
/// let memory = Memory::builtin("xgboost")?; // or Memory::open("team.scot")?
/// let space = Space::new([("clf__eta", Param::float(1e-4, 1.0).log())])?;
/// let mut tuner = Tuner::builder("churn", space, Direction::Minimize)
///     .memory_file(&memory)
///     .build(Task::new("acme"))?;
/// let rate = tuner.ask()?.unwrap().params().float("clf__eta")?;
/// assert!((0.01..0.3).contains(&rate));
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Clone)]
pub struct Memory {
    model: Arc<Model>,
    tasks: Arc<[TaskRecord]>,
    /// The file that it was read from.
    path: Option<PathBuf>,
    /// Each task's points and losses, in the views that have been asked for.
    results: Arc<Mutex<HashMap<(usize, results::View), Results>>>,
}

type Results = Arc<[results::Reading]>;

impl Memory {
    /// Reads a memory file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|cause| Error::io(path, &cause))?;
        let memory = Self::read(file, "").map_err(|error| error.at(path.display()))?;
        Ok(Self { path: Some(path.to_owned()), ..memory })
    }

    fn read(packed: impl Read, prefix: &str) -> Result<Self> {
        let mut reader = Reader::new(packed);
        let model = reader.model()?;
        let mut tasks = reader.tasks(&model)?;
        tasks.iter_mut().for_each(|task| task.name.insert_str(0, prefix));
        Ok(Self::new(model, tasks))
    }

    fn new(model: Model, tasks: Vec<TaskRecord>) -> Self {
        Self { model: model.into(), tasks: tasks.into(), path: None, results: Arc::default() }
    }

    /// Writes the memory file. An old one stays until the new one is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let mut packed = Vec::new();
        file::write(&self.model, &self.tasks, &mut packed)
            .map_err(|cause| Error::io(path, &cause))?;
        // What would be refused later is refused now, while the history is at hand.
        Self::read(&packed[..], "").map_err(|error| error.at(path.display()))?;
        crate::output_file::write(path, &packed)
    }

    /// The model's name, or that of the study that was packed.
    pub fn name(&self) -> &str {
        &self.model.name
    }

    /// Where the results come from.
    pub fn provenance(&self) -> &str {
        &self.model.provenance
    }

    /// The space in which the results were measured.
    pub fn space(&self) -> &Space {
        &self.model.space
    }

    /// Each task's name, its kind if that is known, and its number of trials.
    pub fn tasks(&self) -> impl ExactSizeIterator<Item = (&str, Option<Kind>, usize)> {
        self.tasks.iter().map(|task| (task.name.as_str(), task.kind(), task.trials.len()))
    }

    pub(crate) fn count_tasks(&self, kind: Kind) -> usize {
        self.tasks.iter().filter(|task| task.kind() == Some(kind)).count()
    }

    /// The tasks whose names are `wanted`.
    #[doc(hidden)]
    pub fn select(&self, wanted: impl Fn(&str) -> bool) -> Self {
        let tasks = self.tasks.iter().filter(|task| wanted(&task.name)).cloned().collect();
        Self { tasks, results: Arc::default(), ..self.clone() }
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").field("name", &self.name()).finish_non_exhaustive()
    }
}
