//! Keeps `--jobs` trials running: whenever one ends, its result is stored and another starts.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use crate::history::without_waiting;
use crate::{Error, ErrorKind, Measurement, State, Stop, Trial, TrialId};

use super::args::Args;
use super::external::{Launch, StepLine};
use super::plan::Plan;
use super::progress::Progress;
use super::task_run::{TaskRun, tally};
use super::watchdog::{Ending, Watchdog};
use crate::cli::output::{self, Failure, Outcome};

/// A trial that prints steps faster than they are stored waits once this many batches are queued.
const MOST_QUEUED: usize = 256;
/// How often to look whether another worker's check has ended, or the history is back.
const PAUSE: Duration = Duration::from_millis(200);

enum Event {
    Steps { task: usize, id: TrialId, steps: Vec<(u64, f64)>, should_stop: Arc<AtomicBool> },
    Finished(Box<Finished>),
}

struct Finished {
    task: usize,
    slot: usize,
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
    /// The numbers from 0 to `jobs` − 1 that no running trial has.
    free_slots: BTreeSet<usize>,
    /// No trial starts until the running ones have ended.
    is_draining: bool,
    /// Why no more trials can be had. Those that are running go on to their end.
    failure: Option<Error>,
}

pub fn run(plan: &Plan, runs: &mut [TaskRun], args: &Args, watchdog: &Watchdog) -> Outcome {
    let (progress, jobs) = (Progress::new(runs, plan.aims.time_budget, watchdog)?, args.jobs());
    let (free_slots, is_draining, failure) = ((0..jobs).collect(), false, None);
    let mut schedule =
        Schedule { plan, watchdog, runs, progress, jobs, free_slots, is_draining, failure };
    // While the history is away, this thread must go on taking steps and results.
    thread::scope(|scope| {
        without_waiting(|| schedule.work(scope)).inspect_err(|_| watchdog.cancel())
    })
}

