//! Trials that never give a result, and the limits that end a run.

use rustix::process::Signal;

use crate::desk::{Desk, UNIT_RANGE, column, run, start};

const FIRST_HANGS: &str = "if [ $SCOT_TRIAL = 0 ]; then echo >> hung; sleep 600; fi; echo {x}";

#[test]
fn a_setting_that_kills_scot_fails_after_three_attempts_and_its_neighbours_do_not() {
    // Trial 1 kills scot while the others are running, twice; the third time it runs alone.
    let script = "echo >> started; if [ $SCOT_TRIAL = 1 ]; then echo >> killer; sleep 600; fi
        [ -e calm ] || sleep 600; echo {x}";
    let desk = Desk::new();
    let tune = || desk.tune("--trials 3 --jobs 3", script);
    for round in 1..=2 {
        let tuning = start(tune());
        desk.await_lines("started", 3 * round);
        desk.await_lines("killer", round);
        tuning.signal(Signal::KILL);
    }
    desk.write("calm", "");
    let tuning = start(tune());
    desk.await_lines("killer", 3);
    tuning.signal(Signal::KILL);
    assert_eq!(desk.read("started").len(), 8);

    run(tune()).expect(0).says("trial 1 of task `t` has failed: no result in 3 attempts");
    assert_eq!(column(&desk.trials(), "state"), ["complete", "failed", "complete"]);
}

#[test]
fn a_setting_that_outlasts_the_timeout_fails_after_three_attempts() {
    let desk = Desk::new();
    for _ in 0..3 {
        run(desk.tune("--trials 2 --timeout 2", FIRST_HANGS)).expect(1);
    }
    run(desk.tune("--trials 2", FIRST_HANGS)).expect(0);
    assert!(desk.trials()[0]["failure"].as_str().unwrap().contains("outlasted --timeout"));
    assert_eq!(desk.read("hung").len(), 3);
}

#[test]
fn a_signal_is_no_attempt() {
    let desk = Desk::new();
    for (round, signal) in [Signal::INT, Signal::TERM].repeat(3).into_iter().enumerate() {
        let tuning = start(desk.tune("--trials 2", FIRST_HANGS));
        desk.await_lines("hung", round + 1);
        tuning.signal(signal).expect(130);
    }
    assert_eq!(column(&desk.trials(), "state"), ["running"]);
}

#[test]
fn failing_a_trial_of_a_live_run_is_a_warning() {
    let desk = Desk::new();
    let script = "echo >> started; until [ -e go ]; do sleep 0.02; done; echo {x}";
    let tuning = start(desk.tune("--trials 4 --jobs 3", script));
    desk.await_lines("started", 3);
    run(desk.scot("tell 2 --fail stuck")).expect(0);
    desk.write("go", "");
    tuning.finish().expect(0).says("warning: t trial 1 was ended or taken over by another process");
    assert_eq!(column(&desk.trials(), "state"), ["complete", "failed", "complete", "complete"]);
}

#[test]
fn failures_outlive_a_changed_range() {
    let desk = Desk::new();
    run(desk.tune("--trials 8", "exit 3 # {x}")).expect(1);
    let failures = desk.trials();
    desk.write("space.toml", UNIT_RANGE.replace("1.0", "3.0").replace("0.0", "2.0"));
    run(desk.tune("--trials 5", "echo {x}")).expect(1).says("raise --trials above 5");
    run(desk.tune("--trials 8", "echo {x}")).expect(0);
    assert_eq!((&desk.trials()[..5], desk.trials().len()), (&failures[..], 8));
    assert!(column(&desk.trials(), "seconds").iter().all(|seconds| seconds.is_f64()));
}

#[test]
fn a_run_names_the_limit_that_ends_it() {
    let desk = Desk::new();
    let early = run(desk.tune("--timeout 600 --strategy random", "echo {x}")).expect(0);
    early.says("limit of 30 trials").says("raise --trials");

    desk.write("space.toml", "[k]\ntype = 'int'\nlow = 1\nhigh = 2\n");
    run(desk.tune("--task u --trials 100001", "echo {k}")).expect(0).says("at most 100000 trials");
}
