//! The settings that a version of a task owes to its past: its best, to check the objective by, and
//! the best of the version before.

use super::Job;
use crate::history::{Store, Stored};
use crate::space::{Params, Space};
use crate::strategy::Lens;
use crate::task::recheck::MOST_RERUNS;
use crate::trial::{Origin, State, Trial};

/// What an open check needs.
pub(super) enum Need {
    Rerun(Params),
    /// A rerun is under way.
    Patience,
    /// No stored result lies in today's space, so none can vouch for the others.
    NewVersion,
    Nothing,
}

fn nearest(space: &Space, params: &Params) -> Option<Params> {
    Some(space.params(&space.nearest(&space.locate(params)?)))
}

impl Job {
    pub(super) fn need(&self, store: &Store, check: i64) -> Stored<Need> {
        let (task, Lens { space, direction, goal }) = (self.version().id, &self.lens);
        let waiting = store.waiting(task, check)?;
        let reruns: Vec<&Trial> =
            waiting.iter().filter(|one| one.origin == Origin::Rerun).collect();
        let is_running = |trial: &&Trial| trial.state == State::Running;
        if let Some(rerun) = reruns.iter().copied().rfind(is_running) {
            // One that is never told must not hold the others' results back for ever.
            let later = waiting.iter().filter(|other| other.number > rerun.number);
            let (running, ended): (Vec<_>, Vec<_>) = later.partition(is_running);
            if ended.len() <= 2 * running.len() + 2 || reruns.len() >= MOST_RERUNS {
                return Ok(Need::Patience);
            }
        }
        let mut results = store.complete(task, Some(space))?;
        results.retain(|trial| self.allows(&trial.params));
        let loss = |trial: &Trial| goal.value(trial).map_or(0.0, |value| direction.loss(value));
        results.sort_by(|a, b| {
            goal.is_feasible(b).cmp(&goal.is_feasible(a)).then(loss(a).total_cmp(&loss(b)))
        });
        // If the best fails now, the median and the worst show whether anything works.
        let failures = reruns.iter().filter(|one| !is_running(one) && one.value.is_none()).count();
        let Some(last) = results.len().checked_sub(1) else { return Ok(Need::NewVersion) };
        let setting = results
            .get(failures * last / (MOST_RERUNS - 1))
            .filter(|_| failures < MOST_RERUNS.min(results.len()));
        let Some(params) = setting.and_then(|trial| space.check(&trial.params).ok()) else {
            return Ok(Need::Nothing);
        };
        Ok(if self.may_run(&params) { Need::Rerun(params) } else { Need::Nothing })
    }

    /// False while a parameter is pinned to another value.
    pub(super) fn may_run(&self, params: &Params) -> bool {
        let space = &self.lens.space;
        space.check(params).is_ok_and(|own| nearest(space, &own) == Some(own))
            && self.allows(params)
    }

    /// Whether a setting keeps the constraints on parameters.
    pub(super) fn allows(&self, params: &Params) -> bool {
        let Lens { space, goal, .. } = &self.lens;
        space.locate(params).is_some_and(|point| space.keeps(&goal.inequalities(space), &point))
    }

    /// The best setting of the newest other version that has one, as near as today's space allows.
    pub(super) fn last_best(&self, store: &Store) -> Stored<Option<Params>> {
        let version = self.version();
        let others = store.versions(self.study_id, &version.task.name)?.into_iter().rev();
        for (id, _) in
            others.filter(|(id, other)| *id != version.id && version.task.may_learn_from(other))
        {
            let results = store.complete(id, store.task_space(id)?.as_ref())?;
            if let Some(best) = store.goal(id)?.best(results, self.lens.direction) {
                return Ok(nearest(&self.lens.space, &best.params).filter(|own| self.allows(own)));
            }
        }
        Ok(None)
    }
}
