//! `scot history import`.

use std::path::PathBuf;

use crate::exchange::{Import, ImportOptions, ImportedTask};
use crate::{Direction, Objective, Space};
use serde_json::json;

use super::Scope;
use crate::cli::output::{self, Outcome, counted, shell_word};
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
    /// The columns that hold parameters, in a table that does not mark them
    #[arg(long, value_name = "A,B")]
    param_column: Vec<String>,
    /// Leave these columns out
    #[arg(long, value_name = "A,B")]
    ignore_column: Vec<String>,
    /// Runs with fewer steps than the longest ended by themselves, and their results count
    #[arg(long)]
    short_runs_are_complete: bool,
    /// Runs with fewer steps than the longest were cut short, and are never the best
    #[arg(long, conflicts_with = "short_runs_are_complete")]
    short_runs_are_stopped: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args, scope: &Scope) -> Outcome {
    // The file is read first, so that a bad one does not even create a history.
    let options = args.options(scope)?;
    let import =
        Import::read_or_ask(&args.file, &options, |doubt| args.command(scope, doubt.flags()))?;
    let report = import.store(&scope.history.open()?)?;
    for note in report.notes() {
        output::note(format_args!("note: {}", one_line(note)));
    }
    if args.json {
        return output::print_json(&json!(report));
    }
    report.tasks().iter().try_for_each(|task| output::print(task_text(task)))
}

impl Args {
    /// This command again with `more` arguments, to be pasted into a shell.
    fn command(&self, scope: &Scope, more: Vec<String>) -> String {
        let file = self.file.display().to_string();
        let mut words = vec![if file.starts_with('-') { format!("./{file}") } else { file }];
        let mut add = |flag: &str, values: Vec<String>| {
            for value in values {
                match value.starts_with('-') {
                    true => words.push(format!("--{flag}={value}")),
                    false => words.extend([format!("--{flag}"), value]),
                }
            }
        };
        add("history", Vec::from_iter(scope.history.given()));
        add("study", Vec::from_iter(scope.study.clone()));
        add("task", Vec::from_iter(scope.task.clone()));
        add("space", self.space.iter().map(|path| path.display().to_string()).collect());
        add("value-column", Vec::from_iter(self.value_column.clone()));
        add("objective", self.objectives.iter().map(Objective::to_string).collect());
        add("param-column", self.param_column.clone());
        add("ignore-column", self.ignore_column.clone());
        let switches = [
            ("--maximize", self.maximize),
            ("--short-runs-are-complete", self.short_runs_are_complete),
            ("--short-runs-are-stopped", self.short_runs_are_stopped),
            ("--json", self.json),
        ];
        words.extend(switches.iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_string()));
        let words: Vec<String> = words.iter().chain(&more).map(|word| shell_word(word)).collect();
        format!("scot history import {}", words.join(" "))
    }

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
        if self.short_runs_are_stopped {
            options = options.short_runs_are_stopped();
        }
        if let Ok(history) = scope.history.open_existing() {
            options = options.history(&history);
        }
        if let Some(file) = &self.space {
            options = options.space(Space::from_file(file)?);
        }
        Ok(if self.maximize { options.direction(Direction::Maximize) } else { options })
    }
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
