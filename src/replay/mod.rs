//! Replay of strategies on tables of known results.
//!
//! Each task is the target in turn, with some random rows of every other task as its history. The
//! tuner picks rows of the target and sees each loss only after picking it.
//!
//! ```
//! use scot::replay::{Replay, Table};
//! use scot::{Param, Params, Space, Strategy, Task};
//!
//! let bowl = |centre: i32| {
//!     let row = |x: i32| (Params::new().with("x", x), f64::from((x - centre).pow(2)));
//!     (Task::new(format!("bowl {centre}")), (0..100).map(row).collect())
//! };
//! let table = Table::new(Space::new([("x", Param::int(0, 99))])?, (60..65).map(bowl))?;
//! let replay = Replay::new(&table).strategies([Strategy::Scot, Strategy::Random]).trials(10);
//! let scores = replay.run(|| ())?.scores();
//! assert!(scores[0].area() < scores[1].area());
//! # Ok::<(), scot::Error>(())
//! ```

mod folder;
mod outcome;
mod player;
mod run;
mod table;
mod target;

pub use outcome::{Outcome, Score};
pub use run::{Budget, Order, Replay};
pub use table::Table;
