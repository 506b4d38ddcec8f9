//! `scot ask`, `scot tell` and `scot history`, as real processes.

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::support::*;

const SCOT: &str = env!("CARGO_BIN_EXE_scot");
const FIRST_ASK: &str = "ask --study s --task a --space space.toml";

/// A folder with a space of six settings, and a history that does not exist yet.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("space.toml", "[x]\ntype = 'int'\nlow = 1\nhigh = 6\n");
        desk
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    #[cfg(unix)]
    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("SCOT_HISTORY", "h.db");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn answer(&self, line: &str, input: &str) -> Output {
        let mut child = self.command(SCOT).args(line.split(' ')).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    }

    /// Stdout and stderr of a run that ends with this status.
    #[track_caller]
    fn run(&self, line: &str, status: i32) -> (String, String) {
        let output = self.answer(line, "");
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{line}: {err}");
        (out, err)
    }

    #[track_caller]
    fn json(&self, line: &str) -> Json {
        serde_json::from_str(&self.run(line, 0).0).unwrap()
    }
}

#[test]
fn a_script_asks_and_tells_until_the_space_is_used_up() {
    let desk = Desk::new();
    let first = desk.json(&format!("{FIRST_ASK} --maximize"));
    assert_eq!((&first["id"], &first["number"]), (&json!(1), &json!(0)));
    for result in ["-1e-3", "nan", "--fail -9", "-inf", "-.5"] {
        let trial = desk.json("ask --study s --task a");
        assert_eq!(desk.run(&format!("tell {} {result}", trial["id"]), 0).0, "");
    }
    assert!(desk.run("ask --study s --task a", 3).1.contains("no untried setting"));

    let shown = desk.json("history show --json");
    let task = &shown["tasks"][0];
    assert_eq!((&shown["study"], &shown["direction"]), (&json!("s"), &json!("maximize")));
    assert_eq!(
        (&task["best_value"], &task["best_params"]),
        (&json!(-1e-3), &task["trials"][1]["params"])
    );
    let states: Vec<_> =
        task["trials"].as_array().unwrap().iter().map(|trial| &trial["state"]).collect();
    assert_eq!(states, ["running", "complete", "failed", "failed", "failed", "complete"]);
    assert_eq!(task["trials"][3]["failure"], "-9");
    let listed = desk.run("history list", 0).0;
    assert!(
        listed
            .lines()
            .nth(1)
            .unwrap()
            .split_whitespace()
            .eq(["s", "maximize", "a", "2", "3", "1", "-0.001"])
    );
}

#[test]
fn refusals_change_nothing() {
    let desk = Desk::new();
    desk.json(FIRST_ASK);
    desk.run("tell 1 0.5", 0);
    let before = desk.run("history export", 0).0;
    for (line, status, words) in [
        ("tell 1 0.4", 1, "already has the value 0.5"),
        ("tell 17 0.4", 1, "17"),
        ("tell 1 0,4", 2, "such as 0.25"),
        ("tell 1", 2, "VALUE"),
        ("tell 1 0.4 --fail why", 2, "--fail"),
        ("ask --study s --task b --maximize", 1, "minimize"),
        ("ask --study t --task a", 2, "--space"),
        ("ask --study s --task a --trials 1", 3, "--trials"),
        ("history show --study s --task b", 1, "no task `b`"),
        ("history delete", 2, "--study"),
        ("history delete --study s", 1, "--yes"),
        ("history export --output h.db", 2, "the history itself"),
    ] {
        let (out, err) = desk.run(line, status);
        assert!(out.is_empty() && err.contains(words), "{line}: {err}");
    }
    assert_eq!(desk.run("history export", 0).0, before);
}

#[test]
fn only_a_command_that_stores_something_creates_a_history() {
    let desk = Desk::new();
    assert_eq!(desk.json("history list --json"), json!({ "studies": [] }));
    for line in [
        "history show",
        "history export",
        "history delete --study s -y",
        "tell 1 1",
        "history import space.toml",
        "ask --study s --task a --space none.toml",
    ] {
        desk.run(line, 1);
    }
    desk.run("ask --study s --task a", 2);
    assert_eq!(file_names(desk.0.path()), ["space.toml"]);
    desk.json(&format!("{FIRST_ASK} --history flag.db"));
    assert_eq!(file_names(desk.0.path()), ["flag.db", "space.toml"]);
}

#[test]
fn asks_that_start_together_get_different_settings() {
    let desk = Desk::new();
    let start = |_| desk.command(SCOT).args(FIRST_ASK.split(' ')).spawn().unwrap();
    let outputs: Vec<_> = (0..8)
        .map(start)
        .collect::<Vec<_>>()
        .into_iter()
        .map(|child| child.wait_with_output().unwrap())
        .collect();
    let exhausted = outputs.iter().filter(|output| output.status.code() == Some(3)).count();
    let answers =
        outputs.iter().filter_map(|output| serde_json::from_slice::<Json>(&output.stdout).ok());
    let settings: HashSet<_> = answers.map(|trial| trial["params"].to_string()).collect();
    assert_eq!((settings.len(), exhausted), (6, 2), "{outputs:?}");
}

