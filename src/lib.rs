//! A hyperparameter tuner with a memory.

pub mod data;
mod error;
#[cfg(feature = "files")]
pub mod exchange;
mod history;
#[cfg(feature = "learners")]
pub mod learners;
#[cfg(feature = "learners")]
pub mod memory;
mod model;
#[cfg(feature = "replay")]
pub mod replay;
#[cfg(feature = "report")]
pub mod report;
mod space;
mod strategy;
mod task;
mod trial;
mod tuner;

pub use error::{Error, ErrorKind, Result};
pub use history::*;
pub use space::{Param, Params, Space, Value};
pub use strategy::*;
pub use task::*;
pub use trial::*;
pub use tuner::*;
