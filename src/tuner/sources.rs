//! The options that say what a tuner learns from beside its own history.

use std::path::Path;

use super::TunerBuilder;
use crate::data::Kind;
use crate::error::Result;
use crate::history::History;
use crate::memory::{Memory, Search, Source};
use crate::space::Params;

impl TunerBuilder {
    /// Also learns from the tasks of the same study in another history, as they are when the tuner
    /// is built. It is never written to, and a task with the target's name is left out unless its
    /// data or its features differ.
    pub fn memory(mut self, memory: &History) -> Self {
        self.sources.add(Source::History(memory.clone()));
        self
    }

    /// Also learns from a memory, whatever its study was called and whichever way that ran.
    pub fn memory_file(mut self, memory: &Memory) -> Self {
        self.sources.add(Source::Memory(memory.clone()));
        self
    }

    /// Opens a memory file or another history, and learns from it too.
    pub fn memory_path(mut self, path: impl AsRef<Path>) -> Result<Self> {
        self.sources.add(Source::open(path.as_ref())?);
        Ok(self)
    }

    /// The model being tuned, such as `lightgbm`, so that its [built-in memory](Memory::builtin) is
    /// used. `none` uses none. With `auto`, the default unless another memory is given, one is
    /// picked if the parameters' names leave no doubt.
    pub fn model(mut self, model: impl Into<String>) -> Self {
        self.sources.model = Some(model.into());
        self
    }

    /// Has memories lend tasks of this kind. The default is that of the task's profile, or any.
    pub fn kind(mut self, kind: Kind) -> Self {
        self.sources.kind = Some(kind);
        self
    }

    /// What the trials' value is, such as `f1`, if no objective names it. A memory that has
    /// measured that metric then ranks by it.
    pub fn metric(mut self, name: impl Into<String>) -> Self {
        self.sources.metric = Some(name.into());
        self
    }

    /// The parameters that are set and not tuned, such as the number of trees. Memories are read
    /// at these values.
    pub fn fixed(mut self, fixed: Params) -> Self {
        self.sources.fixed = fixed;
        self
    }

    /// Uses the memory of a built-in learner. Strategies other than the default work on past
    /// settings, and so get it as a history.
    #[cfg(feature = "cli")]
    pub(crate) fn learners_memory(self, task: &crate::Task) -> Result<Self> {
        let Some((protocol, profile)) = task.protocol.as_ref().zip(task.profile()) else {
            return Ok(self);
        };
        if self.strategy != crate::Strategy::Scot {
            let (learner, metric) = (protocol.learner.parse()?, protocol.metric.parse()?);
            return Ok(self.memory(&crate::memory::builtin(learner, metric, profile)?));
        }
        Ok(self.metric(&protocol.metric).model(crate::memory::of_learner(&protocol.learner)))
    }

    pub(super) fn search(&self) -> Search<'_> {
        Search { study: &self.study, lens: &self.lens, strategy: self.strategy }
    }
}
