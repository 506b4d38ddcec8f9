//! One trial of the user's own command.

mod lines;
mod printed;
mod template;

use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::{Measurement, Trial};

pub use template::{Template, as_flags};

use super::watchdog::{Ending, GLANCE, Watchdog};
use crate::cli::output::{self, Failure, Outcome};
use crate::cli::process::{Group, Pipes, Stream};
use crate::cli::trial_log::{Log, LogFile};
use crate::secret::masked;
use lines::Lines;
use printed::MOST_METRICS;

/// How long a helper such as `tee` may go on writing after the command has exited.
const LINGER: Duration = Duration::from_millis(200);
/// Enough reads to empty the largest pipe, but not to follow an escaped process for ever.
const LAST_READS: usize = 32;
/// A scheduler signals a job's processes one by one, so a trial may die just before scot hears.
const SIGNAL_DELAY: Duration = Duration::from_millis(100);

pub struct External {
    pub template: Template,
    pub study: String,
    /// How long a trial that is stopped early has to save its work.
    pub grace: Duration,
}

type Steps = Vec<(u64, f64)>;

/// Takes a trial's steps to the tuner, and its verdict back.
pub struct StepLine {
    pub send: Box<dyn Fn(Steps) + Send>,
    pub should_stop: Arc<AtomicBool>,
}

/// What is kept of a command's output.
struct Capture<'a> {
    log: Log,
    out: Lines,
    err: Lines,
    steps: &'a StepLine,
}

impl External {
    /// An error means that no trial can be run; this trial's own failure is an `Ending`.
    pub fn run(
        &self,
        task: &str,
        trial: &Trial,
        log: &LogFile,
        watchdog: &Watchdog,
        steps: &StepLine,
    ) -> Outcome<Ending> {
        let words = self.template.fill(task, trial.params());
        let mut command = Command::new(&words[0]);
        (command.args(&words[1..]))
            .env("SCOT_PARAMS", serde_json::json!(trial.params()).to_string())
            .env("SCOT_STUDY", &self.study)
            .env("SCOT_TASK", task)
            .env("SCOT_TRIAL", trial.number().to_string())
            // Python would otherwise hold its steps back until it ends.
            .env("PYTHONUNBUFFERED", "1")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let group = Group::spawn(command).map_err(|cause| cannot_start(&words[0], &cause))?;

        let mut capture =
            Capture { log: Log::create(log), out: Lines::default(), err: Lines::default(), steps };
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
    let (began, should_stop) = (Instant::now(), &capture.steps.should_stop);
    let mut pipes = Pipes::new(group.leader().stdout().take(), group.leader().stderr().take());
    let mut take = |stream, chunk: &[u8]| capture.take(stream, chunk);
    let exit = loop {
        let patience = if pipes.are_closed() {
            GLANCE
        } else {
            pipes.read(GLANCE, &mut take)?;
            Duration::ZERO
        };
        if let Some(status) = group.wait(patience)? {
            break Ok(status);
        }
        if let Some(ending) = watchdog.verdict(began) {
            group.terminate();
            break Err(ending);
        }
        if should_stop.load(Ordering::SeqCst) {
            let asked = Instant::now();
            // The leader may be a shell that dies at once, while its child still holds the pipes.
            let mut is_ending = group.ask_to_end();
            while is_ending && asked.elapsed() < grace && !watchdog.is_due() {
                is_ending = match pipes.are_closed() {
                    true => group.wait(GLANCE)?.is_none(),
                    false => pipes.read(GLANCE, &mut take).map(|_| true)?,
                };
            }
            break Err(Ending::Value(Measurement::stopped()));
        }
    };
    let exited = Instant::now();
    while exit.is_ok() && !pipes.are_closed() && exited.elapsed() < LINGER {
        pipes.read(GLANCE, &mut take)?;
    }
    drop(group);
    for _ in 0..LAST_READS {
        if !pipes.read(Duration::ZERO, &mut take)? {
            break;
        }
    }
    Ok(exit.map_or_else(|ending| ending, |status| capture.judge(status)))
}

impl Capture<'_> {
    fn take(&mut self, stream: Stream, chunk: &[u8]) {
        self.log.push(chunk);
        match stream {
            Stream::Out => self.out.push(chunk),
            Stream::Err => self.err.push(chunk),
        }
        self.pass_steps_on();
    }

    fn pass_steps_on(&mut self) {
        let steps = [self.out.take_steps(), self.err.take_steps()].concat();
        if !steps.is_empty() {
            (self.steps.send)(steps);
        }
    }

    fn judge(&mut self, status: ExitStatus) -> Ending {
        self.out.finish();
        self.err.finish();
        self.pass_steps_on();
        if let Some(line) = self.out.unread_step().or(self.err.unread_step()) {
            output::warn(format_args!(
                "cannot read `{line}`; print `scot-step: STEP VALUE`, such as `scot-step: 7 0.81`"
            ));
        }
        let printed = self.out.printed();
        if printed.overflowed {
            output::warn(format_args!(
                "a trial printed over {MOST_METRICS} metrics; the first are kept"
            ));
        }
        let cause = match (status.code(), printed.measurement()) {
            (Some(0), Some(Ok(result))) => {
                for (name, word) in printed.unread() {
                    output::warn(format_args!(
                        "the metric `{name}` is left out, as `{word}` is no number"
                    ));
                }
                return Ending::Value(result);
            }
            (Some(0), Some(Err(word))) => {
                return Ending::Failed(format!(
                    "its result `{word}` is no number; print a plain one, as in `scot: 0.93`"
                ));
            }
            (Some(0), None) if self.err.printed().measurement().is_some() => {
                "printed no result on stdout; print it there, and not on stderr".to_owned()
            }
            (Some(0), None) => {
                "printed no result; print `scot: NUMBER`, or a number as the last line of stdout"
                    .to_owned()
            }
            (Some(code), _) => format!("exit status {code}"),
            (None, _) => {
                std::thread::sleep(SIGNAL_DELAY);
                format!("killed by {status}")
            }
        };
        let (out, err) = (self.out.last(), self.err.last());
        Ending::Failed(match if status.success() { out.or(err) } else { err.or(out) } {
            Some(line) if status.success() => format!("{cause} (it ended with `{line}`)"),
            Some(line) => format!("{cause}: {line}"),
            None => cause,
        })
    }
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
