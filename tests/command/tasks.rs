//! A run finds its own task, and says when something about it has changed.

use std::path::Path;

use scot::data::{Dataset, ReadOptions};
use scot::learners::{Learner, Metric};
use scot::{Direction, History, Problem, Tuner};
use serde_json::json;

use crate::desk::{Desk, Run, UNIT_RANGE, column, run};

fn own_file(path: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn desk_with_penguins() -> Desk {
    let desk = Desk::new();
    desk.write("penguins.csv", own_file("examples/data/penguins.csv"));
    desk
}

fn tune(desk: &Desk, flags: &str) -> Run {
    run(desk.scot(&format!("tune penguins.csv --no-builtin --json {flags}"))).expect(0)
}

fn name_and_count(done: &Run) -> String {
    format!("{} {}", done.task(0)["task"].as_str().unwrap(), done.trials().len())
}

#[test]
fn a_finished_task_with_a_replaced_parameter_is_no_success() {
    let desk = Desk::new();
    run(desk.tune("--trials 3", "echo 1")).expect(0);
    desk.write("space.toml", UNIT_RANGE.replace("[x]", "[y]"));
    run(desk.tune("--trials 3", "echo 1")).expect(1).says("raise --trials above 3");
    run(desk.tune("--trials 4", "echo 1")).expect(0).says("best setting  y=");
}

#[test]
fn a_task_keeps_its_own_space() {
    let desk = Desk::new();
    let best =
        run(desk.tune("--task a --trials 2 --json", "echo {x}")).expect(0).task(0)["best_value"]
            .take();
    desk.write("other.toml", UNIT_RANGE.replace("[x]", "[y]"));
    let ask =
        |flags| run(desk.scot(&format!("ask --study s {flags}"))).expect(0).json()["params"].take();
    assert!(ask("--task b --space other.toml")["y"].is_f64());
    assert!(ask("--task a")["x"].is_f64());
    assert!(ask("--task b")["y"].is_f64());
    assert_eq!(run(desk.scot("history show --task a --json")).task(0)["best_value"], best);
}

#[test]
fn scores_on_other_folds_are_never_mixed_and_show_names_the_newer_task() {
    let desk = desk_with_penguins();
    let runs = ["--trials 2", "--trials 3 --seed 1", "--trials 4", "--trials 1 --folds 3"];
    let tasks = runs.map(|flags| name_and_count(&tune(&desk, &format!("--learner tree {flags}"))));
    assert_eq!(tasks, ["penguins 2", "penguins@2 3", "penguins@1 4", "penguins@3 1"]);
    run(desk.scot("history show --task penguins@1")).expect(0).says("newer task    penguins@3");
    assert_eq!(
        run(desk.scot("history show --task penguins@1 --json")).task(0)["newer_task"],
        "penguins@3"
    );
    assert!(!run(desk.scot("history show --task penguins")).expect(0).out.contains("newer"));
}

#[test]
fn no_task_that_saw_the_held_out_rows_is_learnt_from() {
    let desk = desk_with_penguins();
    let tree = |flags| tune(&desk, &format!("--learner tree --trials 6 {flags}"));
    tree("");
    tree("--task renamed");
    tree("--task resplit --holdout 0.2 --seed 1");
    let held = tree("--holdout 0.2").says("does not learn from `penguins@1`, `renamed`, `resplit`");
    assert_eq!(held.says("no past trials").task(0)["neighbours"], json!([]));
    tree("--holdout 0.2 --folds 3").says("can use 6 of 6");
}

#[test]
fn the_unchanged_commands_of_a_format_1_history_go_on() {
    let desk = desk_with_penguins();
    desk.write("history.db", own_file("tests/history/fixtures/format-1-tuned.db"));
    run(desk.scot("report --study svm-balanced-accuracy --task penguins -o r.html")).expect(0);
    for (flags, expected) in [
        ("--learner svm --trials 5", "penguins@2 5"),
        ("--learner svm --trials 5 --seed 3", "penguins@1 5"),
        ("--learner tree --trials 5 --folds 3 --holdout 0.2", "penguins 5"),
    ] {
        assert_eq!(name_and_count(&tune(&desk, flags)), expected, "{flags}");
    }
    let done = run(desk.tune("--data penguins.csv --trials 5 --json", "echo {x}")).expect(0);
    assert_eq!(name_and_count(&done.says("running a stored setting again")), "t 5");
}

#[test]
fn the_library_and_the_command_tune_a_learner_alike() {
    let desk = desk_with_penguins();
    let history = History::in_memory();
    for (seed, trials) in [(0, 3), (1, 4), (0, 5)] {
        let data = Dataset::read(desk.path("penguins.csv"), &ReadOptions::new()).unwrap();
        let problem =
            Problem::builder(Learner::Svm, Metric::default()).seed(seed).build(data).unwrap();
        let builder = Tuner::builder(problem.study(), Learner::Svm.space(), Direction::Maximize);
        let builder = builder.history(&history).seed(seed).budget(trials);
        let mut tuner = builder.build(problem.task("penguins").unwrap()).unwrap();
        tuner.optimize(trials, |params| Ok(problem.score(params)?)).unwrap();

        let done = tune(&desk, &format!("--learner svm --seed {seed} --trials {trials}"));
        assert_eq!(done.task(0)["task"], tuner.task().name());
        let values: Vec<_> =
            tuner.trials().unwrap().iter().map(|trial| json!(trial.value())).collect();
        assert_eq!(column(&done.trials(), "value"), values);
    }
}
