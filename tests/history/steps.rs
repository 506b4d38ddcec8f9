//! Curves, stopped trials and time budgets, as they are stored.

use std::time::Duration;

use scot::{ErrorKind, Measurement, State, Stop, Task, TrialId, Tuner};

use crate::support::*;

fn ask(tuner: &mut Tuner) -> TrialId {
    tuner.ask().unwrap().unwrap().id()
}

/// Reports `floor + 1/step` until it is told to stop, and gives the last step.
fn train(tuner: &Tuner, id: TrialId, floor: f64, steps: u64) -> u64 {
    let stopped =
        (1..=steps).find(|&step| tuner.step(id, step, floor + 1.0 / step as f64).unwrap());
    stopped.unwrap_or_else(|| tuner.tell(id, floor + 1.0 / steps as f64).map(|_| steps).unwrap())
}

#[test]
fn steps_may_repeat_skip_go_back_and_be_nan() {
    let mut tuner = tuner(&fresh(), "a");
    let id = ask(&mut tuner);
    for (step, value) in [(0, 0.9), (5, 0.7), (5, 0.6), (9, f64::NAN), (2, 0.8)] {
        assert!(!tuner.step(id, step, value).unwrap());
    }
    let curve = [(0, Some(0.9)), (2, Some(0.8)), (5, Some(0.6)), (9, None)];
    assert_eq!(tuner.trial(id).unwrap().curve(), curve);
    let trial = tuner.tell(id, 0.5).unwrap();
    assert_eq!((trial.curve(), trial.step()), (&curve[..], Some(9)));
    assert!(tuner.step(id, 10, 0.1).is_err());
}

#[test]
fn a_stopped_trial_has_no_value_and_is_never_the_best() {
    let mut tuner = tuner(&fresh(), "a");
    let id = ask(&mut tuner);
    tuner.step(id, 1, -100.0).unwrap();
    let trial = tuner.report(id, Measurement::stopped()).unwrap();
    assert_eq!((trial.state(), trial.value(), trial.failure()), (State::Stopped, None, None));
    assert_eq!(tuner.best().unwrap(), None);
    assert!(tuner.tell(id, 0.0).is_err());
}

#[test]
fn only_a_laggard_is_stopped_and_only_on_request() {
    for stop_early in [false, true] {
        let mut tuner = builder(&fresh()).stop_early(stop_early).build(Task::new("a")).unwrap();
        let lengths = [1.0, 5.0, 0.5].map(|floor| {
            let id = ask(&mut tuner);
            train(&tuner, id, floor, 40)
        });
        assert_eq!([lengths[0], lengths[2]], [40, 40]);
        assert_eq!(lengths[1] < 10, stop_early, "{lengths:?}");
    }
}

#[test]
fn a_running_trial_leads_the_others_and_nan_stops_one() {
    let mut tuner = builder(&fresh()).stop_early(true).steps(40).build(Task::new("a")).unwrap();
    let [ahead, behind, broken] = [(); 3].map(|()| ask(&mut tuner));
    assert!(!(1..30).any(|step| tuner.step(ahead, step, 1.0 / step as f64).unwrap()));
    assert!(train(&tuner, behind, 5.0, 40) < 10);
    assert!(train(&tuner, broken, f64::NAN, 40) <= 3);
}

#[test]
fn a_detached_trial_is_stopped_through_the_history() {
    let history = fresh();
    let open = || builder(&history).detached(true).stop_early(true).build(Task::new("a")).unwrap();
    train(&open(), ask(&mut open()), 0.0, 40);
    let id = ask(&mut open());
    assert!((1..10).any(|step| history.step(id, step, 5.0).unwrap()));
    assert_eq!(history.trial(id).unwrap().state(), State::Stopped);
    assert_refused(history.step(TrialId::from(99), 1, 0.0), ErrorKind::NotFound, "99");
}

#[test]
fn a_time_budget_holds_over_runs_and_starts_nothing_that_would_overrun_it() {
    let history = fresh();
    let open = || builder(&history).time_budget(Duration::from_secs(100)).build(Task::new("a"));
    for trials in [3, 1000] {
        let mut tuner = open().unwrap();
        for _ in 0..trials {
            let Some(trial) = tuner.ask().unwrap() else { break };
            let result = Measurement::new(bowl(trial.params())).with_seconds(12.0);
            tuner.report(trial.id(), result).unwrap();
        }
    }
    let mut tuner = open().unwrap();
    assert_eq!((tuner.ask().unwrap(), tuner.stop()), (None, Some(Stop::Time)));
    assert_eq!(tuner.time_spent().unwrap(), Duration::from_secs(96));
}
