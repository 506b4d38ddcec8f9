//! A scratch folder with a history of its own, and ways to run scot in it.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value as Json;
use tempfile::TempDir;

pub const SCOT: &str = env!("CARGO_BIN_EXE_scot");
pub const UNIT_RANGE: &str = "[x]\ntype = \"float\"\nlow = 0.0\nhigh = 1.0\n";
/// Far longer than anything should take, and far shorter than the `sleep 600` of a hang.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Desk(TempDir);

pub struct Run {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

/// A running scot, killed if a test ends before it does.
pub struct Started(Option<Child>);

impl Desk {
    pub fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("space.toml", UNIT_RANGE);
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// A file's text, or nothing if it is not there yet.
    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into_owned()
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("SCOT_HISTORY", "history.db");
        command.env("XDG_DATA_HOME", self.path("data"));
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn scot(&self, arguments: &str) -> Command {
        let mut command = self.program(SCOT);
        command.args(arguments.split_whitespace());
        command
    }

    /// Tunes a shell script as the study `s`, on the task `t` unless the flags name others.
    pub fn tune(&self, flags: &str, script: &str) -> Command {
        let task = if flags.contains("--task") { "" } else { "--task t" };
        let mut command = self.scot(&format!("tune --space space.toml --study s {task} {flags}"));
        command.args(["--", "sh", "-c", script]);
        command
    }

    /// The stored trials of the first task of `s`.
    pub fn trials(&self) -> Vec<Json> {
        run(self.scot("history show --study s --json")).expect(0).trials()
    }

    pub fn await_lines(&self, name: &str, count: usize) {
        eventually(name, || self.read(name).matches('\n').count() >= count);
    }

    /// Waits until none of the processes whose ids are in this file is alive.
    pub fn await_deaths(&self, name: &str) {
        let ids = self.read(name);
        assert!(!ids.is_empty());
        for id in ids.split_whitespace() {
            eventually("a process to die", || {
                let state = Command::new("ps").args(["-o", "stat=", "-p", id]).output().unwrap();
                matches!(state.stdout.trim_ascii().first(), None | Some(b'Z'))
            });
        }
    }
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn start(mut command: Command) -> Started {
    Started(Some(command.spawn().unwrap()))
}

pub fn run(command: Command) -> Run {
    start(command).finish()
}

impl Started {
    pub fn id(&self) -> Pid {
        Pid::from_child(self.0.as_ref().unwrap())
    }

    pub fn signal(self, signal: Signal) -> Run {
        kill_process(self.id(), signal).unwrap();
        self.finish()
    }

    pub fn finish(mut self) -> Run {
        let (id, child) = (self.id(), self.0.take().unwrap());
        let (sender, receiver) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(child.wait_with_output().unwrap()));
        let Ok(Output { status, stdout, stderr }) = receiver.recv_timeout(PATIENCE) else {
            kill_process(id, Signal::KILL).unwrap();
            panic!("scot has stalled");
        };
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { status: status.code(), out: text(stdout), err: text(stderr) }
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

impl Run {
    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let all = format!("{}{}", self.out, self.err);
        assert!(all.contains(words), "no `{words}` in:\n{all}");
        self
    }

    pub fn json(&self) -> Json {
        serde_json::from_str(&self.out).unwrap()
    }

    pub fn task(&self, index: usize) -> Json {
        self.json()["tasks"][index].clone()
    }

    pub fn trials(&self) -> Vec<Json> {
        self.task(0)["trials"].as_array().unwrap().clone()
    }
}

pub fn column(trials: &[Json], field: &str) -> Vec<Json> {
    trials.iter().map(|trial| trial[field].clone()).collect()
}
