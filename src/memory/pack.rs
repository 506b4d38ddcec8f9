//! Makes a memory of a study.

use super::Memory;
use super::file::{TaskRecord, TrialRecord};
use super::model::Model;
use crate::curve::Curve;
use crate::error::{Error, ErrorKind, Result};
use crate::goal::Goal;
use crate::history::History;
use crate::space::Point;
use crate::strategy::aggregate;
use crate::trial::{Direction, State, Trial};

/// The curves of a memory have about this many steps in all. Longer ones are thinned.
const MOST_STEPS: usize = 1_000_000;

/// A trial's losses at its lowest step and at about `most` evenly spaced ones, the ends among them.
fn thinned(trial: &Trial, direction: Direction, most: usize) -> Curve {
    let loss = |&(step, value): &(u64, Option<f64>)| {
        (step, value.map_or(f64::NAN, |value| direction.loss(value)))
    };
    let all: Vec<(u64, f64)> = trial.curve().iter().map(loss).collect();
    let lowest = all.iter().filter(|(_, loss)| !loss.is_nan()).min_by(|a, b| a.1.total_cmp(&b.1));
    let kept = all.len().min(most.max(2));
    let spaced = (0..kept).map(|index| all[index * (all.len() - 1) / (kept - 1).max(1)]);
    spaced.chain(lowest.copied()).collect()
}

impl Memory {
    /// A study's finished trials, with their metrics, curves and times, its space and its tasks'
    /// names and profiles. It holds no rows of data, commands, logs or reasons for failures.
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
        let lengths = || stored.iter().flat_map(|(trials, _)| trials).map(|t| t.curve().len());
        let longest = match lengths().sum() {
            0..=MOST_STEPS => usize::MAX,
            _ => MOST_STEPS / lengths().filter(|&length| length > 0).count(),
        };
        for (mut trials, task) in stored {
            trials.retain(|t| t.state != State::Running && space.locate(&t.params).is_some());
            let Some(best) = Goal::default().best(trials.clone(), study.direction) else {
                continue;
            };
            bests.extend(space.locate(&best.params));
            let record = |trial: Trial| TrialRecord {
                losses: Vec::from_iter(trial.value.map(|value| vec![study.direction.loss(value)])),
                seconds: trial.time_spent(),
                curve: thinned(&trial, study.direction, longest),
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
