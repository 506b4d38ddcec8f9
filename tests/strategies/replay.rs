//! `scot replay` on small tables written here.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value as Json;
use tempfile::TempDir;

const SPACE: &str = "[kind]\ntype='choice'\nvalues=['flat','bowl']\n\
                     [x]\ntype='float'\nlow=0\nhigh=1\nwhen={kind=['bowl']}";

/// Four tasks of 42 rows: one flat setting, and a bowl in steps of 0.025.
fn trials() -> String {
    let mut text = "task,kind,x,loss\n".to_owned();
    for task in 0..4 {
        text += &format!("t{task},flat,,0.5\n");
        for step in 0..=40 {
            let x = f64::from(step) / 40.0;
            text += &format!("t{task},bowl,{x},{}\n", (x - 0.2 - 0.02 * f64::from(task)).abs());
        }
    }
    text
}

fn table(trials: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("space.toml"), SPACE).unwrap();
    fs::write(folder.path().join("trials.csv"), trials).unwrap();
    folder
}

fn replay(folder: &Path, flags: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_scot"));
    command
        .current_dir(folder)
        .args(["replay", "."])
        .args(flags.split_whitespace())
        .output()
        .unwrap()
}

fn json(folder: &Path, flags: &str) -> Json {
    let output = replay(folder, &format!("--json {flags}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn the_area_can_be_recomputed_from_the_trace() {
    let (text, flags) =
        (trials(), "--tasks t1,t3 --seeds 2 --trials 6 --trace trace.csv --html plot.html");
    let folder = table(&text);
    let document = json(folder.path(), flags);
    let trace = fs::read_to_string(folder.path().join("trace.csv")).unwrap();
    assert_eq!(trace.lines().next(), Some("strategy,task,seed,trial,row,loss"));
    let picks: Vec<Vec<&str>> =
        trace.lines().skip(1).map(|line| line.split(',').collect()).collect();
    assert_eq!(picks.len(), 2 * 2 * 2 * 6);

    let mut areas = [0.0; 2];
    for run in picks.chunks(6) {
        let rows = text.lines().filter(|line| line.starts_with(&format!("{},", run[0][1])));
        let losses: Vec<f64> =
            rows.map(|row| row.rsplit(',').next().unwrap().parse().unwrap()).collect();
        let (low, high) = losses.iter().fold((9.0, 0.0), |(l, h), &x| (x.min(l), x.max(h)));
        let mut best = f64::INFINITY;
        for (trial, pick) in run.iter().enumerate() {
            let loss = losses[pick[4].parse::<usize>().unwrap()];
            assert_eq!((pick[3].parse(), pick[5].parse()), (Ok(trial), Ok(loss)));
            best = best.min(loss);
            areas[usize::from(pick[0] == "random")] += 100.0 * (best - low) / (high - low) / 24.0;
        }
    }
    let strategies = document["strategies"].as_array().unwrap();
    let field = |index: usize, name: &str| strategies[index][name].as_f64().unwrap();
    assert!(
        (field(0, "area") - areas[0]).abs() < 1e-9 && (field(1, "area") - areas[1]).abs() < 1e-9
    );
    assert!(areas[0] < areas[1] && field(0, "mean_rank") < 1.5);
    assert!((field(0, "mean_rank") + field(1, "mean_rank") - 3.0).abs() < 1e-9);
    assert!(fs::read_to_string(folder.path().join("plot.html")).unwrap().contains("<svg"));
}

#[test]
fn a_target_is_never_in_its_own_history() {
    let alone: Vec<_> = trials().lines().take(43).map(str::to_owned).collect();
    let folder = table(&alone.join("\n"));
    let with_history = json(folder.path(), "--strategy scot --trials 8");
    let without = json(folder.path(), "--strategy scot --trials 8 --history-size 0");
    assert_eq!(with_history["strategies"], without["strategies"]);
}

#[test]
fn more_trials_than_rows_end_with_no_regret() {
    let document =
        json(table(&trials()).path(), "--strategy grid,pso --seeds 1 --trials 50 --pending 3");
    assert_eq!(document["strategies"][1]["regret"][49], 0.0);
}

#[test]
fn a_table_saved_by_a_spreadsheet_gives_the_same_result() {
    let rows = trials().replace(',', ";").replace('.', ",").replace('\n', "\r\n\r\n");
    let saved = format!("\u{feff}My results\r\n{}", rows.replace("task;kind", "Task; Kind"));
    let flags = "--seeds 1 --trials 5";
    assert_eq!(json(table(&saved).path(), flags), json(table(&trials()).path(), flags));
}

#[test]
fn a_malformed_table_is_refused_with_its_file_and_line() {
    for (row, cause) in [
        ("t0,bowl,0.5,oops", "`loss` is \"oops\""),
        ("t0,bowl,0.5,inf", "`loss` is \"inf\""),
        ("t0,bowl,7,0.1", "from 0 to 1"),
        ("t0,bowl,,0.1", "`x` has no value"),
        ("t0,cup,0.5,0.1", "\"cup\" is not allowed"),
        (",bowl,0.5,0.1", "`task` is blank"),
        ("t0,bowl,0.5", "3 cells"),
    ] {
        let output = replay(
            table(&trials().replacen("t0,bowl,0,", &format!("{row}\nt0,bowl,0,"), 1)).path(),
            "",
        );
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1));
        assert!(message.contains("trials.csv: line 3") && message.contains(cause), "{message}");
    }
}

#[test]
fn misspelt_names_get_a_hint() {
    let folder = table(&trials());
    for (flags, status, hint) in [("--strategy radnom", 2, "`random`"), ("--tasks t33", 1, "`t3`")]
    {
        let output = replay(folder.path(), flags);
        assert_eq!(output.status.code(), Some(status));
        assert!(String::from_utf8_lossy(&output.stderr).contains(hint));
    }
}

#[test]
fn a_task_named_like_a_formula_stays_text_in_the_trace() {
    let folder = table(&trials().replace("t0", "=1+1"));
    json(folder.path(), "--strategy random --seeds 1 --trials 1 --trace trace.csv");
    let trace = fs::read_to_string(folder.path().join("trace.csv")).unwrap();
    assert!(trace.contains(r#"random,"""=1+1""",0,0,"#), "{trace}");
}

#[test]
fn a_misspelt_task_among_the_features_is_refused() {
    let folder = table(&trials());
    fs::write(folder.path().join("tasks.csv"), "task,size\nt0,1\nt1,2\nt2,3\nt33,4").unwrap();
    let message = String::from_utf8(replay(folder.path(), "").stderr).unwrap();
    assert!(message.contains("tasks.csv") && message.contains("did you mean `t3`"), "{message}");
}
