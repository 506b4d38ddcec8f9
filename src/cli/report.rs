//! `scot report`.

use std::path::PathBuf;

use crate::History;
use crate::report::Report;

use crate::cli::history_option::HistoryOption;
use crate::cli::output::{self, Failure, Outcome};

/// Write a task's results, or an overview of a study, as one HTML file
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scot report --study svm-balanced-accuracy --task penguins --output penguins.html
  scot report --study churn --output overview.html")]
pub struct Args {
    /// The study; `scot history list` shows their names
    #[arg(long, value_name = "NAME")]
    study: String,
    /// The task to show in full [default: an overview of all]
    #[arg(long, value_name = "NAME")]
    task: Option<String>,
    #[command(flatten)]
    history: HistoryOption,
    /// The HTML file to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(args: Args) -> Outcome {
    let history = args.history.open_existing()?;
    let file = args.output.display();
    history.check_output(&args.output).map_err(Failure::usage)?;
    of(&history, &args.study, args.task.as_deref())?.save(&args.output)?;
    output::note(format_args!("Wrote {file}; open it in a browser."));
    Ok(())
}

/// The library's report, with the best setting as flags too.
pub(super) fn of(history: &History, study: &str, task: Option<&str>) -> crate::Result<Report> {
    let mut report = Report::of(history, study, task)?;
    report.flags = Some(crate::cli::tune::as_flags);
    Ok(report)
}
