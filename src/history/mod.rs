//! The store of studies, tasks and trials.
