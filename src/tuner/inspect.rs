//! A task as a tuner would see it, without writing anything.

use std::sync::Arc;

use super::view::{Past, TargetView};
use crate::error::Result;
use crate::history::History;
use crate::space::Space;
use crate::strategy::{Lens, Observations};

pub(crate) struct Inspection {
    pub target: Observations,
    /// As a snapshot has them: the memory's tasks, then the history's.
    pub past: Vec<Arc<Observations>>,
}

impl Inspection {
    pub fn of(
        history: &History,
        study: &str,
        task: &str,
        space: &Space,
        memory: Option<&History>,
    ) -> Result<Self> {
        let (lens, target, own) = history.read(|store| {
            let study = store.study(study)?;
            let stored = store.task(&study, task)?;
            let lens = Lens { space: space.clone(), direction: study.direction, goal: stored.goal };
            let mut target = TargetView::new(stored.id, stored.task);
            target.sync(store, &lens, None)?;
            let mut own = Past::new(study.id, Some(stored.id));
            own.only = Some(stored.neighbours.iter().map(|source| source.task.clone()).collect());
            own.sync(store, &lens)?;
            Ok((lens, target, own))
        })?;
        let task = &target.observations.task;
        let remembered = memory.map(|memory| Past::of_memory(memory, 1, study, &lens));
        let past = (remembered.transpose()?.into_iter().flatten())
            .filter(|past| !task.is_copied_by(&past.observations.task))
            .chain(own.tasks.into_values())
            .map(|past| past.observations)
            .filter(|observations| {
                observations.usable() > 0 && task.may_learn_from(&observations.task)
            })
            .collect();
        Ok(Self { target: target.observations, past })
    }
}
