//! What ends a trial or a run before its time: a signal, or one of the two time limits.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::cli::output::{self, Failure, INTERRUPTED, Outcome};
use crate::{History, Measurement};

/// How often a waiting trial looks whether it should stop.
pub const GLANCE: Duration = Duration::from_millis(20);
/// How long past `--timeout` a trial may run, so that one that is nearly done is not wasted.
const OVERTIME: Duration = Duration::from_secs(2);

/// How one trial came out.
pub enum Ending {
    Value(Box<Measurement>),
    Failed(String),
    /// Cut short by the end of the run, and so to be run again.
    CutOff,
    /// The same by something else, which counts as an attempt.
    Lost(String),
}

impl Ending {
    /// Gives a result the time since `began` as its training time, unless it has one.
    pub fn timed(self, began: Instant) -> Self {
        match self {
            Self::Value(result) if result.seconds().is_none() => {
                Self::Value(Box::new(result.with_seconds(began.elapsed().as_secs_f64())))
            }
            other => other,
        }
    }
}

/// SIGHUP, unless `nohup` has had it ignored.
fn hangup() -> Option<i32> {
    #[cfg(unix)]
    #[expect(unsafe_code, reason = "there is no safe way to read a signal's disposition")]
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut old);
        (old.sa_sigaction != libc::SIG_IGN).then_some(libc::SIGHUP)
    }
    #[cfg(not(unix))]
    None
}

pub struct Watchdog {
    /// Until there is a run to wind up, a signal ends the process on the spot.
    exits_at_once: Arc<AtomicBool>,
    interrupted: Arc<AtomicBool>,
    /// By Ctrl-C, which is prompt. The other signals leave the trials their grace.
    hurried: Arc<AtomicBool>,
    cancelled: AtomicBool,
    start: Instant,
    run_limit: Option<Duration>,
    trial_limit: Option<Duration>,
}

impl Watchdog {
    /// Starts the run's clock, and takes over Ctrl-C, SIGTERM and SIGHUP.
    pub fn new(run_limit: Option<Duration>, trial_limit: Option<Duration>) -> Outcome<Self> {
        let (exits_at_once, interrupted) = (Arc::new(AtomicBool::new(true)), Arc::default());
        let hurried = Arc::<AtomicBool>::default();
        for signal in [SIGINT, SIGTERM].into_iter().chain(hangup()) {
            let own = if signal == SIGINT { &hurried } else { &interrupted };
            flag::register_conditional_shutdown(signal, INTERRUPTED.into(), exits_at_once.clone())
                .and_then(|_| flag::register(signal, Arc::clone(own)))
                .and_then(|_| flag::register(signal, Arc::clone(&interrupted)))
                .map_err(|cause| Failure::Failed(format!("cannot handle Ctrl-C: {cause}")))?;
        }
        let (cancelled, start) = (AtomicBool::new(false), Instant::now());
        let signalled: Arc<AtomicBool> = Arc::clone(&interrupted);
        let is_late = move || run_limit.is_some_and(|limit| start.elapsed() > limit);
        History::on_outage(
            |line| output::warn(line),
            move || signalled.load(Ordering::SeqCst) || is_late(),
        );
        Ok(Self { exits_at_once, interrupted, hurried, cancelled, start, run_limit, trial_limit })
    }

    /// From now on, a signal only asks the run to stop.
    pub fn wind_up_on_signal(&self) {
        self.exits_at_once.store(false, Ordering::SeqCst);
    }

    /// Stops every trial, because the run cannot go on.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::SeqCst);
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::SeqCst)
    }

    /// Whether trials that must end may take their time to save their work.
    pub fn allows_grace(&self) -> bool {
        let is_preempted = self.is_interrupted() && !self.hurried.load(Ordering::SeqCst);
        is_preempted || !self.is_due()
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.run_limit.map(|limit| limit.saturating_sub(self.elapsed()))
    }

    pub fn is_out_of_time(&self) -> bool {
        self.time_left().is_some_and(|left| left.is_zero())
    }

    /// Whether it is `--timeout` alone that stops the running trials.
    pub fn blames_the_trials(&self) -> bool {
        self.is_out_of_time() && !self.is_interrupted() && !self.cancelled.load(Ordering::SeqCst)
    }

    /// Whether the running trials must stop.
    pub fn is_due(&self) -> bool {
        self.is_interrupted()
            || self.cancelled.load(Ordering::SeqCst)
            || self.run_limit.is_some_and(|limit| self.elapsed().saturating_sub(limit) > OVERTIME)
    }

    /// The ending of a trial that began at `began`, if it must end now.
    pub fn verdict(&self, began: Instant) -> Option<Ending> {
        if self.is_due() {
            return Some(Ending::CutOff);
        }
        let limit = self.trial_limit.filter(|&limit| began.elapsed() >= limit)?;
        Some(Ending::Failed(format!("timed out after {} s (--trial-timeout)", limit.as_secs_f64())))
    }

    /// The same signals and limit on one trial, for work that follows the run.
    pub fn without_run_limit(self) -> Self {
        Self { run_limit: None, ..self }
    }
}
