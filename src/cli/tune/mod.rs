//! `scot tune`: plan the run, keep its trials going, and sum it up.

mod args;
mod external;
mod learner;
mod plan;
mod progress;
mod schedule;
mod summary;
mod task_run;
mod watchdog;

pub use args::Args;
pub use external::as_flags;
pub use learner::worker;

use crate::cli::output::{self, Failure, Outcome};
use plan::Plan;
use task_run::TaskRun;
use watchdog::Watchdog;

pub fn run(args: &Args) -> Outcome {
    let watchdog = Watchdog::new(args.timeout, args.trial_timeout)?;
    // All input is checked before the history is touched.
    let plan = Plan::new(args)?;
    let history = args.history.open()?;
    let mut runs: Vec<TaskRun> = (plan.tasks.iter())
        .map(|task| TaskRun::open(&plan, task, &history, args))
        .collect::<Outcome<_>>()?;
    watchdog.wind_up_on_signal();
    schedule::run(&plan, &mut runs, args, &watchdog)?;
    // The summary needs every result, so this waits for those that are in the journal.
    match history.read(|_| Ok(())) {
        Err(error) if error.is_unavailable() && watchdog.is_interrupted() => {
            output::note("Interrupted. Run the same command again to go on.");
            return Err(Failure::Interrupted);
        }
        stored => stored?,
    }
    summary::conclude(&plan, &runs, &history, args, watchdog)
}
