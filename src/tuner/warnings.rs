//! What the user should know about a task before it is tuned.

use super::{Job, TunerBuilder};
use crate::history::{MOST_TRIALS, Store, Stored};
use crate::strategy::Strategy;
use crate::trial::State;

impl TunerBuilder {
    /// What is amiss with the objectives, the constraints or the early stopping that were asked for.
    pub(super) fn about_goal(&self) -> Vec<String> {
        let (goal, mut warnings) = (&self.lens.goal, Vec::new());
        if self.strategy != Strategy::Scot && goal.further_outputs().next().is_some() {
            warnings.push(format!(
                "the strategy `{}` steers by the first objective alone; only `scot` also models \
                 other objectives and constraints",
                self.strategy
            ));
        }
        if (self.pacing.full.is_some() || self.pacing.warm_up > 0) && !self.stop_early {
            warnings.push(
                "the number of steps has no effect unless trials are stopped early".to_owned(),
            );
        }
        warnings
    }
}

impl Job {
    /// Takes stock of the stored task before the first ask, and gives the warnings.
    pub(super) fn take_stock(&self, store: &Store) -> Stored<Vec<String>> {
        let name = &self.version().task.name;
        let mut warnings = Vec::new();
        for trial in store.count_lost_attempts(self.version().id)? {
            let (number, reason) = (trial.number, trial.failure.unwrap_or_default());
            warnings.push(format!("trial {number} of task `{name}` has failed: {reason}"));
        }
        warnings.extend(self.about_holdout(store)?);
        warnings.extend(self.about_budget(store)?);
        Ok(warnings)
    }

    fn about_holdout(&self, store: &Store) -> Stored<Option<String>> {
        if self
            .version()
            .task
            .protocol
            .as_ref()
            .is_none_or(|protocol| protocol.split_from.is_none())
        {
            return Ok(None);
        }
        let left_out: Vec<String> = (store.tasks(self.study_id)?.iter())
            .filter(|past| !self.version().task.may_learn_from(&past.task))
            .map(|past| format!("`{}`", past.name()))
            .collect();
        Ok((!left_out.is_empty()).then(|| {
            format!(
                "task `{}` does not learn from {}, which may have seen its held-out rows",
                self.version().task.name,
                left_out.join(", ")
            )
        }))
    }

    fn about_budget(&self, store: &Store) -> Stored<Option<String>> {
        let Some(budget) = self.budget else { return Ok(None) };
        if budget > MOST_TRIALS {
            return Ok(Some(format!(
                "a task holds at most {MOST_TRIALS} trials, so `{}` stops there and not at {budget}",
                self.version().task.name
            )));
        }
        let count = |state| store.count_trials(self.version().id, state);
        if store.progress(self.version().id)?.next_number < budget {
            return Ok(None);
        }
        let complete = count(State::Complete)?;
        let finished = complete + count(State::Failed)? + count(State::Stopped)?;
        let has_lost_its_best = complete > 0
            && self.version().check.is_none()
            && finished >= budget
            && store.complete(self.version().id, Some(&self.lens.space))?.is_empty();
        Ok(has_lost_its_best.then(|| {
            format!(
                "task `{}` has used up its budget, and none of its results lies in this space; \
                 raise the budget above {finished}, or use a new task name",
                self.version().task.name
            )
        }))
    }
}
