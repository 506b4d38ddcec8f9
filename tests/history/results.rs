//! Whole results, and trials whose runs end without one.

use std::time::Duration;

use scot::{Direction, ErrorKind, Measurement, Param, Space, State, Task, Tuner};

use crate::support::*;

#[test]
fn metrics_step_and_training_time_are_stored() {
    let history = fresh();
    let id = builder(&history)
        .detached(true)
        .build(Task::new("a"))
        .unwrap()
        .ask()
        .unwrap()
        .unwrap()
        .id();
    for wrong in [
        Measurement::new(0.5).with_seconds(-1.0),
        Measurement::new(0.5).with_seconds(f64::NAN),
        Measurement::new(0.5).with_step(u64::MAX),
        Measurement::new(0.5).with_metric(" ", 1.0),
    ] {
        assert_eq!(history.report(id, wrong).unwrap_err().kind(), ErrorKind::InvalidArgument);
    }
    let result = Measurement::from_metrics([("loss", 0.5), ("bytes", 8.0), ("norm", f64::NAN)]);
    let trial = history.report(id, result.with_step(7).with_seconds(3600.0)).unwrap();
    assert_eq!(history.trial(id).unwrap(), trial);
    assert_eq!((trial.value(), trial.step(), trial.seconds()), (Some(0.5), Some(7), Some(3600.0)));
    assert_eq!(*trial.metrics(), [("loss".into(), 0.5), ("bytes".into(), 8.0)].into());
}

#[test]
fn only_a_measured_time_is_a_training_time() {
    let mut tuner = tuner(&fresh(), "a");
    let id = tuner.ask().unwrap().unwrap().id();
    assert_eq!(tuner.tell(id, 0.5).unwrap().seconds(), None);
    run(&mut tuner, 1);
    assert!(tuner.trials().unwrap()[1].seconds().is_some());
}

#[test]
fn the_third_expiry_fails_a_trial_and_a_release_counts_for_nothing() {
    let history = fresh();
    let open =
        |expiry| builder(&history).detached(true).expiry(expiry).build(Task::new("a")).unwrap();
    let (mut patient, mut hasty) = (open(Duration::MAX), open(Duration::ZERO));
    let id = patient.ask().unwrap().unwrap().id();
    for _ in 0..5 {
        history.release(id).unwrap();
        assert_eq!(patient.ask().unwrap().unwrap().id(), id);
    }
    assert_ne!(open(Duration::from_secs(3600)).ask().unwrap().unwrap().id(), id);

    history.release(id).unwrap();
    let asked = [(); 4].map(|()| hasty.ask().unwrap().unwrap());
    assert_eq!(asked.each_ref().map(|trial| trial.id() == id), [true, true, true, false]);
    assert_eq!(asked.each_ref().map(|trial| trial.is_last_attempt()), [false, false, true, false]);
    assert!(history.trial(id).unwrap().failure().unwrap().contains("3 attempts"));
    assert_eq!(history.tell(asked[3].id(), 0.5).unwrap().value(), Some(0.5));
}

#[test]
fn a_setting_that_always_panics_is_given_up() {
    let history = fresh();
    for _ in 0..3 {
        let mut tuner = tuner(&history, "a");
        assert!(
            std::thread::spawn(move || tuner.optimize(1, |_| panic!("expected"))).join().is_err()
        );
    }
    let mut tuner = tuner(&history, "a");
    assert_eq!(tuner.retry_failures().unwrap(), 0);
    assert_eq!(tuner.ask().unwrap().unwrap().number(), 1);
    assert_eq!(tuner.trials().unwrap()[0].state(), State::Failed);
}

#[test]
fn a_loop_goes_on_when_somebody_else_ends_its_trial() {
    let history = fresh();
    let mut tuner = tuner(&history, "a");
    let best = tuner.optimize(2, |_| {
        if let [first] = &history.trials(STUDY, "a")?[..] {
            history.fail(first.id(), "by hand")?;
        }
        Ok(0.5)
    });
    assert_eq!(best.unwrap().unwrap().number(), 1);
    assert!(tuner.warnings()[0].contains("not stored"));
}

#[test]
fn a_reopened_failure_that_leaves_the_space_keeps_its_record() {
    let history = fresh();
    let mut broken = tuner(&history, "a");
    broken.optimize(3, |_| Err("broken".into())).unwrap();
    let failures = broken.trials().unwrap();
    assert_eq!(broken.retry_failures().unwrap(), 3);

    let space = Space::new([("x", Param::float(2.0, 3.0)), ("y", Param::float(0.0, 1.0))]).unwrap();
    let builder = Tuner::builder(STUDY, space, Direction::Minimize).history(&history);
    let mut moved = builder.budget(4).build(Task::new("a")).unwrap();
    run(&mut moved, 9);
    let trials = moved.trials().unwrap();
    assert_eq!((&trials[..3], trials.len()), (&failures[..], 4));
}

#[test]
fn a_budget_past_the_limit_is_met_as_far_as_it_can_be() {
    let history = scot::History::in_memory();
    let results = (0..99_999).map(|_| (scot::Params::new(), 0.0));
    history.add_task(STUDY, Direction::Minimize, Task::new("a"), results).unwrap();
    let builder = builder(&history).strategy(scot::Strategy::Random).budget(100_001);
    let mut tuner = builder.build(Task::new("a")).unwrap();
    assert!(tuner.warnings()[0].contains("at most 100000"));
    run(&mut tuner, 5);
    assert_eq!(tuner.stop(), Some(scot::Stop::Budget));
    assert_eq!(history.task(STUDY, "a").unwrap().total(), 100_000);
}
