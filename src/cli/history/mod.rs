//! `scot history`.

mod delete;
mod export;
mod import;
mod list;
mod show;
pub mod summary;
mod upgrade;

use crate::{History, StoredTask, Study};

use crate::cli::history_option::HistoryOption;
use crate::cli::output::{Failure, Outcome};

/// List, show, import, export, delete or upgrade stored trials
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scot history list
  scot history show --study churn --task acme
  scot history import optuna.db --study churn")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    scope: Scope,
}

#[derive(clap::Subcommand)]
enum Action {
    List(list::Args),
    Show(show::Args),
    Import(import::Args),
    Export(export::Args),
    Delete(delete::Args),
    Upgrade(upgrade::Args),
}

/// The part of a history that an action is about.
#[derive(clap::Args)]
struct Scope {
    /// The study: one model and metric
    #[arg(long, value_name = "NAME", global = true)]
    study: Option<String>,
    /// The task: the study on one data set
    #[arg(long, value_name = "NAME", global = true)]
    task: Option<String>,
    #[command(flatten)]
    history: HistoryOption,
}

pub fn run(Args { action, scope }: Args) -> Outcome {
    match action {
        Action::List(args) => list::run(&args, &scope),
        Action::Show(args) => show::run(&args, &scope),
        Action::Import(args) => import::run(&args, &scope),
        Action::Export(args) => export::run(&args, &scope),
        Action::Delete(args) => delete::run(&args, &scope),
        Action::Upgrade(args) => upgrade::run(&args, &scope),
    }
}

impl Scope {
    /// The studies that the flags select, each with its selected tasks.
    fn select(&self, history: &History) -> Outcome<Vec<(Study, Vec<StoredTask>)>> {
        let studies = match &self.study {
            Some(name) => vec![history.study(name)?],
            None => history.studies()?,
        };
        let only_one = studies.len() == 1;
        let mut selected = Vec::new();
        for study in studies {
            let tasks = match self.task.as_deref().map(|task| history.task(study.name(), task)) {
                None => history.tasks(study.name())?,
                Some(Err(error)) if !only_one && error.kind() == crate::ErrorKind::NotFound => {
                    continue;
                }
                Some(task) => vec![task?],
            };
            selected.push((study, tasks));
        }
        match &self.task {
            Some(task) if selected.is_empty() => Err(Failure::Failed(format!(
                "no study has a task `{task}`; see `scot history list`"
            ))),
            _ => Ok(selected),
        }
    }

    /// As `select`, for an action on one study.
    fn select_one(&self, history: &History) -> Outcome<(Study, Vec<StoredTask>)> {
        let mut selected = self.select(history)?;
        if selected.len() > 1 {
            let names: Vec<_> = selected.iter().map(|(study, _)| study.name()).collect();
            return Err(Failure::Usage(format!("choose a --study: {}", names.join(", "))));
        }
        selected.pop().ok_or_else(|| {
            Failure::Failed("the history has no study yet; tune or import something first".into())
        })
    }
}
