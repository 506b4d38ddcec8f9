//! Child processes that can be stopped together with everything that they started.

pub mod guard;
mod pipes;

use std::io;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

pub use pipes::{Pipes, Stream};

/// How long a process has to clean up between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(500);

/// A child that leads its own process group. Dropping it kills the whole group.
pub struct Group(Box<dyn ChildWrapper>);

impl Group {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        #[cfg(unix)]
        guard::watch(&mut command)?;
        spawn_leader(command).map(Self)
    }

    pub fn leader(&mut self) -> &mut dyn ChildWrapper {
        self.0.as_mut()
    }

    /// The leader's exit status, waiting at most this long for it.
    pub fn wait(&mut self, patience: Duration) -> io::Result<Option<ExitStatus>> {
        let start = Instant::now();
        loop {
            let status = self.0.try_wait()?;
            if status.is_some() || start.elapsed() >= patience {
                return Ok(status);
            }
            // Short pauses at first, as a process that has closed its pipes is about to exit.
            let pause = (start.elapsed() / 2).max(Duration::from_micros(100));
            std::thread::sleep(pause.min(Duration::from_millis(10)));
        }
    }

    /// Asks the group to end, and gives its leader a moment to do so.
    pub fn terminate(&mut self) {
        #[cfg(unix)]
        if self.0.signal(signal_hook::consts::SIGTERM).is_ok() {
            let _ = self.wait(GRACE);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // This fails if the group is already gone, which is just as good.
        let _ = self.0.start_kill();
        let _ = self.wait(GRACE);
        guard::forget(self.0.id());
    }
}

fn spawn_leader(command: Command) -> io::Result<Box<dyn ChildWrapper>> {
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    command.spawn()
}

/// This executable, about to run one of its hidden subcommands.
pub fn own_subcommand(name: &str) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(name);
    Ok(command)
}
