//! A history that is away while trials run, and workers that come back too late.

use std::fs;
use std::path::Path;
use std::time::Duration;

use rusqlite::Connection;
use scot::{ErrorKind, History, Measurement, State, Task, Trial, Tuner};

use crate::support::*;

/// Holds the write lock until it is dropped.
fn locked(path: &Path) -> Connection {
    let other = Connection::open(path).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    other
}

fn asked<const N: usize>(tuner: &mut Tuner) -> [scot::TrialId; N] {
    [(); N].map(|()| tuner.ask().unwrap().unwrap().id())
}

/// Makes every kind of change, and gives the trials that the tuner says have ended.
fn tell_all(
    tuner: &Tuner,
    [told, failed, released, abandoned, discarded]: [scot::TrialId; 5],
) -> Vec<Trial> {
    // More steps than one transaction delivers.
    for step in 0..600 {
        assert!(!tuner.step(told, step, if step == 1 { f64::NAN } else { 0.1 }).unwrap());
    }
    tuner.amend(told, point(0.25, 2.0)).unwrap();
    let result = Measurement::new(0.3).with_metrics([("size", 7.0), ("gone", f64::NAN)]);
    assert_refused(
        tuner.report(told, result.clone().with_seconds(-1.0)),
        ErrorKind::InvalidArgument,
        "seconds",
    );
    let ended = [tuner.report(told, result.with_seconds(2.0)), tuner.tell(failed, f64::INFINITY)];
    tuner.release(released).unwrap();
    tuner.abandon(abandoned, "it hung").unwrap();
    tuner.discard(discarded).unwrap();
    tuner.record(point(0.5, 0.5), 0.7).unwrap();
    ended.map(Result::unwrap).into()
}

fn gist(trials: &[Trial]) -> Vec<String> {
    let gist = |t: &Trial| {
        let result = (t.value(), t.failure(), t.metrics(), t.seconds(), t.curve());
        format!("{:?}", (t.id(), t.number(), t.state(), t.params(), result, t.is_last_attempt()))
    };
    trials.iter().map(gist).collect()
}

#[test]
fn every_change_waits_out_a_lock_and_is_stored_once_by_this_run_or_the_next() {
    let mut unhindered = tuner(&History::in_memory(), "a");
    let ids = asked(&mut unhindered);
    tell_all(&unhindered, ids);
    let expected = gist(&unhindered.trials().unwrap());

    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let mut own = tuner(&History::open(at("live.db")).unwrap(), "a");
    let ids = asked(&mut own);
    // What a kill would leave, but for the journal.
    for name in file_names(folder.path()).iter().filter(|name| !name.ends_with("-shm")) {
        fs::copy(at(name), at(&name.replace("live", "dead"))).unwrap();
    }
    let other = locked(&at("live.db"));
    let ended = tell_all(&own, ids);
    let journal = fs::read(at("live.db-pending")).unwrap();
    drop(other);
    let stored = own.trials().unwrap();
    assert_eq!((gist(&stored), &stored[..2]), (expected.clone(), &ended[..]));
    assert!(!at("live.db-pending").exists());

    // A crash may tear a line, or come between a delivery and the journal's removal.
    let torn = [&journal[..40], &journal[..]].concat();
    fs::write(at("dead.db-pending"), &torn).unwrap();
    let mut heir = tuner(&History::open(at("dead.db")).unwrap(), "a");
    assert_eq!(asked(&mut heir), [ids[2]]);
    fs::write(at("dead.db-pending"), &torn).unwrap();
    assert_eq!(gist(&heir.trials().unwrap()), expected);
    let [again, new] = asked(&mut heir);
    assert!(again == ids[3] && !ids.contains(&new));
}

#[test]
fn a_worker_that_comes_back_late_has_its_value_stored_with_its_own_curve() {
    let history = fresh();
    let expiring = builder(&history).expiry(Duration::from_micros(1));
    let (mut late, mut heir) = (expiring.build(Task::new("a")).unwrap(), tuner(&history, "a"));
    let [id] = asked(&mut late);
    late.step(id, 1, 1.0).unwrap();
    assert_eq!(asked(&mut heir), [id]);
    for step in 1..4 {
        heir.step(id, step, 20.0).unwrap();
    }
    assert!(!late.step(id, 2, 2.0).unwrap());
    assert_eq!(heir.trial(id).unwrap().curve()[1], (2, Some(20.0)));

    let trial = late.tell(id, 0.5).unwrap();
    assert_eq!(
        (trial.state(), trial.curve()),
        (State::Complete, &[(1, Some(1.0)), (2, Some(2.0))][..])
    );
    assert!(heir.step(id, 4, 20.0).unwrap());
    assert_eq!(heir.trial(id).unwrap(), trial);
}
