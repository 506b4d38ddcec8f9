//! What the size of the data, and the way that it is trained on, do to a first trial.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use scot::data::Columns;
use scot::{Direction, Origin, Param, Params, Profile, Space, Task, Tuner, TunerBuilder};

/// A regression with interactions and some noise, whose profile is that of a sample.
fn task(all_rows: usize) -> Task {
    let rows = 2_000;
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let columns: Vec<Vec<f64>> =
        (0..6).map(|_| (0..rows).map(|_| rng.random()).collect()).collect();
    let target = (0..rows).map(|row| {
        (9.0 * columns[0][row] * columns[1][row]).sin() + columns[2][row] + 0.3 * columns[5][row]
    });
    let features = columns[..5].iter().fold(Columns::new(), |all, one| all.numeric(one.clone()));
    let profile = Profile::of_labelled(&features, &Columns::new().numeric(target), None);
    Task::new("new").with_profile(profile.unwrap().into_sample_of((all_rows, 5, String::new())))
}

fn builder(model: &str, name: &'static str, param: Param) -> TunerBuilder {
    Tuner::builder("s", Space::new([(name, param)]).unwrap(), Direction::Minimize).model(model)
}

#[test]
fn more_rows_get_larger_trees_even_past_the_largest_task() {
    let trees = builder("lightgbm", "num_leaves", Param::int(2, 4_096).log());
    let trees = trees.fixed(Params::new().with("n_estimators", 200));
    let leaves = [1_000, 30_000, 600_000]
        .map(|rows| trees.recommend(&task(rows)).unwrap().params().int("num_leaves").unwrap());
    assert!(leaves.windows(2).all(|pair| 2 * pair[1] > 3 * pair[0]), "{leaves:?}");
}

#[test]
fn with_early_stopping_many_trees_do_no_harm() {
    for (model, patience) in [("lightgbm", "early_stopping_rounds"), ("catboost", "od_wait")] {
        let noise = Columns::new().numeric((0..900).map(|row| f64::from(row * 7_919 % 101)));
        let feature = Columns::new().numeric((0..900).map(|row| f64::from(row).sin()));
        let task =
            Task::new("new").with_profile(Profile::of_labelled(&feature, &noise, None).unwrap());
        let trees = |rounds: i64| {
            let fixed = Params::new().with("learning_rate", 0.1).with(patience, rounds);
            let builder = builder(model, "n_estimators", Param::int(10, 2_000).log()).fixed(fixed);
            builder.recommend(&task).unwrap().params().int("n_estimators").unwrap()
        };
        assert!(trees(50) > 2 * trees(0), "{model}: {} and {}", trees(50), trees(0));
    }
}

#[test]
fn a_memory_that_has_seen_no_such_data_says_so_and_hands_over_sooner() {
    let warm_start = |rows| {
        let rate = builder("mlp", "learning_rate_init", Param::float(1e-5, 1.0).log());
        let mut tuner = rate.build(task(rows)).unwrap();
        tuner.optimize(6, |params| Ok(params.float("learning_rate_init")?)).unwrap();
        let origins = tuner.trials().unwrap().into_iter().map(|trial| trial.origin());
        let line = tuner.borrowing().unwrap().unwrap();
        (origins.filter(|&own| own == Origin::WarmStart).count(), line.contains("50000 rows"))
    };
    assert_eq!([warm_start(5_000), warm_start(50_000)], [(3, false), (2, true)]);
}

#[test]
fn a_size_that_a_memory_never_recorded_makes_no_data_unlike_it() {
    let feature = Columns::new().numeric((0..900).map(|row| f64::from(row).sin()));
    let rare = Columns::new().numeric((0..900).map(|row| f64::from(row % 50 == 0)));
    let task = Task::new("new").with_profile(Profile::of_labelled(&feature, &rare, None).unwrap());
    let mut tuner = builder("tree", "min_leaf", Param::int(1, 50)).build(task).unwrap();
    tuner.optimize(3, |params| Ok(params.int("min_leaf")? as f64)).unwrap();
    assert!(tuner.trials().unwrap().iter().all(|trial| trial.origin() == Origin::WarmStart));
}
