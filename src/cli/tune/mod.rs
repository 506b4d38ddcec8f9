//! `scot tune`: plan the run, keep its trials going, and sum it up.

mod args;
mod external;
mod learner;
mod plan;
mod progress;
mod schedule;
mod stop;
mod summary;
mod target;

pub use args::Args;
pub use external::as_flags;
pub use learner::worker;

use crate::cli::output::Outcome;
use plan::Plan;
use stop::Stop;
use target::Target;

pub fn run(args: &Args) -> Outcome {
    let stop = Stop::new(args.timeout, args.trial_timeout)?;
    // All input is checked before the history is touched.
    let plan = Plan::new(args)?;
    let history = args.history.open()?;
    let mut targets: Vec<Target> = (plan.tasks.iter())
        .map(|task| Target::open(&plan, task, &history, args))
        .collect::<Outcome<_>>()?;
    stop.wind_up_on_signal();
    schedule::run(&plan, &mut targets, args, &stop)?;
    summary::conclude(&plan, &targets, &history, args, stop)
}
