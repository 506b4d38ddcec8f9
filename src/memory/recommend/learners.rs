//! The memories of scot's own learners. `examples/build_memory.rs` measures them.

use crate::error::{Error, Result};
use crate::history::History;
use crate::learners::{Learner, Metric};
use crate::memory::Memory;
use crate::memory::builtin::of_learner;
use crate::memory::file::TaskRecord;
use crate::memory::model::Model;
use crate::space::{Params, Value};
use crate::task::{BUILTIN, Profile, Task};
use crate::trial::Direction;

/// One learner's scores on one public data set.
#[derive(Debug, Clone)]
pub struct MeasuredTask {
    memory: Memory,
    index: usize,
    profile: Profile,
}

impl MeasuredTask {
    fn record(&self) -> &TaskRecord {
        &self.memory.tasks[self.index]
    }

    /// The data set's name.
    pub fn name(&self) -> &str {
        self.record().name.trim_start_matches(BUILTIN)
    }

    /// The collection that the data set comes from: `uci` or `weka`.
    pub fn collection(&self) -> &str {
        self.record().collection.as_deref().unwrap_or_default()
    }

    /// The profile of the rows that were used.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Each setting with its cross-validated score, the learner's defaults first.
    pub fn results(&self, metric: Metric) -> Vec<(Params, f64)> {
        let TaskRecord { metrics, trials, .. } = self.record();
        let column = metrics.iter().position(|name| *name == metric.to_string());
        // The SVM's memory has scikit-learn's name for `c`.
        let renamed = |(name, value): (&str, &Value)| (name.to_lowercase(), value.clone());
        (trials.iter())
            .filter_map(|trial| {
                Some((
                    trial.params.iter().map(renamed).collect(),
                    0.0 - trial.losses.get(column?)?.first()?,
                ))
            })
            .collect()
    }

    /// The setting that does on data like `target` what `setting` did on this data.
    ///
    /// Squared distances between standardised rows grow with the dimension, so an SVM's `gamma`
    /// shrinks in proportion. Everything else stays.
    pub fn carry_over(&self, setting: Params, target: &Profile) -> Params {
        let model = &self.memory.model;
        let defaults = vec![None; model.parameters.len()];
        let known =
            [&self.profile, target].map(|data| model.numbers(&defaults, &Model::sizes(data)));
        let carried = |(name, value): (&str, &Value)| {
            let rule = model.parameters.iter().find(|rule| rule.name == name);
            let [here, there] = known.each_ref().map(|of| rule.map_or(1.0, |rule| rule.scale(of)));
            let scaled = value
                .as_f64()
                .filter(|_| here != there)
                .map(|number| (number * here / there).into());
            (name.to_owned(), scaled.unwrap_or_else(|| value.clone()))
        };
        setting.iter().map(carried).collect()
    }
}

/// The built-in measurements of one learner, as they were made.
pub fn measured_tasks(learner: Learner) -> Result<Vec<MeasuredTask>> {
    let memory = Memory::builtin(of_learner(&learner.to_string()))?;
    let measured = |(index, task): (usize, &TaskRecord)| {
        let profile = task
            .profile
            .clone()
            .ok_or_else(|| Error::data("the built-in memory lacks a profile"))?;
        Ok(MeasuredTask { memory: memory.clone(), index, profile })
    };
    memory.tasks.iter().enumerate().map(measured).collect()
}

/// The built-in measurements, carried over to data like `target`, as a history, for the
/// methods that need past settings rather than a model of them. Its study is `LEARNER-METRIC`, and
/// its tasks are `builtin/NAME`.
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
    let (history, study) = (History::in_memory(), learner.study(metric));
    for measured in measured_tasks(learner)? {
        let task = Task::new(&measured.record().name);
        let results = (measured.results(metric).into_iter())
            .map(|(setting, score)| (measured.carry_over(setting, target), score));
        let task = task.with_profile(measured.profile.clone());
        history.add_task(&study, Direction::Maximize, task, results)?;
    }
    Ok(history)
}
