//! The end of a run: each task's best setting, what to do next, and the exit status.

use crate::{History, State, Stop, StoredTask, Trial};
use console::style;
use serde_json::json;

use super::args::Args;
use super::learner::Rows;
use super::plan::{Objective, Plan};
use super::task_run::{TaskRun, tally};
use super::watchdog::{Ending, Watchdog};
use crate::cli::history::summary;
use crate::cli::output::{self, Failure, Outcome, counted, rounded, shell_word};
use crate::cli::table::one_line;
use crate::cli::trial_log;
use crate::tuner::Tally;

const SHOWN_LOG_LINES: usize = 12;

struct Summary<'a> {
    run: &'a TaskRun,
    stored: StoredTask,
    best: Option<Trial>,
    /// Whether there are complete trials, and all break a constraint.
    is_infeasible: bool,
    /// Whether the run ended before it knew if the stored results are its objective's.
    is_checking: bool,
    /// The best setting in the reference tool's terms.
    reference: Option<String>,
    /// Its score on the held-out rows, and how many they are.
    held_out: Option<(f64, usize)>,
}

pub fn conclude(
    plan: &Plan,
    runs: &[TaskRun],
    history: &History,
    args: &Args,
    watchdog: Watchdog,
) -> Outcome {
    let was_cut_short = watchdog.is_out_of_time();
    let watchdog = watchdog.without_run_limit();
    let summaries: Vec<Summary> = (runs.iter().enumerate())
        .map(|(task, run)| Summary::new(plan, task, run, &watchdog))
        .collect::<Outcome<_>>()?;
    if args.json {
        output::print_json(&document(plan, &summaries, history)?)?;
    } else {
        summaries.iter().try_for_each(|summary| summary.print(&plan.study))?;
        summary::about_ranges(history, &plan.study)?.iter().try_for_each(output::print)?;
    }

    output::note("");
    for summary in &summaries {
        if summary.run.tuner.stop() == Some(Stop::Exhausted) {
            let (name, trials) = (summary.run.name(), counted(summary.stored.total(), "trial"));
            output::note(format_args!(
                "{name}: stopped after {trials}, as the space is used up: no untried setting is left."
            ));
        }
    }
    for run in runs.iter().filter(|run| run.tuner.stop() == Some(Stop::Time)) {
        output::note(format_args!(
            "{}: trained for {:.1} s, and no other trial is likely to end within --time-budget.",
            run.name(),
            run.tuner.time_spent()?.as_secs_f64()
        ));
    }
    for run in runs.iter().filter(|run| run.tuner.stop() == Some(Stop::Converged)) {
        output::note(format_args!(
            "{}: converged, so more trials are unlikely to pay.",
            run.name()
        ));
    }
    let Tally { complete, stopped, .. } = tally(runs);
    let silent: usize = runs.iter().map(|run| run.silent).sum();
    if plan.aims.stop_early && complete > 0 && silent == complete && stopped == 0 {
        output::warn("--stop-early had no effect, as no trial printed `scot-step: STEP VALUE`");
    }
    let is_unfinished = |summary: &Summary| {
        let finished = summary.stored.total() - summary.stored.count(State::Running);
        finished < summary.run.budget()
            && summary.run.tuner.stop().is_none_or(|stop| stop == Stop::Budget)
    };
    let has_its_trials = |run: &TaskRun| run.tuner.stop() == Some(Stop::Budget);
    if watchdog.is_interrupted() {
        output::note("Interrupted. Run the same command again to go on.");
    } else if was_cut_short && summaries.iter().any(is_unfinished) {
        output::note("The time is up (--timeout). Run the same command again to go on.");
    } else if args.timeout.is_some() && !was_cut_short && runs.iter().any(has_its_trials) {
        output::note(format_args!(
            "The limit of {} for each task ended the run before --timeout did; raise --trials to use the rest of the time.",
            counted(runs[0].budget(), "trial")
        ));
    }
    say_what_next(plan, runs, args, &watchdog)?;

    if watchdog.is_interrupted() {
        return Err(Failure::Interrupted);
    }
    diagnose(plan, &summaries, tally(runs), was_cut_short)
        .map_or(Ok(()), |cause| Err(Failure::Failed(cause)))
}

impl<'a> Summary<'a> {
    fn new(plan: &Plan, task: usize, run: &'a TaskRun, watchdog: &Watchdog) -> Outcome<Self> {
        let is_checking = run.tuner.is_checking()?;
        let stored = run.tuner.history().task(&plan.study, run.name())?;
        let best = run.tuner.best()?;
        let (mut reference, mut held_out) = (None, None);
        if let (Objective::Learner(trainer), Some(best)) = (&plan.objective, &best) {
            let problem = &trainer.problems[task];
            reference = Some(problem.reference(best.params())?);
            if let Some(rows) = problem.held_out().filter(|_| !watchdog.is_interrupted()) {
                match trainer.run(task, best.params(), Rows::HeldOut, watchdog)? {
                    Ending::Value(result) => held_out = result.value().zip(Some(rows.rows())),
                    Ending::Failed(cause) => output::warn(format_args!(
                        "{}: no score on the held-out rows: {cause}",
                        run.name()
                    )),
                    Ending::CutOff | Ending::Lost(_) => {}
                }
            }
        }
        let is_infeasible = best.is_none() && run.tuner.nearest_infeasible()?.is_some();
        Ok(Self { run, stored, best, is_infeasible, is_checking, reference, held_out })
    }

