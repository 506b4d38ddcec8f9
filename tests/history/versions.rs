//! Versions of a task: what starts one, what does not, and what a new one begins with.

use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use scot::{
    ErrorKind, History, Measurement, Objective, Origin, Param, Params, Space, Stop, Strategy, Task,
    Trial, Tuner, TunerBuilder,
};

use crate::support::*;

fn names(history: &History) -> Vec<String> {
    history.tasks(STUDY).unwrap().iter().map(|task| task.name().to_owned()).collect()
}

fn best_value(history: &History, task: &str) -> f64 {
    history.best(STUDY, task).unwrap().unwrap().value().unwrap()
}

/// Uses up a budget of 10 on `acme`, and gives how many trials that took.
fn finish(builder: TunerBuilder, objective: impl Fn(&Params) -> f64) -> usize {
    let (mut tuner, mut runs) = (builder.budget(10).build(Task::new("acme")).unwrap(), 0);
    let counted = |params: &Params| {
        runs += 1;
        Ok(objective(params))
    };
    tuner.optimize(99, counted).unwrap();
    assert_eq!(tuner.warnings(), [""; 0]);
    runs
}

fn open(history: &History, experiment: &str) -> Tuner {
    builder(history).experiment(experiment).build(Task::new("acme")).unwrap()
}

fn ask(tuner: &mut Tuner) -> Trial {
    tuner.ask().unwrap().unwrap()
}

#[test]
fn a_known_change_starts_a_version_from_the_last_best() {
    let changes: [fn(TunerBuilder) -> TunerBuilder; 3] = [
        |builder| builder.fixed(Params::new().with("trees", 15)),
        |builder| builder.objectives([Objective::minimize("brier")]),
        |builder| builder.fixed(Params::new()),
    ];
    for change in changes {
        let history = fresh();
        (0..4).for_each(|other| run(&mut tuner(&history, &format!("other{other}")), 6));
        let usual = || {
            let builder = builder(&history).fixed(Params::new().with("trees", 400));
            builder.objectives([Objective::minimize("loss")])
        };
        finish(usual(), bowl);
        let last = history.best(STUDY, "acme").unwrap().unwrap();

        let mut tuner = change(usual()).build(Task::new("acme")).unwrap();
        assert!(matches!(&tuner.take_notes()[..], [note] if note.contains("`acme@2`")));
        let heaviest = tuner.neighbours().unwrap().remove(0);
        assert!(heaviest.task() == "acme@1" && heaviest.weight() > 0.49, "{heaviest:?}");
        let first = ask(&mut tuner);
        assert_eq!((first.number(), first.params()), (0, last.params()));
        tuner.tell(first.id(), 7.0).unwrap();
        assert_eq!(best_value(&history, "acme"), 7.0);
        assert_eq!(history.best(STUDY, "acme@1").unwrap(), Some(last));

        // Going back finds the first version finished, and makes it the newest again.
        assert_eq!(finish(usual(), bowl), 0);
        assert_eq!(history.task(STUDY, "acme").unwrap().name(), "acme@1");
    }
}

#[test]
fn a_result_under_another_name_starts_a_version() {
    let history = fresh();
    let mut tuner = tuner(&history, "acme");
    let trials = [(); 4].map(|()| ask(&mut tuner));
    for (trial, (name, value)) in
        trials.iter().zip([("acc", 0.1), ("f1", 0.6), ("f1", 0.5), ("acc", 0.2)])
    {
        tuner.report(trial.id(), Measurement::from_metrics([(name, value)])).unwrap();
    }
    let values =
        |task| Vec::from_iter(history.trials(STUDY, task).unwrap().iter().filter_map(Trial::value));
    assert_eq!((values("acme@1"), values("acme@2")), (vec![0.1, 0.2], vec![0.6, 0.5]));
}

#[test]
fn a_new_experiment_is_checked_once_and_splits_only_if_it_differs() {
    let history = fresh();
    let experiment = |id: &str| builder(&history).experiment(id);
    assert_eq!(finish(experiment("first"), bowl), 10);
    assert_eq!(finish(experiment("first"), bowl), 0);
    assert_eq!(finish(experiment("same"), bowl), 1);
    assert_eq!(finish(experiment("same"), bowl), 0);
    let rerun = history.trials(STUDY, "acme").unwrap().remove(10);
    assert_eq!((rerun.origin(), rerun.repeat(), names(&history).len()), (Origin::Rerun, 1, 1));

    // However slight a change is, results that repeat exactly show it.
    for (version, shift) in [(2, 5.0), (3, 5.0001)] {
        let last = history.best(STUDY, "acme").unwrap().unwrap();
        assert_eq!(finish(experiment(&shift.to_string()), |params| bowl(params) + shift), 10);
        let trials = history.trials(STUDY, &format!("acme@{version}")).unwrap();
        assert_eq!((trials[0].number(), trials[0].params()), (0, last.params()));
        assert!(trials.iter().all(|trial| trial.value() == Some(bowl(trial.params()) + shift)));
    }
}

