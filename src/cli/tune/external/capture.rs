//! What a command's output and its exit status say of its trial.

use std::io;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::lines::Lines;
use super::printed::MOST_METRICS;
use super::reading::Reader;
use crate::Measurement;
use crate::cli::output;
use crate::cli::process::{Pipes, Stream};
use crate::cli::trial_log::{Log, LogFile};
use crate::cli::tune::watchdog::{Ending, Watchdog};

/// A scheduler signals a job's processes one by one, so a trial may die just before scot hears.
const SIGNAL_DELAY: Duration = Duration::from_millis(100);
const SIGHUP: i32 = 1;
const SIGKILL: i32 = 9;
const SIGTERM: i32 = 15;

type Steps = Vec<(u64, f64)>;

/// Takes a trial's steps to the tuner, and its verdict back.
pub struct StepLine {
    pub send: Box<dyn Fn(Steps) + Send>,
    pub should_stop: Arc<AtomicBool>,
}

pub(super) struct Capture<'a> {
    pub log: Log,
    file: &'a LogFile,
    out: Lines,
    err: Lines,
    reader: Option<Reader<'a>>,
    steps: &'a StepLine,
    has_stepped: bool,
}

impl<'a> Capture<'a> {
    pub fn new(
        file: &'a LogFile,
        is_resumed: bool,
        reader: Option<Reader<'a>>,
        steps: &'a StepLine,
    ) -> Self {
        let [mut out, mut err] = [Lines::default(), Lines::default()];
        if reader.as_ref().is_some_and(Reader::reads_output) {
            (out.whole, err.whole) = (Some(Vec::new()), Some(Vec::new()));
        }
        Self {
            log: Log::create(file, is_resumed),
            file,
            out,
            err,
            reader,
            steps,
            has_stepped: false,
        }
    }

    pub fn should_stop(&self) -> bool {
        self.steps.should_stop.load(Ordering::SeqCst)
    }

    /// Takes in what arrives within `patience`, and says whether anything did.
    pub fn listen(&mut self, pipes: &mut Pipes, patience: Duration) -> io::Result<bool> {
        pipes.read(patience, |stream, chunk| {
            self.log.push(chunk);
            if stream == Stream::Out { &mut self.out } else { &mut self.err }.push(chunk);
            self.pass_steps_on();
        })
    }

    /// Looks at the metrics file, if there is one and it is time to.
    pub fn glance(&mut self) {
        self.reader.iter_mut().for_each(|reader| reader.poll(false));
        self.pass_steps_on();
    }

    /// Takes in the rest, once the command has ended.
    pub fn finish(&mut self) {
        self.out.finish();
        self.err.finish();
        self.reader.iter_mut().for_each(|reader| reader.poll(true));
        self.pass_steps_on();
    }

    fn pass_steps_on(&mut self) {
        let mut steps = [self.out.take_steps(), self.err.take_steps()].concat();
        if let Some(reader) = &mut self.reader {
            let streams = [&mut self.out.whole, &mut self.err.whole].into_iter().flatten();
            streams.for_each(|whole| reader.hear(&std::mem::take(whole)));
            steps = reader.take_steps();
        }
        if !steps.is_empty() {
            self.has_stepped = true;
            (self.steps.send)(steps);
        }
    }

    pub fn judge(&self, status: ExitStatus, watchdog: &Watchdog) -> Ending {
        #[cfg(unix)]
        let signal = std::os::unix::process::ExitStatusExt::signal(&status);
        #[cfg(not(unix))]
        let signal = None;
        // A shell exits with 128 and the signal that killed its child.
        let signal = signal.or(status.code().map(|code| code - 128).filter(|own| *own > 0));
        if signal.is_some() || self.reader.is_some() {
            std::thread::sleep(SIGNAL_DELAY);
        }
        let cause = match (status.code(), &self.reader) {
            // It may have ended well after saving a checkpoint, halfway through.
            (Some(0), Some(_)) if watchdog.is_interrupted() => return Ending::CutOff,
            (Some(0), reader) => {
                let result = reader.as_ref().map_or_else(|| self.printed(), Reader::result);
                return result.map(Box::new).map_or_else(Ending::Failed, Ending::Value);
            }
            (Some(code), _) => format!("exit status {code}"),
            (None, _) => format!("killed by {status}"),
        };
        // SIGKILL is often for want of memory, so only a trial that was getting on is tried again.
        if matches!(signal, Some(SIGHUP | SIGTERM)) || signal == Some(SIGKILL) && self.has_stepped {
            return Ending::Lost(cause);
        }
        let last = self.err.last().or(self.out.last());
        Ending::Failed(match self.err.error().or(self.out.error()).or(last) {
            Some(line) if Some(line) == last => format!("{cause}: {line}"),
            Some(line) => format!("{cause}: {line} (log: {})", self.file.path.display()),
            None => cause,
        })
    }

    /// The result by its `scot:` lines, or why there is none.
    fn printed(&self) -> Result<Measurement, String> {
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
        let cause = match printed.measurement() {
            Some(Ok(result)) => {
                for (name, word) in printed.unread() {
                    output::warn(format_args!(
                        "the metric `{name}` is left out, as `{word}` is no number"
                    ));
                }
                return Ok(result);
            }
            Some(Err(word)) => {
                return Err(format!(
                    "its result `{word}` is no number; print a plain one, as in `scot: 0.93`"
                ));
            }
            None if self.err.printed().measurement().is_some() => {
                "printed no result on stdout; print it there, and not on stderr"
            }
            None => {
                "printed no result; print `scot: NUMBER`, or a number as the last line of stdout, or use --read"
            }
        };
        let last = self.err.error().or(self.out.last()).or(self.err.last());
        Err(last.map_or(cause.to_owned(), |line| format!("{cause} (it ended with `{line}`)")))
    }
}
