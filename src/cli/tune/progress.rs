//! A run's progress on stderr: a bar on a terminal, and otherwise a plain line for each trial.

use std::fmt::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::{Params, State, Trial, Value};
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use super::task_run::{TaskRun, tally};
use super::watchdog::Watchdog;
use crate::cli::output::{self, Failure, Outcome, rounded};

const LAYOUT: &str = "{spinner:.cyan} {bar:20.cyan/dim} {pos}/{len}  {left}{wide_msg}";
/// The bar then counts milliseconds of training.
const TIMED_LAYOUT: &str = "{spinner:.cyan} {bar:20.cyan/dim} {spent}  {wide_msg}";

pub struct Progress {
    bar: ProgressBar,
    budget: usize,
    time_budget: Option<Duration>,
    /// Each task's finished trials, with other workers' as far as the trials' numbers show them.
    finished: Vec<usize>,
    earlier: Vec<usize>,
    expected_end: Arc<Mutex<Option<Instant>>>,
}

impl Progress {
    pub fn new(
        runs: &[TaskRun],
        time_budget: Option<Duration>,
        watchdog: &Watchdog,
    ) -> Outcome<Self> {
        let budget = runs.iter().map(TaskRun::budget).max().unwrap_or(0);
        let expected_end = Arc::new(Mutex::new(watchdog.time_left().and_then(from_now)));
        let end = Arc::clone(&expected_end);
        let time_left = move |_: &ProgressState, text: &mut dyn Write| {
            if let Some(end) = *end.lock().unwrap_or_else(PoisonError::into_inner) {
                let left = HumanDuration(end.saturating_duration_since(Instant::now()));
                let _ = write!(text, "{left:#} left  ");
            }
        };
        let spent = |state: &ProgressState, text: &mut dyn Write| {
            let [spent, total] = [state.pos(), state.len().unwrap_or(0)].map(|ms| ms as f64 / 1e3);
            let _ = write!(text, "{spent:.1}/{total:.1} s of training");
        };
        let style = ProgressStyle::with_template(time_budget.map_or(LAYOUT, |_| TIMED_LAYOUT))
            .map_err(|cause| Failure::Failed(format!("cannot draw the progress bar: {cause}")))?;
        let finished: Vec<usize> = runs.iter().map(|t| t.earlier.min(budget)).collect();
        let earlier = runs.iter().map(|run| run.earlier).collect();
        let bar = ProgressBar::new(budget.saturating_mul(runs.len()) as u64)
            .with_style(style.with_key("left", time_left).with_key("spent", spent))
            .with_position(finished.iter().sum::<usize>() as u64)
            .with_finish(ProgressFinish::AndClear);
        if let [only] = runs {
            bar.set_message(best_so_far(only, only.tuner.best()?.as_ref()));
        }
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        let progress = Self { bar, budget, time_budget, finished, earlier, expected_end };
        progress.advance(runs).map(|()| progress)
    }

    fn advance(&self, runs: &[TaskRun]) -> Outcome {
        let Some(each) = self.time_budget else {
            self.bar.set_position(self.finished.iter().sum::<usize>() as u64);
            return Ok(());
        };
        let spent = runs.iter().map(|run| Ok(run.tuner.time_spent()?.min(each).as_secs_f64()));
        self.bar.set_length((1e3 * each.as_secs_f64() * runs.len() as f64) as u64);
        self.bar.set_position((1e3 * spent.sum::<Outcome<f64>>()?) as u64);
        Ok(())
    }

    /// Prints something without tearing the bar.
    pub fn aside(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }

    /// Takes in a trial that has just ended.
    pub fn show(
        &mut self,
        runs: &[TaskRun],
        task: usize,
        trial: &Trial,
        watchdog: &Watchdog,
    ) -> Outcome {
        let run = &runs[task];
        // It is unknown while the history is away.
        let best = run.tuner.best().ok().flatten();
        let is_best = best.as_ref().is_some_and(|best| best.id() == trial.id());
        let (name, number, setting) = (run.name(), trial.number(), setting(trial.params()));
        let line = match (
            trial.value().map(|value| rounded(value, 6)),
            trial.failure().unwrap_or_default(),
        ) {
            (Some(value), _) if is_best => {
                format!("{name} trial {number}: {value} (best)  {setting}")
            }
            (Some(value), _) => format!("{name} trial {number}: {value}  {setting}"),
            (None, _) if trial.state() == State::Stopped => {
                format!(
                    "{name} trial {number}: stopped at step {}  {setting}",
                    trial.step().unwrap_or(0)
                )
            }
            (None, reason) => {
                let log = run.log_path(trial).display().to_string();
                let is_news = trial.dir().is_some() && !reason.contains(&log);
                let log = if is_news { format!(" (log: {log})") } else { String::new() };
                format!("{name} trial {number}: failed  {setting}  {reason}{log}")
            }
        };
        // Beside a bar, only news is worth a line.
        if self.bar.is_hidden() || is_best || trial.failure().is_some() {
            self.aside(|| output::note(line));
        }

        let by_number = (number + 1).saturating_sub(run.running);
        // A new version of the task counts from nothing.
        let known = if run.earlier == self.earlier[task] { self.finished[task] } else { 0 };
        self.earlier[task] = run.earlier;
        self.finished[task] = known.max(run.finished()).max(by_number).min(self.budget);
        self.expect_end(watchdog);
        let failures = match tally(runs).failed {
            0 => String::new(),
            failed => format!("  {failed} failed"),
        };
        self.bar.set_message(best_so_far(run, best.as_ref()) + &failures);
        self.advance(runs)
    }

    /// Assumes that the remaining trials go at this run's mean pace.
    fn expect_end(&self, watchdog: &Watchdog) {
        let done = self
            .finished
            .iter()
            .sum::<usize>()
            .saturating_sub(self.earlier.iter().map(|&count| count.min(self.budget)).sum())
            as f64;
        let remaining: f64 = self.finished.iter().map(|done| (self.budget - done) as f64).sum();
        let by_pace =
            Duration::try_from_secs_f64(self.bar.elapsed().as_secs_f64() * remaining / done);
        let left = [by_pace.ok(), watchdog.time_left()].into_iter().flatten().min();
        *self.expected_end.lock().unwrap_or_else(PoisonError::into_inner) = left.and_then(from_now);
    }
}

fn from_now(duration: Duration) -> Option<Instant> {
    Instant::now().checked_add(duration)
}

fn best_so_far(run: &TaskRun, best: Option<&Trial>) -> String {
    let name = output::printable(run.name());
    best.and_then(Trial::value)
        .map_or(String::new(), |value| format!("best {} on {name}", rounded(value, 6)))
}

fn setting(params: &Params) -> String {
    let pair = |(name, value): (&str, &Value)| match *value {
        Value::Float(number) => format!("{name}={}", rounded(number, 5)),
        _ => format!("{name}={value}"),
    };
    params.iter().map(pair).collect::<Vec<_>>().join(" ")
}
