//! One trial of a built-in learner.

pub mod worker;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Instant;

use crate::data::Dataset;
use crate::learners::Learner;
use crate::{Params, Problem, ProblemBuilder};
use serde::{Deserialize, Serialize};

use super::args::Args;
use super::watchdog::{Ending, GLANCE, Watchdog};
use crate::cli::output::{Failure, Outcome};
use worker::WorkerPool;

/// The rows that a setting is scored on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Rows {
    Folds,
    HeldOut,
}

impl Rows {
    /// A setting's score, or why it has none.
    fn score(self, problem: &Problem, params: &Params) -> Result<f64, String> {
        match self {
            Self::Folds => problem.score(params),
            Self::HeldOut => problem.score_held_out(params),
        }
        .map_err(|error| error.to_string())
    }
}

/// A data set, split as the flags say.
pub fn problem(data: Dataset, learner: Learner, args: &Args) -> crate::Result<Problem> {
    let builder = Problem::builder(learner, args.metric).folds(args.folds).seed(args.seed);
    args.holdout.into_iter().fold(builder, ProblemBuilder::holdout).build(data)
}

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

fn await_score<T>(score: &Receiver<T>, watchdog: &Watchdog) -> Result<T, Ending> {
    let began = Instant::now();
    await_answer(score, || watchdog.verdict(began))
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
    score.map_or_else(Ending::Failed, |value| Ending::Value(value.into()))
}
