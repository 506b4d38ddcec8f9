//! The command with no shell and no signals, as every system must run it. The program being tuned
//! is this test binary itself.
#![cfg(feature = "cli")]

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value as Json;
use tempfile::TempDir;

const ITSELF: [&str; 4] = ["--exact", "trial", "--ignored", "--nocapture"];

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// From trial `HANG_FROM` on, it and a child of its own each hold a lock until they are killed.
#[test]
#[ignore = "it is the program that the other tests tune"]
fn trial() {
    let Some(params) = variable("SCOT_PARAMS") else { return };
    let folder = PathBuf::from(variable("SCOT_DIR").unwrap());
    let number = |name| variable(name).map_or(u64::MAX, |text| text.parse().unwrap());
    if number("SCOT_TRIAL") >= number("HANG_FROM") {
        let role = variable("ROLE").unwrap_or("parent".to_owned());
        let mut child = Command::new(std::env::current_exe().unwrap());
        let _child = (role == "parent").then(|| child.args(ITSELF).env("ROLE", "child").spawn());
        let held = File::create(folder.join(&role)).unwrap();
        held.lock().unwrap();
        fs::write(folder.join(format!("{role}-has-begun")), "").unwrap();
        std::thread::sleep(Duration::from_secs(600));
    }
    fs::write(folder.join("model"), variable("SCOT_TASK").unwrap()).unwrap();
    let x = serde_json::from_str::<Json>(&params).unwrap()["x"].as_f64().unwrap();
    print!("\r\nscot-step: 1 9\r\nscot: {}\r\n", (x - 0.3).abs());
}

fn scot(folder: &TempDir, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_scot"));
    command.current_dir(folder).env("SCOT_HISTORY", "history.db").stdin(Stdio::null());
    command.args(words.split_whitespace());
    command
}

fn tune(folder: &TempDir, task: &str, flags: &str) -> Command {
    let space = "x = { type = 'float', low = 0.0, high = 1.0 }";
    fs::write(folder.path().join("space.toml"), space).unwrap();
    let mut command = scot(folder, &format!("tune --space space.toml --study s --json {flags}"));
    command.args(["--task", task, "--"]).arg(std::env::current_exe().unwrap()).args(ITSELF);
    // With no placeholder, scot would add `--x`.
    command.arg("{x}");
    command
}

fn succeed(command: &mut Command) -> String {
    let done = command.output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

fn task(mut command: Command) -> Json {
    serde_json::from_str::<Json>(&succeed(&mut command)).unwrap()["tasks"][0].clone()
}

fn trials(folder: &TempDir, name: &str) -> Vec<Json> {
    let mut show = scot(folder, "history show --study s --json --task");
    show.arg(name);
    task(show)["trials"].as_array().unwrap().clone()
}

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn the_readmes_commands_tune_a_file_and_report_on_it() {
    let folder = TempDir::new().unwrap();
    let mut tune = scot(&folder, "tune --learner svm --trials 6 --jobs 2 --json");
    tune.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/data/penguins.csv"));
    assert!(task(tune)["best_value"].as_f64() > Some(0.8));
    succeed(&mut scot(&folder, "report --study svm-balanced-accuracy --output report.html"));
    assert!(fs::read_to_string(folder.path().join("report.html")).unwrap().contains("penguins"));
}

#[test]
fn two_processes_of_two_jobs_share_one_budget() {
    let folder = TempDir::new().unwrap();
    let both = [(); 2].map(|()| tune(&folder, "t", "--trials 16 --jobs 2"));
    std::thread::scope(|scope| both.map(|own| drop(scope.spawn(|| task(own)))));
    let trials = trials(&folder, "t");
    assert_eq!(Vec::from_iter(trials.iter().map(|trial| &trial["state"])), ["complete"; 16]);
    assert!(trials.iter().any(|trial| trial["value"].as_f64() < Some(0.02)));
}

#[test]
fn trials_die_with_a_killed_run_and_the_next_run_finishes_them() {
    let folder = TempDir::new().unwrap();
    let mut first = tune(&folder, "t", "--trials 6 --jobs 2");
    let mut first = first.env("HANG_FROM", "3").stderr(Stdio::null()).spawn().unwrap();
    let held = ["3/parent", "3/child", "4/parent", "4/child"]
        .map(|name| folder.path().join("history.db.trials/s/t").join(name));
    let has_begun = |file: &PathBuf| Path::new(&format!("{}-has-begun", file.display())).exists();
    eventually("the trials to begin", || held.iter().all(has_begun));
    let is_free = |file: &PathBuf| File::open(file).is_ok_and(|file| file.try_lock().is_ok());
    assert!(!held.iter().any(is_free));
    eventually("three results", || trials(&folder, "t")[..3].iter().all(|t| t["value"].is_f64()));
    let before = trials(&folder, "t");
    first.kill().and_then(|()| first.wait()).unwrap();
    eventually("the trials to die", || held.iter().all(is_free));

    task(tune(&folder, "t", "--trials 6 --jobs 2"));
    let after = trials(&folder, "t");
    assert_eq!(Vec::from_iter(after.iter().map(|trial| &trial["state"])), ["complete"; 6]);
    assert!(before.iter().zip(&after).all(|(old, new)| old["params"] == new["params"]));
}

#[test]
fn any_name_gets_a_folder_of_its_own() {
    let folder = TempDir::new().unwrap();
    let long = "long".repeat(70);
    let names = ["acme", "Acme", "nul", "COM1", "aux.txt", "a:b", "a?b", "..\\up", "dot.", &long];
    for name in names {
        task(tune(&folder, name, "--trials 1"));
    }
    succeed(&mut scot(&folder, "history delete --study s --task Acme --yes"));
    for name in names.into_iter().filter(|&name| name != "Acme") {
        let own = PathBuf::from(trials(&folder, name)[0]["dir"].as_str().unwrap());
        assert_eq!(fs::read_to_string(own.join("model")).unwrap(), name);
    }
    let logs = fs::read_dir(folder.path().join("history.db.logs/s")).unwrap();
    assert_eq!(logs.count(), names.len() - 1);
}
