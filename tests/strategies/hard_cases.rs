//! Objectives and ranges that break tuners, under the default strategy.

use scot::{History, Param, Params, Space, State, Strategy, Trial};

use crate::support::{bowl, builder, distinct, history, lowest, run, settings, square};

fn x(params: &Params) -> f64 {
    params.float("x").unwrap()
}

#[test]
fn a_smooth_bowl_keeps_improving_for_150_trials() {
    for past in [0, 4] {
        let trials = run(builder(&square(), &history(&square(), past, bowl)), 150, |p| bowl(0, p));
        let [early, late] = [20, 150].map(|count| lowest(&trials[..count]));
        assert!(late < 0.1 * early && late < 1e-6, "{past} past tasks: {early}, then {late}");
    }
}

#[test]
fn the_search_moves_away_from_failures() {
    let fragile = |params: &Params| if x(params) > 0.7 { f64::NAN } else { bowl(0, params) };
    // The second history points straight into the failing region.
    for history in [History::in_memory(), history(&square(), 4, |_, params| -x(params))] {
        let trials = run(builder(&square(), &history), 50, fragile);
        let failed = trials[20..].iter().filter(|trial| trial.state() == State::Failed).count();
        assert!(failed <= 4, "{failed} of the last 30 failed; random search would fail 9");
        assert!(lowest(&trials) < 1e-3);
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
