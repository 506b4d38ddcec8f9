//! The history, the tuner on top of it, and the commands that read and write it.

mod resume;
mod support;
