//! Runs that stop, by choice or not, and go on later.

use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rustix::process::Signal;
use serde_json::json;

use crate::desk::{Desk, UNIT_RANGE, column, run, start};

/// Hangs in trial 5, with a child of its own, until the file `go` exists.
const HANGS_ONCE: &str = "if [ $SCOT_TRIAL = 5 ] && [ ! -e go ]; then
    sleep 600 & echo $$ $! >> hanging; wait; fi; echo $SCOT_TRIAL >> ran; echo {x}";

fn settings_of_one_run(flags: &str) -> Vec<serde_json::Value> {
    let desk = Desk::new();
    run(desk.tune(flags, "echo {x}")).expect(0);
    column(&desk.trials(), "params")
}

#[test]
fn two_runs_give_the_trials_of_one() {
    for tasks in ["--task t", "--task t u"] {
        let desk = Desk::new();
        run(desk.tune(&format!("{tasks} --trials 5"), "echo {x}")).expect(0);
        let longer = format!("{tasks} --trials 10");
        run(desk.tune(&longer, "echo {x}")).expect(0).says("going on from 5");
        run(desk.tune(&longer, "echo {x}")).expect(0).says("already has 10 trials").says("Ran 0");
        assert_eq!(column(&desk.trials(), "params"), settings_of_one_run(&longer));
    }
}

#[test]
fn a_signal_kills_the_trial_and_the_next_run_repeats_only_that_one() {
    let expected = settings_of_one_run("--trials 12");
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let desk = Desk::new();
        let tuning = start(desk.tune("--trials 12", HANGS_ONCE));
        desk.await_lines("hanging", 1);
        let stopped = tuning.signal(signal);
        if signal != Signal::KILL {
            stopped.expect(130).says("best setting").says("Run the same command again");
        }
        desk.await_deaths("hanging");

        desk.write("go", "");
        run(desk.tune("--trials 12", HANGS_ONCE)).expect(0);
        assert_eq!(desk.read("ran"), (0..12).map(|n| format!("{n}\n")).collect::<String>());
        assert_eq!(column(&desk.trials(), "params"), expected);
        assert_eq!(column(&desk.trials(), "state"), ["complete"; 12]);
    }
}

#[test]
fn the_time_limit_ends_a_run_even_in_a_trial_that_hangs() {
    let desk = Desk::new();
    run(desk.tune("--trials 5", HANGS_ONCE)).expect(0);
    run(desk.tune("--trials 12 --timeout 2", HANGS_ONCE)).expect(0).says("The time is up");
    desk.await_deaths("hanging");
    assert_eq!(desk.trials().len(), 6);
    assert_eq!(desk.trials()[5]["state"], "running");
}

#[test]
fn fifty_kills_lose_no_acknowledged_result() {
    let desk = Desk::new();
    let tune =
        |trials| desk.tune(&format!("--trials {trials} --jobs 2 --strategy random"), "echo {x}");
    let mut rng = ChaCha8Rng::seed_from_u64(9);
    let mut acknowledged = Vec::new();
    for kill in 0..50 {
        let mut command = tune(100_000);
        command.stderr(std::fs::File::create(desk.path("progress")).unwrap());
        let tuning = start(command);
        // The first kills hit the start-up, and the others a run in full swing.
        desk.await_lines("progress", if kill < 10 { 0 } else { 3 });
        std::thread::sleep(Duration::from_micros(rng.random_range(0..20_000)));
        assert_eq!(tuning.signal(Signal::KILL).status, None);
        let number = |line: &str| line.strip_prefix("t trial ")?.split_once(':')?.0.parse().ok();
        acknowledged.extend(desk.read("progress").lines().filter_map(number).map(|n: usize| n));
    }

    let trials = desk.trials();
    assert!(acknowledged.len() >= 40);
    for &number in &acknowledged {
        assert_eq!(trials[number]["value"], trials[number]["params"]["x"], "trial {number}");
    }
    acknowledged.sort_unstable();
    assert!(acknowledged.is_sorted_by(|a, b| a < b), "a result was lost and run again");
    let database = rusqlite::Connection::open(desk.path("history.db")).unwrap();
    let verdict: String =
        database.query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
    assert_eq!(verdict, "ok");
    run(tune(trials.len())).expect(0);
    // Chance may kill one trial three times.
    let is_spent = |reason: &str| reason.contains("3 attempts");
    let after = desk.trials();
    assert_eq!(after.len(), trials.len());
    assert!(
        after
            .iter()
            .all(|t| t["state"] == "complete" || t["failure"].as_str().is_some_and(is_spent))
    );
}

#[test]
fn a_changed_space_keeps_the_trials_that_fit_and_says_how_many() {
    let desk = Desk::new();
    let choice = |values| format!("[k]\ntype = \"choice\"\nvalues = {values}\n");
    desk.write("space.toml", choice("[1, 2, 3]"));
    run(desk.tune("", "echo {k}")).expect(0);
    desk.write("space.toml", choice("[4, 3, 2]"));
    let done = run(desk.tune("--json", "echo {k}")).expect(0).says("can use 2 of 3 past trials");
    assert_eq!(done.trials().len(), 4);
    assert_eq!(done.task(0)["best_params"], json!({ "k": 2 }));
}

#[test]
fn a_best_trial_outside_todays_range_is_not_reported() {
    let desk = Desk::new();
    run(desk.tune("--trials 6", "echo {x}")).expect(0);
    desk.write("space.toml", UNIT_RANGE.replace("low = 0.0", "low = 0.6"));
    let done = run(desk.tune("--trials 10 --json", "echo {x}")).expect(0).says("can use 6 of 6");
    assert!(done.task(0)["best_value"].as_f64().unwrap() >= 0.6);
    assert!(done.trials()[6..].iter().all(|trial| trial["value"].as_f64().unwrap() >= 0.6));
}

#[test]
fn the_other_direction_is_refused() {
    let desk = Desk::new();
    run(desk.tune("--trials 2", "echo {x}")).expect(0);
    run(desk.tune("--trials 4 --maximize", "echo {x}")).expect(1).says("minimize");
    assert_eq!(desk.trials().len(), 2);
}

#[test]
fn bad_input_leaves_the_history_as_it_was() {
    let desk = Desk::new();
    desk.write("space.toml", UNIT_RANGE.replace("0.0", "2.0"));
    run(desk.tune("", "echo {x}")).expect(1).says("`x`");
    assert!(!desk.path("history.db").exists());

    desk.write("space.toml", UNIT_RANGE);
    desk.write("history.db", "my notes\n");
    run(desk.tune("", "touch ran; echo {x}")).expect(1).says("history.db");
    assert_eq!(desk.read("history.db"), "my notes\n");
    assert!(!desk.path("ran").exists());
}
