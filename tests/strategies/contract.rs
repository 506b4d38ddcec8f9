//! What every strategy promises, with a history and without.

use scot::{Direction, History, Param, Params, Space, State, Strategy, Task, Tuner, Value};

use crate::support::{STUDY, bowl, builder, distinct, history, lowest, run, settings, square};

fn each(check: impl Fn(Strategy, usize)) {
    for &strategy in Strategy::ALL {
        for past_tasks in [0, 3] {
            println!("{strategy} with {past_tasks} past tasks");
            check(strategy, past_tasks);
        }
    }
}

fn mixed() -> Space {
    Space::new([
        ("kernel", Param::choice([Value::from("poly"), "rbf".into(), Value::Null])),
        ("c", Param::float(0.003, 0.7).log()),
        ("gamma", Param::float(0.0, 1.0).step(0.1).when("kernel", ["rbf"])),
        ("degree", Param::int(1, 2).log().when("kernel", ["poly"])),
        ("coefficient", Param::float(-1.0, 1.0).when("degree", [2])),
        ("constant", Param::float(3.0, 3.0)),
    ])
    .unwrap()
}

/// Any setting's numbers, added up.
fn sum(task: usize, params: &Params) -> f64 {
    params.iter().filter_map(|(_, value)| value.as_f64()).sum::<f64>() + task as f64
}

#[test]
fn suggestions_are_distinct_settings_of_the_space() {
    each(|strategy, past| {
        let space = mixed();
        let trials =
            run(builder(&space, &history(&space, past, sum)).strategy(strategy), 25, |p| sum(0, p));
        assert_eq!(distinct(&trials), 25);
        for params in settings(&trials) {
            assert_eq!(space.check(&params).unwrap(), params);
        }
    });
}

#[test]
fn one_integer_gives_thirty_different_settings() {
    each(|strategy, past| {
        let space = Space::new([("n", Param::int(1, 40))]).unwrap();
        let builder = builder(&space, &history(&space, past, sum)).strategy(strategy);
        assert_eq!(distinct(&run(builder, 30, |params| sum(0, params))), 30);
    });
}

#[test]
fn a_small_space_is_used_up_and_no_more() {
    let three_by_two = [("a", Param::int(1, 3)), ("b", Param::choice([true, false]))];
    for (params, size) in [(three_by_two.to_vec(), 6), (vec![("a", Param::float(2.0, 2.0))], 1)] {
        each(|strategy, past| {
            let space = Space::new(params.clone()).unwrap();
            let builder = builder(&space, &history(&space, past, sum)).strategy(strategy);
            let trials = run(builder, 20, |params| sum(0, params));
            assert_eq!((trials.len(), distinct(&trials)), (size, size));
        });
    }
}

#[test]
fn only_the_candidates_are_suggested() {
    let candidate = |i: i32| Params::new().with("x", f64::from(i) / 13.0).with("y", 0.123);
    let candidates: Vec<Params> = (0..13).map(candidate).collect();
    each(|strategy, past| {
        let builder = builder(&square(), &history(&square(), past, bowl)).strategy(strategy);
        let trials = run(builder.candidates(candidates.clone()), 20, |params| bowl(0, params));
        assert_eq!((trials.len(), distinct(&trials)), (13, 13));
        assert!(settings(&trials).iter().all(|params| candidates.contains(params)));
    });
}

#[test]
fn a_resumed_run_repeats_an_unbroken_one_and_another_seed_does_not() {
    each(|strategy, past| {
        let start = |history: &History, seed, count| {
            let builder = builder(&square(), history).strategy(strategy).seed(seed);
            settings(&run(builder, count, |params| bowl(0, params)))
        };
        let fresh = || history(&square(), past, bowl);
        let resumed = fresh();
        start(&resumed, 7, 5);
        start(&resumed, 7, 6);
        let unbroken = start(&fresh(), 7, 14);
        assert_eq!(start(&resumed, 7, 3), unbroken);
        assert_ne!(start(&fresh(), 8, 14), unbroken);
    });
}

