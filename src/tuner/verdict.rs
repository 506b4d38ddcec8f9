//! A stored task's best, its front and its advice, which a model has a say in. Nothing is written.

use std::collections::HashSet;
use std::sync::Arc;

use super::view::TargetView;
use crate::advice::{Advice, Estimate, Widening};
use crate::error::Result;
use crate::goal::Goal;
use crate::history::{History, StoredTask, Study};
use crate::memory::{Past, Search, Sources};
use crate::space::Space;
use crate::strategy::{Assessment, Assessor, Lens, Observations, Snapshot, Strategy, edges};
use crate::trial::{Direction, Trial};

/// A range is too narrow for a study if the best of half of its tasks, and of so many, lie at its end.
const FEWEST_TASKS: usize = 3;
/// Only its newest so many tasks are looked at.
const MOST_TASKS: usize = 100;

/// A stored task as its search saw it.
pub(crate) struct Inspection {
    lens: Lens,
    target: Observations,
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
        let lens =
            Lens { space: space.clone(), direction: study.direction, goal: stored.goal.clone() };
        let lenders: HashSet<_> = stored.neighbours.iter().map(|past| past.task.clone()).collect();
        let (target, own, sources) = history.read(|store| {
            let mut target = TargetView::new(stored.id, stored.task.clone());
            target.sync(store, &lens, None)?;
            let mut own = Past::new(study.id, Some(stored.id));
            own.only = Some(lenders.clone());
            own.sync(store, &lens)?;
            Ok((target.observations, own.tasks, store.sources::<Sources>(stored.id)?))
        })?;
        let search = Search { study: &study.name, lens: &lens, strategy: Strategy::Scot };
        let sources = sources.unwrap_or_else(|| Sources::of_learner(&stored.task));
        let borrowed = match lenders.len() > own.len() {
            true => sources.reopened(&stored.task).lend(search, &stored.task)?.tasks,
            false => Vec::new(),
        };
        let past = (borrowed.into_iter().chain(own.into_values()).map(|past| past.observations))
            .filter(|past| past.usable() > 0 && lenders.contains(&past.task.name))
            .collect();
        Ok(Self { lens, target, past })
    }

    /// Fits the model, and lends it to `read`.
    pub fn assess<T>(&self, read: impl FnOnce(&Assessment) -> T) -> Result<T> {
        let Self { lens, target, past } = self;
        let snapshot =
            Snapshot { target, past, number: 0, goal: &lens.goal, time: None, budget: None };
        Ok(read(&Assessor::new(lens, None).assess(snapshot)?))
    }
}

/// The trial that `best` names among some complete ones, with its setting's mean metrics.
pub(super) fn estimated(
    goal: &Goal,
    trials: Vec<Trial>,
    best: Option<(usize, Estimate)>,
) -> Option<Trial> {
    let (number, estimate) = best?;
    let trial = goal.by_setting(trials).into_iter().find(|trial| trial.number == number)?;
    Some(Trial { value: Some(estimate.value), estimate: Some(estimate), ..trial })
}

impl History {
    /// A task's best feasible trial within the space that it was last tuned in; the first of equals.
    /// For a [noisy](super::TunerBuilder::noisy) task it is the first run of the setting with the best
    /// [estimate](Trial::estimate), and has that as its value.
    pub fn best(&self, study: &str, task: &str) -> Result<Option<Trial>> {
        let (study, stored, trials) = self.results(study, task)?;
        self.best_among(&study, &stored, trials)
    }

    /// The same for many tasks, read at one time.
    #[cfg(feature = "report")]
    pub(crate) fn bests(&self, study: &Study, tasks: &[StoredTask]) -> Result<Vec<Option<Trial>>> {
        let plain = |store: &mut crate::history::Store| {
            let best = |task: &StoredTask| {
                Ok(task.goal.best(store.complete(task.id, task.space())?, study.direction))
            };
            tasks.iter().map(best).collect::<crate::history::Stored<Vec<_>>>()
        };
        let best = |(task, plain): (&StoredTask, _)| {
            if task.goal.is_noisy { self.best(&study.name, task.name()) } else { Ok(plain) }
        };
        tasks.iter().zip(self.read(plain)?).map(best).collect()
    }

