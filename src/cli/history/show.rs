//! `scot history show`.

use crate::{StoredTask, Trial};
use console::Alignment;

use super::{Scope, summary};
use crate::cli::output::{self, Outcome};
use crate::cli::table::{self, one_line, short};

/// Show each task's best setting, and one task's trials
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scot history show --study churn
  scot history show --study churn --task acme --json")]
pub struct Args {
    /// Print one JSON document, with every trial
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args, scope: &Scope) -> Outcome {
    let history = scope.history.open_existing()?;
    let (study, tasks) = scope.select_one(&history)?;
    if args.json {
        let names = tasks.iter().map(StoredTask::name);
        return output::print_json(&summary::document(&history, study.name(), names)?);
    }
    output::print(format_args!("study {} ({})", one_line(study.name()), study.direction()))?;
    for task in &tasks {
        output::print(format_args!("\n{}", summary::text(&history, study.name(), task.name())?))?;
    }
    match tasks.as_slice() {
        [task] if task.total() > 0 => {
            let rows: Vec<_> = history.trials(study.name(), task.name())?.iter().map(row).collect();
            let header = ["trial", "id", "state", "value", "setting"];
            output::print(format_args!("\n{}", table::render(&header, &rows, Alignment::Left)))?;
        }
        [] | [_] => {}
        _ => output::note("\nAdd --task NAME to see a task's trials."),
    }
    Ok(())
}

fn row(trial: &Trial) -> [String; 5] {
    let reached =
        trial.step().filter(|_| trial.value().is_none()).map(|step| format!("at step {step}"));
    let reason = trial
        .failure()
        .or(reached.as_deref())
        .map(|reason| format!("  ({reason})"))
        .unwrap_or_default();
    let metrics: String = trial
        .metrics()
        .iter()
        .map(|(name, &metric)| format!("  [{name} {}]", short(metric)))
        .collect();
    [
        trial.number().to_string(),
        trial.id().to_string(),
        trial.state().to_string(),
        trial.value().map(short).unwrap_or_default(),
        format!("{}{metrics}{reason}", trial.params()),
    ]
}