#[test]
fn maximising_mirrors_minimising() {
    each(|strategy, _| {
        let maximising = Tuner::builder(STUDY, square(), Direction::Maximize).strategy(strategy);
        let minimising = builder(&square(), &History::in_memory()).strategy(strategy);
        assert_eq!(
            settings(&run(maximising, 12, |params| -bowl(0, params))),
            settings(&run(minimising, 12, |params| bowl(0, params)))
        );
    });
}

#[test]
fn running_trials_are_not_suggested_again() {
    each(|strategy, past| {
        let builder = builder(&square(), &history(&square(), past, bowl)).strategy(strategy);
        let mut tuner = builder.build(Task::new("target")).unwrap();
        for _ in 0..3 {
            let batch: Vec<_> = (0..7).map(|_| tuner.ask().unwrap().unwrap()).collect();
            for trial in batch {
                tuner.tell(trial.id(), bowl(0, trial.params())).unwrap();
            }
        }
        assert_eq!(distinct(&tuner.trials().unwrap()), 21);
    });
}

#[test]
fn extreme_tied_and_failed_results_do_not_stop_the_search() {
    let extreme = [0.1, 0.2, 1e308, f64::NAN, -1e308, f64::INFINITY, 1e308];
    for losses in [&extreme[..], &[0.5], &[f64::NAN]] {
        each(|strategy, past| {
            let loss = |_, params: &Params| {
                losses[(params.float("x").unwrap() * 997.0) as usize % losses.len()]
            };
            let builder = builder(&square(), &history(&square(), past, loss)).strategy(strategy);
            let trials = run(builder, 14, |params| loss(0, params));
            assert_eq!(distinct(&trials), 14);
            for trial in trials {
                square().check(trial.params()).unwrap();
                let failed = !loss(0, trial.params()).is_finite();
                assert_eq!(trial.state() == State::Failed, failed);
                assert_eq!(trial.failure().is_some(), failed);
            }
        });
    }
}

#[test]
fn repeated_and_almost_equal_settings_are_kept_and_fitted() {
    each(|strategy, past| {
        let builder = builder(&square(), &history(&square(), past, bowl)).strategy(strategy);
        let mut tuner = builder.build(Task::new("target")).unwrap();
        for (x, loss) in [(0.5, 0.7), (0.5, 0.8), (0.5 + 1e-14, 0.1), (0.9, 0.3), (0.9, 0.3)] {
            tuner.record(Params::new().with("x", x).with("y", 0.5), loss).unwrap();
        }
        tuner.optimize(4, |params| Ok(bowl(0, params))).unwrap();
        assert_eq!(tuner.trials().unwrap().len(), 9);
    });
}

/// A grid is no better than random search on average, so it is left out.
#[test]
fn every_informed_strategy_beats_random_search() {
    let typical_best = |strategy, count| {
        let log_best = |seed| {
            let builder = builder(&square(), &history(&square(), 4, bowl)).strategy(strategy);
            lowest(&run(builder.seed(seed), count, |params| bowl(0, params))).ln()
        };
        ((0..8).map(log_best).sum::<f64>() / 8.0).exp()
    };
    for (strategy, count) in [
        (Strategy::Scot, 5),
        (Strategy::ScotClassic, 5),
        (Strategy::GlobalDefault, 3),
        (Strategy::CollaborativeDefault, 3),
        (Strategy::Separate, 20),
        (Strategy::Forest, 50),
        (Strategy::Pso, 150),
    ] {
        let (informed, random) =
            (typical_best(strategy, count), typical_best(Strategy::Random, count));
        assert!(informed < 0.5 * random, "{strategy}: {informed} against {random}");
    }
}

#[test]
fn a_grid_starts_with_the_ends_and_the_middle() {
    let trials =
        run(builder(&square(), &History::in_memory()).strategy(Strategy::Grid), 25, |_| 0.0);
    for (trial, params) in settings(&trials).iter().enumerate() {
        let intervals = if trial < 9 { 2.0 } else { 4.0 };
        assert!(
            params.iter().all(|(_, value)| (value.as_f64().unwrap() * intervals).fract() == 0.0)
        );
    }
}
