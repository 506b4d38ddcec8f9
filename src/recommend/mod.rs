//! Recommendations from past tasks, and the built-in learners' memories as histories.

mod comparison;
mod learners;
mod meta_features;
mod recommender;

pub use comparison::{Comparison, Similarity};
pub use learners::{MeasuredTask, builtin, measured_tasks};
pub use meta_features::standardised_meta_features;
pub use recommender::{Recommender, average_setting};
