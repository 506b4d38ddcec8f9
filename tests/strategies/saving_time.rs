//! Early stopping and time budgets, as they change a search.

use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use scot::{History, Measurement, Params, State, Strategy, Task, Trial, TunerBuilder};

use crate::support::{bowl, builder, lowest, square};

const STEPS: u64 = 30;

/// Trains until `budget` steps are spent. A trial's result is its lowest value.
fn train(
    builder: TunerBuilder,
    task: usize,
    budget: u64,
    mut curve: impl FnMut(&Params, f64) -> f64,
) -> Vec<Trial> {
    let (mut tuner, mut spent) = (builder.build(Task::new(format!("task {task}"))).unwrap(), 0);
    'trials: while spent < budget {
        let (trial, mut least) = (tuner.ask().unwrap().unwrap(), f64::INFINITY);
        for step in 1..=STEPS {
            let value = curve(trial.params(), step as f64);
            (least, spent) = (least.min(value), spent + 1);
            if tuner.step(trial.id(), step, value).unwrap() {
                continue 'trials;
            }
        }
        tuner.tell(trial.id(), least).unwrap();
    }
    tuner.trials().unwrap()
}

#[test]
fn stopping_finds_more_in_the_same_steps_on_noisy_curves_that_overfit() {
    let [stopping, whole] = [true, false].map(|stop_early| {
        let of_seed = |seed| {
            let mut rng = ChaCha8Rng::seed_from_u64(seed);
            let curve = |params: &Params, step: f64| {
                bowl(0, params) + 0.05 / step + 2e-4 * step + 0.002 * rng.random::<f64>()
            };
            let builder =
                builder(&square(), &History::in_memory()).seed(seed).stop_early(stop_early);
            let trials = train(builder, 0, 5 * STEPS, curve);
            let complete = trials.iter().filter(|trial| trial.state() == State::Complete);
            complete.map(|trial| bowl(0, trial.params())).fold(1.0, f64::min)
        };
        (0..40).map(of_seed).sum::<f64>()
    });
    assert!(stopping < 0.5 * whole, "{stopping} against {whole}");
}

#[test]
fn past_curves_teach_that_slow_starters_win() {
    // The better a setting ends, the worse it starts.
    let curve = |task| {
        move |params: &Params, step: f64| {
            let floor = bowl(task, params);
            floor + (2.0 - 2.0 * floor) * (-0.2 * step).exp()
        }
    };
    let past = History::in_memory();
    for task in 1..=6 {
        let random = builder(&square(), &past).strategy(Strategy::Random).seed(task as u64);
        train(random, task, 25 * STEPS, curve(task));
    }
    let random = || builder(&square(), &History::in_memory()).strategy(Strategy::Random);
    let whole = train(random(), 0, 20 * STEPS, curve(0));
    let taught = train(random().memory(&past).stop_early(true), 0, 20 * STEPS, curve(0));
    assert_eq!(lowest(&taught[..20]), lowest(&whole));
    assert!(taught.len() > 20);
}

#[test]
fn a_time_budget_starts_with_what_was_cheap_on_past_tasks() {
    let seconds = |params: &Params| (6.0 * params.float("y").unwrap()).exp();
    let spend = |builder: TunerBuilder, task: usize, trials: usize| {
        let mut tuner = builder.build(Task::new(format!("task {task}"))).unwrap();
        for _ in 0..trials {
            let trial = tuner.ask().unwrap().unwrap();
            let result = Measurement::new(bowl(task, trial.params()));
            tuner.report(trial.id(), result.with_seconds(seconds(trial.params()))).unwrap();
        }
        tuner.time_spent().unwrap()
    };
    let past = History::in_memory();
    for task in 1..=4 {
        spend(builder(&square(), &past).strategy(Strategy::Random).seed(task as u64), task, 25);
    }
    let with_past = || builder(&square(), &History::in_memory()).memory(&past);
    let thrifty = spend(with_past().time_budget(Duration::from_secs(1000)), 0, 3);
    assert!(thrifty < spend(with_past(), 0, 3) / 3, "{thrifty:?}");
}
