//! The built-in learners and their cross-validation.
