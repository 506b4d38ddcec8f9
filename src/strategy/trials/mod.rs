//! Trials as strategies see them.

pub(super) mod frame;
pub(super) mod observations;
pub(super) mod progress;
pub(super) mod results;
