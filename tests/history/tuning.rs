//! Asking, telling, and what is refused.

use scot::{Direction, ErrorKind, Origin, Param, Params, Space, State, Stop, Task, Tuner};

use crate::support::*;

#[test]
fn tuners_and_histories_may_cross_threads() {
    fn shareable<T: Send + Sync>(value: T) -> T {
        value
    }
    let history = shareable(fresh());
    let mut tuner = shareable(tuner(&history, "a"));
    std::thread::spawn(move || run(&mut tuner, 1)).join().unwrap();
    assert_eq!(history.trials(STUDY, "a").unwrap().len(), 1);
}

#[test]
fn values_that_are_not_finite_fail_their_trials() {
    let mut tuner = tuner(&fresh(), "a");
    let mut values = [f64::NAN, f64::NEG_INFINITY, 0.4, f64::INFINITY].into_iter();
    let best = tuner.optimize(4, |_| Ok(values.next().unwrap())).unwrap().unwrap();
    assert_eq!((best.number(), best.value()), (2, Some(0.4)));
    let trials = tuner.trials().unwrap();
    let reasons: Vec<_> = trials.iter().filter_map(|trial| trial.failure()).collect();
    assert_eq!(reasons, ["the result was NaN", "the result was -inf", "the result was inf"]);
}

#[test]
fn a_small_space_is_used_up() {
    let space = Space::new([("a", Param::int(1, 3)), ("b", Param::choice([true, false]))]).unwrap();
    let mut tuner = Tuner::builder("small", space, Direction::Maximize)
        .budget(20)
        .build(Task::new("a"))
        .unwrap();
    let best = tuner.optimize(20, |params| Ok(params.float("a")?)).unwrap().unwrap();
    assert_eq!((tuner.trials().unwrap().len(), tuner.stop()), (6, Some(Stop::Exhausted)));
    assert_eq!(best.value(), Some(3.0));
}

#[test]
fn the_other_direction_is_refused() {
    let history = fresh();
    run(&mut tuner(&history, "a"), 1);
    let reopened = || Tuner::builder(STUDY, plane(), Direction::Maximize);
    assert_refused(
        reopened().history(&history).build(Task::new("b")),
        ErrorKind::Conflict,
        "minimize",
    );
    assert_refused(
        reopened().memory(&history).build(Task::new("b")),
        ErrorKind::Conflict,
        "minimize",
    );
    assert_eq!(history.tasks(STUDY).unwrap().len(), 1);
}

#[test]
fn best_comes_from_this_task_alone() {
    let history = fresh();
    tuner(&history, "easy").record(point(0.1, 0.1), -100.0).unwrap();
    let hard = tuner(&history, "hard");
    assert_eq!(hard.best().unwrap(), None);
    let first = hard.record(point(0.2, 0.2), 0.7).unwrap();
    hard.record(point(0.2, 0.2), 0.8).unwrap();
    hard.record(point(0.9, 0.9), 0.7).unwrap();
    assert_eq!(hard.best().unwrap(), Some(first.clone()));
    assert_eq!(history.best(STUDY, "hard").unwrap(), Some(first));
    assert_eq!(hard.trials().unwrap().len(), 3);
}

#[test]
fn wrong_requests_change_nothing() {
    let history = fresh();
    let (mut own, mut other) = (tuner(&history, "own"), tuner(&history, "other"));
    let told = own.ask().unwrap().unwrap().id();
    own.tell(told, 0.5).unwrap();
    let foreign = other.ask().unwrap().unwrap().id();
    let before = (own.trials().unwrap(), other.trials().unwrap());

    assert_refused(own.tell(told, 0.1), ErrorKind::Conflict, "already has the value 0.5");
    assert_refused(own.fail(told, "late"), ErrorKind::Conflict, "already");
    assert_refused(own.discard(told), ErrorKind::Conflict, "already");
    assert_refused(own.release(told), ErrorKind::Conflict, "already");
    assert_refused(own.tell(99.into(), 0.1), ErrorKind::NotFound, "99");
    assert_refused(own.tell(foreign, 0.1), ErrorKind::NotFound, "another task");
    assert_refused(own.enqueue(Params::new().with("z", 0.5)), ErrorKind::InvalidArgument, "`z`");
    assert_refused(own.enqueue(point(2.0, 0.0)), ErrorKind::InvalidArgument, "`x`");
    assert_refused(
        own.record(Params::new().with("x", 0.5), 1.0),
        ErrorKind::InvalidArgument,
        "`y`",
    );
    assert_refused(own.adopt(point(f64::NAN, 0.0), Ok(1.0)), ErrorKind::InvalidArgument, "`x`");
    assert_refused(
        builder(&history).build_all([Task::new("new"), Task::new(" ")]),
        ErrorKind::InvalidArgument,
        "no name",
    );

    assert_eq!((own.trials().unwrap(), other.trials().unwrap()), before);
    assert_eq!(history.tasks(STUDY).unwrap().len(), 2);
    assert_ne!(own.ask().unwrap().unwrap().origin(), Origin::User);
}

