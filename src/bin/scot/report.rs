//! `scot report`.

use crate::output::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Outcome {
    Err(Failure::Failed("`scot report` is not built yet".to_owned()))
}
