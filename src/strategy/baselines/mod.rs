//! The strategies that the default is measured against.

pub(super) mod classic;
pub(super) mod global_default;
pub(super) mod grid;
pub(super) mod pso;
pub(super) mod single_task;
