//! A copy of a history's results, which is how one in memory gets through `pickle`.

use scot::{Direction, History, Params, Profile, Result, Space, State, Task, Tuner};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Snapshot(Vec<TaskCopy>);

#[derive(Serialize, Deserialize)]
struct TaskCopy {
    study: String,
    direction: Direction,
    name: String,
    profile: Option<Profile>,
    features: Option<Vec<f64>>,
    space: Option<Space>,
    /// No value means that the trial failed.
    results: Vec<(Params, Option<f64>)>,
}

impl Snapshot {
    pub fn of(history: &History) -> Result<Self> {
        let mut tasks = Vec::new();
        for study in history.studies()? {
            for stored in history.tasks(study.name())? {
                let trials = history.trials(study.name(), stored.name())?;
                let finished = trials.iter().filter(|trial| trial.state() != State::Running);
                tasks.push(TaskCopy {
                    study: study.name().to_owned(),
                    direction: study.direction(),
                    name: stored.name().to_owned(),
                    profile: stored.task().profile().cloned(),
                    features: stored.task().features().map(<[_]>::to_vec),
                    space: stored.space().cloned(),
                    results: finished
                        .map(|trial| (trial.params().clone(), trial.value()))
                        .collect(),
                });
            }
        }
        Ok(Self(tasks))
    }

    pub fn restore(self) -> Result<History> {
        let history = History::in_memory();
        for copy in self.0 {
            let mut task = Task::new(copy.name);
            if let Some(profile) = copy.profile {
                task = task.with_profile(profile);
            }
            if let Some(features) = copy.features {
                task = task.with_features(features);
            }
            if let Some(space) = copy.space {
                // Building a tuner is what stores a space.
                let builder = Tuner::builder(&copy.study, space, copy.direction);
                builder.history(&history).build(task.clone())?;
            }
            let results = copy.results.into_iter();
            let results = results.map(|(params, value)| (params, value.unwrap_or(f64::NAN)));
            history.add_task(&copy.study, copy.direction, task, results)?;
        }
        Ok(history)
    }
}
