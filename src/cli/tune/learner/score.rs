//! Scoring one setting of a built-in learner, and waiting for that.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::cli::tune::args::Args;
use crate::cli::tune::watchdog::{Ending, GLANCE, Watchdog};
use crate::data::Dataset;
use crate::learners::Learner;
use crate::{Params, Problem, ProblemBuilder};

/// The rows that a setting is scored on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Rows {
    Folds,
    HeldOut,
}

impl Rows {
    /// A setting's score, or why it has none.
    pub(super) fn score(self, problem: &Problem, params: &Params) -> Result<f64, String> {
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

pub(super) fn await_score<T>(score: &Receiver<T>, watchdog: &Watchdog) -> Result<T, Ending> {
    let began = Instant::now();
    await_answer(score, || watchdog.verdict(began))
}

/// The learner's next answer, unless `verdict` ends the wait first.
pub(super) fn await_answer<T>(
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

pub(super) fn ending_of(score: Result<f64, String>) -> Ending {
    score.map_or_else(Ending::Failed, |value| Ending::Value(Box::new(value.into())))
}
