//! `scot tell`.

use crate::cli::history_option::HistoryOption;
use crate::cli::output::{self, Outcome};

/// Store the result of a trial from `scot ask`
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scot tell 17 0.231
  scot tell 17 --fail 'out of memory'")]
pub struct Args {
    /// The id that `scot ask` printed
    id: i64,
    /// The trial's value; nan or inf makes it a failed trial
    #[arg(allow_hyphen_values = true, value_parser = number, required_unless_present = "fail")]
    value: Option<f64>,
    /// End the trial without a value
    #[arg(long, value_name = "REASON", conflicts_with = "value", allow_hyphen_values = true)]
    fail: Option<String>,
    #[command(flatten)]
    history: HistoryOption,
}

/// A value often comes from `$(...)`, with a space or a carriage return around it.
fn number(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().map_err(|_| "give a number such as 0.25 or -1e-3, or --fail REASON")
}

pub fn run(args: Args) -> Outcome {
    let (history, id) = (args.history.open_existing()?, args.id.into());
    match args.value {
        Some(value) => {
            if let Some(reason) = history.tell(id, value)?.failure() {
                output::warn(format_args!("trial {id} is stored as failed: {reason}"));
            }
        }
        None => drop(history.fail(id, args.fail.unwrap_or_default())?),
    }
    Ok(())
}
