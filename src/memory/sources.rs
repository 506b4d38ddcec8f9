//! What a task learns from beside its own history: memories, and other histories.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Memory;
use super::past::{Past, PastTask};
use super::transfer::Usage;
use crate::data::Kind;
use crate::error::Result;
use crate::goal::Objective;
use crate::history::{History, is_database};
use crate::space::{Params, Space};
use crate::strategy::{Lens, Strategy};
use crate::task::{Likeness, Profile, Task};

pub(super) const AUTO: &str = "auto";
pub(super) const NONE: &str = "none";

/// Somewhere that past tasks come from.
#[derive(Debug, Clone)]
pub(crate) enum Source {
    Memory(Memory),
    /// Only its tasks of the same study count.
    History(History),
}

impl Source {
    pub fn open(place: &Path) -> Result<Self> {
        // What is not there may be a URL.
        match place.exists() && !is_database(place) {
            true => Memory::open(place).map(Self::Memory),
            false => History::open_existing(place).map(Self::History),
        }
    }

    fn file(&self) -> Option<PathBuf> {
        let file = match self {
            Self::Memory(memory) => memory.path.as_deref(),
            Self::History(history) => history.path(),
        };
        file?.canonicalize().ok().filter(|file| file.to_str().is_some())
    }
}

/// A search's sources, and what they should know of it. A task stores them for its reports.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Sources {
    /// The built-in memory, or [`AUTO`] or [`NONE`].
    pub model: Option<String>,
    /// The name of the metric that is being tuned, where the goal has none.
    pub metric: Option<String>,
    pub kind: Option<Kind>,
    /// A task stores these by itself.
    #[serde(skip)]
    pub fixed: Params,
    /// What a first trial assumes of the parameters that the objective has not declared yet.
    #[serde(skip)]
    pub expected: Params,
    /// Memories, then histories. A later one gets a place among the past tasks first.
    #[serde(skip)]
    others: Vec<Source>,
    /// Where those of `others` that are files can be found again.
    files: Vec<PathBuf>,
}

/// What is being tuned, as far as sources need to know.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub study: &'a str,
    pub lens: &'a Lens,
    pub strategy: Strategy,
}

/// What the sources give one task.
#[derive(Default)]
pub(crate) struct Borrowed {
    pub tasks: Vec<PastTask>,
    /// What leads to them again, with the model that was picked, if one was.
    pub sources: Sources,
    /// A phrase for each memory in use.
    pub memories: Vec<String>,
    /// Which model to name, if the parameters' names leave that in doubt.
    pub hint: Option<String>,
    pub warnings: Vec<String>,
}

impl Sources {
    /// For a task that was stored without its sources: the memory of the built-in learner that
    /// scores it, if one does.
    pub fn of_learner(task: &Task) -> Self {
        let protocol = task.protocol.as_ref();
        let model = protocol.map_or(NONE, |protocol| super::builtin::of_learner(&protocol.learner));
        let metric = protocol.map(|protocol| protocol.metric.clone());
        Self { model: Some(model.to_owned()), metric, ..Self::default() }
    }

    pub fn add(&mut self, source: Source) {
        let place = |source: &Source| matches!(source, Source::History(_));
        self.others.push(source);
        self.others.sort_by_key(place);
        self.files = self.others.iter().filter_map(Source::file).collect();
    }

    /// A stored task's sources, with those of their files that are still there. A server is left
    /// out: what a shared history says must not decide where a password is sent.
    pub fn reopened(mut self, task: &Task) -> Self {
        self.fixed = task.fixed.clone().unwrap_or_default();
        let files = self.files.iter().filter(|file| file.is_file());
        self.others = files.filter_map(|file| Source::open(file).ok()).collect();
        self
    }

    pub fn histories(&self) -> impl DoubleEndedIterator<Item = &History> {
        self.others.iter().filter_map(|source| match source {
            Source::History(history) => Some(history),
            Source::Memory(_) => None,
        })
    }

