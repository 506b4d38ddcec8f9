//! `scot tune` on the built-in learners.

use std::process::Command;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rustix::process::Signal;

use crate::desk::{Desk, column, eventually, run, start};

/// Three numbers and a class that follows them in all but a share `noise` of the rows.
fn table(rows: usize, noise: f64, seed: u64) -> String {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let row = |_| {
        let [a, b, c]: [f64; 3] = rng.random();
        let class = if (a + b > 1.0) != rng.random_bool(noise) { "yes" } else { "no" };
        format!("{a:.4},{b:.4},{c:.4},{class}\n")
    };
    "a,b,c,kind\n".to_owned() + &(0..rows).map(row).collect::<String>()
}

fn desk_with_data() -> Desk {
    let desk = Desk::new();
    desk.write("first.csv", table(80, 0.05, 1));
    desk.write("second.csv", table(90, 0.05, 2));
    desk
}

/// On pure noise, an SVM with this much `c` trains for minutes.
fn desk_with_a_slow_svm() -> Desk {
    let desk = Desk::new();
    desk.write("noise.csv", table(6_000, 0.5, 3));
    let range =
        |name, low, high| format!("[{name}]\ntype = \"float\"\nlow = {low}\nhigh = {high}\n");
    desk.write("space.toml", range("c", 1e6, 2e6) + &range("gamma", 1.0, 2.0));
    desk
}

const SLOW_SVM: &str = "tune noise.csv --learner svm --space space.toml --trials 2";

#[test]
fn the_best_score_is_the_one_that_evaluate_gives() {
    let desk = desk_with_data();
    let flags = "first.csv --learner svm --metric accuracy --folds 3 --seed 4 --json";
    let done = run(desk.scot(&format!("tune {flags} --trials 6"))).expect(0).says("`kind`");
    assert_eq!(done.json()["study"], "svm-accuracy");
    let (task, best) = (done.task(0), done.task(0)["best_params"].clone());
    assert_eq!(task["task"], "first");
    assert!(task["reference"].as_str().unwrap().contains("SVC("));
    let setting = format!("--param c={} --param gamma={}", best["c"], best["gamma"]);
    let evaluated = run(desk.scot(&format!("evaluate {flags} {setting}"))).expect(0);
    assert_eq!(evaluated.json()["value"], task["best_value"]);
}

#[test]
fn a_second_data_set_starts_from_the_first() {
    let desk = desk_with_data();
    let tune =
        |flags| run(desk.scot(&format!("tune --learner tree --trials 6 --no-builtin {flags}")));
    tune("first.csv").expect(0).says("no past trials").says("J48").says("scot report --study");
    tune("second.csv").expect(0).says("can use 6 of 6 past trials").says("first (100%)");
}

#[test]
fn the_first_run_draws_on_the_built_in_memory() {
    let desk = desk_with_data();
    let done = run(desk.scot("tune first.csv --learner tree --trials 1 --json")).expect(0);
    assert!(done.task(0)["neighbours"][0]["task"].as_str().unwrap().starts_with("builtin/"));
    assert_eq!(done.trials()[0]["origin"], "warm-start");
    run(desk.scot("tune first.csv --learner tree --trials 6")).expect(0);
    run(desk.scot("tune second.csv --learner tree --trials 1")).expect(0).says("from   first (");
}

#[test]
fn a_commands_data_decides_which_past_task_weighs_most() {
    let desk = desk_with_data();
    let dependent =
        (0..60).map(|row| format!("{row},{},{}\n", 2 * row + row % 3, f64::from(row) / 7.0));
    desk.write("apart.csv", "a,b,price\n".to_owned() + &dependent.collect::<String>());
    let tune = |tasks| {
        desk.tune(&format!("--task {tasks} --data {{task}}.csv --trials 4 --json"), "echo {x}")
    };
    run(tune("first apart")).expect(0);
    let neighbours = run(tune("second")).expect(0).task(0)["neighbours"].clone();
    assert_eq!(neighbours[0]["task"], "first");
    assert!(neighbours[0]["weight"].as_f64() > neighbours[1]["weight"].as_f64());
}

#[test]
fn changed_contents_make_a_new_task_that_draws_on_the_old_one() {
    let desk = desk_with_data();
    let tune = || run(desk.scot("tune first.csv --learner tree --trials 6 --no-builtin --json"));
    tune().expect(0);
    desk.write("first.csv", table(85, 0.05, 1));
    let task = tune().expect(0).task(0);
    assert_eq!(
        (&task["task"], &task["neighbours"][0]["task"]),
        (&"first@2".into(), &"first@1".into())
    );
    assert_eq!(task["trials"].as_array().unwrap().len(), 6);
}

#[test]
fn held_out_rows_give_the_same_scores_in_a_worker_as_in_a_thread() {
    let tasks = ["", "--trial-timeout 100"].map(|limit| {
        let desk = desk_with_data();
        let flags = format!("--learner svm --trials 4 --holdout 0.25 --json {limit}");
        let done = run(desk.scot(&format!("tune first.csv second.csv {flags}"))).expect(0);
        let mut tasks = [done.task(0), done.task(1)];
        for trial in tasks.iter_mut().flat_map(|task| task["trials"].as_array_mut().unwrap()) {
            assert!(trial["seconds"].take().is_f64());
        }
        tasks
    });
    assert_eq!(tasks[0], tasks[1]);
    assert_eq!(tasks[0][0]["holdout_rows"], 20);
    assert!(tasks[0][1]["holdout_value"].as_f64().is_some());
}

#[test]
fn rows_that_tuning_has_seen_are_never_held_out() {
    let desk = desk_with_data();
    run(desk.scot("tune first.csv --learner tree --trials 2")).expect(0);
    let again = run(desk.scot("tune first.csv --learner tree --trials 2 --holdout 0.2 --json"));
    assert_eq!(again.expect(0).task(0)["task"], "first@2");
}

#[test]
fn a_bad_second_file_stops_the_run_before_the_history_is_made() {
    let desk = desk_with_data();
    run(desk.scot("tune first.csv absent.csv --learner svm")).expect(1).says("absent.csv");
    assert!(!desk.path("history.db").exists());
}

#[test]
fn the_trial_time_limit_stops_a_slow_svm() {
    let desk = desk_with_a_slow_svm();
    let done = run(desk.scot(&format!("{SLOW_SVM} --trial-timeout 0.2 --json")));
    assert_eq!(column(&done.expect(1).says("timed out").trials(), "state"), ["failed"; 2]);
}

#[test]
fn ctrl_c_stops_a_slow_svm() {
    let desk = desk_with_a_slow_svm();
    let tuning = start(desk.scot(SLOW_SVM));
    let show = || run(desk.scot("history show --study svm-balanced-accuracy --json"));
    eventually("the first trial", || show().out.contains("running"));
    tuning.signal(Signal::INT).expect(130);
}

#[test]
fn a_worker_does_not_outlive_a_killed_scot() {
    let desk = desk_with_a_slow_svm();
    let tuning = start(desk.scot(&format!("{SLOW_SVM} --trial-timeout 600")));
    let parent = tuning.id().as_raw_nonzero().to_string();
    eventually("the guard and the worker", || {
        desk.write(
            "children",
            Command::new("pgrep").args(["-P", &parent]).output().unwrap().stdout,
        );
        desk.read("children").lines().count() == 2
    });
    tuning.signal(Signal::KILL);
    desk.await_deaths("children");
}
