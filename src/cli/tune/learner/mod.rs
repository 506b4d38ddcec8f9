//! One trial of a built-in learner.

mod score;
pub mod worker;

use std::sync::Arc;
use std::sync::mpsc::channel;

pub use score::{Rows, problem};

use super::watchdog::{Ending, Watchdog};
use crate::cli::output::{Failure, Outcome};
use crate::{Params, Problem};
use score::{await_score, ending_of};
use worker::WorkerPool;

/// Scores settings on the run's data files.
pub struct Trainer {
    pub problems: Vec<Arc<Problem>>,
    /// Training cannot be cancelled. Where a run must outlast a stopped trial, trials go to child
    /// processes; otherwise a thread will do, and it ends with the process.
    pub workers: Option<WorkerPool>,
}

impl Trainer {
    pub fn run(
        &self,
        task: usize,
        params: &Params,
        rows: Rows,
        watchdog: &Watchdog,
    ) -> Outcome<Ending> {
        let problem = &self.problems[task];
        if let Some(workers) = &self.workers {
            return workers.run(task, &problem.fingerprint(), params, rows, watchdog);
        }
        let (problem, params) = (Arc::clone(problem), params.clone());
        let (sender, score) = channel();
        (std::thread::Builder::new().spawn(move || sender.send(rows.score(&problem, &params))))
            .map_err(|cause| Failure::Failed(format!("cannot start a trial: {cause}")))?;
        Ok(await_score(&score, watchdog).map_or_else(|ending| ending, ending_of))
    }
}
