//! Trials that run at the same time, in one process or several.

use std::collections::HashSet;

use crate::desk::{Desk, column, run, start};

#[test]
fn eight_workers_on_a_new_history_finish_exactly_200_distinct_trials() {
    let desk = Desk::new();
    let script = "echo {x} >> ran; sleep 0.02; echo {x}";
    let workers: Vec<_> = (0..8).map(|_| start(desk.tune("--trials 200", script))).collect();
    let runs: Vec<_> = workers.into_iter().map(|worker| worker.finish().expect(0)).collect();
    assert!(runs.iter().filter(|run| run.err.contains("t trial")).count() > 1);
    assert!(runs.iter().all(|run| !run.err.contains("lock")));

    let trials = desk.trials();
    assert_eq!(column(&trials, "state"), ["complete"; 200]);
    assert_eq!(column(&trials, "params").iter().collect::<HashSet<_>>().len(), 200);
    assert_eq!(desk.read("ran").lines().count(), 200);
}

#[test]
fn a_slow_trial_holds_up_no_other_and_the_budget_is_exact() {
    let desk = Desk::new();
    let script = "echo $SCOT_TRIAL >> ran
        until [ $SCOT_TRIAL != 0 ] || grep -qx 10 ran; do sleep 0.02; done; echo {x}";
    run(desk.tune("--trials 11 --jobs 4", script)).expect(0);
    assert_eq!(column(&desk.trials(), "state"), ["complete"; 11]);
    assert_eq!(desk.read("ran").lines().count(), 11);
}

#[test]
fn trials_of_a_live_worker_or_of_ask_are_not_taken_and_readers_hold_up_nobody() {
    let desk = Desk::new();
    run(desk.scot("ask --study s --task t --space space.toml")).expect(0);
    let waits = "echo >> waiting; until [ -e go ]; do sleep 0.02; done; echo {x}";
    let slow = start(desk.tune("--trials 4", waits));
    desk.await_lines("waiting", 1);

    let reader = rusqlite::Connection::open(desk.path("history.db")).unwrap();
    reader.execute_batch("BEGIN; SELECT count(*) FROM trials").unwrap();
    run(desk.tune("--trials 4", "echo {x}")).expect(0);
    assert_eq!(column(&desk.trials(), "state"), ["running", "running", "complete", "complete"]);

    desk.write("go", "");
    slow.finish().expect(0);
    assert_eq!(column(&desk.trials(), "state"), ["running", "complete", "complete", "complete"]);
}