#[test]
fn trials_beside_a_check_count_only_once_it_has_ended() {
    for shift in [0.0, -9.0] {
        let history = fresh();
        finish(builder(&history), bowl);
        let before = best_value(&history, "acme");
        let (mut tuner, mut colleague) = (open(&history, "new"), open(&history, "new"));
        let (rerun, beside, late) = (ask(&mut tuner), ask(&mut colleague), ask(&mut colleague));
        assert_eq!((rerun.origin(), beside.repeat()), (Origin::Rerun, 0));
        colleague.tell(beside.id(), -20.0).unwrap();
        colleague.step(late.id(), 1, 0.5).unwrap();
        assert_eq!((best_value(&history, "acme"), colleague.best().unwrap()), (before, None));

        tuner.tell(rerun.id(), before + shift).unwrap();
        assert_eq!(colleague.tell(late.id(), -10.0).unwrap().curve(), [(1, Some(0.5))]);
        assert_eq!(colleague.best().unwrap().unwrap().id(), beside.id());
        let (name, count) = if shift == 0.0 { ("acme", 13) } else { ("acme@2", 3) };
        assert_eq!((colleague.task().name(), tuner.trials().unwrap().len()), (name, count));
        assert_eq!(best_value(&history, "acme@1"), if shift == 0.0 { -20.0 } else { before });
    }
}

#[test]
fn two_checks_that_find_one_change_share_a_version() {
    let history = fresh();
    finish(builder(&history), bowl);
    let mut tuners = ["one", "two"].map(|id| open(&history, id));
    let reruns = tuners.each_mut().map(ask);
    for (tuner, rerun) in tuners.iter().zip(reruns) {
        assert_eq!(tuner.tell(rerun.id(), 9.0).unwrap().origin(), Origin::Rerun);
    }
    assert_eq!(names(&history), ["acme@1", "acme@2"]);
}

#[test]
fn a_used_up_budget_waits_for_the_check() {
    let history = fresh();
    finish(builder(&history), bowl);
    let mut tuner = builder(&history).command("new").budget(10).build(Task::new("acme")).unwrap();
    let rerun = ask(&mut tuner);
    assert_eq!((tuner.ask().unwrap(), tuner.stop()), (None, Some(Stop::Checking)));
    tuner.tell(rerun.id(), 9.0).unwrap();
    assert_eq!(ask(&mut tuner).number(), 1);
}

#[test]
fn a_rerun_that_is_never_told_is_run_again() {
    let history = fresh();
    finish(builder(&history), bowl);
    let mut tuner = open(&history, "new");
    ask(&mut tuner);
    tuner.optimize(6, |params| Ok(bowl(params) + 9.0)).unwrap();
    assert!(best_value(&history, "acme") >= 9.0);
}

#[test]
fn a_broken_program_splits_nothing_and_costs_no_budget() {
    let history = fresh();
    builder(&history)
        .command("good")
        .build(Task::new("acme"))
        .map(|mut own| run(&mut own, 6))
        .unwrap();
    assert_eq!(finish(builder(&history).command("typo"), |_| f64::NAN), 4);
    assert_eq!(finish(builder(&history).command("mended"), bowl), 4);
    assert_eq!(names(&history), ["acme"]);

    // If only the best setting fails, it is no longer the best.
    let best = history.best(STUDY, "acme").unwrap().unwrap();
    let picky = |params: &Params| if params == best.params() { f64::NAN } else { bowl(params) };
    finish(builder(&history).command("picky"), picky);
    assert_ne!(history.best(STUDY, "acme").unwrap().unwrap().params(), best.params());
}

#[test]
fn results_that_cannot_be_checked_are_left_behind() {
    let history = fresh();
    finish(builder(&history), bowl);
    let other = Space::new([("x", Param::float(2.0, 3.0)), ("y", Param::float(0.0, 1.0))]).unwrap();
    let builder = Tuner::builder(STUDY, other, scot::Direction::Minimize).history(&history);
    assert_eq!(finish(builder.command("new"), bowl), 10);
    assert_eq!(names(&history), ["acme@1", "acme@2"]);
}