    /// The memory that was added last, or else the built-in one.
    pub fn last_memory(&self, search: Search, task: &Task) -> Result<Option<Memory>> {
        Ok(self.memories(self.builtin(search, task)?.0).pop())
    }

    /// These with no other source than `memory`.
    pub fn only(&self, memory: &Memory, search: Search) -> Self {
        let (model, metric) =
            (Some(NONE.to_owned()), self.metric_of(search.lens).map(String::from));
        Self { model, metric, others: vec![Source::Memory(memory.clone())], ..self.clone() }
    }

    fn metric_of<'a>(&'a self, lens: &'a Lens) -> Option<&'a str> {
        self.metric.as_deref().or(lens.goal.objectives.first().map(Objective::name))
    }

    fn memories(&self, builtin: Option<Memory>) -> Vec<Memory> {
        let files = self.others.iter().filter_map(|source| match source {
            Source::Memory(memory) => Some(memory.clone()),
            Source::History(_) => None,
        });
        builtin.into_iter().chain(files).collect()
    }

    fn is_automatic(&self, search: Search) -> bool {
        let is_alone = self.others.is_empty() && search.strategy == Strategy::Scot;
        self.model.as_ref().map_or(is_alone, |model| model.eq_ignore_ascii_case(AUTO))
    }

    /// The built-in memory for this task, or else the models that its parameters might belong to.
    fn builtin(&self, search: Search, task: &Task) -> Result<(Option<Memory>, Vec<&'static str>)> {
        if self.is_automatic(search) {
            let (names, tuned) = (self.names(&search.lens.space), search.lens.space.iter().len());
            return Memory::recognise(&names, &names[..tuned], self.kind_of(task));
        }
        let named = self.model.iter().find(|model| !model.eq_ignore_ascii_case(NONE));
        Ok((named.map(|model| Memory::builtin(model)).transpose()?, Vec::new()))
    }

    fn names<'a>(&'a self, space: &'a Space) -> Vec<&'a str> {
        let fixed = self.fixed.iter().map(|(name, _)| name);
        let untuned = fixed.filter(|name| space.get(name).is_none());
        space.iter().map(|(name, _)| name).chain(untuned).collect()
    }

    pub fn kind_of(&self, task: &Task) -> Option<Kind> {
        self.kind.or_else(|| task.profile().and_then(Profile::kind))
    }

    /// What each of some tasks may learn from. They share one reading of the histories.
    pub fn lend_all(&self, search: Search, tasks: &[Task]) -> Result<Vec<Borrowed>> {
        let (mut read, study) = (Borrowed::default(), search.study);
        for (index, history) in self.histories().enumerate() {
            let remoteness = self.histories().count() - index;
            let tasks = Past::of_history(history, remoteness, study, search.lens)?;
            if tasks.is_empty() && (history.path().is_some() || history.url().is_some()) {
                read.warnings.push(format!(
                    "{history} has no task of the study `{study}`, so nothing is learnt from it; use \
                     its study's name, or pack that study into a memory file"
                ));
            }
            read.tasks.extend(tasks);
        }
        tasks.iter().map(|task| self.lend_beside(&read, search, task)).collect()
    }

    pub fn lend(&self, search: Search, task: &Task) -> Result<Borrowed> {
        Ok(self.lend_all(search, std::slice::from_ref(task))?.pop().unwrap_or_default())
    }

