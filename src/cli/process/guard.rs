//! A small process that kills the running trials if scot itself is killed.
//!
//! No handler runs on SIGKILL, but the system closes scot's end of a pipe however it dies.
//! The guard reads that pipe: a line `+ID` or `-ID` as each process group starts and ends.

use std::collections::HashSet;
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use process_wrap::std::ChildWrapper;

use crate::cli::output::Outcome;

pub const SUBCOMMAND: &str = "internal-guard";

fn guard() -> MutexGuard<'static, Option<Box<dyn ChildWrapper>>> {
    static GUARD: Mutex<Option<Box<dyn ChildWrapper>>> = Mutex::new(None);
    GUARD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has the command's process name itself to the guard before its program starts.
/// If scot did that after the spawn, it could be killed in between.
pub(super) fn watch(mut command: Command) -> io::Result<Command> {
    use std::os::unix::process::CommandExt;

    let mut pipe = pipe_to_a_live_guard()?;
    let enlist = move || {
        let mut line = io::Cursor::new([0; 16]);
        writeln!(line, "+{}", std::process::id())?;
        pipe.write_all(&line.get_ref()[..line.position() as usize])
    };
    #[expect(unsafe_code, reason = "there is no safe way to act between fork and exec")]
    // SAFETY: `enlist` takes no lock and allocates nothing. It calls only getpid and write,
    // which are async-signal-safe.
    unsafe {
        command.pre_exec(enlist);
    }
    Ok(command)
}

/// The guard has a process group of its own, so that a signal to scot's group spares it.
fn pipe_to_a_live_guard() -> io::Result<std::fs::File> {
    use std::os::fd::AsFd;

    let mut guard = guard();
    if !guard.as_mut().is_some_and(|process| matches!(process.try_wait(), Ok(None))) {
        let mut command = super::own_subcommand(SUBCOMMAND)?;
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        *guard = Some(super::spawn_leader(command)?);
    }
    let pipe = guard.as_mut().and_then(|process| process.stdin().as_ref());
    Ok(pipe.ok_or(io::ErrorKind::BrokenPipe)?.as_fd().try_clone_to_owned()?.into())
}

pub(super) fn forget(group: u32) {
    if let Some(pipe) = guard().as_mut().and_then(|process| process.stdin().as_mut()) {
        // A guard that somebody has killed has nothing to forget.
        let _ = pipe.write_all(format!("-{group}\n").as_bytes());
    }
}

/// The guard's own work.
pub fn run() -> Outcome {
    let mut groups = HashSet::new();
    for line in io::stdin().lines().map_while(Result::ok) {
        match line.parse::<i32>() {
            Ok(started @ 2..) => groups.insert(started),
            Ok(ended) => groups.remove(&ended.wrapping_neg()),
            Err(_) => continue,
        };
    }
    for group in groups.into_iter().filter_map(rustix::process::Pid::from_raw) {
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
    Ok(())
}
