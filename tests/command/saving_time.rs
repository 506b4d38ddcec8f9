//! Steps, early stopping and time budgets.

use serde_json::json;

use crate::desk::{Desk, column, run};

#[test]
fn a_stopped_command_has_time_to_save_a_checkpoint() {
    let desk = Desk::new();
    let script = "trap 'sleep 0.2; echo saved >> checkpoints; echo scot: -9; exit' TERM
        if [ -e first ]; then
            for step in 1 2 3 4 5 6; do echo scot-step: $step 9; done; sleep 600 & wait
        fi
        touch first; for step in $(seq 20); do echo scot-step: $step 0.$((40 - step)); done
        echo scot: 0.2";
    let done = run(desk.tune("--trials 3 --stop-early --json", script)).expect(0);
    assert_eq!(column(&desk.trials(), "state"), ["complete", "stopped", "stopped"]);
    assert_eq!(column(&desk.trials(), "value"), [json!(0.2), json!(null), json!(null)]);
    assert_eq!(done.task(0)["best_value"], 0.2);
    assert_eq!(desk.read("checkpoints"), "saved\nsaved\n");
    run(desk.scot("report --study s --task t --output page.html")).expect(0);
    assert!(desk.read("page.html").contains("stopped"));
}

#[test]
fn steps_are_stored_and_stop_nothing_unless_asked() {
    let desk = Desk::new();
    run(desk.tune(
        "--trials 4",
        "for s in 1 2 3 4 5 6; do echo scot-step: $s {x}; done; echo scot: {x}",
    ))
    .expect(0);
    assert_eq!(column(&desk.trials(), "state"), ["complete"; 4]);
    assert_eq!(column(&desk.trials(), "step"), [6; 4]);
}

#[test]
fn the_step_command_ends_a_trial_that_lags() {
    let desk = Desk::new();
    let ask = || run(desk.scot("ask --space space.toml --study s --task t --stop-early")).expect(0);
    let stops = |id: usize, step: usize, value: f64| {
        run(desk.scot(&format!("step {id} {step} {value}"))).expect(0).json()["stop"] == true
    };
    ask();
    assert!(!(1..=16).any(|step| stops(1, step, -(step as f64))));
    run(desk.scot("tell 1 -16")).expect(0);
    ask();
    assert!((1..8).any(|step| stops(2, step, 5.0)));
    assert_eq!(column(&desk.trials(), "state"), ["complete", "stopped"]);
    run(desk.scot("tell 2 0")).expect(1).says("stopped");
}

#[test]
fn a_time_budget_lifts_the_limit_on_trials_and_is_shared_by_runs() {
    let desk = Desk::new();
    let ask = || run(desk.scot("ask --space space.toml --study s --task t --time-budget 100"));
    for id in 1..=33 {
        ask().expect(0);
        run(desk.scot(&format!("tell {id} 0.{id} --seconds 3"))).expect(0);
    }
    ask().expect(3).says("time");
    // The command is new to the task, so it runs the best once, and no other trial.
    run(desk.tune("--time-budget 100", "echo 0.1 # {x}")).expect(0).says("--time-budget");
    assert_eq!(column(&desk.trials(), "origin")[33..], ["rerun"]);
}
