//! What the tests share.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use scot::{Direction, ErrorKind, History, Param, Params, Space, Task, Tuner, TunerBuilder};

pub const STUDY: &str = "bowl";

/// While this is set, the tests keep their histories on the server that it names.
pub const ON_SERVER: &str = "SCOT_CONTRACT_SERVER";

/// An empty history in the store under test.
pub fn fresh() -> History {
    std::env::var(ON_SERVER).map_or_else(
        |_| History::in_memory(),
        |server| History::open(database_on(&server)).unwrap(),
    )
}

/// The URL of a new database.
pub fn database_on(server: &str) -> String {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    let name = format!("test_{}_{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
    let mut psql = Command::new("psql");
    psql.args(["-q", &format!("{server}/postgres"), "-c", &format!("CREATE DATABASE {name}")]);
    assert!(psql.status().unwrap().success());
    format!("{server}/{name}")
}

pub fn plane() -> Space {
    Space::new([("x", Param::float(0.0, 1.0)), ("y", Param::float(0.0, 1.0))]).unwrap()
}

pub fn bowl(params: &Params) -> f64 {
    (params.float("x").unwrap() - 0.3).powi(2) + (params.float("y").unwrap() - 0.6).powi(2)
}

pub fn builder(history: &History) -> TunerBuilder {
    Tuner::builder(STUDY, plane(), Direction::Minimize).history(history)
}

pub fn tuner(history: &History, task: &str) -> Tuner {
    builder(history).build(Task::new(task)).unwrap()
}

pub fn run(tuner: &mut Tuner, trials: usize) {
    tuner.optimize(trials, |params| Ok(bowl(params))).unwrap();
}

pub fn settings(tuner: &Tuner) -> Vec<Params> {
    tuner.trials().unwrap().iter().map(|trial| trial.params().clone()).collect()
}

pub fn point(x: f64, y: f64) -> Params {
    Params::new().with("x", x).with("y", y)
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/history/fixtures").join(name)
}

/// Checks that a request was refused for this cause, in words that include `words`.
#[track_caller]
pub fn assert_refused<T: Debug>(outcome: scot::Result<T>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "`{error}` lacks `{words}`");
}

pub fn file_names(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