#[test]
fn imported_trials_start_a_new_task_and_deleting_asks_first() {
    let desk = Desk::new();
    fs::copy(fixture("optuna-glass.csv"), desk.0.path().join("glass.csv")).unwrap();
    let said = desk.run("history import glass.csv --study svm --maximize", 0).0;
    assert!(said.contains("13 complete") && said.contains("9 stopped"), "{said}");
    desk.json("ask --study svm --task new");
    assert_eq!(
        desk.json("history show --task new --json")["tasks"][0]["neighbours"][0]["task"],
        "glass"
    );

    let tasks =
        || desk.json("history list --json")["studies"][0]["tasks"].as_array().unwrap().len();
    assert!(!desk.answer("history delete --task glass", "n\n").status.success());
    assert_eq!(tasks(), 2);
    assert!(desk.answer("history delete --task glass", "Y\n").status.success());
    assert_eq!(tasks(), 1);
    desk.run("history delete --study svm --yes", 0);
    assert_eq!(desk.json("history list --json"), json!({ "studies": [] }));
}

#[test]
fn ask_says_how_many_past_trials_it_could_use() {
    let desk = Desk::new();
    desk.write("old.csv", "x,loss\n1,0.5\n2,0.4\nauto,0.3\n");
    desk.run("history import old.csv --study s", 0);
    assert!(desk.run(FIRST_ASK, 0).1.contains("2 of 3 past trials"));
}

#[test]
fn stored_text_cannot_steer_a_terminal() {
    let desk = Desk::new();
    desk.json("ask --study \x1b[2Js --task \x1b[2Ja --space space.toml");
    desk.run("tell 1 --fail \x1b[2J\nfake", 0);
    for line in ["history list", "history show", "history export"] {
        let out = desk.run(line, 0).0;
        assert!(out.contains("[2J") && !out.contains('\x1b') && !out.contains("\nfake"), "{out}");
    }
}

/// A limit on the size of files makes writes fail as a full disk does, even for the superuser.
#[cfg(unix)]
#[test]
fn a_full_disk_is_a_clear_error_and_the_history_is_untouched() {
    let desk = Desk::new();
    desk.json(FIRST_ASK);
    let rows: String = (0..5000).map(|row| format!("{row},0.5\n")).collect();
    desk.write("big.csv", &format!("x,loss\n{rows}"));
    let before = desk.read("h.db");
    // A result is small enough for the journal.
    for (blocks, line, status) in
        [(200, "history import big.csv", 1), (1, FIRST_ASK, 1), (1, "tell 1 0.5", 0)]
    {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {line}");
        let output = desk.command("sh").args(["-c", &script, SCOT]).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(status) && error.contains("full"), "{line}: {error}");
        assert_eq!(desk.read("h.db"), before);
    }
    let trials = desk.json("history show --json")["tasks"][0]["trials"].take();
    assert_eq!((trials.as_array().unwrap().len(), trials[0]["value"].as_f64()), (1, Some(0.5)));
}

#[test]
fn tell_stores_metrics_and_the_training_time() {
    let desk = Desk::new();
    for result in [
        "-0.5 latency=12.5 --seconds 840",
        "--seconds 2 loss=-1 a=2 b=nan",
        "--fail oom --seconds 9",
    ] {
        desk.run(&format!("tell {} {result}", desk.json(FIRST_ASK)["id"]), 0);
    }
    desk.json(FIRST_ASK);
    for (wrong, status) in [
        ("1 2", 2),
        ("a=1 a=2", 2),
        ("a=x", 2),
        ("--second=3", 2),
        ("1 --release", 2),
        ("1 =2", 1),
        ("1 --seconds -1", 1),
    ] {
        desk.run(&format!("tell 4 {wrong}"), status);
    }
    let trials = desk.json("history show --json")["tasks"][0]["trials"].take();
    let fields =
        |trial: &Json| json!([trial["value"], trial["metrics"], trial["seconds"], trial["step"]]);
    assert_eq!(
        trials.as_array().unwrap().iter().map(fields).collect::<Json>(),
        json!([
            [-0.5, { "latency": 12.5 }, 840.0, null],
            [-1.0, { "loss": -1.0, "a": 2.0 }, 2.0, null],
            [null, {}, 9.0, null],
            [null, {}, null, null],
        ])
    );
}

#[test]
fn a_lost_job_is_given_back_by_hand_or_by_its_expiry() {
    let desk = Desk::new();
    let first = desk.json(FIRST_ASK);
    desk.run("tell 1 --release", 0);
    assert_eq!(desk.json(&format!("{FIRST_ASK} --expiry 0.000001")), first);
    assert_eq!(desk.json(FIRST_ASK), first);
    assert_eq!(desk.json(FIRST_ASK)["id"], 2);
    desk.run("tell 1 0.5", 0);
    assert!(desk.run("tell 1 --release", 1).1.contains("already has the value"));
}
