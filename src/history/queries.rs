//! What a history answers and accepts without a tuner.

use super::records::Resolution;
use super::{Change, Deed, History, StoredTask, Study};
use crate::curve::Curve;
use crate::error::{Error, ErrorKind, Result};
use crate::goal::Goal;
use crate::measurement::Measurement;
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

    /// A warning if there is no study of this name, but one whose name is almost the same. A slip
    /// would otherwise start from nothing, in silence.
    pub fn near_miss(&self, study: &str) -> Result<Option<String>> {
        self.read(|store| store.near_miss(study))
    }

    /// A study's tasks, oldest first.
    pub fn tasks(&self, study: &str) -> Result<Vec<StoredTask>> {
        self.read(|store| store.tasks(store.study(study)?.id))
    }

    /// One task of a study. Here and in every other method, a bare name such as `acme` means the
    /// newest version, and `acme@1` the first.
    pub fn task(&self, study: &str, task: &str) -> Result<StoredTask> {
        self.read(|store| store.task(&store.study(study)?, task))
    }

    /// The name and the space that a task has in this history, given its data. Nothing is
    /// written, and neither the study nor the task need exist yet.
    ///
    /// ```
    /// use scot::{Direction, History, Task};
    /// let history = History::in_memory();
    /// let month = |data| Task::new("acme").with_fingerprint(data);
    /// history.add_task("churn", Direction::Maximize, month("may"), [])?;
    /// assert_eq!(history.resolve("churn", &month("may"))?.name(), "acme");
    /// assert_eq!(history.resolve("churn", &month("june"))?.name(), "acme@2");
    /// # Ok::<(), scot::Error>(())
    /// ```
    pub fn resolve(&self, study: &str, task: &Task) -> Result<Resolution> {
        self.read(|store| {
            let Some(study) = store.find_study(study)? else {
                return Ok(Resolution {
                    name: task.name.clone(),
                    space: None,
                    goal: Goal::default(),
                });
            };
            let (own, name) = match store.matching_versions(study.id, task)?.into_iter().next() {
                Some((id, stored)) => (Some(id), stored.name),
                None => (None, store.free_name(study.id, &task.name)?),
            };
            let versions = store.versions(study.id, &name)?;
            for id in own.into_iter().chain(versions.iter().rev().map(|(id, _)| *id)) {
                if let space @ Some(_) = store.task_space(id)? {
                    return Ok(Resolution { name, space, goal: store.goal(id)? });
                }
            }
            Ok(Resolution { name, space: study.space, goal: study.goal })
        })
    }

    /// The name of a task's newest version, such as `acme@2`, unless that is the task itself.
    pub fn newer_task(&self, study: &str, task: &str) -> Result<Option<String>> {
        self.read(|store| {
            let study = store.study(study)?.id;
            let (named, newest) =
                (store.named_version(study, task)?, store.versions(study, task)?.pop());
            Ok(newest.filter(|newest| Some(newest) != named.as_ref()).map(|(_, task)| task.name))
        })
    }

    /// A task's trials, in the order of their numbers.
    pub fn trials(&self, study: &str, task: &str) -> Result<Vec<Trial>> {
        self.read(|store| store.trials(store.task(&store.study(study)?, task)?.id))
    }

    /// The trial with this id.
    pub fn trial(&self, id: TrialId) -> Result<Trial> {
        self.read(|store| store.whole_trial(id, None))
    }

    /// Gives a running trial its value. NaN or an infinity makes it a failed trial.
    pub fn tell(&self, id: TrialId, value: f64) -> Result<Trial> {
        self.report(id, value.into())
    }

    /// Gives a running trial its value together with its metrics, step and training time.
    pub fn report(&self, id: TrialId, result: Measurement) -> Result<Trial> {
        let change = Change::new(id, Deed::Finish(result.clone(), Curve::default()));
        let stored = self.submit(&change, None, |_, applied| Ok(applied.trial))?;
        Ok(stored.unwrap_or_else(|| Trial::unknown(id).measured(result)))
    }

    /// Ends a running trial without a value.
    pub fn fail(&self, id: TrialId, reason: impl Into<String>) -> Result<Trial> {
        self.report(id, Measurement::failed(reason))
    }

    /// Gives back a running trial whose job is lost. The next ask on its task hands it out again.
    pub fn release(&self, id: TrialId) -> Result<()> {
        self.submit(&Change::new(id, Deed::Release), None, |_, _| Ok(())).map(drop)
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
        let results = results.into_iter().map(|(params, value)| (params, value.into()));
        self.add_measured(study, direction, &task, results)
    }

    pub(crate) fn add_measured(
        &self,
        study: &str,
        direction: Direction,
        task: &Task,
        results: impl Iterator<Item = (Params, Measurement)>,
    ) -> Result<()> {
        let trial = |(params, result)| Trial::unsaved(params, Origin::User).measured(result);
        let mut trials: Vec<Trial> = results.map(trial).collect();
        self.write(|store| {
            let (task, _) = store.enter_task(store.enter_study(study, direction)?.id, task)?;
            // An earlier attempt may have numbered them.
            trials.iter_mut().for_each(|trial| trial.number = 0);
            store.add_trials(task, &mut trials, None)
        })
    }

    /// Deletes a task's trial by its number, as when its result is known to be wrong. Its log and its
    /// folder go with it.
    pub fn delete_trial(&self, study: &str, task: &str, number: usize) -> Result<()> {
        let (trial, log) = self.write(|store| {
            let task = store.task(&store.study(study)?, task)?;
            let found = store.trials(task.id)?.into_iter().find(|trial| trial.number == number);
            let missing = || {
                let message = format!(
                    "task `{}` has no trial {number}; use a trial's number, and not its id",
                    task.name()
                );
                Error::new(ErrorKind::NotFound, message)
            };
            let trial = found.ok_or_else(missing)?;
            store.delete_trial(trial.id, task.id)?;
            Ok((trial, self.log(study, task.name(), number)))
        })?;
        self.remove_files(&[trial], log)
    }

    /// Deletes one task with its trials, their logs and their folders, or with `None` the whole study.
    pub fn delete(&self, study: &str, task: Option<&str>) -> Result<()> {
        let (trials, logs) = self.write(|store| {
            let (study, mut with_folders) = (store.study(study)?, Vec::new());
            let task = task.map(|task| store.task(&study, task)).transpose()?;
            for id in
                task.as_ref().map_or_else(|| store.task_ids(study.id), |own| Ok(vec![own.id]))?
            {
                with_folders.extend(store.trials(id)?.into_iter().filter(|own| own.dir.is_some()));
            }
            match &task {
                Some(task) => store.delete_task(study.id, task.id)?,
                None => store.delete_study(study.id)?,
            }
            Ok((with_folders, self.logs(&study.name, task.as_ref().map(StoredTask::name))))
        })?;
        self.remove_files(&trials, logs)
    }
}
