//! Scoring a setting: by cross-validation, on held-out rows, or on its own training rows.

use rayon::prelude::*;

use super::learner::Learner;
use super::metric::{Metric, Score};
use super::model::count;
use super::{coding, folds};
use crate::data::Dataset;
use crate::error::{Error, Result};
use crate::space::Params;

/// Stratified folds of one data set, on which any number of settings can be compared.
///
/// ```
/// use scot::data::{Dataset, ReadOptions};
/// use scot::learners::{CrossValidation, Learner, Metric};
///
/// let data = Dataset::read("examples/data/penguins.csv", &ReadOptions::new().target("species"))?;
/// let folds = CrossValidation::new(&data, 5, 0)?;
/// let scores = folds.evaluate(Learner::Svm, &scot::Params::new().with("c", 4.0))?;
/// assert!(scores.value(Metric::Accuracy) > 0.95);
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct CrossValidation {
    data: Dataset,
    folds: usize,
    fold_of: Vec<usize>,
    warnings: Vec<String>,
}

impl CrossValidation {
    /// Deals the rows of each class evenly into `folds` folds.
    pub fn new(data: &Dataset, folds: usize, seed: u64) -> Result<Self> {
        if !(2..=data.rows()).contains(&folds) {
            return Err(Error::argument(format!(
                "the number of folds must be from 2 to the number of rows ({}), not {folds}",
                data.rows()
            )));
        }
        Ok(Self {
            data: coding::in_order_of(data, data),
            folds,
            fold_of: folds::assign(&data.labels, folds, seed),
            warnings: rare_class_warning(data, folds).into_iter().collect(),
        })
    }

    /// The rows that the folds divide.
    pub fn data(&self) -> &Dataset {
        &self.data
    }

    /// What makes the scores less reliable, such as classes with fewer rows than there are folds.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Trains on all folds but one and scores on that one, for every fold, in parallel.
    /// All preprocessing is fitted to the training rows alone.
    pub fn evaluate(&self, learner: Learner, params: &Params) -> Result<Scores> {
        Ok(self.evaluate_all(learner, std::slice::from_ref(params))?.remove(0))
    }

    /// Evaluates several settings. Those that differ only in `iterations` share one run.
    pub fn evaluate_all(&self, learner: Learner, settings: &[Params]) -> Result<Vec<Scores>> {
        let complete = settings.iter().map(|params| learner.complete(params, &self.data));
        let settings: Vec<Params> = complete.collect::<Result<_>>()?;
        let iterations = |index: usize| count(&settings[index], "iterations").unwrap_or(0);
        let run = |index: usize| settings[index].clone().with("iterations", 0).to_string();
        let mut order: Vec<usize> = (0..settings.len()).collect();
        order.sort_by_cached_key(|&index| (run(index), iterations(index)));
        let mut scores = vec![Scores(Vec::new()); settings.len()];
        for shared in order.chunk_by(|&a, &b| run(a) == run(b)) {
            let longest = &settings[shared[shared.len() - 1]];
            let stages: Vec<usize> = shared.iter().map(|&index| iterations(index)).collect();
            let folds = self.each_fold(|train, test| {
                let predictions = learner.train(longest, train)?.predict_after(test, &stages);
                Ok(predictions.iter().map(|stage| Score::of(stage, test)).collect::<Vec<_>>())
            })?;
            for (stage, &index) in shared.iter().enumerate() {
                scores[index] = Scores(folds.iter().map(|fold| fold[stage]).collect());
            }
        }
        Ok(scores)
    }

    fn each_fold<T: Send>(
        &self,
        work: impl Fn(&Dataset, &Dataset) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let one_fold = |fold| {
            let (test, train): (Vec<_>, Vec<_>) =
                (0..self.data.rows()).partition(|&row| self.fold_of[row] == fold);
            work(&self.data.select_rows(&train), &self.data.select_rows(&test))
        };
        (0..self.folds).into_par_iter().with_max_len(1).map(one_fold).collect()
    }
}

fn rare_class_warning(data: &Dataset, folds: usize) -> Option<String> {
    const LISTED: usize = 12;
    let mut rare: Vec<String> = (data.classes.iter().zip(data.class_counts()))
        .filter(|(_, count)| (1..folds).contains(count))
        .map(|(class, count)| format!("`{}` ({count})", class.escape_debug()))
        .collect();
    if rare.len() > LISTED {
        let others = rare.split_off(LISTED).len();
        rare.push(format!("and {others} more"));
    }
    (!rare.is_empty()).then(|| {
        format!(
            "classes with fewer rows than the {folds} folds: {}; \
             each fold is scored on the classes that it holds",
            rare.join(", ")
        )
    })
}

/// The result of one cross-validation, under either metric.
#[derive(Debug, Clone, PartialEq)]
pub struct Scores(Vec<Score>);

impl Scores {
    /// The mean over the folds.
    pub fn value(&self, metric: Metric) -> f64 {
        self.folds(metric).iter().sum::<f64>() / self.0.len() as f64
    }

    /// Each fold's score.
    pub fn folds(&self, metric: Metric) -> Vec<f64> {
        self.0.iter().map(|score| score.get(metric)).collect()
    }
}

/// Trains on one part of a data set and scores on another, as [`holdout_split`] returns them.
///
/// [`holdout_split`]: super::holdout_split
pub fn train_and_score(
    learner: Learner,
    params: &Params,
    train: &Dataset,
    test: &Dataset,
    metric: Metric,
) -> Result<f64> {
    if !coding::is_shared(train, test) || test.rows() == 0 {
        return Err(Error::argument(
            "the test rows are missing, or differ from the training rows in their columns or \
             classes; take both from one data set",
        ));
    }
    let [train, test] = &[train, test].map(|part| coding::in_order_of(train, part));
    let model = learner.train(&learner.complete(params, train)?, train)?;
    Ok(Score::of(&model.predict(test), test).get(metric))
}

/// What a model that was trained on all rows looks like.
#[derive(Debug, Clone, PartialEq)]
pub struct ModelSummary {
    training_accuracy: f64,
    sizes: Vec<(&'static str, usize)>,
}

impl ModelSummary {
    /// The share of its own training rows that the model classifies correctly.
    pub fn training_accuracy(&self) -> f64 {
        self.training_accuracy
    }

    /// The model's size: an SVM's `support_vectors`, a tree's `leaves` and `nodes`, or
    /// AdaBoost's `iterations` and `stumps`.
    pub fn sizes(&self) -> impl Iterator<Item = (&str, usize)> {
        self.sizes.iter().copied()
    }
}

/// Trains on all rows and describes the model.
pub fn summarise_model(learner: Learner, params: &Params, data: &Dataset) -> Result<ModelSummary> {
    let model = learner.train(&learner.complete(params, data)?, data)?;
    let training_accuracy = Score::of(&model.predict(data), data).get(Metric::Accuracy);
    Ok(ModelSummary { training_accuracy, sizes: model.sizes() })
}
