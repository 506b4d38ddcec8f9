//! Several workers on one history file. Each has a connection and a lock of its own, as a process does.

use std::collections::HashSet;
use std::sync::Barrier;

use scot::{Direction, History, Param, Space, State, Strategy, Task, Tuner};

use crate::support::*;

#[test]
fn eight_workers_with_one_seed_create_the_file_and_share_an_exact_budget() {
    let folder = tempfile::tempdir().unwrap();
    let (path, start) = (folder.path().join("history.db"), Barrier::new(8));
    // A grid makes every worker want the same setting next.
    let space = Space::new([("x", Param::int(1, 15)), ("y", Param::int(1, 15))]).unwrap();
    let work = || {
        start.wait();
        let builder = Tuner::builder(STUDY, space.clone(), Direction::Minimize);
        let builder = builder.history(&History::open(&path).unwrap()).strategy(Strategy::Grid);
        run(&mut builder.budget(200).build(Task::new("a")).unwrap(), 1000);
    };
    std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(work))));

    let trials = History::open_existing(&path).unwrap().trials(STUDY, "a").unwrap();
    assert!(trials.iter().map(|trial| trial.number()).eq(0..200));
    assert!(trials.iter().all(|trial| trial.state() == State::Complete));
    assert_eq!(trials.iter().map(|t| t.params().to_string()).collect::<HashSet<_>>().len(), 200);
    assert!(file_names(folder.path()).iter().all(|name| !name.contains("worker")));
}

#[test]
fn only_a_dead_workers_trial_is_taken() {
    let folder = tempfile::tempdir().unwrap();
    let open = |name: &str| History::open(folder.path().join(name)).unwrap();
    let mut alive = tuner(&open("live.db"), "a");
    let held = alive.ask().unwrap().unwrap();
    let detached =
        builder(&open("live.db")).detached(true).build(Task::new("a")).unwrap().ask().unwrap();
    let mut rival = builder(&open("live.db")).budget(2).build(Task::new("a")).unwrap();
    assert_eq!(rival.ask().unwrap(), None);

    // A copy has the same files that a killed process leaves: the lock is there, but not held.
    for name in file_names(folder.path()).iter().filter(|name| !name.ends_with("-shm")) {
        std::fs::copy(folder.path().join(name), folder.path().join(name.replace("live", "dead")))
            .unwrap();
    }
    let mut heir = builder(&open("dead.db")).budget(2).build(Task::new("a")).unwrap();
    let again = heir.ask().unwrap().unwrap();
    assert_eq!((again.id(), again.number(), again.params()), (held.id(), 0, held.params()));
    assert_eq!(heir.ask().unwrap(), None);
    heir.tell(detached.unwrap().id(), 0.5).unwrap();
    drop(heir);
    assert!(file_names(folder.path()).iter().all(|name| !name.starts_with("dead.db-")));

    alive.release(held.id()).unwrap();
    assert_eq!(rival.ask().unwrap().unwrap().id(), held.id());
    drop(alive);
    assert_eq!(
        builder(&open("live.db")).budget(2).build(Task::new("a")).unwrap().ask().unwrap(),
        None
    );
}

#[test]
fn a_reader_does_not_hold_up_the_writer() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("history.db");
    let mut writer = tuner(&History::open(&path).unwrap(), "a");
    run(&mut writer, 2);
    let reader = rusqlite::Connection::open(&path).unwrap();
    reader.execute_batch("BEGIN").unwrap();
    let seen = || reader.query_row("SELECT count(*) FROM trials", [], |row| row.get::<_, i64>(0));
    assert_eq!(seen(), Ok(2));
    run(&mut writer, 3);
    assert_eq!(seen(), Ok(2));
    assert_eq!(History::open_existing(&path).unwrap().trials(STUDY, "a").unwrap().len(), 5);
}
