//! What a tuner learns from beside its own history: other histories, and memories.

use std::path::Path;
use std::sync::Arc;

use super::TunerBuilder;
use super::view::{Past, PastTask};
use super::warnings::about_namesake;
use crate::data::Kind;
use crate::error::Result;
use crate::history::{History, NOT_A_HISTORY};
use crate::memories::{Memory, Usage};
use crate::space::{Params, Space};
use crate::strategy::Strategy;
use crate::task::{Profile, Task};

const AUTO: &str = "auto";
const NONE: &str = "none";

#[derive(Debug, Clone, Default)]
pub(super) struct Sources {
    histories: Vec<History>,
    files: Vec<Memory>,
    model: Option<String>,
    kind: Option<Kind>,
    pub(crate) fixed: Params,
}

/// The past tasks that one target gets from them.
#[derive(Default)]
pub(super) struct Borrowed {
    pub tasks: Vec<PastTask>,
    /// A phrase for each memory in use.
    pub memories: Vec<String>,
    pub warnings: Vec<String>,
}

impl TunerBuilder {
    /// Also learns from the tasks of the same study in another history, as they are when the tuner
    /// is built. It is never written to, and a task with the target's name is left out unless its
    /// data or its features differ.
    pub fn memory(mut self, memory: &History) -> Self {
        self.sources.histories.push(memory.clone());
        self
    }

    /// Also learns from a memory, whatever its study was called and whichever way that ran.
    pub fn memory_file(mut self, memory: &Memory) -> Self {
        self.sources.files.push(memory.clone());
        self
    }