#[test]
fn a_deleted_trial_is_forgotten_by_every_tuner() {
    let history = fresh();
    let (mut own, later) = (tuner(&history, "acme"), tuner(&history, "globex"));
    run(&mut own, 5);
    let wrong = own.record(point(1.0, 1.0), -5.0).unwrap();
    assert_eq!(
        (own.best().unwrap().unwrap().id(), later.recall().unwrap().total()),
        (wrong.id(), 6)
    );
    history.delete_trial(STUDY, "acme", wrong.number()).unwrap();
    assert!(
        own.best().unwrap().unwrap().value() > Some(0.0) && later.recall().unwrap().total() == 5
    );
    assert_refused(history.delete_trial(STUDY, "acme", 5), ErrorKind::NotFound, "no trial 5");
}

#[test]
fn interrupted_training_is_charged() {
    let time = Duration::from_millis(30);
    let mut tuner = builder(&fresh()).time_budget(time).build(Task::new("acme")).unwrap();
    let trial = ask(&mut tuner);
    std::thread::sleep(time);
    tuner.release(trial.id()).unwrap();
    assert!(tuner.time_spent().unwrap() >= time);
    assert_eq!((tuner.ask().unwrap(), tuner.stop()), (None, Some(Stop::Time)));
}

#[test]
fn the_pause_after_a_lost_trial_is_not_charged() {
    let builder = builder(&fresh()).detached(true).expiry(Duration::from_micros(1));
    let mut tuner = builder.build(Task::new("acme")).unwrap();
    for _ in 0..4 {
        ask(&mut tuner);
        std::thread::sleep(Duration::from_millis(2));
    }
    assert!(tuner.trials().unwrap()[0].failure().is_some());
    assert_eq!(tuner.time_spent().unwrap(), Duration::ZERO);
}

/// The share of tasks that a second experiment splits, and the mean number of its reruns.
fn split_rate(trials: usize, noise: fn(&mut ChaCha8Rng, f64) -> f64, shift: f64) -> (f64, f64) {
    const TASKS: u64 = 100;
    let (mut splits, mut reruns) = (0, 0);
    for seed in 0..TASKS {
        let (history, mut rng) = (History::in_memory(), ChaCha8Rng::seed_from_u64(seed));
        let open = |id: &str| {
            let builder = builder(&history).strategy(Strategy::Random).seed(seed).budget(trials);
            builder.experiment(id).build(Task::new("acme")).unwrap()
        };
        open("first").optimize(trials, |params| Ok(noise(&mut rng, bowl(params)))).unwrap();
        let mut second = open("second");
        while let Some(rerun) = second.ask().unwrap().filter(|one| one.origin() == Origin::Rerun) {
            second.tell(rerun.id(), noise(&mut rng, bowl(rerun.params()) + shift)).unwrap();
            reruns += 1;
        }
        splits += names(&history).len() - 1;
    }
    (splits as f64 / TASKS as f64, f64::from(reruns) / TASKS as f64)
}

/// `--nocapture` prints the table of docs/versions.md.
#[test]
fn noise_rarely_splits_a_task_and_does_not_hide_a_change() {
    fn normal(rng: &mut ChaCha8Rng) -> f64 {
        (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0
    }
    type Noise = fn(&mut ChaCha8Rng, f64) -> f64;
    let noises: [(&str, Noise, f64); 5] = [
        ("slight", |rng, loss| loss + 0.002 * normal(rng), 0.002),
        ("moderate", |rng, loss| loss + 0.03 * normal(rng), 0.03),
        ("swamping", |rng, loss| loss + normal(rng), 1.0),
        ("skewed", |rng, loss| loss + 0.03 * normal(rng).exp(), 0.065),
        ("in steps", |rng, loss| (100.0 * loss + 2.0 * normal(rng)).round(), 0.02),
    ];
    for (name, noise, deviation) in noises {
        for trials in [10, 30] {
            let ((needless, reruns), (found, _)) =
                (split_rate(trials, noise, 0.0), split_rate(trials, noise, 20.0 * deviation));
            println!(
                "{name}, {trials} trials: {needless} split in {reruns} reruns; {found} of changes found"
            );
            assert!(needless < 0.1 && found > 0.85, "{name}, {trials} trials: {needless}, {found}");
        }
    }
}
