//! The built-in learners and their cross-validation.
//!
//! A learner's parameters mean what they mean in its reference tool, so that a tuned setting can
//! be pasted there. A setting may leave parameters out; those take the learner's defaults.

mod adaboost;
mod coding;
mod folds;
mod learner;
mod metric;
mod model;
mod prediction;
mod svm;
mod tree;
mod validation;

pub use folds::holdout_split;
pub use learner::Learner;
pub use metric::Metric;
pub use prediction::Predictions;
pub use validation::{CrossValidation, ModelSummary, Scores, summarise_model, train_and_score};

pub(crate) use folds::shuffled_classes;
pub(crate) use model::first_largest;
pub(crate) use tree::Outline;
