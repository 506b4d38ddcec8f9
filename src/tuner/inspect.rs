//! A task as a tuner would see it, without writing anything.

use std::sync::Arc;

use super::view::{Past, Target};
use crate::error::{Error, Result};
use crate::history::History;
use crate::space::Space;
use crate::strategy::Evidence;
use crate::trial::{Direction, Trial};

pub(crate) struct Inspection {
    /// The space that the task was last tuned in, or else its study's.
    pub space: Space,
    pub direction: Direction,
    pub target: Evidence,
    /// As a snapshot has them: the memory's tasks, then the history's.
    pub past: Vec<Arc<Evidence>>,
    pub best: Option<Trial>,
}

impl Inspection {
    pub fn of(
        history: &History,
        study: &str,
        task: &str,
        memory: Option<&History>,
    ) -> Result<Self> {
        let (space, direction, target, own) = history.read(|store| {
            let study = store.study(study)?;
            let stored = store.task(&study, task)?;
            let space = stored.space.or(study.space).ok_or_else(|| {
                Error::argument(format!("study `{}` has no space yet; tune it first", study.name))
            })?;
            let mut target = Target::new(stored.id, stored.task);
            target.sync(store, &space, study.direction, None)?;
            let mut own = Past::new(study.id, Some(stored.id));
            own.sync(store, &space, study.direction)?;
            Ok((space, study.direction, target, own))
        })?;
        let remembered = memory.map(|memory| Past::of_memory(memory, study, &space, direction));
        let past = (remembered.transpose()?.into_iter().flatten())
            .filter(|past| past.evidence.task.name != task)
            .chain(own.tasks.into_values())
            .map(|past| past.evidence)
            .filter(|evidence| evidence.usable() > 0)
            .collect();
        Ok(Self { space, direction, target: target.evidence, past, best: target.best })
    }
}
