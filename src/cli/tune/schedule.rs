//! Keeps `--jobs` trials running: whenever one ends, its result is stored and another starts.

use std::sync::mpsc::{Sender, channel};
use std::thread::{self, Scope};

use crate::Trial;

use super::args::Args;
use super::plan::Plan;
use super::progress::Progress;
use super::stop::{Ending, Stop};
use super::target::{Tally, Target};
use crate::cli::output::{Failure, Outcome};
use crate::cli::trial_log;

struct Finished {
    task: usize,
    trial: Trial,
    ending: Outcome<Ending>,
}

/// Only this thread touches the history; each trial's thread just waits for its result.
struct Schedule<'a> {
    plan: &'a Plan,
    stop: &'a Stop,
    targets: &'a mut [Target],
    progress: Progress,
    jobs: usize,
}

pub fn run(plan: &Plan, targets: &mut [Target], args: &Args, stop: &Stop) -> Outcome {
    let progress = Progress::new(targets, args.trials, stop)?;
    let mut schedule = Schedule { plan, stop, targets, progress, jobs: args.jobs };
    thread::scope(|scope| schedule.work(scope).inspect_err(|_| stop.cancel()))
}

impl<'a> Schedule<'a> {
    fn work<'scope>(&mut self, scope: &'scope Scope<'scope, 'a>) -> Outcome {
        let (sender, results) = channel();
        loop {
            // Results first, so that every suggestion knows all that there is to know.
            results.try_iter().try_for_each(|finished| self.store(finished))?;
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
        self.targets.iter().map(|target| target.running).sum()
    }

    /// The task that is furthest behind, so that a resumed run keeps to the same turns.
    fn next_task(&self) -> Option<usize> {
        let is_over = self.stop.is_due() || self.stop.is_out_of_time();
        if is_over || self.running() >= self.jobs || Tally::of(self.targets).is_hopeless() {
            return None;
        }
        let open = self.targets.iter().enumerate().filter(|(_, target)| target.wants_trials());
        open.min_by_key(|(_, target)| target.finished() + target.running).map(|(task, _)| task)
    }

    fn start<'scope>(
        &mut self,
        task: usize,
        scope: &'scope Scope<'scope, 'a>,
        sender: Sender<Finished>,
    ) -> Outcome {
        let (plan, stop, target) = (self.plan, self.stop, &mut self.targets[task]);
        let Some(trial) = target.tuner.ask()? else { return Ok(()) };
        let log = trial_log::file(&target.logs, trial.number());
        let evaluate = move || {
            let ending = plan.evaluate(task, &trial, &log, stop);
            // Nobody listens once the run has failed.
            let _ = sender.send(Finished { task, trial, ending });
        };
        thread::Builder::new().spawn_scoped(scope, evaluate).map_err(|cause| {
            Failure::Failed(format!("cannot start a trial: {cause}; lower --jobs"))
        })?;
        target.running += 1;
        Ok(())
    }

    fn store(&mut self, Finished { task, trial, ending }: Finished) -> Outcome {
        let target = &mut self.targets[task];
        target.running -= 1;
        let trial = match ending? {
            Ending::Value(value) => target.tuner.tell(trial.id(), value)?,
            // What interrupted scot may have killed the trial too.
            Ending::Failed(reason) if !self.stop.is_interrupted() => {
                target.tuner.fail(trial.id(), reason)?
            }
            Ending::Failed(_) | Ending::Stopped => return Ok(target.tuner.release(trial.id())?),
        };
        if trial.value().is_some() {
            target.tally.complete += 1;
        } else {
            target.tally.failed += 1;
            target.last_failure = Some(trial.clone());
        }
        self.progress.show(self.targets, task, &trial, self.stop)
    }
}
