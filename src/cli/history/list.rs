//! `scot history list`.

use crate::{State, StoredTask, Study};
use console::Alignment;
use serde_json::{Value as Json, json};

use super::Scope;
use crate::cli::output::{self, Outcome};
use crate::cli::table::{self, short};

/// List the studies and their tasks
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scot history list
  scot history list --study churn --json")]
pub struct Args {
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

/// A task and its best value.
type Entry = (StoredTask, Option<f64>);

pub(super) fn run(args: &Args, scope: &Scope) -> Outcome {
    let history = scope.history.open_or_empty()?;
    let mut studies = Vec::new();
    for (study, tasks) in scope.select(&history)? {
        let entries = tasks.into_iter().map(|task| {
            let best = history.best(study.name(), task.name())?;
            Ok((task, best.and_then(|trial| trial.value())))
        });
        let entries = entries.collect::<Outcome<Vec<Entry>>>()?;
        studies.push((study, entries));
    }
    if studies.is_empty() {
        output::note(format_args!("Nothing is stored in {} yet.", scope.history.shown()?));
    }
    if args.json {
        let studies: Json = studies.iter().map(|(study, tasks)| study_json(study, tasks)).collect();
        return output::print_json(&json!({ "studies": studies }));
    }
    if studies.is_empty() {
        return Ok(());
    }
    let header = ["study", "direction", "task", "complete", "failed", "running", "best", "stopped"];
    let rows: Vec<_> = studies.iter().flat_map(|(study, tasks)| rows(study, tasks)).collect();
    output::print(table::render(&header, &rows, Alignment::Left))
}

fn study_json(study: &Study, tasks: &[Entry]) -> Json {
    let tasks = tasks.iter().map(|(task, best)| {
        json!({
            "task": task.name(),
            "trials": task.total(),
            "complete": task.count(State::Complete),
            "failed": task.count(State::Failed),
            "running": task.count(State::Running),
            "stopped": task.count(State::Stopped),
            "best_value": best,
        })
    });
    let tasks: Json = tasks.collect();
    json!({ "study": study.name(), "direction": study.direction(), "space": study.space(), "tasks": tasks })
}

fn rows(study: &Study, tasks: &[Entry]) -> Vec<[String; 8]> {
    let row = |[task, complete, failed, running, best, stopped]: [String; 6]| {
        let (name, direction) = (study.name().to_owned(), study.direction().to_string());
        [name, direction, task, complete, failed, running, best, stopped]
    };
    if tasks.is_empty() {
        return vec![row(Default::default())];
    }
    let cells = |(task, best): &Entry| {
        let [complete, failed, running, stopped] =
            [State::Complete, State::Failed, State::Running, State::Stopped]
                .map(|state| task.count(state).to_string());
        [
            task.name().to_owned(),
            complete,
            failed,
            running,
            best.map(short).unwrap_or_default(),
            if stopped == "0" { String::new() } else { stopped },
        ]
    };
    tasks.iter().map(cells).map(row).collect()
}
