//! Runs that stop and go on.

use scot::{History, Stop, Task};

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
    let history = History::in_memory();
    let first = tuner(&history, "a").ask().unwrap().unwrap();
    let again = tuner(&history, "a").ask().unwrap().unwrap();
    assert_eq!((again.id(), again.number(), again.params()), (first.id(), 0, first.params()));
}
