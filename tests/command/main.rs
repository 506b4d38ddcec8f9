//! `scot tune` and what all commands share, tested on real processes.
#![cfg(all(unix, feature = "cli"))]

mod attempts;
mod desk;
mod external;
mod goals;
mod learners;
mod memories;
mod noise;
mod parity;
mod predict;
mod preemption;
mod reading;
mod resume;
mod saving_time;
mod spaces;
mod storage;
mod tasks;
mod terminal;
mod unruly;
mod versions;
mod workers;
