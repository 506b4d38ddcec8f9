use std::path::Path;
use std::process::{Command, Output};

use scot::data::Columns;
use scot::{Direction, History, Params, Profile, Task};
use serde_json::Value;

use crate::{PENGUINS, penguins};

fn scot(history: &Path, command: &str, options: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_scot"))
        .args([command, PENGUINS, "--target", "species", "--json"])
        .args(options.split(' '))
        .env("SCOT_HISTORY", history)
        .output()
        .unwrap()
}

fn json(history: &Path, command: &str, options: &str) -> Value {
    let output = scot(history, command, options);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn neighbours(document: &Value) -> Vec<&str> {
    let listed = document["neighbours"].as_array().unwrap();
    listed.iter().map(|neighbour| neighbour["task"].as_str().unwrap()).collect()
}

#[test]
fn the_default_is_the_tuners_first_trial_and_creates_no_history() {
    let folder = tempfile::tempdir().unwrap();
    let history = folder.path().join("history.db");
    let recommended = json(&history, "recommend", "--learner svm");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    assert!(neighbours(&recommended)[0].starts_with("builtin/"));
    let tuned = json(&history, "tune", "--learner svm --trials 1");
    assert_eq!(recommended["params"], tuned["tasks"][0]["trials"][0]["params"]);
}

#[test]
fn the_nearest_best_settings_of_the_users_history_are_averaged() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("history.db");
    let far = Profile::of_columns(&Columns::new().numeric([1.0, 2.0, 4.0]), 2).unwrap();
    let history = History::open(&path).unwrap();
    for (task, best_c) in [
        (Task::new("no profile"), 1e4),
        (Task::new("far").with_profile(far), 100.0),
        (Task::new("near").with_profile(penguins()), 1.0),
    ] {
        let setting = |c: f64| Params::new().with("c", c).with("gamma", 0.5);
        let results = [(setting(0.01), 0.3), (setting(best_c), 0.9)];
        history.add_task("svm-balanced-accuracy", Direction::Maximize, task, results).unwrap();
    }
    drop(history);
    let before = std::fs::read(&path).unwrap();

    for method in ["dtw", "histogram --bins 5 --similarity cosine", "cut-points"] {
        let run = |more: &str| {
            json(&path, "recommend", &format!("--learner svm --method {method} {more}"))
        };
        let both = run("--no-builtin");
        assert_eq!(neighbours(&both), ["near", "far"]);
        assert!((both["params"]["c"].as_f64().unwrap() - 10.0).abs() < 1e-9, "{both}");
        assert_eq!(run("--no-builtin --neighbours 1")["params"]["c"], 1.0);
        let mixed = run("--neighbours 2");
        assert_eq!(neighbours(&mixed)[0], "near", "{method}");
        assert!(neighbours(&mixed)[1].starts_with("builtin/"));
    }
    assert_eq!(neighbours(&json(&path, "recommend", "--learner svm"))[0], "near");
    assert_eq!(std::fs::read(&path).unwrap(), before);
}

#[test]
fn what_cannot_be_done_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    for (options, status, expected) in [
        ("--no-builtin", 1, "no past task"),
        ("--no-builtin --method dtw", 1, "no past task"),
        ("--method dtw --neighbours 0", 2, "--neighbours"),
        ("--method histogram --bins 0", 2, "--bins"),
        ("--method histogram --similarity cosin", 2, "did you mean `cosine`?"),
        ("--method dtw --bins 5", 0, "count only with --method histogram"),
    ] {
        let output =
            scot(&folder.path().join("none.db"), "recommend", &format!("--learner tree {options}"));
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{options}: {message}");
        assert!(message.contains(expected), "{options}: {message}");
    }
}
