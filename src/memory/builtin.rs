//! The measurements that are compiled in. `examples/build_memory.rs` writes them.

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::history::History;
use crate::learners::{Learner, Metric};
use crate::space::{Params, Value};
use crate::task::{Profile, Task};
use crate::trial::Direction;

/// One learner's scores on one public data set.
#[derive(Debug, Clone, Deserialize)]
pub struct MeasuredTask {
    name: String,
    collection: String,
    profile: Profile,
    parameters: Vec<String>,
    /// The parameters' values, null where inactive; the balanced accuracy; the accuracy.
    trials: Vec<(Vec<Value>, f64, f64)>,
}

impl MeasuredTask {
    /// The data set's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The collection that the data set comes from: `uci` or `weka`.
    pub fn collection(&self) -> &str {
        &self.collection
    }

    /// The profile of the rows that were used.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Each setting with its cross-validated score, the learner's defaults first.
    pub fn results(&self, metric: Metric) -> Vec<(Params, f64)> {
        let result = |(values, balanced_accuracy, accuracy): &(Vec<Value>, f64, f64)| {
            let named = self.parameters.iter().cloned().zip(values.iter().cloned());
            let score = match metric {
                Metric::BalancedAccuracy => *balanced_accuracy,
                Metric::Accuracy => *accuracy,
            };
            (named.filter(|(_, value)| *value != Value::Null).collect(), score)
        };
        self.trials.iter().map(result).collect()
    }

    /// The setting that does on data like `target` what `setting` did on this data.
    ///
    /// Squared distances between standardised rows grow with the dimension, so an SVM's `gamma`
    /// shrinks in proportion. Everything else stays.
    pub fn carry_over(&self, setting: Params, target: &Profile) -> Params {
        let Some(gamma) = setting.get("gamma").and_then(Value::as_f64) else { return setting };
        setting
            .with("gamma", gamma * self.profile.dimension as f64 / target.dimension.max(1) as f64)
    }
}

/// The built-in measurements of one learner, as they were made.
pub fn measured_tasks(learner: Learner) -> Result<Vec<MeasuredTask>> {
    let lines = match learner {
        Learner::Svm => include_str!("measured/svm.jsonl"),
        Learner::Tree => include_str!("measured/tree.jsonl"),
        Learner::AdaBoost => include_str!("measured/adaboost.jsonl"),
    };
    let tasks: Result<_, _> = lines.lines().map(serde_json::from_str).collect();
    tasks.map_err(|cause| Error::data(format!("the built-in memory is damaged: {cause}")))
}

/// The built-in measurements, carried over to data like `target`, as a history for
/// [`TunerBuilder::memory`](crate::TunerBuilder::memory). Its study is `LEARNER-METRIC`, and its
/// tasks are `builtin/NAME`.
///
/// ```
/// use scot::data::{Dataset, ReadOptions};
/// use scot::learners::{Learner, Metric};
/// use scot::{Direction, Profile, Task, Tuner};
///
/// let data = Dataset::read("examples/data/penguins.csv", &ReadOptions::new().target("species"))?;
/// let profile = Profile::of(&data)?;
/// let memory = scot::memory::builtin(Learner::Svm, Metric::Accuracy, &profile)?;
/// let tuner = Tuner::builder("svm-accuracy", Learner::Svm.space(), Direction::Maximize)
///     .memory(&memory)
///     .build(Task::new("penguins").with_profile(profile))?;
/// assert_eq!(tuner.recall()?.tasks(), 84);
/// # Ok::<(), scot::Error>(())
/// ```
pub fn builtin(learner: Learner, metric: Metric, target: &Profile) -> Result<History> {
    let (history, study) = (History::in_memory(), study_name(learner, metric));
    for measured in measured_tasks(learner)? {
        let task = Task::new(format!("builtin/{}", measured.name));
        let results = (measured.results(metric).into_iter())
            .map(|(setting, score)| (measured.carry_over(setting, target), score));
        let task = task.with_profile(measured.profile.clone());
        history.add_task(&study, Direction::Maximize, task, results)?;
    }
    Ok(history)
}

pub(super) fn study_name(learner: Learner, metric: Metric) -> String {
    format!("{learner}-{metric}")
}
