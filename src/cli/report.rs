//! `scot report`.

use std::fs;
use std::path::PathBuf;

use crate::report::Report;
use crate::{History, Problem};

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
    let history_file = fs::canonicalize(args.history.path()?).ok();
    if fs::canonicalize(&args.output).is_ok_and(|output| Some(output) == history_file) {
        return Err(Failure::Usage(format!(
            "{file} is the history itself; choose another --output"
        )));
    }
    let report = match &args.task {
        Some(task) => task_report(&history, &args.study, task)?,
        None => Report::new(&history, &args.study),
    };
    fs::write(&args.output, report.html()?)
        .map_err(|cause| Failure::Failed(format!("cannot write {file}: {cause}")))?;
    output::note(format_args!("Wrote {file}; open it in a browser."));
    Ok(())
}

fn task_report(history: &History, study: &str, task: &str) -> Outcome<Report> {
    let mut report = Report::new(history, study).task(task);
    let (stored, best) = (history.task(study, task)?, history.best(study, task)?);
    if let Some(best) = &best {
        report = report.best_as("Flags", crate::cli::tune::as_flags(best.params()));
    }
    let Some((learner, metric)) = Problem::learner_of(study, &stored) else { return Ok(report) };
    if let Some(best) = &best {
        report = report.best_as("In the reference tool", learner.reference(best.params()));
    }
    if let Some(profile) = stored.task().profile()
        && stored.neighbours().iter().any(|past| past.task().starts_with("builtin/"))
    {
        report = report.memory(&crate::memory::builtin(learner, metric, profile)?);
    }
    Ok(report)
}
