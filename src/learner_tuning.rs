//! The rules for tuning a built-in learner: its study, its task, its folds and its held-out rows.

use crate::data::Dataset;
use crate::error::{Error, Result};
use crate::history::{History, StoredTask};
use crate::learners::{CrossValidation, Learner, Metric, holdout_split, train_and_score};
use crate::space::Params;
use crate::task::{Profile, Protocol, Task, WholeData};
use crate::trial::Trial;

/// A built-in learner on one data set, scored and stored exactly as `scot tune` does it.
///
/// ```
/// use scot::data::{Dataset, ReadOptions};
/// use scot::learners::{Learner, Metric};
/// use scot::{Direction, Problem, Tuner};
///
/// let data = Dataset::read("examples/data/penguins.csv", &ReadOptions::new().target("species"))?;
/// let problem = Problem::builder(Learner::Tree, Metric::Accuracy).holdout(0.2).build(data)?;
/// let builder = Tuner::builder(problem.study(), Learner::Tree.space(), Direction::Maximize);
/// let mut tuner = builder.build(problem.task("penguins")?)?;
/// let best = tuner.optimize(5, |params| Ok(problem.score(params)?))?.unwrap();
/// assert!(problem.score_held_out(best.params())? > 0.8);
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Problem {
    options: ProblemBuilder,
    tuning: Dataset,
    held_out: Option<(Dataset, WholeData)>,
    folds: CrossValidation,
    /// The fingerprint of `tuning`.
    rows: String,
}

/// The options of a [`Problem`]; see [`Problem::builder`].
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct ProblemBuilder {
    learner: Learner,
    metric: Metric,
    folds: usize,
    seed: u64,
    holdout: Option<f64>,
}

impl ProblemBuilder {
    /// The number of stratified folds. The default is [`Problem::DEFAULT_FOLDS`].
    pub fn folds(self, folds: usize) -> Self {
        Self { folds, ..self }
    }

    /// Decides the folds and the held-out rows. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Keeps this share of the rows away from tuning, and from the past tasks that it learns from.
    pub fn holdout(self, fraction: f64) -> Self {
        Self { holdout: Some(fraction), ..self }
    }

    /// Splits a data set.
    pub fn build(self, data: Dataset) -> Result<Problem> {
        let (tuning, held_out) = match self.holdout {
            Some(fraction) => {
                let (tuning, held_out) = holdout_split(&data, fraction, self.seed)?;
                let whole =
                    WholeData { fingerprint: data.fingerprint(), profile: Profile::of(&data)? };
                (tuning, Some((held_out, whole)))
            }
            None => (data, None),
        };
        let folds = CrossValidation::new(&tuning, self.folds, self.seed)?;
        Ok(Problem { options: self, rows: tuning.fingerprint(), tuning, held_out, folds })
    }
}

impl Problem {
    /// The number of folds unless another is given.
    pub const DEFAULT_FOLDS: usize = 5;

    /// Starts to set up a problem.
    pub fn builder(learner: Learner, metric: Metric) -> ProblemBuilder {
        ProblemBuilder { learner, metric, folds: Self::DEFAULT_FOLDS, seed: 0, holdout: None }
    }

    /// The newest stored task that was tuned on this data, whatever its folds or held-out rows,
    /// and its best trial.
    pub fn tuned_on(
        history: &History,
        learner: Learner,
        metric: Metric,
        data: &Dataset,
    ) -> Result<Option<(String, Trial)>> {
        let (study, rows) = (learner.study(metric), data.fingerprint());
        let tasks = history.read(|store| {
            store.find_study(&study)?.map_or(Ok(Vec::new()), |study| store.tasks(study.id))
        })?;
        let has_the_data = |stored: &&StoredTask| {
            let whole =
                stored.task.protocol.as_ref().and_then(|protocol| protocol.split_from.as_ref());
            let known = whole.map(|whole| &whole.fingerprint).or(stored.task.fingerprint.as_ref());
            known.is_some_and(|known| known.starts_with(&rows))
        };
        for stored in tasks.iter().rev().filter(has_the_data) {
            if let Some(best) = history.best(&study, stored.name())? {
                return Ok(Some((stored.name().to_owned(), best)));
            }
        }
        Ok(None)
    }

    /// The name of the study, which maximizes.
    pub fn study(&self) -> String {
        self.options.learner.study(self.options.metric)
    }

    /// The task to tune. With other rows, folds or seed, the same name leads to a new task.
    pub fn task(&self, name: impl Into<String>) -> Result<Task> {
        let ProblemBuilder { learner, metric, folds, seed, .. } = self.options;
        let protocol = Protocol {
            learner: learner.to_string(),
            metric: metric.to_string(),
            folds,
            seed,
            rows: self.rows.clone(),
            split_from: self.held_out.as_ref().map(|(_, whole)| whole.clone()),
        };
        let task = Task { protocol: Some(protocol), ..Task::new(name) };
        Ok(task.with_profile(Profile::of(&self.tuning)?).with_fingerprint(self.fingerprint()))
    }

    /// A setting's cross-validated score.
    pub fn score(&self, params: &Params) -> Result<f64> {
        Ok(self.folds.evaluate(self.options.learner, params)?.value(self.options.metric))
    }

    /// A setting's score on the held-out rows, after training on all the others.
    pub fn score_held_out(&self, params: &Params) -> Result<f64> {
        let test = (self.held_out())
            .ok_or_else(|| Error::argument("no rows are held out; give the problem a holdout"))?;
        train_and_score(self.options.learner, params, &self.tuning, test, self.options.metric)
    }

    /// A setting with its defaults filled in, in the reference tool's terms.
    pub fn reference(&self, params: &Params) -> Result<String> {
        let learner = self.options.learner;
        Ok(learner.reference(&learner.complete(params, &self.tuning)?))
    }

    /// The rows that tuning never sees.
    pub fn held_out(&self) -> Option<&Dataset> {
        self.held_out.as_ref().map(|(rows, _)| rows)
    }

    /// What makes the scores less reliable, such as very small classes.
    pub fn warnings(&self) -> &[String] {
        self.folds.warnings()
    }

    /// Identifies the rows that tuning sees, and the number of folds.
    pub fn fingerprint(&self) -> String {
        match self.options.folds {
            Self::DEFAULT_FOLDS => self.rows.clone(),
            other => format!("{}-{other}-folds", self.rows),
        }
    }
}
