//! Schedulers that take the machine away.

use rustix::process::Signal;
use serde_json::json;

use crate::desk::{Desk, column, run, start};

/// Goes on from its checkpoint, and after two more steps waits to be signalled unless it is done.
const RESUMING: &str = "step=$(cat {dir}/step || echo 0)
    trap 'sleep 0.8; echo $step > {dir}/step; echo saved; exit' TERM
    for step in $((step + 1)) $((step + 2)); do echo loss=$((100 / step)); done
    [ $step = 10 ] || { echo >> waiting; sleep 600 & wait; }";

#[test]
fn a_preempted_trial_has_its_grace_and_keeps_its_curve_time_and_log() {
    let desk = Desk::new();
    let tune = || desk.tune("--trials 1 --grace 30 --read output --objective loss:min", RESUMING);
    for (round, signal) in
        [Signal::HUP, Signal::TERM, Signal::HUP, Signal::HUP].into_iter().enumerate()
    {
        let running = start(tune());
        desk.await_lines("waiting", round + 1);
        running.signal(signal).expect(130);
    }
    run(tune()).expect(0);
    let trial = desk.trials().remove(0);
    let curve: Vec<_> = (1..=10).map(|step| json!([step, f64::from(100 / step)])).collect();
    assert_eq!((&trial["value"], &trial["curve"]), (&json!(10.0), &json!(curve)));
    assert!(trial["seconds"].as_f64().unwrap() > 3.2);
    assert_eq!(desk.read("history.db.logs/s/t/0.log").matches("\nsaved\n").count(), 4);
}

#[test]
fn a_trial_that_gets_further_each_time_is_never_given_up() {
    for victim in ["KILL $PPID", "KILL $$", "TERM $$"] {
        let desk = Desk::new();
        let script = format!(
            "echo >> {{dir}}/runs; step=$(wc -l < {{dir}}/runs); echo scot-step: $step 1; sleep 0.3
            [ $step = 6 ] || {{ kill -{victim}; sleep 600; }}; echo {{x}}"
        );
        assert!(
            (0..6).any(|_| run(desk.tune("--trials 1", &script)).status == Some(0)),
            "{victim}"
        );
        assert_eq!(column(&desk.trials(), "step"), [6], "{victim}");
    }
}

#[test]
fn a_trial_that_is_always_signalled_at_the_same_step_fails() {
    let desk = Desk::new();
    run(desk.tune("--trials 1", "echo >> runs; echo scot-step: 1 {x}; kill $$"))
        .expect(1)
        .says("3 attempts");
    assert_eq!(desk.read("runs"), "\n\n\n");
}

#[test]
fn nohup_still_protects_a_run() {
    let desk = Desk::new();
    let mut command = desk.program("nohup");
    command
        .arg(crate::desk::SCOT)
        .args(desk.tune("--trials 2", "kill -HUP $PPID; sleep 0.1; echo {x}").get_args());
    run(command).expect(0);
}

#[test]
fn the_reason_is_the_error_and_not_a_loggers_last_line() {
    let desk = Desk::new();
    let script = "printf 'Traceback:\n  raise ValueError(x)\nValueError: bad rate\nlogger: ERROR sync ended\nlogger: bye\n' >&2; exit 1";
    run(desk.tune("--trials 1", script)).expect(1);
    let reason = "exit status 1: ValueError: bad rate (log: history.db.logs/s/t/0.log)";
    assert_eq!(column(&desk.trials(), "failure"), [reason]);
}