#[test]
fn enqueued_settings_come_first_and_are_completed() {
    let space = Space::new([
        ("kernel", Param::choice(["linear", "rbf"])),
        ("c", Param::float(0.1, 10.0)),
        ("gamma", Param::float(0.1, 10.0).when("kernel", ["rbf"])),
    ])
    .unwrap();
    let history = fresh();
    let open = || {
        Tuner::builder("svm", space.clone(), Direction::Minimize)
            .history(&history)
            .build(Task::new("a"))
            .unwrap()
    };
    let whole = Params::new().with("kernel", "linear").with("c", 1.0);
    open().enqueue(whole.clone()).unwrap();
    open().enqueue(Params::new().with("gamma", 2)).unwrap();
    assert_refused(
        open().enqueue(whole.clone().with("gamma", 2.0)),
        ErrorKind::InvalidArgument,
        "inactive",
    );

    let mut tuner = open();
    let [first, second, third] = [(); 3].map(|()| tuner.ask().unwrap().unwrap());
    assert_eq!((first.params(), first.origin()), (&whole, Origin::User));
    assert_eq!(&space.check(second.params()).unwrap(), second.params());
    assert_eq!(second.params().float("gamma").unwrap(), 2.0);
    assert_ne!(third.origin(), Origin::User);
}

#[test]
fn another_tuner_can_amend_adopt_and_discard() {
    let mut tuner = builder(&fresh()).budget(3).build(Task::new("a")).unwrap();
    let amended = tuner.ask().unwrap().unwrap().id();
    tuner.amend(amended, point(0.25, 0.5)).unwrap();
    tuner.tell(amended, 1.0).unwrap();
    let adopted = tuner.adopt(point(7.0, 0.5).with("extra", "yes"), Err("crashed".into())).unwrap();
    let discarded = tuner.ask().unwrap().unwrap();
    assert_eq!(tuner.ask().unwrap(), None);
    tuner.discard(discarded.id()).unwrap();

    let next = tuner.ask().unwrap().unwrap();
    assert!(next.id() > discarded.id() && next.number() > discarded.number());
    assert_refused(tuner.trial(discarded.id()), ErrorKind::NotFound, "no trial");
    assert_eq!(tuner.best().unwrap().unwrap().params(), &point(0.25, 0.5));
    assert_eq!(tuner.trial(adopted.id()).unwrap(), adopted);
    assert_eq!(adopted.state(), State::Failed);
}

#[test]
fn tasks_tuned_in_turn_see_each_other() {
    let mut tuners = builder(&fresh()).build_all(["a", "b"].map(Task::new)).unwrap();
    for _ in 0..4 {
        tuners.iter_mut().for_each(|tuner| run(tuner, 1));
    }
    for (tuner, other) in tuners.iter().zip(["b", "a"]) {
        let stored = tuner.history().task(STUDY, tuner.task().name()).unwrap();
        assert_eq!(stored.neighbours()[0].task(), other);
        assert_eq!(tuner.recall().unwrap().total(), 8);
    }
}

#[test]
fn a_memory_is_read_but_for_the_target_and_never_written() {
    let memory = fresh();
    run(&mut tuner(&memory, "target"), 3);
    run(&mut tuner(&memory, "remembered"), 6);
    let before = memory.tasks(STUDY).unwrap();
    let mut tuner = builder(&fresh()).memory(&memory).build(Task::new("target")).unwrap();
    assert_eq!((tuner.recall().unwrap().tasks(), tuner.recall().unwrap().total()), (1, 6));
    assert_eq!(tuner.ask().unwrap().unwrap().origin(), Origin::WarmStart);
    assert_eq!(memory.tasks(STUDY).unwrap(), before);
}

#[test]
fn a_task_past_the_limit_is_refused_whole() {
    let history = fresh();
    let results = (0..100_001).map(|_| (Params::new(), 0.0));
    assert_refused(
        history.add_task(STUDY, Direction::Minimize, Task::new("a"), results),
        ErrorKind::TooLarge,
        "100000",
    );
    assert_eq!(history.studies().unwrap(), []);
}

#[test]
fn ids_are_not_reused_after_a_deletion() {
    let history = fresh();
    let mut doomed = tuner(&history, "a");
    let old = doomed.ask().unwrap().unwrap().id();
    history.delete(STUDY, None).unwrap();
    assert!(tuner(&history, "a").ask().unwrap().unwrap().id() > old);
    assert_refused(doomed.tell(old, 0.1), ErrorKind::NotFound, "no trial");
    assert_refused(doomed.ask(), ErrorKind::NotFound, "deleted");
}
