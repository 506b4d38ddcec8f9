//! Objectives and ranges that break tuners, under the default strategy.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use scot::{History, Param, Params, Space, State, Strategy, Trial};

use crate::support::{bowl, builder, cube, distinct, history, lowest, run, settings, square};

fn median<const ODD: usize>(mut values: [f64; ODD]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[ODD / 2]
}

/// The median over some seeds of the best value on a bowl that `spoil` has changed.
fn on_bowls(dimensions: usize, trials: usize, spoil: impl Fn(f64, f64) -> f64) -> f64 {
    median([0, 1, 2, 3, 4, 5, 6].map(|seed| {
        let rng = std::cell::RefCell::new(ChaCha8Rng::seed_from_u64(seed));
        let draw = || rng.borrow_mut().random::<f64>();
        let centre: Vec<f64> = (0..dimensions).map(|_| 0.15 + 0.7 * draw()).collect();
        let loss = |params: &Params| {
            let gaps = params.iter().zip(&centre).map(|((_, x), c)| x.as_f64().unwrap() - c);
            spoil(gaps.map(|gap| gap * gap).sum(), draw())
        };
        lowest(&run(builder(&cube(dimensions), &History::in_memory()).seed(seed), trials, loss))
    }))
}

#[test]
fn one_good_result_among_ties_or_failures_is_followed_up() {
    for beyond in [1.0, f64::NAN] {
        let best = on_bowls(4, 100, |loss, _| if loss < 0.08 { loss / 0.08 } else { beyond });
        assert!(best < 0.03, "{best}; TPE reaches 0.03 and random search 0.41");
    }
}

#[test]
fn a_few_parameters_that_matter_are_found_among_a_hundred() {
    let switches = (3..100).map(|axis| (format!("s{axis}"), Param::choice([false, true])));
    let numbers = (0..3).map(|axis| (format!("x{axis}"), Param::float(0.0, 1.0)));
    let space = Space::new(numbers.chain(switches)).unwrap();
    let loss = |params: &Params| {
        let wrong =
            (3..9).filter(|axis| params.bool(&format!("s{axis}")).unwrap() == (axis % 2 == 0));
        wrong.count() as f64 + 10.0 * crate::support::distance(params, &[0.2, 0.8, 0.3])
    };
    let best = |seed| lowest(&run(builder(&space, &History::in_memory()).seed(seed), 100, loss));
    let best = median([0, 1, 2].map(best));
    assert!(best < 0.3, "{best}; random search reaches about 2");
}

#[test]
fn a_default_runs_first_and_the_first_wave_stays_near_it_until_results_lead_away() {
    let param = |axis| (format!("x{axis}"), Param::float(0.0, 1.0).default(0.2));
    let space = Space::new((0..6).map(param)).unwrap();
    let mut tuner = builder(&space, &History::in_memory()).build(scot::Task::new("t")).unwrap();
    let wave: Vec<Trial> = (0..8).map(|_| tuner.ask().unwrap().unwrap()).collect();
    let [near, far] =
        [0.2, 0.8].map(|at| move |params: &Params| crate::support::distance(params, &[at; 6]));
    // A random setting is at 1.04.
    assert!(near(wave[0].params()) == 0.0 && wave.iter().all(|trial| near(trial.params()) < 0.4));
    wave.iter().for_each(|trial| drop(tuner.tell(trial.id(), far(trial.params())).unwrap()));
    let best = tuner.optimize(52, |params| Ok(far(params))).unwrap().unwrap();
    assert!(best.value() < Some(0.02), "{best:?}");
}

#[test]
fn failures_at_random_do_not_mislead() {
    let best = on_bowls(5, 60, |loss, luck| if luck < 0.3 { f64::NAN } else { loss });
    assert!(best < 0.012, "{best}; TPE reaches 0.012 and random search 0.11");
}

#[test]
fn a_history_that_leads_onto_a_plateau_is_given_up() {
    let misleading = history(&square(), 8, |task, params| -bowl(task, params));
    let trials = run(builder(&square(), &misleading), 30, |params| bowl(0, params).min(0.05));
    assert!(lowest(&trials) < 0.005, "{}", lowest(&trials));
}

#[test]
fn a_long_run_stays_where_the_history_and_the_results_agree() {
    let trials =
        run(builder(&square(), &history(&square(), 8, bowl)), 60, |params| bowl(0, params));
    let bad = trials[20..].iter().filter(|trial| trial.value() > Some(0.3)).count();
    assert!(bad <= 4, "{bad} of the last 40 are among the worst quarter of all settings");
}

