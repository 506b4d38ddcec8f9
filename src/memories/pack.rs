//! Makes a memory of a study.

use super::Memory;
use super::file::{TaskRecord, TrialRecord};
use super::model::Model;
use crate::error::{Error, ErrorKind, Result};
use crate::goal::Goal;
use crate::history::History;
use crate::space::Point;
use crate::strategy::aggregate;
use crate::trial::{State, Trial};

impl Memory {
    /// A study's finished trials, with their metrics, curves and times, its space and its tasks' names and profiles. It holds no
    /// rows of data, commands, logs or reasons for failures.
    ///
    /// ```
    /// use scot::{Direction, History, Memory, Param, Space, Task, Tuner};
    ///
    /// let (history, space) = (History::in_memory(), Space::new([("depth", Param::int(1, 9))])?);
    /// let builder = Tuner::builder("churn", space, Direction::Minimize).history(&history);
    /// let mut tuner = builder.build(Task::new("acme"))?;
    /// while let Some(trial) = tuner.ask()? {
    ///     tuner.tell(trial.id(), (trial.params().int("depth")? - 4).pow(2) as f64)?;
    /// }
    /// let memory = Memory::pack(&history, "churn")?; // memory.save("churn.scot")? writes it
    /// assert_eq!(memory.tasks().collect::<Vec<_>>(), [("acme", None, 9)]);
    /// # Ok::<(), scot::Error>(())
    /// ```
    pub fn pack(history: &History, study: &str) -> Result<Self> {
        let (study, stored) = history.read(|store| {
            let study = store.study(study)?;
            let with_trials = store.tasks(study.id)?.into_iter();
            let stored = with_trials.map(|task| Ok((store.trials(task.id)?, task.task)));
            Ok((study.clone(), stored.collect::<crate::history::Stored<Vec<_>>>()?))
        })?;
        let lacks = |what: &str| {
            let message = format!("the study `{}` has {what}; tune a task of it first", study.name);
            Error::new(ErrorKind::NotFound, message)
        };
        let space = study.space.clone().ok_or_else(|| lacks("no space"))?;
        let (mut tasks, mut bests) = (Vec::new(), Vec::<Point>::new());
        for (mut trials, task) in stored {
            trials.retain(|t| t.state != State::Running && space.locate(&t.params).is_some());
            let Some(best) = Goal::default().best(trials.clone(), study.direction) else {
                continue;
            };
            let loss = |&(step, value): &(u64, Option<f64>)| {
                (step, value.map_or(f64::NAN, |value| study.direction.loss(value)))
            };
            bests.extend(space.locate(&best.params));
            let record = |trial: Trial| TrialRecord {
                losses: Vec::from_iter(trial.value.map(|value| vec![study.direction.loss(value)])),
                seconds: trial.time_spent(),
                curve: trial.curve().iter().map(loss).collect(),
                stopped: trial.state == State::Stopped,
                reported: trial.metrics,
                params: trial.params,
                steps: Vec::new(),
            };
            tasks.push(TaskRecord {
                name: task.name,
                collection: None,
                profile: task.profile,
                features: task.features,
                fingerprint: task.fingerprint,
                metrics: vec!["value".to_owned()],
                trials: trials.into_iter().map(record).collect(),
            });
        }
        if tasks.is_empty() {
            return Err(lacks("no complete trial in its space"));
        }
        // Whoever leaves a parameter untuned has probably set it to a good value.
        let usual = space.params(&aggregate(&space, &Vec::from_iter(&bests)));
        let provenance = format!("Packed from the study `{}`.", study.name);
        let model = Model::plain(&study.name, provenance, space, &usual);
        Ok(Self::new(model, tasks))
    }
}
