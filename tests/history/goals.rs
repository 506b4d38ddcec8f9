//! Objectives and constraints, as they decide a task's best and its front.

use scot::{Constraint, ErrorKind, History, Measurement, Objective, State, Task, Trial, Tuner};

use crate::support::*;

fn objectives() -> [Objective; 2] {
    [Objective::minimize("error"), Objective::maximize("speed")]
}

fn bounded(history: &History, most: f64) -> Tuner {
    let builder = builder(history).constraints([Constraint::at_most("size", most)]);
    builder.objectives(objectives()).build(Task::new("a")).unwrap()
}

fn finish(tuner: &mut Tuner, [error, speed, size]: [f64; 3]) -> Trial {
    let id = tuner.ask().unwrap().unwrap().id();
    let metrics = [("size", size), ("speed", speed), ("error", error)];
    tuner.report(id, Measurement::from_metrics(metrics)).unwrap()
}

fn numbers(trials: Vec<Trial>) -> Vec<usize> {
    trials.iter().map(Trial::number).collect()
}

#[test]
fn the_best_and_the_front_are_feasible_and_follow_a_changed_bound() {
    let history = fresh();
    let mut tuner = bounded(&history, 10.0);
    for metrics in [[0.1, 9.0, 50.0], [0.2, 1.0, 8.0], [0.3, 5.0, 10.0], [0.4, 4.0, 6.0]] {
        finish(&mut tuner, metrics);
    }
    assert_eq!(history.best(STUDY, "a").unwrap().unwrap().value(), Some(0.2));
    assert_eq!(numbers(history.front(STUDY, "a").unwrap()), [1, 2]);
    assert_eq!(tuner.nearest_infeasible().unwrap(), None);

    assert_eq!(numbers(bounded(&history, 99.0).front().unwrap()), [0]);
    let strict = bounded(&history, 5.0);
    assert_eq!(strict.best().unwrap(), None);
    assert_eq!(strict.nearest_infeasible().unwrap().unwrap().number(), 3);
}

#[test]
fn a_metric_that_is_missing_or_not_finite_fails_its_trial_by_name() {
    let mut tuner = bounded(&fresh(), 10.0);
    let infinite = finish(&mut tuner, [0.1, f64::INFINITY, 1.0]);
    let id = tuner.ask().unwrap().unwrap().id();
    let lacking = tuner.report(id, Measurement::new(0.1).with_metric("speed", 1.0)).unwrap();
    for (trial, name) in [(infinite, "`speed`"), (lacking, "`size`")] {
        assert_eq!(trial.state(), State::Failed);
        assert!(trial.failure().unwrap().contains(name));
    }
}

#[test]
fn a_goal_that_makes_no_sense_is_refused() {
    for text in ["size<10", "<=3", "size=<3", "size<=nan", "1<=size<=3"] {
        assert_refused(text.parse::<Constraint>(), ErrorKind::InvalidArgument, "NAME<=NUMBER");
    }
    let unknown = builder(&fresh()).constraints(["size<=big".parse().unwrap()]);
    assert_refused(unknown.build(Task::new("a")), ErrorKind::InvalidArgument, "cannot be read");
    for (names, cause) in [(&["a", "a"][..], "twice"), (&["a", "b", "c", "d", "e"], "at most 4")] {
        let builder = builder(&fresh()).objectives(names.iter().copied().map(Objective::minimize));
        assert_refused(builder.build(Task::new("a")), ErrorKind::InvalidArgument, cause);
    }
}
