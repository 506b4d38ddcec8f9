//! Memories: past tasks of one model in a file, built in or packed from a study.

mod builtin;
mod file;
mod formula;
mod model;
mod names;
mod pack;
mod results;
mod rule;
mod transfer;

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub(crate) use file::TaskRecord;
pub(crate) use transfer::Usage;

use file::Reader;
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
    pub(crate) tasks: Arc<[TaskRecord]>,
    /// Each task's points and losses, for those who minimise and those who maximise.
    results: Arc<[OnceLock<Vec<Results>>; 2]>,
}

type Results = Vec<results::Reading>;

impl Memory {
    /// Reads a memory file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|cause| Error::io(path, &cause))?;
        Self::read(file, "").map_err(|error| error.at(path.display()))
    }

    fn read(packed: impl Read, prefix: &str) -> Result<Self> {
        let mut reader = Reader::new(packed);
        let model = reader.model()?;
        let mut tasks = reader.tasks()?;
        tasks.iter_mut().for_each(|task| task.name.insert_str(0, prefix));
        Ok(Self::new(model, tasks))
    }

    fn new(model: Model, tasks: Vec<TaskRecord>) -> Self {
        Self { model: model.into(), tasks: tasks.into(), results: Arc::default() }
    }

    /// Writes the memory file. An old one stays until the new one is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        crate::output_file::replace(path, |file| {
            file::write(&self.model, &self.tasks, file).map_err(|cause| Error::io(path, &cause))
        })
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

    /// A setting of [`space`](Self::space) as arguments for the library's estimator, with what
    /// else it needs for them to take effect. A list is JSON text.
    #[cfg(feature = "learners")]
    pub(crate) fn arguments(&self, setting: &crate::Params) -> crate::Params {
        self.model.arguments(setting)
    }

    /// A parameter's scale on two data sets. A value times its scale does the same on any.
    #[cfg(feature = "learners")]
    pub(crate) fn rescaling(
        &self,
        name: &str,
        from: &crate::Profile,
        to: &crate::Profile,
    ) -> [f64; 2] {
        let rule = self.model.parameters.iter().find(|rule| rule.name == name);
        [from, to].map(|profile| rule.map_or(1.0, |rule| rule.scale(&Model::sizes(profile))))
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").field("name", &self.name()).finish_non_exhaustive()
    }
}
