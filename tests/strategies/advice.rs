//! Estimates under noise, and advice.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use scot::{Constraint, History, Measurement, Objective, Origin, Params, Side, Stop, Task, Tuner};

use crate::support::{STUDY, builder, cube, distance, distinct};

fn normal(rng: &mut ChaCha8Rng) -> f64 {
    (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0
}

fn tuned(noisy: bool, seed: u64, trials: usize, centre: &[f64], noise: f64) -> Tuner {
    let builder = builder(&cube(4), &History::in_memory()).noisy(noisy).seed(seed).budget(trials);
    let (mut tuner, mut rng) =
        (builder.build(Task::new("t")).unwrap(), ChaCha8Rng::seed_from_u64(seed));
    tuner
        .optimize(trials, |params| Ok(distance(params, centre) + noise * normal(&mut rng)))
        .unwrap();
    tuner
}

#[test]
fn the_estimate_names_a_better_setting_than_luck_does_and_its_interval_holds_the_truth() {
    let (centre, mut regrets, mut held) = ([0.3, 0.7, 0.2, 0.6], [0.0; 2], 0);
    for seed in 0..30 {
        let [plain, noisy] = [false, true].map(|noisy| tuned(noisy, seed, 50, &centre, 0.1));
        assert_eq!(distinct(&plain.trials().unwrap()), 50);
        let [lucky, best] = [&plain, &noisy].map(|tuner| tuner.best().unwrap().unwrap());
        assert_eq!(noisy.history().best(STUDY, "t").unwrap().as_ref(), Some(&best));
        let (estimate, truth) = (best.estimate().unwrap(), distance(best.params(), &centre));
        regrets = [regrets[0] + distance(lucky.params(), &centre), regrets[1] + truth];
        held += usize::from((estimate.low..=estimate.high).contains(&truth));
    }
    assert!(regrets[1] < 0.85 * regrets[0] && held >= 24, "{regrets:?}; {held} of 30");
}

#[test]
fn results_that_repeat_exactly_are_hardly_repeated() {
    let tuner = tuned(true, 0, 40, &[0.3; 4], 0.0);
    let estimate = tuner.best().unwrap().unwrap().estimate().unwrap();
    assert!(
        distinct(&tuner.trials().unwrap()) >= 36 && estimate.low == estimate.high,
        "{estimate:?}"
    );
}

/// As when the last results of a parallel run come in.
#[test]
fn a_setting_with_one_run_is_named_only_if_it_leads_clearly() {
    let named = |last: f64| {
        let builder = builder(&cube(1), &History::in_memory()).noisy(true);
        let tuner = builder.build(Task::new("t")).unwrap();
        let slope = (0..12).map(|step| f64::from(step) / 12.0).map(|x| (x, 1.2 - x));
        let repeats = [0.2, 0.26, 0.23, 0.17].map(|loss| (0.98, loss));
        for (x, loss) in slope.chain(repeats).chain([(1.0, last)]) {
            tuner.adopt(Params::new().with("x0", x), Ok(loss)).unwrap();
        }
        tuner.best().unwrap().unwrap().estimate().unwrap().runs
    };
    assert_eq!([named(0.17), named(-0.2)], [4, 1]);
}

#[test]
fn constraints_and_fronts_go_by_means() {
    let open = || builder(&cube(1), &History::in_memory()).noisy(true);
    let runs =
        [(0.1, 1.0, 0.0), (0.1, 9.0, 8.0), (0.5, 3.0, 1.0), (0.5, 3.2, 1.0), (0.9, 2.0, 5.0)];
    let bounded = open().constraints([Constraint::at_most("size", 2.0)]);
    let both = open().objectives(["loss", "size"].map(Objective::minimize));
    for (builder, front) in [(bounded, vec![2]), (both, vec![4, 2])] {
        let mut tuner = builder.build(Task::new("t")).unwrap();
        for (x, loss, size) in runs {
            let result = Measurement::from_metrics([("loss", loss), ("size", size)]);
            tuner.adopt_measured(Params::new().with("x0", x), result).unwrap();
        }
        assert_eq!(Vec::from_iter(tuner.front().unwrap().iter().map(|own| own.number())), front);
        let wave: Vec<_> = (0..12).map(|_| tuner.ask().unwrap().unwrap()).collect();
        assert!(wave.iter().any(|own| own.origin() == Origin::Repeat && own.repeat() > 0));
    }
}

#[test]
fn a_range_that_cuts_off_the_optimum_and_an_idle_parameter_are_named() {
    let advice =
        |seed, trials, centre: &[f64]| tuned(false, seed, trials, centre, 0.002).advice().unwrap();
    let mut named = 0;
    for seed in 0..10 {
        let cut = advice(seed, 40, &[0.4, 1.3, 0.6]);
        let ends: Vec<_> = cut.widen.iter().map(|own| (own.parameter.as_str(), own.side)).collect();
        named += usize::from(ends == [("x1", Side::High)] && cut.unimportant == ["x3"]);
        let sound = advice(seed, 40, &[0.4, 0.8, 0.6, 0.15]);
        assert!(sound.widen.is_empty() && sound.unimportant.is_empty(), "{sound:?}");
    }
    assert!(named >= 8, "{named} of 10");
    let early = advice(0, 8, &[0.4, 1.3]);
    assert!(early.too_few_trials && early.widen.is_empty() && early.unimportant.is_empty());
}

#[test]
fn a_search_converges_on_a_plateau() {
    for seed in 0..5 {
        let builder = builder(&cube(4), &History::in_memory()).until_converged(true).seed(seed);
        let mut tuner = builder.build(Task::new("t")).unwrap();
        let errors = |params: &Params| Ok((10.0 * distance(params, &[0.2, 0.7, 0.3, 0.8])).round());
        assert_eq!(tuner.optimize(90, errors).unwrap().unwrap().value(), Some(0.0));
        assert_eq!(tuner.stop(), Some(Stop::Converged), "seed {seed}");
    }
}

#[test]
fn a_harder_search_takes_longer_to_converge() {
    let [easy, hard] = [2, 10].map(|width| {
        let builder = builder(&cube(width), &History::in_memory()).until_converged(true);
        let mut tuner = builder.build(Task::new("t")).unwrap();
        let best = tuner.optimize(999, |params| Ok(distance(params, &vec![0.27; width]))).unwrap();
        assert!(tuner.stop() == Some(Stop::Converged) && best.unwrap().value() < Some(0.01));
        tuner.trials().unwrap().len()
    });
    assert!(easy < hard && easy < 40, "{easy} and {hard}");
}