impl<'a> Schedule<'a> {
    fn work<'scope>(&mut self, scope: &'scope Scope<'scope, 'a>) -> Outcome {
        let (sender, results) = sync_channel(MOST_QUEUED);
        loop {
            // Results first, so that every suggestion knows all that there is to know.
            results.try_iter().take(MOST_QUEUED).try_for_each(|event| self.handle(event))?;
            self.is_draining &= self.running() > 0;
            let mut is_away = false;
            if let Some(task) = self.next_task() {
                match self.runs[task].tuner.ask() {
                    Ok(trial) => {
                        self.start(task, trial, scope, sender.clone())?;
                        continue;
                    }
                    Err(error) if error.is_unavailable() => is_away = true,
                    Err(error) => self.failure = Some(error),
                }
            }
            if self.running() == 0 && !is_away && !self.awaits_a_check() {
                return self.failure.take().map_or(Ok(()), |error| Err(error.into()));
            }
            match results.recv_timeout(PAUSE) {
                Ok(event) => self.handle(event)?,
                Err(_) if self.running() > 0 || is_away => {}
                Err(_) => self.runs.iter_mut().for_each(|run| run.has_news = true),
            }
        }
    }

    fn running(&self) -> usize {
        self.runs.iter().map(|run| run.running).sum()
    }

    fn is_over(&self) -> bool {
        self.failure.is_some()
            || self.watchdog.is_due()
            || self.watchdog.is_out_of_time()
            || tally(self.runs).is_hopeless()
    }

    fn awaits_a_check(&self) -> bool {
        !self.is_over() && self.runs.iter().any(|run| run.tuner.stop() == Some(Stop::Checking))
    }

    /// What cannot be read now is read the next time.
    fn follow(&mut self, task: usize) {
        let run = &mut self.runs[task];
        self.progress.aside(|| run.tuner.take_notes().iter().for_each(output::note));
        let _ = run.follow();
    }

    /// The task that is furthest behind, so that a resumed run keeps to the same turns.
    fn next_task(&self) -> Option<usize> {
        let is_full = self.is_draining || self.running() >= self.jobs;
        if self.is_over() || is_full {
            return None;
        }
        let open = self.runs.iter().enumerate().filter(|(_, run)| run.wants_trials());
        open.min_by_key(|(_, run)| run.finished() + run.running).map(|(task, _)| task)
    }

    fn start<'scope>(
        &mut self,
        task: usize,
        trial: Option<Trial>,
        scope: &'scope Scope<'scope, 'a>,
        sender: SyncSender<Event>,
    ) -> Outcome {
        let has_company = self.running() > 0;
        self.runs[task].has_news = false;
        self.follow(task);
        let (plan, watchdog, run) = (self.plan, self.watchdog, &mut self.runs[task]);
        let Some(trial) = trial else { return Ok(()) };
        // A last attempt runs alone, so that no trial fails because its neighbour kills scot.
        self.is_draining = trial.is_last_attempt();
        if self.is_draining && has_company {
            return Ok(run.tuner.release(trial.id())?);
        }
        let (log, slot) = (run.log_of(&trial), self.free_slots.pop_first().unwrap_or(0));
        let evaluate = move || {
            let (id, should_stop) = (trial.id(), Arc::<AtomicBool>::default());
            let (line, flag) = (sender.clone(), should_stop.clone());
            let send = move |steps| {
                drop(line.send(Event::Steps { task, id, steps, should_stop: flag.clone() }))
            };
            let (steps, began) = (StepLine { send: Box::new(send), should_stop }, Instant::now());
            let ending = plan
                .evaluate(task, Launch { trial: &trial, slot, log: &log, steps: &steps }, watchdog)
                .map(|ending| ending.timed(began));
            let seconds = began.elapsed().as_secs_f64();
            // Nobody listens once the run has failed.
            let _ = sender.send(Event::Finished(Box::new(Finished {
                task,
                slot,
                trial,
                ending,
                seconds,
            })));
        };
        thread::Builder::new().spawn_scoped(scope, evaluate).map_err(|cause| {
            Failure::Failed(format!("cannot start a trial: {cause}; lower --jobs"))
        })?;
        run.running += 1;
        Ok(())
    }

    fn handle(&mut self, event: Event) -> Outcome {
        match event {
            Event::Finished(finished) => self.store(*finished),
            Event::Steps { task, id, steps, should_stop } => {
                let mut verdict = false;
                for (step, value) in steps {
                    match self.runs[task].tuner.observe(id, step, value) {
                        // The trial's result will meet the same conflict, and is warned of.
                        Err(error) if error.kind() == ErrorKind::Conflict => break,
                        answer => verdict = answer?,
                    }
                }
                should_stop.fetch_or(verdict, Ordering::SeqCst);
                Ok(())
            }
        }
    }

    fn store(&mut self, Finished { task, slot, trial, ending, seconds }: Finished) -> Outcome {
        self.free_slots.insert(slot);
        let run = &mut self.runs[task];
        (run.running, run.has_news) = (run.running - 1, true);
        let (id, label) = (trial.id(), format!("{} trial {}", run.name(), trial.number()));
        let stored = match ending? {
            Ending::Value(result) => {
                let result = *result;
                self.progress.aside(|| output::warn_of_lost_metrics(&label, &result));
                run.tuner.report(id, result)
            }
            // What interrupted scot may have killed the trial too.
            Ending::Failed(reason) if !self.watchdog.is_interrupted() => {
                run.tuner.report(id, Measurement::failed(reason).with_seconds(seconds))
            }
            Ending::CutOff if self.watchdog.blames_the_trials() => {
                run.tuner.abandon(id, "it outlasted --timeout")
            }
            Ending::Lost(cause) if !self.watchdog.is_interrupted() => {
                self.progress.aside(|| output::note(format_args!("{label} was cut off: {cause}")));
                run.tuner.abandon(id, &cause)
            }
            _ => run.tuner.release(id).map(|()| trial),
        };
        let trial = match stored {
            Err(error) if error.kind() == ErrorKind::Conflict => {
                run.earlier += 1;
                let warning = format!(
                    "{label} was ended or taken over by another process, whose result stands"
                );
                self.progress.aside(|| output::warn(warning));
                return Ok(());
            }
            stored => stored?,
        };
        if trial.state() == State::Running {
            return Ok(());
        }
        run.silent += usize::from(trial.value().is_some() && trial.curve().is_empty());
        if trial.state() == State::Failed {
            run.last_failure = Some(trial.clone());
        }
        self.follow(task);
        // The bar catches up once the history is back.
        let _ = self.progress.show(self.runs, task, &trial, self.watchdog);
        Ok(())
    }
}
