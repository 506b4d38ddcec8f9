//! Keeps `--jobs` trials running: whenever one ends, its result is stored and another starts.

use std::sync::mpsc::{Sender, channel};
use std::thread::{self, Scope};
use std::time::Instant;

use crate::{ErrorKind, Measurement, State, Trial};

use super::args::Args;
use super::plan::Plan;
use super::progress::Progress;
use super::task_run::{Tally, TaskRun};
use super::watchdog::{Ending, Watchdog};
use crate::cli::output::{self, Failure, Outcome};
use crate::cli::trial_log;

struct Finished {
    task: usize,
    trial: Trial,
    ending: Outcome<Ending>,
    seconds: f64,
}

/// Only this thread touches the history; each trial's thread just waits for its result.
struct Schedule<'a> {
    plan: &'a Plan,
    watchdog: &'a Watchdog,
    runs: &'a mut [TaskRun],
    progress: Progress,
    jobs: usize,
    /// No trial starts until the running ones have ended.
    is_draining: bool,
}

pub fn run(plan: &Plan, runs: &mut [TaskRun], args: &Args, watchdog: &Watchdog) -> Outcome {
    let progress = Progress::new(runs, watchdog)?;
    let mut schedule =
        Schedule { plan, watchdog, runs, progress, jobs: args.jobs, is_draining: false };
    thread::scope(|scope| schedule.work(scope).inspect_err(|_| watchdog.cancel()))
}

impl<'a> Schedule<'a> {
    fn work<'scope>(&mut self, scope: &'scope Scope<'scope, 'a>) -> Outcome {
        let (sender, results) = channel();
        loop {
            // Results first, so that every suggestion knows all that there is to know.
            results.try_iter().try_for_each(|finished| self.store(finished))?;
            self.is_draining &= self.running() > 0;
            if let Some(task) = self.next_task() {
                self.start(task, scope, sender.clone())?;
            } else if self.running() > 0
                && let Ok(finished) = results.recv()
            {
                self.store(finished)?;
            } else {
                return Ok(());
            }
        }
    }

    fn running(&self) -> usize {
        self.runs.iter().map(|run| run.running).sum()
    }

    /// The task that is furthest behind, so that a resumed run keeps to the same turns.
    fn next_task(&self) -> Option<usize> {
        let is_over = self.watchdog.is_due() || self.watchdog.is_out_of_time();
        let is_full = self.is_draining || self.running() >= self.jobs;
        if is_over || is_full || Tally::of(self.runs).is_hopeless() {
            return None;
        }
        let open = self.runs.iter().enumerate().filter(|(_, run)| run.wants_trials());
        open.min_by_key(|(_, run)| run.finished() + run.running).map(|(task, _)| task)
    }

    fn start<'scope>(
        &mut self,
        task: usize,
        scope: &'scope Scope<'scope, 'a>,
        sender: Sender<Finished>,
    ) -> Outcome {
        let has_company = self.running() > 0;
        let (plan, watchdog, run) = (self.plan, self.watchdog, &mut self.runs[task]);
        let Some(trial) = run.tuner.ask()? else { return Ok(()) };
        // A last attempt runs alone, so that no trial fails because its neighbour kills scot.
        self.is_draining = trial.is_last_attempt();
        if self.is_draining && has_company {
            return Ok(run.tuner.release(trial.id())?);
        }
        let log = trial_log::file(&run.logs, trial.number());
        let evaluate = move || {
            let began = Instant::now();
            let ending =
                plan.evaluate(task, &trial, &log, watchdog).map(|ending| ending.timed(began));
            let seconds = began.elapsed().as_secs_f64();
            // Nobody listens once the run has failed.
            let _ = sender.send(Finished { task, trial, ending, seconds });
        };
        thread::Builder::new().spawn_scoped(scope, evaluate).map_err(|cause| {
            Failure::Failed(format!("cannot start a trial: {cause}; lower --jobs"))
        })?;
        run.running += 1;
        Ok(())
    }

    fn store(&mut self, Finished { task, trial, ending, seconds }: Finished) -> Outcome {
        let run = &mut self.runs[task];
        run.running -= 1;
        let (id, label) = (trial.id(), format!("{} trial {}", run.name(), trial.number()));
        let stored = match ending? {
            Ending::Value(result) => {
                self.progress.aside(|| output::warn_of_lost_metrics(&label, &result));
                run.tuner.report(id, result)
            }
            // What interrupted scot may have killed the trial too.
            Ending::Failed(reason) if !self.watchdog.is_interrupted() => {
                run.tuner.report(id, Measurement::failed(reason).with_seconds(seconds))
            }
            Ending::Stopped if self.watchdog.blames_the_trials() => {
                run.tuner.abandon(id, "it outlasted --timeout")
            }
            Ending::Failed(_) | Ending::Stopped => run.tuner.release(id).map(|()| trial),
        };
        let trial = match stored {
            Err(error) if error.kind() == ErrorKind::Conflict => {
                run.earlier += 1;
                let warning = format!("{label} was ended by another process, whose result stands");
                self.progress.aside(|| output::warn(warning));
                return Ok(());
            }
            stored => stored?,
        };
        if trial.state() == State::Running {
            return Ok(());
        }
        if trial.value().is_some() {
            run.tally.complete += 1;
        } else {
            run.tally.failed += 1;
            run.last_failure = Some(trial.clone());
        }
        self.progress.show(self.runs, task, &trial, self.watchdog)
    }
}
