//! One trial of a built-in learner.

mod problem;
pub mod worker;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Instant;

use crate::Params;

pub use problem::{Problem, Rows};

use super::stop::{Ending, GLANCE, Stop};
use crate::cli::output::{Failure, Outcome};
use worker::Workers;

/// Scores settings on the run's data files.
pub struct Trainer {
    pub problems: Vec<Arc<Problem>>,
    /// Training cannot be cancelled. Where a run must outlast a stopped trial, trials go to child
    /// processes; otherwise a thread will do, and it ends with the process.
    pub workers: Option<Workers>,
}

impl Trainer {
    pub fn run(&self, task: usize, params: &Params, rows: Rows, stop: &Stop) -> Outcome<Ending> {
        let problem = &self.problems[task];
        if let Some(workers) = &self.workers {
            return workers.run(task, &problem.fingerprint, params, rows, stop);
        }
        let (problem, params) = (Arc::clone(problem), params.clone());
        let (sender, score) = channel();
        (std::thread::Builder::new().spawn(move || sender.send(problem.score(&params, rows))))
            .map_err(|cause| Failure::Failed(format!("cannot start a trial: {cause}")))?;
        Ok(await_score(&score, stop).map_or_else(|ending| ending, ending_of))
    }
}

fn await_score<T>(score: &Receiver<T>, stop: &Stop) -> Result<T, Ending> {
    let began = Instant::now();
    await_answer(score, || stop.verdict(began))
}

/// The learner's next answer, unless `verdict` ends the wait first.
fn await_answer<T>(
    answers: &Receiver<T>,
    verdict: impl Fn() -> Option<Ending>,
) -> Result<T, Ending> {
    loop {
        match answers.recv_timeout(GLANCE) {
            Ok(answer) => return Ok(answer),
            Err(RecvTimeoutError::Timeout) => verdict().map_or(Ok(()), Err)?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Ending::Failed("the learner died, perhaps for lack of memory".into()));
            }
        }
    }
}

fn ending_of(score: Result<f64, String>) -> Ending {
    score.map_or_else(Ending::Failed, Ending::Value)
}
