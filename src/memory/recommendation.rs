//! A setting from past tasks alone, with nothing trained and nothing written.

use std::sync::Arc;

use super::past::Past;
use super::sources::{Search, Sources};
use crate::error::{Error, ErrorKind, Result};
use crate::history::History;
use crate::space::Params;
use crate::strategy::{Observations, Snapshot, Suggester, TimeBudget};
use crate::task::{Neighbour, Task};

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

/// A task that has no trials yet, with all that it may learn from.
pub(crate) struct NewTask<'a> {
    search: Search<'a>,
    task: &'a Task,
    pub past: Vec<Arc<Observations>>,
    warnings: Vec<String>,
}

impl<'a> NewTask<'a> {
    pub fn new(
        search: Search<'a>,
        task: &'a Task,
        sources: &Sources,
        history: Option<&History>,
    ) -> Result<Self> {
        let mut borrowed = sources.lend(search, task)?;
        if let Some(history) = history {
            borrowed.tasks.extend(Past::of_history(history, 0, search.study, search.lens)?);
        }
        let past = borrowed.tasks.into_iter().map(|past| past.observations);
        let past = past.filter(|past| past.usable() > 0 && task.may_learn_from(&past.task));
        Ok(Self { search, task, past: past.collect(), warnings: borrowed.warnings })
    }

    /// Its first trial, whether or not a past task has a say.
    pub fn first_trial(
        &self,
        mut suggester: Suggester,
        time: Option<TimeBudget>,
    ) -> Result<Option<Recommendation>> {
        let (target, goal) = (&Observations::new(self.task.clone()), &self.search.lens.goal);
        let snapshot = Snapshot { target, past: &self.past, number: 0, goal, time, budget: None };
        let (first, neighbours) = (suggester.suggest(snapshot)?, suggester.neighbours(snapshot)?);
        let warnings = self.warnings.clone();
        Ok(first.ok().map(|first| Recommendation { params: first.params, neighbours, warnings }))
    }

    pub fn recommend(&self, by: Suggester, time: Option<TimeBudget>) -> Result<Recommendation> {
        (self.first_trial(by, time)?.filter(|first| !first.neighbours.is_empty()))
            .ok_or_else(|| nothing_known(self.search.study, self.warnings.first()))
    }
}

pub(super) fn nothing_known(study: &str, cause: Option<&String>) -> Error {
    let usual = || {
        format!(
            "the study `{study}` has no past task to recommend from; use the built-in memory, or \
             tune a data set first"
        )
    };
    Error::new(ErrorKind::NotFound, cause.cloned().unwrap_or_else(usual))
}
