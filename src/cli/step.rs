//! `scot step`.

use serde_json::json;

use crate::cli::history_option::HistoryOption;
use crate::cli::output::{self, Outcome};

/// Store a running trial's value after a step, and learn whether to stop it
#[derive(clap::Args)]
#[command(after_help = "Example:
  scot step 17 3 0.412

Prints {\"stop\": true} if the trial was asked for with --stop-early and is unlikely to be the
best. That ends the trial, so do not tell it.")]
pub struct Args {
    /// The id that `scot ask` printed
    id: i64,
    /// The step, such as the epoch
    step: u64,
    /// The first objective's value after that step
    #[arg(allow_hyphen_values = true, value_parser = |text: &str| text.trim().parse::<f64>())]
    value: f64,
    #[command(flatten)]
    history: HistoryOption,
}

pub fn run(args: Args) -> Outcome {
    let stop = args.history.open_for_change()?.step(args.id.into(), args.step, args.value)?;
    output::print_json(&json!({ "stop": stop }))
}