    fn print(&self, study: &str) -> Outcome {
        let mut text = match self.is_checking {
            true => format!(
                "{}\n  no best: the stored results may be another objective's, and no trial has told yet",
                one_line(self.run.name())
            ),
            false => summary::text(self.run.tuner.history(), study, self.run.name())?,
        };
        if let Some(reference) = &self.reference {
            text += &format!("\n  same as       {reference}");
        }
        if let Some((value, rows)) = self.held_out {
            let value = rounded(value, 6);
            text += &format!("\n  holdout       {value} on {rows} rows that tuning never saw");
        }
        output::note("");
        let (heading, rest) = text.split_once('\n').unwrap_or((&text, ""));
        output::print_styled(format_args!("{}\n{rest}", style(heading).bold()))
    }

    /// Why a task that gets no more trials has no result, and the way on.
    fn dead_end(&self) -> Option<String> {
        let running = self.stored.count(State::Running);
        let is_awaited = running > 0 && self.stored.total() - running < self.run.budget();
        if self.best.is_some() || is_awaited || self.is_checking {
            return None;
        }
        let way_on = match self.run.tuner.stop()? {
            Stop::Budget => format!("raise --trials above {}", self.stored.total()),
            Stop::Exhausted => "widen the space".to_owned(),
            Stop::Time => "raise --time-budget".to_owned(),
            Stop::Checking | Stop::Failing | Stop::Converged => return None,
        };
        let name = self.run.name();
        Some(match self.is_infeasible {
            true => {
                format!("no trial of task `{name}` is feasible; loosen a --constraint, or {way_on}")
            }
            false => {
                format!("task `{name}` has no result in this space; {way_on}, or give a new --task")
            }
        })
    }

    /// Whether all that this run tried failed, with no sign that anything else will succeed.
    fn has_failed(&self) -> bool {
        let tally = self.run.tuner.tally();
        let is_last_word =
            self.best.is_none() && !self.is_infeasible && self.stored.count(State::Running) == 0;
        tally.is_hopeless() || (tally.failed > 0 && is_last_word)
    }
}

/// The document of `scot history show`, with what only a run knows.
fn document(plan: &Plan, summaries: &[Summary], history: &History) -> Outcome<serde_json::Value> {
    let names = summaries.iter().map(|summary| summary.run.name());
    let mut document = summary::document(history, &plan.study, names)?;
    for (index, summary) in summaries.iter().enumerate() {
        let task = &mut document["tasks"][index];
        if summary.is_checking {
            (task["best_value"], task["best_params"], task["front"]) =
                (json!(null), json!(null), json!([]));
        }
        if let Some(reference) = &summary.reference {
            task["reference"] = json!(reference);
        }
        if let Some((value, rows)) = summary.held_out {
            (task["holdout_value"], task["holdout_rows"]) = (json!(value), json!(rows));
        }
    }
    Ok(document)
}

fn say_what_next(plan: &Plan, runs: &[TaskRun], args: &Args, watchdog: &Watchdog) -> Outcome {
    let (tally, history) = (tally(runs), args.history.shown()?);
    let (trials, seconds) = (tally.total(), watchdog.elapsed().as_secs_f64());
    output::note(format_args!("Ran {} in {seconds:.1} s.", counted(trials, "trial")));
    output::note(format_args!("  history     {history}"));
    let only_task = (runs.len() == 1).then(|| runs[0].name());
    let logs = runs[0].tuner.history().logs(&plan.study, only_task);
    if let (Objective::Command(_), Some(logs)) = (&plan.objective, logs) {
        output::note(format_args!("  logs        {}", logs.display()));
    }
    let flag = |name: &str, value: &str| {
        let joint = if value.starts_with('-') { '=' } else { ' ' };
        format!(" --{name}{joint}{}", shell_word(value))
    };
    let mut report = format!("scot report{}", flag("study", &plan.study));
    report.extend(only_task.map(|task| flag("task", task)));
    report.extend(args.history.given().map(|place| flag("history", &place)));
    output::note(format_args!("  report      {report} --output report.html"));
    Ok(())
}

/// Why the run counts as failed, if it does.
fn diagnose(plan: &Plan, summaries: &[Summary], all: Tally, was_cut_short: bool) -> Option<String> {
    let failing: Vec<&TaskRun> = (summaries.iter())
        .filter(|summary| summary.has_failed() || all.is_hopeless())
        .map(|summary| summary.run)
        .filter(|run| run.last_failure.is_some())
        .collect();
    let Some((run, trial)) = failing.last().and_then(|t| Some((t, t.last_failure.as_ref()?)))
    else {
        if was_cut_short
            && summaries.iter().all(|summary| summary.best.is_none() && !summary.is_infeasible)
        {
            return Some("no trial succeeded before the time was up; raise --timeout".to_owned());
        }
        return summaries.iter().find_map(Summary::dead_end);
    };
    let names: Vec<String> = failing.iter().map(|run| format!("`{}`", run.name())).collect();
    let failures = counted(failing.iter().map(|run| run.tuner.tally().failed).sum(), "trial");
    let mut cause = format!(
        "{failures} of {} failed and none succeeded; fix the cause and run again\nThe last: {}",
        names.join(", "),
        trial.failure().unwrap_or_default()
    );
    if matches!(plan.objective, Objective::Command(_)) {
        let log = run.log_path(trial);
        cause += &format!("\nThe end of {}:", log.display());
        let lines = trial_log::last_lines(&log, SHOWN_LOG_LINES);
        cause.extend(lines.iter().map(|line| format!("\n  | {line}")));
    }
    Some(cause)
}
