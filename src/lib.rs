//! A hyperparameter tuner with a memory.
//!
//! A [`Tuner`] works on one [`Task`] of a study, and starts from what the study's other tasks in the
//! same [`History`] have shown.
//!
//! ```
//! use scot::{Direction, History, Param, Space, Task, Tuner};
//!
//! let space = Space::new([("c", Param::float(1e-3, 1e3).log())])?;
//! let history = History::in_memory(); // History::open("team.db") keeps it
//! for (name, ideal) in [("wine", 10.0), ("cider", 14.0)] {
//!     let mut tuner = Tuner::builder("svm-error", space.clone(), Direction::Minimize)
//!         .history(&history)
//!         .build(Task::new(name))?;
//!     for _ in 0..15 {
//!         let Some(trial) = tuner.ask()? else { break };
//!         let error = (trial.params().float("c")? / ideal).ln().powi(2);
//!         tuner.tell(trial.id(), error)?;
//!     }
//! }
//! let first_on_cider = &history.trials("svm-error", "cider")?[0];
//! assert!(first_on_cider.value() < Some(1.0));
//! # Ok::<(), scot::Error>(())
//! ```
//!
//! With `default-features = false` that is all there is. The features `files`, `learners`, `replay`
//! and `report` add the modules around it, and the default ones build the `scot` command.

#[doc(hidden)]
pub mod adapter;
mod advice;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod curve;
pub mod data;
mod error;
#[cfg(feature = "files")]
pub mod exchange;
mod goal;
mod history;
#[cfg(feature = "learners")]
mod learner_tuning;
#[cfg(feature = "learners")]
pub mod learners;
mod measurement;
pub mod memory;
#[cfg(feature = "learners")]
pub mod meta_features;
mod model;
mod output_file;
#[cfg(feature = "replay")]
pub mod replay;
#[cfg(feature = "report")]
pub mod report;
mod secret;
mod space;
mod strategy;
mod task;
mod trial;
mod tuner;

pub use advice::{Advice, Estimate, Side, WarmStart, Widening};
pub use data::Kind;
pub use error::{Error, ErrorKind, Result};
pub use goal::{Constraint, Objective};
pub use history::{History, Resolution, StoredTask, Study};
#[cfg(feature = "learners")]
pub use learner_tuning::{Problem, ProblemBuilder};
pub use measurement::Measurement;
pub use memory::{Memory, Recommendation};
pub use space::{ObservedSpace, Param, Params, Space, Value};
pub use strategy::{Stop, Strategy};
pub use task::{Neighbour, Profile, Task};
pub use trial::{Direction, Origin, State, Trial, TrialId};
pub use tuner::{FirstTrial, Recall, Tuner, TunerBuilder};
