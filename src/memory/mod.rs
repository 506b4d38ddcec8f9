//! The built-in memory, and recommendations from it.
//!
//! The memory holds scot's own measurements of the built-in learners on public data sets, so that
//! a first run already has past tasks to learn from.

mod builtin;
mod comparison;
mod recommend;

pub use builtin::{MeasuredTask, builtin, measured_tasks};
pub use comparison::{Comparison, Similarity};
pub use recommend::{Recommendation, Recommender, average_setting};
