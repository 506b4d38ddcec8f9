//! What a history answers and accepts without a tuner.

use super::{History, StoredTask, Study};
use crate::error::Result;
use crate::space::Params;
use crate::task::Task;
use crate::trial::{Direction, Origin, Trial, TrialId};

impl History {
    /// Every study, oldest first.
    pub fn studies(&self) -> Result<Vec<Study>> {
        self.read(|store| store.studies())
    }

    /// The study of this name.
    pub fn study(&self, name: &str) -> Result<Study> {
        self.read(|store| store.study(name))
    }

    /// A study's tasks, oldest first.
    pub fn tasks(&self, study: &str) -> Result<Vec<StoredTask>> {
        self.read(|store| store.tasks(store.study(study)?.id))
    }

    /// One task of a study.
    pub fn task(&self, study: &str, task: &str) -> Result<StoredTask> {
        self.read(|store| store.task(&store.study(study)?, task))
    }

    /// A task's trials, in the order of their numbers.
    pub fn trials(&self, study: &str, task: &str) -> Result<Vec<Trial>> {
        self.read(|store| store.trials(store.task(&store.study(study)?, task)?.id))
    }

    /// The trial with this id.
    pub fn trial(&self, id: TrialId) -> Result<Trial> {
        self.read(|store| Ok(store.trial(id, None)?.0))
    }

    /// A task's best trial within the space that it was last tuned in; the first of equals.
    pub fn best(&self, study: &str, task: &str) -> Result<Option<Trial>> {
        self.read(|store| {
            let study = store.study(study)?;
            let task = store.task(&study, task)?;
            let mut best = None;
            store.each_trial(task.id, |trial| {
                if trial.beats(best.as_ref(), study.direction)
                    && task.space().is_none_or(|space| space.check(&trial.params).is_ok())
                {
                    best = Some(trial);
                }
                Ok(())
            })?;
            Ok(best)
        })
    }

    /// Gives a running trial its value. NaN or an infinity makes it a failed trial.
    pub fn tell(&self, id: TrialId, value: f64) -> Result<Trial> {
        self.write(|store| store.finish(id, None, Ok(value)))
    }

    /// Ends a running trial without a value.
    pub fn fail(&self, id: TrialId, reason: impl Into<String>) -> Result<Trial> {
        self.write(|store| store.finish(id, None, Err(reason.into())))
    }

    /// Adds finished trials to a task, all or none, and creates the study and the task if need be.
    /// A value that is not finite makes a failed trial.
    pub fn add_task(
        &self,
        study: &str,
        direction: Direction,
        task: Task,
        results: impl IntoIterator<Item = (Params, f64)>,
    ) -> Result<()> {
        let mut trials: Vec<Trial> = (results.into_iter())
            .map(|(params, value)| Trial::unsaved(params, Origin::User).ended(Ok(value)))
            .collect();
        self.write(|store| {
            let (task, _) = store.enter_task(store.enter_study(study, direction)?.id, &task)?;
            store.add_trials(task, &mut trials, None)
        })
    }

    /// Deletes one task with its trials, or with `None` the whole study.
    pub fn delete(&self, study: &str, task: Option<&str>) -> Result<()> {
        self.write(|store| {
            let study = store.study(study)?;
            match task {
                Some(task) => store.delete_task(study.id, store.task(&study, task)?.id),
                None => store.delete_study(study.id),
            }
        })
    }
}
