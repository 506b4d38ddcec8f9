//! A history outlives the space that it was made in.

use scot::{Direction, History, Param, Params, Space, Task, Tuner, Value};

use crate::support::*;

fn open(history: &History, task: &str, params: Vec<(&str, Param)>) -> Tuner {
    let builder = Tuner::builder(STUDY, Space::new(params).unwrap(), Direction::Minimize);
    builder.history(history).build(Task::new(task)).unwrap()
}

#[test]
fn past_trials_match_by_name_and_value() {
    let history = fresh();
    let results = (0..12_usize).map(|index| {
        let (x, kind) = ((index / 3 + 1) as f64 / 5.0, index % 3);
        (Params::new().with("x", x).with("kind", ["good", "fair", "poor"][kind]), kind as f64 + x)
    });
    history.add_task(STUDY, Direction::Minimize, Task::new("past"), results).unwrap();
    let x = || ("x", Param::float(0.1, 1.0));
    let kind = |values: &[&str]| ("kind", Param::choice(values.iter().copied()));
    let all = || kind(&["good", "fair", "poor"]);
    let changes = [
        (vec![("x", Param::float(-1.0, 2.0)), all()], 12),
        (vec![("x", Param::float(0.1, 1.0).log()), all()], 12),
        (vec![x(), all(), ("new", Param::int(1, 4))], 12),
        (vec![all()], 12),
        (vec![x(), kind(&["poor", "fair", "good"])], 12),
        (vec![x(), kind(&["poor", "unseen", "good", "fair"])], 12),
        (vec![x(), kind(&["fair", "good"])], 8),
    ];
    for (params, usable) in changes {
        let mut tuner = open(&history, "new", params);
        let recall = tuner.recall().unwrap();
        assert_eq!((recall.usable(), recall.total()), (usable, 12));
        let first = tuner.ask().unwrap().unwrap();
        assert_eq!(first.params().text("kind").unwrap(), "good", "{:?}", tuner.space());
        tuner.discard(first.id()).unwrap();
        history.delete(STUDY, Some("new")).unwrap();
    }
    let unrelated = open(&history, "new", vec![("z", Param::int(1, 4))]).recall().unwrap();
    assert_eq!((unrelated.usable(), unrelated.total(), unrelated.tasks()), (0, 12, 0));
}

#[test]
fn a_trial_outside_todays_range_informs_but_is_never_best() {
    let history = fresh();
    let wide = open(&history, "a", vec![("x", Param::float(0.0, 10.0))]);
    for x in [1.0, 3.0, 9.0] {
        wide.record(Params::new().with("x", x), -x).unwrap();
    }
    let mut narrow = open(&history, "a", vec![("x", Param::float(0.0, 5.0))]);
    assert_eq!(narrow.recall().unwrap().usable(), 3);
    assert_eq!(narrow.best().unwrap().unwrap().value(), Some(-3.0));
    assert_eq!(history.best(STUDY, "a").unwrap().unwrap().value(), Some(-3.0));
    let best = narrow.optimize(8, |params| Ok(-params.float("x")?)).unwrap().unwrap();
    assert!(settings(&narrow)[3..].iter().all(|params| params.float("x").unwrap() <= 5.0));
    assert!((-5.0..-3.0).contains(&best.value().unwrap()));
}

#[test]
fn an_abandoned_trial_outside_todays_range_is_not_run() {
    let history = fresh();
    open(&history, "a", vec![("x", Param::float(6.0, 10.0))]).ask().unwrap();
    let mut narrow = open(&history, "a", vec![("x", Param::float(0.0, 5.0))]);
    assert!(narrow.ask().unwrap().unwrap().params().float("x").unwrap() <= 5.0);
    assert_eq!(narrow.trials().unwrap().len(), 1);
}

#[test]
fn the_types_of_choices_survive_storage() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("history.db");
    let choices = [Value::Int(2), "2".into(), 2.0.into(), true.into(), "true".into(), Value::Null];
    let params = vec![("choice", Param::choice(choices.clone()))];
    open(&History::open(&path).unwrap(), "a", params).optimize(9, |_| Ok(0.5)).unwrap();

    let history = History::open_existing(&path).unwrap();
    let trials = history.trials(STUDY, "a").unwrap();
    assert_eq!(trials.len(), choices.len());
    assert!(
        choices
            .iter()
            .all(|choice| trials.iter().any(|t| t.params().get("choice") == Some(choice)))
    );
    let study = history.study(STUDY).unwrap();
    assert_eq!(study.space().unwrap().get("choice").unwrap().choices().unwrap(), choices);
}
