//! `scot history import`.

use std::path::PathBuf;

use crate::exchange::{Import, ImportOptions, ImportedTask};
use crate::{Direction, Space};
use serde_json::{Value as Json, json};

use super::Scope;
use crate::cli::output::{self, Outcome, counted};
use crate::cli::table::one_line;

/// Add trials from Optuna, scikit-learn, a replay table or an export
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scot history import optuna.db --study churn
  scot history import trials.csv --study churn --task acme --maximize --space space.toml

--study and --task say where the trials go; the default is the file's own names, or else its name.
If the file holds several, they pick one. Each study of an Optuna database becomes a task.")]
pub struct Args {
    /// Optuna's CSV, JSON or SQLite, cv_results_, a replay table or its folder, or an export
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
        "skipped": skipped,
    })
}

fn task_text(task: &ImportedTask) -> String {
    let (study, name) = (one_line(task.study()), one_line(task.task()));
    let mut text = format!("study {study}, task {name}: added {}", counted(task.added(), "trial"));
    if task.complete() < task.added() {
        text += &format!(" ({} complete, {} failed)", task.complete(), task.failed());
    }
    for (reason, trials) in task.skipped() {
        text += &format!("\n  skipped {trials}: {reason}");
    }
    text
}