    /// `trials` are the task's complete ones within its space.
    pub(crate) fn best_among(
        &self,
        study: &Study,
        stored: &StoredTask,
        trials: Vec<Trial>,
    ) -> Result<Option<Trial>> {
        let Some(space) = stored.space().filter(|_| stored.goal.is_noisy) else {
            return Ok(stored.goal.best(trials, study.direction));
        };
        let inspection = Inspection::of(self, study, stored, space)?;
        let best = inspection.assess(|model| model.settings().best(study.direction))?;
        Ok(estimated(&stored.goal, trials, best))
    }

    /// A task's feasible trials that no other beats on every objective, best first on the first.
    pub fn front(&self, study: &str, task: &str) -> Result<Vec<Trial>> {
        let (own, stored, trials) = self.results(study, task)?;
        front(&stored.goal, trials, own.direction, || self.best(study, task))
    }

    /// If no complete trial of a task keeps its constraints, the one that comes nearest.
    pub fn nearest_infeasible(&self, study: &str, task: &str) -> Result<Option<Trial>> {
        self.results(study, task).map(|(_, stored, trials)| stored.goal.nearest(trials))
    }

    /// Whether a task is worth more trials, and whether its ranges are right.
    pub fn advice(&self, study: &str, task: &str) -> Result<Advice> {
        let (stored, study) = (self.task(study, task)?, self.study(study)?);
        let Some(space) = stored.space().or(study.space()) else { return Ok(Advice::default()) };
        Inspection::of(self, &study, &stored, space)?.assess(|model| model.advice())
    }

    /// The ends of a study's ranges at which most of its tasks have their best results.
    pub fn ranges_to_widen(&self, study: &str) -> Result<Vec<Widening>> {
        let (mut ends, mut tasks) = (Vec::<(Widening, usize)>::new(), 0);
        self.read(|store| {
            let study = store.study(study)?;
            (ends, tasks) = (Vec::new(), 0);
            let Some(space) = study.space().filter(|_| !study.space_inferred) else {
                return Ok(());
            };
            for id in store.task_ids(study.id)?.into_iter().rev().take(MOST_TASKS) {
                // A short search may simply not have got away from where it began.
                let trials = Some(store.complete(id, Some(space))?).filter(|own| own.len() >= 10);
                let best = store.goal(id)?.best(trials.unwrap_or_default(), study.direction);
                let Some(point) = best.and_then(|best| space.locate(&best.params)) else {
                    continue;
                };
                tasks += 1;
                for (_, end) in edges(space, &point) {
                    match ends.iter_mut().find(|known| known.0 == end) {
                        Some(known) => known.1 += 1,
                        None => ends.push((end, 1)),
                    }
                }
            }
            Ok(())
        })?;
        let is_usual = |count: usize| count >= FEWEST_TASKS && 2 * count > tasks;
        Ok(ends.into_iter().filter(|own| is_usual(own.1)).map(|own| own.0).collect())
    }

    fn results(&self, study: &str, task: &str) -> Result<(Study, StoredTask, Vec<Trial>)> {
        self.read(|store| {
            let study = store.study(study)?;
            let task = store.task(&study, task)?;
            let trials = store.complete(task.id, task.space())?;
            Ok((study, task, trials))
        })
    }
}

pub(super) fn front(
    goal: &Goal,
    trials: Vec<Trial>,
    direction: Direction,
    best: impl FnOnce() -> Result<Option<Trial>>,
) -> Result<Vec<Trial>> {
    match goal.is_noisy && goal.count_objectives() == 1 {
        true => best().map(Vec::from_iter),
        false => Ok(goal.front(trials, direction)),
    }
}