#[test]
fn a_long_run_on_a_plateau_keeps_off_ground_that_is_known_to_be_barren() {
    // Like accuracy: coarse steps near the best, and chance level on two fifths of the square.
    let loss = |task: usize, params: &Params| {
        if x(params) > 0.6 { 1.0 } else { (20.0 * bowl(task, params)).floor() / 20.0 }
    };
    let past = history(&square(), 12, loss);
    let tuner = |seed| builder(&square(), &History::in_memory()).memory(&past).seed(seed);
    let runs = (0..4).map(|seed| run(tuner(seed), 50, |params| loss(0, params)));
    let late: Vec<Trial> = runs.flat_map(|mut trials| trials.split_off(10)).collect();
    let bad = late.iter().filter(|trial| trial.value() == Some(1.0)).count();
    // Random search would put 64 there, and scot without its ban about 50.
    assert!(bad <= 24, "{bad} of {} score as badly as a constant", late.len());
}

fn x(params: &Params) -> f64 {
    params.float("x").unwrap()
}

#[test]
fn a_smooth_bowl_keeps_improving_for_150_trials() {
    for past in [0, 4] {
        let runs = [0, 1, 2, 3, 4].map(|seed| {
            let tuner = builder(&square(), &history(&square(), past, bowl)).seed(seed);
            run(tuner, 150, |params| bowl(0, params))
        });
        // Medians, since one run may hit the centre early by luck.
        let [early, late] =
            [20, 150].map(|count| median(runs.each_ref().map(|trials| lowest(&trials[..count]))));
        assert!(late < 0.1 * early && late < 1e-6, "{past} past tasks: {early}, then {late}");
    }
}

#[test]
fn the_search_moves_away_from_failures() {
    let fragile = |params: &Params| if x(params) > 0.7 { f64::NAN } else { bowl(0, params) };
    // The second history points straight into the failing region.
    for past in [0, 4] {
        let failures = |seed| {
            let history = history(&square(), past, |_, params| -x(params));
            let trials = run(builder(&square(), &history).seed(seed), 50, fragile);
            assert!(lowest(&trials) < 1e-3);
            trials[20..].iter().filter(|trial| trial.state() == State::Failed).count() as f64
        };
        // One seed gives anything from 0 to 7.
        let failed = (0..24).map(failures).sum::<f64>() / 24.0;
        assert!(failed < 5.0, "{failed} of the last 30 failed; random search would fail 9");
    }
}

#[test]
fn equal_losses_keep_the_search_exploring() {
    for past in [0, 4] {
        let trials = run(builder(&square(), &history(&square(), past, bowl)), 30, |_| 0.5);
        let cell =
            |params: &Params| [x(params), params.float("y").unwrap()].map(|v| (v * 2.999) as u8);
        let cells: std::collections::HashSet<_> = settings(&trials).iter().map(cell).collect();
        assert_eq!(cells.len(), 9);
    }
}

#[test]
fn both_ends_of_a_log_range_are_reached_exactly() {
    let space = Space::new([("x", Param::float(0.003, 0.7).log()), ("n", Param::int(1, 2).log())]);
    let space = space.unwrap();
    for (sign, end) in [(1.0, 1.003), (-1.0, -2.7)] {
        let loss = |params: &Params| sign * (x(params) + params.float("n").unwrap());
        let trials = run(builder(&space, &History::in_memory()), 25, loss);
        assert!(settings(&trials).iter().all(|params| (0.003..=0.7).contains(&x(params))));
        assert_eq!(lowest(&trials), end);
    }
}

#[test]
fn a_space_too_large_to_list_is_still_used_up() {
    let space = Space::new([("x", Param::int(1, 2100))]).unwrap();
    let random = builder(&space, &History::in_memory()).strategy(Strategy::Random);
    let trials = run(random, 2200, x);
    assert_eq!((trials.len(), distinct(&trials)), (2100, 2100));
}

#[test]
fn the_widest_space_is_searched() {
    let space =
        Space::new((0..256).map(|i| (format!("p{i}"), Param::float(-1e300, 1e300)))).unwrap();
    let trials =
        run(builder(&space, &History::in_memory()), 8, |params| params.float("p0").unwrap());
    assert_eq!(trials.iter().filter_map(Trial::value).count(), 8);
}
