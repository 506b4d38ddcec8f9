//! `scot history`.

use crate::output::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Outcome {
    Err(Failure::Failed("`scot history` is not built yet".to_owned()))
}
