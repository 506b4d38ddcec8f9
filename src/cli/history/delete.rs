//! `scot history delete`.

use std::io::{self, BufRead, Read};

use crate::StoredTask;

use super::Scope;
use crate::cli::output::{self, Failure, Outcome, counted};
use crate::cli::table::one_line;

const LONGEST_ANSWER: u64 = 100;

/// Delete a trial, a task or a whole study, after asking
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scot history delete --study churn --task acme
  scot history delete --study churn --task acme --trial 7
  scot history delete --study churn --yes")]
pub struct Args {
    /// Only the task's trial with this number
    #[arg(long, value_name = "N")]
    trial: Option<usize>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub(super) fn run(args: &Args, scope: &Scope) -> Outcome {
    if scope.study.is_none() && scope.task.is_none() {
        return Err(Failure::Usage("say what to delete: a --study, or a --task of it".into()));
    }
    if args.trial.is_some() && scope.task.is_none() {
        return Err(Failure::Usage("say which --task the --trial belongs to".into()));
    }
    let history = scope.history.open_existing()?;
    let (study, tasks) = scope.select_one(&history)?;
    let trials = counted(tasks.iter().map(StoredTask::total).sum(), "trial");
    // A bare name stands for one version, which the question must name.
    let task = scope.task.as_ref().and(tasks.first()).map(StoredTask::name);
    let what = one_line(&match (task, args.trial) {
        (Some(task), Some(number)) => {
            format!("trial {number} of task `{task}` of study `{}`", study.name())
        }
        (Some(task), None) => format!("task `{task}` of study `{}` ({trials})", study.name()),
        (None, _) => {
            format!("study `{}` ({}, {trials})", study.name(), counted(tasks.len(), "task"))
        }
    });
    if !args.yes && !confirm(&what) {
        return Err(Failure::Failed("nothing was deleted; answer `y`, or pass --yes".into()));
    }
    match task.zip(args.trial) {
        Some((task, number)) => history.delete_trial(study.name(), task, number)?,
        None => history.delete(study.name(), task)?,
    }
    output::print(format_args!("Deleted {what}."))
}

/// Anything but a yes, the end of the input included, is a no.
fn confirm(what: &str) -> bool {
    output::note(format_args!("Delete {what}? This cannot be undone. [y/N]"));
    let mut answer = String::new();
    io::stdin().lock().take(LONGEST_ANSWER).read_line(&mut answer).is_ok()
        && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}
