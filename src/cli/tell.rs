//! `scot tell`.

use std::collections::HashSet;

use crate::Measurement;
use crate::cli::history_option::HistoryOption;
use crate::cli::output::{self, Failure, Outcome};

/// Store the result of a trial from `scot ask`, or give the trial back
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scot tell 17 0.231
  scot tell 17 0.231 latency=12.5 --seconds 840
  scot tell 17 --fail 'out of memory'
  scot tell 17 --release")]
pub struct Args {
    /// The id that `scot ask` printed
    id: i64,
    /// The trial's value; nan or inf makes it a failed trial
    #[arg(allow_hyphen_values = true, value_parser = number, required_unless_present_any = ["fail", "release"])]
    value: Option<Number>,
    /// Named metrics to store with it. With no VALUE, the first objective or else the first of
    /// these is the value
    #[arg(value_name = "NAME=VALUE", value_parser = number)]
    metrics: Vec<Number>,
    /// How long the training took, without any time in a queue
    #[arg(long, value_name = "S", allow_negative_numbers = true)]
    seconds: Option<f64>,
    /// End the trial without a value
    #[arg(long, value_name = "REASON", conflicts_with = "value", allow_hyphen_values = true)]
    fail: Option<String>,
    /// Give the trial back, as when its job is lost; the next ask hands it out again
    #[arg(long, conflicts_with_all = ["value", "fail", "seconds"])]
    release: bool,
    #[command(flatten)]
    history: HistoryOption,
}

/// The value, or a metric with its name.
type Number = (Option<String>, f64);

/// A number often comes from `$(...)`, with a space or a carriage return around it.
fn number(text: &str) -> Result<Number, &'static str> {
    const EXPECTED: &str = "give a number such as 0.25 or -1e-3, NAME=NUMBER, or --fail REASON";
    let (name, number) = match text.rsplit_once('=') {
        // VALUE may start with a hyphen, so a misspelt flag arrives here.
        Some((name, _)) if name.starts_with('-') => return Err(EXPECTED),
        Some((name, number)) => (Some(name.trim().to_owned()), number),
        None => (None, text),
    };
    Ok((name, number.trim().parse().map_err(|_| EXPECTED)?))
}

pub fn run(args: Args) -> Outcome {
    let id = args.id.into();
    if args.release {
        return Ok(args.history.open_for_change()?.release(id)?);
    }
    let result = args.seconds.into_iter().fold(args.result()?, Measurement::with_seconds);
    let trial = args.history.open_for_change()?.report(id, result.clone())?;
    output::warn_of_lost_metrics(&format!("trial {id}"), &result);
    if let (Some(reason), None) = (trial.failure(), &args.fail) {
        output::warn(format_args!("trial {id} is stored as failed: {reason}"));
    }
    Ok(())
}

impl Args {
    fn result(&self) -> Outcome<Measurement> {
        if let Some(reason) = &self.fail {
            return Ok(Measurement::failed(reason));
        }
        let numbers = || self.value.iter().chain(&self.metrics);
        let mut names = HashSet::new();
        if let Some((name, _)) = numbers().find(|(name, _)| !names.insert(name)) {
            let what = name.as_ref().map_or("the value".to_owned(), |name| format!("`{name}`"));
            return Err(Failure::Usage(format!("{what} is given twice; drop or name one")));
        }
        let metrics = numbers().filter_map(|(name, number)| Some((name.as_ref()?, *number)));
        Ok(match numbers().find(|(name, _)| name.is_none()) {
            Some((_, value)) => Measurement::new(*value).with_metrics(metrics),
            None => Measurement::from_metrics(metrics),
        })
    }
}
