//! Stopping must earn the right to stop.

use scot::{History, Measurement, Objective, Params, State, Task, Trial, Tuner, TunerBuilder};

use crate::support::{builder, cube, distance, lowest};

const STEPS: u64 = 20;

fn loss(params: &Params) -> f64 {
    distance(params, &[0.3, 0.7, 0.4, 0.8])
}

fn stopping() -> TunerBuilder {
    builder(&cube(4), &History::in_memory()).stop_early(true)
}

/// `curve` is given a trial's loss and a step.
fn train(tuner: &mut Tuner, trials: usize, curve: impl Fn(f64, f64) -> f64) -> Vec<Trial> {
    for _ in 0..trials {
        let trial = tuner.ask().unwrap().unwrap();
        let (id, params) = (trial.id(), trial.params());
        if !(1..=STEPS).any(|step| tuner.step(id, step, curve(loss(params), step as f64)).unwrap())
        {
            let latency = params.float("x0").unwrap() + params.float("x1").unwrap();
            tuner
                .report(id, Measurement::new(loss(params)).with_metric("latency", latency))
                .unwrap();
        }
    }
    tuner.trials().unwrap()
}

fn search(builder: TunerBuilder, curve: impl Fn(f64, f64) -> f64) -> Vec<Trial> {
    train(&mut builder.build(Task::new("t")).unwrap(), 40, curve)
}

fn honest(loss: f64, step: f64) -> f64 {
    loss + 1.0 / step - 1.0 / STEPS as f64
}

fn stopped(trials: &[Trial]) -> usize {
    trials.iter().filter(|trial| trial.state() == State::Stopped).count()
}

#[test]
fn a_difference_within_the_noise_stops_nothing() {
    for builder in [stopping(), stopping().steps(30)] {
        let mut tuner = builder.build(Task::new("t")).unwrap();
        let ids: Vec<_> = (0..8).map(|_| tuner.ask().unwrap().unwrap().id()).collect();
        for step in 1..=30 {
            for (place, &id) in (0..).zip(&ids) {
                let value = 2.3 / f64::from(step).sqrt() + 1e-4 * f64::from(place);
                assert!(!tuner.step(id, step as u64, value).unwrap());
            }
        }
    }
}

#[test]
fn steps_count_only_as_far_as_they_predict_results() {
    let curves: [fn(f64, f64) -> f64; 4] = [
        honest,
        |loss, step| 1.0 - honest(loss, step),
        |loss, step| 1.0 / (1.0 + 9.0 * loss) + 1.0 / step,
        |loss, step| if step < 5.0 { f64::NAN } else { honest(loss, step) },
    ];
    for (index, curve) in curves.into_iter().enumerate() {
        for seed in 0..3 {
            let trials = search(stopping().seed(seed), curve);
            assert!(
                lowest(&trials) < 0.005,
                "curve {index}: {}; random search has 0.08",
                lowest(&trials)
            );
            assert!(index > 0 || stopped(&trials) > 0);
        }
    }
}

#[test]
fn a_first_trial_that_is_broken_or_flat_is_stopped() {
    let mut tuner = stopping().build(Task::new("t")).unwrap();
    assert_eq!(stopped(&train(&mut tuner, 1, |_, _| f64::NAN)), 1);
    let [flat, falling] = [(); 2].map(|()| tuner.ask().unwrap().unwrap().id());
    let stops = |step| {
        tuner.step(falling, step, 2.3 / step as f64).unwrap()
            || tuner.step(flat, step, 2.3).unwrap()
    };
    assert!((1..STEPS).any(stops) && tuner.trial(flat).unwrap().state() == State::Stopped);
}

#[test]
fn the_users_own_setting_and_a_warm_up_are_spared() {
    let mut tuner = stopping().min_steps(15).build(Task::new("t")).unwrap();
    train(&mut tuner, 1, honest);
    let worst = Params::new().with("x0", 1.0).with("x1", 0.0).with("x2", 1.0).with("x3", 0.0);
    tuner.enqueue(worst).unwrap();
    train(&mut tuner, 1, honest);
    let trials = train(&mut tuner, 1, |loss, step| 50.0 + honest(loss, step));
    assert_eq!(
        (trials[1].state(), trials[2].state(), trials[2].step()),
        (State::Complete, State::Stopped, Some(16))
    );
}

#[test]
fn a_trial_ahead_of_most_is_spared_though_the_leader_is_far_ahead() {
    let history = History::in_memory();
    let start = |task| builder(&cube(4), &history).stop_early(true).build(Task::new(task)).unwrap();
    train(&mut start("past"), 20, honest);
    let mut tuner = start("t");
    for place in 0..7 {
        let x0 = 0.1 * f64::from(place);
        let own = Params::new().with("x0", x0).with("x1", 0.0).with("x2", 0.0).with("x3", 0.0);
        tuner.enqueue(own).unwrap();
        let id = tuner.ask().unwrap().unwrap().id();
        for step in 1..=STEPS {
            tuner.step(id, step, honest(f64::from(place), step as f64)).unwrap();
        }
        tuner.tell(id, f64::from(place)).unwrap();
    }
    let states = [4.5, 1.5]
        .map(|level| train(&mut tuner, 1, |_, step| honest(level, step)).last().unwrap().state());
    assert_eq!(states, [State::Stopped, State::Complete]);
}

#[test]
fn a_trial_that_may_join_the_front_is_not_stopped() {
    let [with, without] = [true, false].map(|stop_early| {
        let builder = stopping()
            .stop_early(stop_early)
            .objectives(["loss", "latency"].map(Objective::minimize));
        let mut tuner = builder.build(Task::new("t")).unwrap();
        train(&mut tuner, 40, honest);
        let front = tuner.front().unwrap();
        (front.len(), front.last().unwrap().metrics()["latency"])
    });
    assert!(
        4 * with.0 >= 3 * without.0 && with.1 < without.1 + 0.05,
        "{with:?} against {without:?}"
    );
}
