//! Child processes that can be stopped together with everything that they started.

#[cfg(unix)]
pub mod guard;
mod pipes;

use std::ffi::OsString;
use std::io;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

pub use pipes::{Pipes, Stream};

/// How long a process has to clean up between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(500);

/// A child that leads its own process group. Dropping it kills the whole group.
pub struct Group {
    leader: Box<dyn ChildWrapper>,
    status: Option<ExitStatus>,
}

impl Group {
    pub fn spawn(command: Command) -> io::Result<Self> {
        #[cfg(unix)]
        let command = guard::watch(command)?;
        #[cfg(windows)]
        end_children_with_this_process()?;
        Ok(Self { leader: spawn_leader(command)?, status: None })
    }

    pub fn leader(&mut self) -> &mut dyn ChildWrapper {
        self.leader.as_mut()
    }

    /// The leader's exit status, waiting at most this long for it.
    pub fn wait(&mut self, patience: Duration) -> io::Result<Option<ExitStatus>> {
        until(patience, || self.reap().map(|_| self.status))
    }

    /// Collects the members that have ended, and says whether scot has no child left among them.
    ///
    /// As PID 1 or a subreaper, scot is also the parent of whatever the leader leaves behind.
    /// The wrapper's own `try_wait` loses the leader's status while one of those lives.
    #[cfg(unix)]
    fn reap(&mut self) -> io::Result<bool> {
        use std::os::unix::process::ExitStatusExt;

        use rustix::io::Errno;
        use rustix::process::{Pid, WaitOptions, waitpgid};

        let group = Pid::from_raw(self.leader.id() as i32).ok_or(Errno::SRCH)?;
        loop {
            match waitpgid(group, WaitOptions::NOHANG) {
                Ok(Some((member, status))) if member == group => {
                    self.status = Some(ExitStatus::from_raw(status.as_raw()));
                }
                Ok(Some(_)) => {}
                Ok(None) => return Ok(false),
                Err(Errno::CHILD) if self.status.is_some() => return Ok(true),
                // The leader has moved to another group.
                Err(Errno::CHILD) => {
                    self.status = self.leader.inner_mut().try_wait()?;
                    return Ok(self.status.is_some());
                }
                Err(cause) => return Err(cause.into()),
            }
        }
    }

    #[cfg(not(unix))]
    fn reap(&mut self) -> io::Result<bool> {
        self.status = self.leader.try_wait()?;
        Ok(self.status.is_some())
    }

    /// Sends the group SIGTERM. False if there is no such thing, or nobody to get it.
    pub fn ask_to_end(&mut self) -> bool {
        #[cfg(unix)]
        return self.leader.signal(signal_hook::consts::SIGTERM).is_ok();
        #[cfg(not(unix))]
        false
    }

    /// Asks the group to end, and gives its leader a moment to do so.
    pub fn terminate(&mut self) {
        if self.ask_to_end() {
            let _ = self.wait(GRACE);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // This fails if the group is already gone, which is just as good.
        let _ = self.leader.start_kill();
        let _ = until(GRACE, || Ok(self.reap()?.then_some(())));
        #[cfg(unix)]
        guard::forget(self.leader.id());
    }
}

/// Children join their parent's job, and the system ends a job whose last handle is closed, as this
/// one is however scot dies.
#[cfg(windows)]
fn end_children_with_this_process() -> io::Result<()> {
    use win32job::{ExtendedLimitInfo, Job};

    static JOB: std::sync::LazyLock<Result<Job, String>> = std::sync::LazyLock::new(|| {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close());
        let joined = job.and_then(|job| job.assign_current_process().map(|()| job));
        joined.map_err(|cause| format!("cannot tie the trials' lives to scot's: {cause}"))
    });
    JOB.as_ref().map(drop).map_err(|cause| io::Error::other(cause.as_str()))
}

/// The first answer of `look`, unless it has none for this long.
fn until<T>(
    patience: Duration,
    mut look: impl FnMut() -> io::Result<Option<T>>,
) -> io::Result<Option<T>> {
    let start = Instant::now();
    loop {
        let answer = look()?;
        if answer.is_some() || start.elapsed() >= patience {
            return Ok(answer);
        }
        // Short pauses at first, as a process that has closed its pipes is about to exit.
        let pause = (start.elapsed() / 2).max(Duration::from_micros(100));
        std::thread::sleep(pause.min(Duration::from_millis(10)));
    }
}

fn spawn_leader(command: Command) -> io::Result<Box<dyn ChildWrapper>> {
    #[cfg(unix)]
    #[expect(unsafe_code, reason = "there is no safe way to restore a signal's default")]
    // SAFETY: no handler is installed. A parent that ignores SIGCHLD hands that down, and the
    // system would then discard every exit status.
    unsafe {
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
    }
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    // The child only starts a program, so the history need not be closed for it.
    crate::history::hold_off_forks(|| command.spawn())
}

/// What started this process, and its arguments.
static START: std::sync::OnceLock<(Vec<OsString>, Vec<OsString>)> = std::sync::OnceLock::new();

pub fn remember_start(program: Vec<OsString>, arguments: Vec<OsString>) {
    START.get_or_init(|| (program, arguments));
}

/// The arguments that follow this process's subcommand.
pub fn own_flags() -> &'static [OsString] {
    START.get().and_then(|(_, arguments)| arguments.get(1..)).unwrap_or_default()
}

/// This program, about to run one of its hidden subcommands.
pub fn own_subcommand(name: &str) -> io::Result<Command> {
    let (program, before) = match START.get().and_then(|(program, _)| program.split_first()) {
        Some((program, before)) => (program.into(), before),
        None => (std::env::current_exe()?, &[][..]),
    };
    let mut command = Command::new(program);
    command.args(before).arg(name);
    Ok(command)
}
