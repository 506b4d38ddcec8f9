//! The built-in memory and `scot recommend`.
#![cfg(feature = "cli")]

mod builtin;
mod data;
mod files;
mod recommend;
mod spaces;

use scot::Profile;
use scot::data::{Dataset, ReadOptions};

const PENGUINS: &str = "examples/data/penguins.csv";

fn penguins() -> Profile {
    Profile::of(&Dataset::read(PENGUINS, &ReadOptions::new().target("species")).unwrap()).unwrap()
}
