//! Runs that stop and go on.

use scot::{Direction, History, State, Stop, Task, Tuner};

use crate::support::*;

#[test]
fn a_resumed_run_gives_the_same_trials_as_one_run() {
    let folder = tempfile::tempdir().unwrap();
    let finish = |name: &str, budgets: &[usize]| {
        let path = folder.path().join(name);
        run(&mut tuner(&History::open(&path).unwrap(), "past"), 12);
        let runs = budgets.iter().map(|&budget| {
            let history = History::open(&path).unwrap();
            let mut tuner = builder(&history).budget(budget).build(Task::new("new")).unwrap();
            run(&mut tuner, 100);
            assert_eq!(tuner.stop(), Some(Stop::Budget));
            settings(&tuner)
        });
        runs.collect::<Vec<_>>().pop().unwrap()
    };
    let whole = finish("whole.db", &[10]);
    assert_eq!(whole.len(), 10);
    assert_eq!(finish("parts.db", &[5, 10, 10]), whole);
}

#[test]
fn a_dropped_tuners_trial_is_handed_out_again() {
    let history = fresh();
    let first = tuner(&history, "a").ask().unwrap().unwrap();
    let again = tuner(&history, "a").ask().unwrap().unwrap();
    assert_eq!((again.id(), again.number(), again.params()), (first.id(), 0, first.params()));
}

#[test]
fn a_tuner_that_follows_the_history_suggests_what_a_new_one_would() {
    let history = fresh();
    let mut follower = tuner(&history, "target");
    let mut other = tuner(&history, "other");
    let changes: [&dyn Fn(&mut Tuner); 5] = [
        &|other| run(other, 8),
        &|_| run(&mut tuner(&history, "third"), 6),
        &|other| drop(other.ask().unwrap()),
        &|other| {
            let trial = other.ask().unwrap().unwrap();
            other.amend(trial.id(), point(0.3, 0.61)).unwrap();
            other.tell(trial.id(), 0.0).unwrap();
        },
        &|_| history.delete(STUDY, Some("third")).unwrap(),
    ];
    for change in changes {
        run(&mut follower, 2);
        change(&mut other);
        let copy = fresh();
        for task in history.tasks(STUDY).unwrap() {
            let trials = history.trials(STUDY, task.name()).unwrap();
            let results =
                trials.iter().filter_map(|trial| Some((trial.params().clone(), trial.value()?)));
            copy.add_task(STUDY, Direction::Minimize, task.task().clone(), results).unwrap();
        }
        let mut newcomer = tuner(&copy, "target");
        assert_eq!(follower.recall().unwrap(), newcomer.recall().unwrap());
        assert_eq!(follower.neighbours().unwrap(), newcomer.neighbours().unwrap());
        run(&mut follower, 1);
        run(&mut newcomer, 1);
        assert_eq!(settings(&follower), settings(&newcomer));
    }
}

#[test]
fn failures_are_retried_only_while_nothing_has_worked() {
    let history = fresh();
    let mut broken = builder(&history).budget(3).build(Task::new("a")).unwrap();
    broken.optimize(2, |_| Err("no such program".into())).unwrap();
    let pending = broken.ask().unwrap().unwrap();
    assert_eq!(broken.retry_failures().unwrap(), 0);
    broken.fail(pending.id(), "no such program").unwrap();

    let before = settings(&broken);
    assert_eq!(broken.retry_failures().unwrap(), 3);
    run(&mut broken, 2);
    broken.optimize(9, |_| Ok(f64::NAN)).unwrap();
    assert_eq!(settings(&broken), before);
    assert_eq!(broken.retry_failures().unwrap(), 0);
    assert_eq!(history.task(STUDY, "a").unwrap().count(State::Complete), 2);
}

#[test]
fn changed_data_is_a_new_task_that_is_found_again() {
    let history = fresh();
    history
        .add_task(
            STUDY,
            Direction::Minimize,
            Task::new("wine"),
            [(point(0.1, 0.1), 1.0), (point(0.2, 0.2), 0.5)],
        )
        .unwrap();
    let open = |contents| {
        builder(&history)
            .build(Task::new("wine").with_fingerprint(contents).with_features([1.0]))
            .unwrap()
    };
    let names =
        ["may", "june", "july", "june", "may"].map(|month| open(month).task().name().to_owned());
    assert_eq!(names, ["wine", "wine@2", "wine@3", "wine@2", "wine@1"]);
    assert_eq!(history.task(STUDY, "wine").unwrap().task().features(), Some(&[1.0][..]));
    assert_eq!(open("may").trials().unwrap().len(), 2);
    assert_eq!(open("june").neighbours().unwrap()[0].task(), "wine@1");
}
