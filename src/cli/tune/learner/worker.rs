//! Child processes that train a built-in learner, so that a trial can be killed.
//!
//! A worker is this executable with the run's own flags. It reads one JSON request per line, says
//! when it has the data, and then gives the score. It serves trial after trial until it is killed.

use std::collections::hash_map::{Entry, HashMap};
use std::io::{self, BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::{Params, Problem};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::score::{Rows, await_answer, await_score, ending_of, problem};
use crate::cli::output::{self, Failure, Outcome};
use crate::cli::process::{Group, own_flags, own_subcommand};
use crate::cli::tune::args::Args;
use crate::cli::tune::watchdog::{Ending, Watchdog};

pub const SUBCOMMAND: &str = "internal-worker";

#[derive(Serialize, Deserialize)]
struct Request {
    task: usize,
    fingerprint: String,
    params: Params,
    rows: Rows,
}

#[derive(Serialize, Deserialize)]
enum Answer {
    Ready,
    Unreadable(String),
    Score(Result<f64, String>),
}

/// The workers that are waiting for a trial.
#[derive(Default)]
pub struct WorkerPool(Mutex<Vec<Worker>>);

struct Worker {
    group: Group,
    answers: Receiver<Answer>,
}

impl WorkerPool {
    pub fn run(
        &self,
        task: usize,
        fingerprint: &str,
        params: &Params,
        rows: Rows,
        watchdog: &Watchdog,
    ) -> Outcome<Ending> {
        let cannot_start = |cause| Failure::Failed(format!("cannot start the learner: {cause}"));
        let idle = self.idle().pop();
        let mut worker = idle.map_or_else(Worker::start, Ok).map_err(cannot_start)?;
        worker.send(&Request {
            task,
            fingerprint: fingerprint.into(),
            params: params.clone(),
            rows,
        });
        // Reading the data is no part of the trial's time.
        let mut began = Instant::now();
        let answer =
            match await_answer(&worker.answers, || watchdog.is_due().then_some(Ending::CutOff)) {
                Ok(Answer::Ready) => {
                    began = Instant::now();
                    await_score(&worker.answers, watchdog)
                }
                other => other,
            };
        match answer {
            Ok(Answer::Score(score)) => {
                self.idle().push(worker);
                Ok(ending_of(score).timed(began))
            }
            Ok(Answer::Unreadable(cause)) => Err(Failure::Failed(cause)),
            Ok(Answer::Ready) => Err(cannot_start(io::Error::other("it answered out of turn"))),
            Err(ending) => Ok(ending),
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Worker {
    fn start() -> io::Result<Self> {
        let mut command = own_subcommand(SUBCOMMAND)?;
        command.args(own_flags()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut group = Group::spawn(command)?;
        let pipe = group.leader().stdout().take().ok_or(io::ErrorKind::BrokenPipe)?;
        let (sender, answers) = channel();
        std::thread::Builder::new().spawn(move || {
            let lines = BufReader::new(pipe).lines().map_while(Result::ok);
            lines
                .map_while(|line| serde_json::from_str(&line).ok())
                .try_for_each(|a| sender.send(a))
        })?;
        Ok(Self { group, answers })
    }

    fn send(&mut self, request: &Request) {
        // A worker that has died shows as one that never answers.
        let line = format!("{}\n", json!(request));
        let _ = self.group.leader().stdin().as_mut().map(|pipe| pipe.write_all(line.as_bytes()));
    }
}

/// The worker's own work.
pub fn run(args: &Args) -> Outcome {
    let mut problems = HashMap::new();
    for line in io::stdin().lines().map_while(Result::ok) {
        let request: Request = serde_json::from_str(&line)
            .map_err(|cause| Failure::Usage(format!("only `scot tune` runs this: {cause}")))?;
        let problem = match problems.entry(request.task) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => match read_again(args, &request) {
                Ok(problem) => unknown.insert(problem),
                Err(cause) => return output::print_json(&json!(Answer::Unreadable(cause))),
            },
        };
        output::print_json(&json!(Answer::Ready))?;
        output::print_json(&json!(Answer::Score(request.rows.score(problem, &request.params))))?;
    }
    Ok(())
}

fn read_again(args: &Args, request: &Request) -> Result<Problem, String> {
    let (learner, path) = args.learner.zip(args.files.get(request.task)).ok_or("no such task")?;
    // Opening a pipe a second time would block.
    let data = path.is_file().then(|| args.reading.read_quietly(path).ok()).flatten();
    (data.and_then(|data| problem(data, learner, args).ok()))
        .filter(|problem| problem.fingerprint() == request.fingerprint)
        .ok_or_else(|| {
            format!(
                "{} has changed since the run began, or is a pipe; \
                 a run with a time limit needs a file that it can read again",
                path.display()
            )
        })
}
