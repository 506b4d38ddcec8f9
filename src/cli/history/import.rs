//! `scot history import`.

use std::path::PathBuf;

use crate::exchange::{Import, ImportOptions, ImportedTask};
use crate::{Direction, Objective, Space};
use serde_json::{Value as Json, json};

use super::Scope;
use crate::cli::output::{self, Outcome, counted};
use crate::cli::table::one_line;

/// Add trials from Optuna, scikit-learn, W&B, MLflow, Ray, any table or an export
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scot history import optuna.db --study churn
  scot history import trials.csv --study churn --task acme --maximize --space space.toml

--study and --task say where the trials go; the default is the file's own names, or else its name.
If the file holds several, they pick one. Each study of an Optuna database becomes a task.")]
pub struct Args {
    /// Optuna's CSV, JSON, SQLite or journal, a table of runs, a replay table's folder, or an export
    file: PathBuf,
    /// The search space, in TOML [default: the file's or the study's, or else inferred]
    #[arg(long, value_name = "FILE")]
    space: Option<PathBuf>,
    /// Higher values are better [default: what the file or the study says, or else lower]
    #[arg(long)]
    maximize: bool,
    /// The column with the trials' values, if there are several or it has another name
    #[arg(long, value_name = "NAME")]
    value_column: Option<String>,
    /// The objectives of a table that has several; the first is the value
    #[arg(long = "objective", value_name = "COLUMN:max|min", conflicts_with = "value_column")]
    objectives: Vec<Objective>,
    /// Take these columns for parameters, although they look like bookkeeping or metrics
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    param_column: Vec<String>,
    /// Leave these columns out
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ignore_column: Vec<String>,
    /// Take runs with fewer steps than the longest for complete, and not for stopped early
    #[arg(long)]
    short_runs_are_complete: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args, scope: &Scope) -> Outcome {
    // The file is read first, so that a bad one does not even create a history.
    let import = Import::read(&args.file, &args.options(scope)?)?;
    let report = import.store(&scope.history.open()?)?;
    for note in report.notes() {
        output::note(format_args!("note: {}", one_line(note)));
    }
    if args.json {
        let tasks: Json = report.tasks().iter().map(task_json).collect();
        return output::print_json(&json!({ "tasks": tasks, "notes": report.notes() }));
    }
    report.tasks().iter().try_for_each(|task| output::print(task_text(task)))
}

impl Args {
    fn options(&self, scope: &Scope) -> Outcome<ImportOptions> {
        let mut options = ImportOptions::new();
        options = scope.study.iter().fold(options, ImportOptions::study);
        options = scope.task.iter().fold(options, ImportOptions::task);
        options = self.value_column.iter().fold(options, ImportOptions::value_column);
        options = self.objectives.iter().cloned().fold(options, ImportOptions::objective);
        options = self.param_column.iter().fold(options, ImportOptions::param_column);
        options = self.ignore_column.iter().fold(options, ImportOptions::ignore_column);
        if self.short_runs_are_complete {
            options = options.short_runs_are_complete();
        }
        if let Some(file) = &self.space {
            options = options.space(Space::from_file(file)?);
        }
        Ok(if self.maximize { options.direction(Direction::Maximize) } else { options })
    }
}

fn task_json(task: &ImportedTask) -> Json {
    let skipped: Json = task
        .skipped()
        .map(|(reason, trials)| json!({ "reason": reason, "trials": trials }))
        .collect();
    json!({
        "study": task.study(),
        "task": task.task(),
        "added": task.added(),
        "complete": task.complete(),
        "failed": task.failed(),
        "stopped": task.stopped(),
        "skipped": skipped,
    })
}

fn task_text(task: &ImportedTask) -> String {
    let (study, name) = (one_line(task.study()), one_line(task.task()));
    let mut text = format!("study {study}, task {name}: added {}", counted(task.added(), "trial"));
    if task.complete() < task.added() {
        let stopped = if task.stopped() > 0 {
            format!(", {} stopped", task.stopped())
        } else {
            String::new()
        };
        text += &format!(" ({} complete, {} failed{stopped})", task.complete(), task.failed());
    }
    for (reason, trials) in task.skipped() {
        text += &format!("\n  skipped {trials}: {reason}");
    }
    text
}