    /// Opens a memory file or another history, and learns from it too.
    pub fn memory_path(self, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path.extension().is_some_and(|ending| ending == "scot")
            && path.metadata().is_ok_and(|file| file.len() == 0)
        {
            return Ok(self.memory_file(&Memory::open(path)?));
        }
        match History::open_existing(path) {
            Err(error) if error.to_string().ends_with(NOT_A_HISTORY) => {
                Ok(self.memory_file(&Memory::open(path)?))
            }
            history => Ok(self.memory(&history?)),
        }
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

    /// Tells memories of parameters that are set and not tuned, such as the number of trees.
    pub fn fixed(mut self, fixed: Params) -> Self {
        self.sources.fixed = fixed;
        self
    }

    /// The study's tasks in the other histories, which are the same for every target.
    pub(super) fn read_histories(&self) -> Result<Borrowed> {
        let (mut borrowed, histories) = (Borrowed::default(), &self.sources.histories);
        for (index, history) in histories.iter().enumerate() {
            let tasks = Past::of_memory(history, histories.len() - index, &self.study, &self.lens)?;
            if tasks.is_empty() && (history.path().is_some() || history.url().is_some()) {
                let study = &self.study;
                borrowed.warnings.push(format!(
                    "{history} has no task of the study `{study}`, so nothing is learnt from it; use \
                     its study's name, or pack that study into a memory file"
                ));
            }
            borrowed.tasks.extend(tasks);
        }
        Ok(borrowed)
    }

    fn names(&self) -> Vec<&str> {
        let fixed = self
            .sources
            .fixed
            .iter()
            .map(|(name, _)| name)
            .filter(|name| self.lens.space.get(name).is_none());
        self.lens.space.iter().map(|(name, _)| name).chain(fixed).collect()
    }

    fn kind_of(&self, task: &Task) -> Option<Kind> {
        self.sources.kind.or_else(|| task.profile().and_then(Profile::kind))
    }

    /// Each memory for this task, and whether it was picked by the parameters' names.
    pub(super) fn memories(&self, task: &Task) -> Result<Vec<(Memory, bool)>> {
        let Sources { histories, files, model, .. } = &self.sources;
        let is_alone = histories.is_empty() && files.is_empty() && self.strategy == Strategy::Scot;
        let builtin = match model.as_deref().unwrap_or(if is_alone { AUTO } else { NONE }) {
            word if word.eq_ignore_ascii_case(NONE) => None,
            word if word.eq_ignore_ascii_case(AUTO) => {
                Memory::recognise(&self.names(), self.kind_of(task))?.map(|memory| (memory, true))
            }
            name => Some((Memory::builtin(name)?, false)),
        };
        Ok(builtin.into_iter().chain(files.iter().map(|file| (file.clone(), false))).collect())
    }

    /// All that `task` may learn from, given what [`read_histories`](Self::read_histories) gave.
    pub(super) fn borrow(&self, task: &Task, read: &Borrowed) -> Result<Borrowed> {
        let mut borrowed = Borrowed { warnings: read.warnings.clone(), ..Borrowed::default() };
        let (memories, kind) = (self.memories(task)?, self.kind_of(task));
        let (space, fixed) = (&self.lens.space, &self.sources.fixed);
        let usage = Usage { lens: &self.lens, profile: task.profile(), kind, fixed };
        for (index, (memory, was_picked)) in memories.iter().enumerate() {
            let tasks = memory.observations(usage);
            match self.about_idle(memory, tasks.len()) {
                Some(warning) => borrowed.warnings.push(warning),
                None => {
                    borrowed.memories.push(self.describe(memory, tasks.len(), kind, *was_picked))
                }
            }
            borrowed.tasks.extend(tasks.into_iter().map(|mut observations| {
                let remoteness = self.sources.histories.len() + memories.len() - index;
                observations.describe(&observations.task.clone(), remoteness);
                PastTask { observations: Arc::new(observations), finished: 0 }
            }));
        }
        borrowed.warnings.extend(about_fixed(fixed, space, &memories));
        borrowed.tasks.extend(read.tasks.iter().cloned());
        let copies =
            borrowed.tasks.extract_if(.., |past| task.is_copied_by(&past.observations.task));
        let namesakes: Vec<_> =
            copies.filter_map(|copy| about_namesake(task, &copy.observations.task)).collect();
        borrowed.warnings.extend(namesakes.into_iter().next());
        Ok(borrowed)
    }

    fn about_idle(&self, memory: &Memory, tasks: usize) -> Option<String> {
        let name = memory.name();
        if self.strategy != Strategy::Scot {
            return Some(format!(
                "the strategy `{}` cannot use the `{name}` memory; only `scot` can",
                self.strategy
            ));
        }
        (tasks == 0).then(|| {
            let known: Vec<&str> = memory.space().iter().map(|(name, _)| name).collect();
            format!(
                "the `{name}` memory is not used, since none of its parameters is tuned: {}",
                known.join(", ")
            )
        })
    }

    fn describe(
        &self,
        memory: &Memory,
        tasks: usize,
        kind: Option<Kind>,
        was_picked: bool,
    ) -> String {
        let of_kind = kind
            .filter(|&kind| memory.count_tasks(kind) > 0)
            .map_or(String::new(), |kind| format!("{kind} "));
        let mut phrase = format!(
            "the `{}` memory ({tasks} {of_kind}task{}",
            memory.name(),
            if tasks == 1 { "" } else { "s" }
        );
        if let Some(kind) = kind.filter(|&kind| {
            memory.count_tasks(kind) == 0 && memory.tasks().any(|task| task.1.is_some())
        }) {
            phrase += &format!(", none of them {kind}");
        }
        if was_picked {
            phrase += "; picked by the parameters' names, which the model `none` turns off";
        }
        let strangers =
            memory.strangers(&self.lens.space.iter().map(|(name, _)| name).collect::<Vec<_>>());
        if !strangers.is_empty() {
            phrase += &format!("; it does not know {}", strangers.join(", "));
        }
        if let Some(length) =
            memory.length().filter(|length| memory.untold(&self.names()).contains(length))
        {
            phrase += &format!("; give {length} as fixed if you know it");
        }
        phrase + ")"
    }
}

/// Why some of `fixed` has no effect, if so.
fn about_fixed(fixed: &Params, space: &Space, memories: &[(Memory, bool)]) -> Option<String> {
    let names: Vec<&str> = fixed.iter().map(|(name, _)| name).collect();
    if let Some(name) = names.iter().find(|name| space.get(name).is_some()) {
        return Some(format!("`{name}` is both fixed and tuned, and will be tuned; drop one"));
    }
    let is_idle =
        |name: &&str| memories.iter().all(|(memory, _)| memory.strangers(&names).contains(name));
    let idle = names.iter().copied().filter(is_idle).collect::<Vec<_>>().join(", ");
    (!idle.is_empty()).then(|| match memories {
        [] => format!(
            "fixed values ({idle}) only inform a memory, and none is in use; name the model"
        ),
        _ => {
            format!("no memory in use knows the fixed {idle}, which has no effect; check the name")
        }
    })
}