    fn lend_beside(&self, read: &Borrowed, search: Search, task: &Task) -> Result<Borrowed> {
        let (builtin, likely) = self.builtin(search, task)?;
        let was_picked = builtin.is_some() && self.is_automatic(search);
        let model = Some(builtin.as_ref().map_or(NONE, Memory::name).to_owned());
        let mut borrowed = Borrowed {
            sources: Self { model, others: Vec::new(), ..self.clone() },
            hint: hint(&likely),
            warnings: read.warnings.clone(),
            ..Borrowed::default()
        };
        let (memories, Search { lens, strategy, .. }) = (self.memories(builtin), search);
        let usage = Usage {
            lens,
            profile: task.profile(),
            kind: self.kind_of(task),
            fixed: &self.fixed,
            expected: &self.expected,
            metric: self.metric_of(lens),
        };
        for (index, memory) in memories.iter().enumerate() {
            let tasks = memory.observations(usage);
            match about_idle(memory, strategy, tasks.len()) {
                Some(warning) => borrowed.warnings.push(warning),
                None => {
                    let phrase =
                        self.describe(memory, tasks.len(), usage, was_picked && index == 0);
                    borrowed.memories.push(phrase);
                }
            }
            let remoteness = self.histories().count() + memories.len() - index;
            borrowed.tasks.extend(tasks.into_iter().map(|mut observations| {
                observations.describe(&observations.task.clone(), remoteness);
                PastTask { observations: Arc::new(observations), finished: 0 }
            }));
        }
        borrowed.warnings.extend(about_fixed(&self.fixed, &lens.space, &memories));
        borrowed.tasks.extend(read.tasks.iter().cloned());
        let copies: Vec<_> = borrowed
            .tasks
            .extract_if(.., |past| task.is_copied_by(&past.observations.task))
            .collect();
        if copies.iter().any(|copy| task.likeness(&copy.observations.task) == Likeness::Unknown) {
            borrowed.warnings.push(format!(
                "the memory's task `{}` is left out, as nothing tells it from the one being tuned; \
                 if it is another, give both their data or use another name",
                task.name
            ));
        }
        Ok(borrowed)
    }

    fn describe(&self, memory: &Memory, tasks: usize, usage: Usage, was_picked: bool) -> String {
        let (name, space) = (memory.name(), &usage.lens.space);
        let (kind, lacked) = match usage.kind {
            Some(kind) if memory.count_tasks(kind) > 0 => (format!("{kind} "), None),
            kind => (String::new(), kind.filter(|_| memory.tasks().any(|task| task.1.is_some()))),
        };
        let plural = if tasks == 1 { "" } else { "s" };
        let mut phrase = format!("the `{name}` memory ({tasks} {kind}task{plural}");
        phrase.extend(lacked.map(|kind| format!(", none of them {kind}")));
        if was_picked {
            phrase += "; picked by the parameters' names, which the model `none` turns off";
        }
        let strangers = memory.strangers(&Vec::from_iter(space.iter().map(|(name, _)| name)));
        if !strangers.is_empty() {
            phrase += &format!("; it does not know {}", strangers.join(", "));
        }
        let unlike = |how| format!("; it counts for less, as this data has {how}");
        phrase.extend(memory.difference(usage).map(unlike));
        let length = memory.open_length(&self.names(space));
        phrase.extend(length.map(|length| format!("; give {length} as fixed if you know it")));
        phrase + ")"
    }
}

fn hint(models: &[&str]) -> Option<String> {
    let options: Vec<String> = models.iter().map(|model| format!("model={model}")).collect();
    (!models.is_empty()).then(|| {
        format!(
            "the parameters' names leave the model in doubt; to use its built-in memory, give {}",
            options.join(" or ")
        )
    })
}

fn about_idle(memory: &Memory, strategy: Strategy, tasks: usize) -> Option<String> {
    let name = memory.name();
    if strategy != Strategy::Scot {
        return Some(format!(
            "the strategy `{strategy}` cannot use the `{name}` memory; only `scot` can"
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

/// Why some of `fixed` does not inform a memory, if that is likely to be a mistake.
fn about_fixed(fixed: &Params, space: &Space, memories: &[Memory]) -> Option<String> {
    let names: Vec<&str> = fixed.iter().map(|(name, _)| name).collect();
    if let Some(name) = names.iter().find(|name| space.get(name).is_some()) {
        return Some(format!("`{name}` is both fixed and tuned, and will be tuned; drop one"));
    }
    let is_unknown =
        |name: &&str| memories.iter().all(|memory| memory.model.lacks(&names).contains(name));
    let unknown = names.iter().copied().filter(is_unknown).collect::<Vec<_>>().join(", ");
    (!unknown.is_empty() && !memories.is_empty())
        .then(|| format!("no memory in use knows the fixed {unknown}; check the name"))
}
