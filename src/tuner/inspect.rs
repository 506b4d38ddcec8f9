//! A stored task as its search saw it, without writing anything.

use std::collections::HashSet;
use std::sync::Arc;

use super::view::TargetView;
use crate::error::Result;
use crate::history::{History, StoredTask, Study};
use crate::memory::{Past, Search, Sources};
use crate::space::Space;
use crate::strategy::{Lens, Observations, Strategy};

pub(crate) struct Inspection {
    pub target: Observations,
    /// Those that its last suggestion drew on, as far as they can still be read.
    pub past: Vec<Arc<Observations>>,
}

impl Inspection {
    pub fn of(
        history: &History,
        study: &Study,
        stored: &StoredTask,
        space: &Space,
    ) -> Result<Self> {
        let (space, goal) = (space.clone(), stored.goal.clone());
        let lens = &Lens { space, direction: study.direction, goal };
        let lenders: HashSet<_> = stored.neighbours.iter().map(|past| past.task.clone()).collect();
        let (target, own, sources) = history.read(|store| {
            let mut target = TargetView::new(stored.id, stored.task.clone());
            target.sync(store, lens, None)?;
            let mut own = Past::new(study.id, Some(stored.id));
            own.only = Some(lenders.clone());
            own.sync(store, lens)?;
            Ok((target.observations, own.tasks, store.sources::<Sources>(stored.id)?))
        })?;
        let search = Search { study: &study.name, lens, strategy: Strategy::Scot };
        let sources = sources.unwrap_or_else(|| Sources::of_learner(&stored.task));
        let borrowed = match lenders.len() > own.len() {
            true => sources.reopened(&stored.task).lend(search, &stored.task)?.tasks,
            false => Vec::new(),
        };
        let past = (borrowed.into_iter().chain(own.into_values()).map(|past| past.observations))
            .filter(|past| past.usable() > 0 && lenders.contains(&past.task.name))
            .collect();
        Ok(Self { target, past })
    }
}
