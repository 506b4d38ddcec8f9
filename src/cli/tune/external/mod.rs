//! One trial of the user's own command.

mod capture;
mod lines;
mod printed;
mod reading;
mod template;

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::{Measurement, Trial};

pub use capture::StepLine;
pub use reading::{Pick, Reading};
pub use template::{Template, as_flags};

use super::watchdog::{Ending, GLANCE, Watchdog};
use crate::cli::output::{self, Failure, Outcome};
use crate::cli::process::{Group, Pipes};
use crate::cli::trial_log::LogFile;
use crate::secret::masked;
use capture::Capture;
use template::FACTS;

/// How long a helper such as `tee` may go on writing after the command has exited.
const LINGER: Duration = Duration::from_millis(200);
/// Enough reads to empty the largest pipe, but not to follow an escaped process for ever.
const LAST_READS: usize = 32;

pub struct External {
    pub template: Template,
    pub study: String,
    /// How long a trial that is stopped or preempted has to save its work.
    pub grace: Duration,
    pub gpus: Vec<String>,
    /// For a program that prints no `scot:` lines.
    pub reading: Option<Reading>,
}

/// A trial that is about to run.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub trial: &'a Trial,
    pub slot: usize,
    pub log: &'a LogFile,
    pub steps: &'a StepLine,
}

impl External {
    /// An error means that no trial can be run; this trial's own failure is an `Ending`.
    pub fn run(&self, task: &str, launch: Launch, watchdog: &Watchdog) -> Outcome<Ending> {
        let Launch { trial, slot, log, steps } = launch;
        let dir = trial.dir().unwrap_or(Path::new(""));
        let is_resumed = dir.exists();
        if let Err(cause) = log.create_folder(dir, 3) {
            output::warn(format_args!("cannot create the folder {}: {cause}", dir.display()));
        }
        let [number, slot_number, repeat] =
            [trial.number(), slot, trial.repeat()].map(|n| n.to_string());
        let facts = [task.to_owned(), number, dir.display().to_string(), slot_number, repeat];
        let words = self.template.fill(&facts, trial.params());
        let mut command = Command::new(&words[0]);
        (command.args(&words[1..]))
            .env("SCOT_PARAMS", serde_json::json!(trial.params()).to_string())
            .env("SCOT_STUDY", &self.study)
            .envs(FACTS.iter().map(|name| format!("SCOT_{}", name.to_uppercase())).zip(&facts))
            .envs(self.gpus.iter().cycle().nth(slot).map(|gpu| ("CUDA_VISIBLE_DEVICES", gpu)))
            // Python would otherwise hold its steps back until it ends.
            .env("PYTHONUNBUFFERED", "1")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        // Before the start, to know what an old file held.
        let reader = self.reading.as_ref().map(|reading| reading.begin(&facts, trial, is_resumed));
        let group = Group::spawn(command).map_err(|cause| cannot_start(&words[0], &cause))?;

        let mut capture = Capture::new(log, is_resumed, reader, steps);
        let quoted: Vec<String> = words.iter().map(|word| output::shell_word(word)).collect();
        capture.log.push(masked(&format!("$ {}\n", quoted.join(" "))).as_bytes());
        let ending = supervise(group, &mut capture, watchdog, self.grace)
            .map_err(|cause| Failure::Failed(format!("lost touch with `{}`: {cause}", words[0])));
        if let Err(cause) = capture.log.finish() {
            output::warn(format_args!("cannot write the log {}: {cause}", log.path.display()));
        }
        ending
    }
}

fn supervise(
    mut group: Group,
    capture: &mut Capture,
    watchdog: &Watchdog,
    grace: Duration,
) -> io::Result<Ending> {
    let began = Instant::now();
    let mut pipes = Pipes::new(group.leader().stdout().take(), group.leader().stderr().take());
    let exit = loop {
        let patience = if pipes.are_closed() {
            GLANCE
        } else {
            capture.listen(&mut pipes, GLANCE)?;
            Duration::ZERO
        };
        if let Some(status) = group.wait(patience)? {
            break Ok(status);
        }
        let stopped =
            || capture.should_stop().then(|| Ending::Value(Measurement::stopped().into()));
        let Some(ending) = watchdog.verdict(began).or_else(stopped) else {
            capture.glance();
            continue;
        };
        if matches!(ending, Ending::Failed(_)) || !watchdog.allows_grace() {
            group.terminate();
            break Err(ending);
        }
        let asked = Instant::now();
        // The leader may be a shell that dies at once, while its child still holds the pipes.
        let mut is_ending = group.ask_to_end();
        while is_ending && asked.elapsed() < grace && watchdog.allows_grace() {
            is_ending = match pipes.are_closed() {
                true => group.wait(GLANCE)?.is_none(),
                false => capture.listen(&mut pipes, GLANCE).map(|_| true)?,
            };
        }
        break Err(ending);
    };
    let exited = Instant::now();
    while exit.is_ok() && !pipes.are_closed() && exited.elapsed() < LINGER {
        capture.listen(&mut pipes, GLANCE)?;
    }
    drop(group);
    for _ in 0..LAST_READS {
        if !capture.listen(&mut pipes, Duration::ZERO)? {
            break;
        }
    }
    capture.finish();
    Ok(exit.map_or_else(|ending| ending, |status| capture.judge(status, watchdog)))
}

fn cannot_start(program: &str, cause: &io::Error) -> Failure {
    let way_out = match cause.kind() {
        io::ErrorKind::NotFound if program.contains(' ') => {
            "; no shell is used, so drop the quotes around the command, or run it with `sh -c`"
        }
        io::ErrorKind::NotFound => "; check its name, or give its path, such as ./train.sh",
        io::ErrorKind::PermissionDenied => "; make it executable, or put its interpreter first",
        _ => "",
    };
    Failure::Failed(format!("cannot start `{program}`: {cause}{way_out}"))
}
