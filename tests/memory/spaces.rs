//! The built-in memories in spaces that are not their own.

use scot::{
    Direction, FirstTrial, History, Kind, Memory, Param, Params, Space, Strategy, Task, Tuner,
    TunerBuilder,
};

fn builder(params: impl IntoIterator<Item = (&'static str, Param)>) -> TunerBuilder {
    Tuner::builder("s", Space::new(params).unwrap(), Direction::Minimize)
}

fn rate() -> Param {
    Param::float(1e-5, 1.0).log()
}

fn first(builder: TunerBuilder) -> Params {
    builder.recommend(&Task::new("new")).unwrap().params().clone()
}

#[test]
fn every_memory_recommends_a_setting_of_its_own_space() {
    for name in Memory::builtin_names() {
        let space = Memory::builtin(name).unwrap().space().clone();
        let setting = first(Tuner::builder("s", space.clone(), Direction::Maximize).model(name));
        assert!(space.check(&setting).is_ok(), "{name}: {setting}");
    }
}

#[test]
fn aliases_and_prefixes_get_the_same_value() {
    let value = |name| first(builder([(name, rate())]).model("lightgbm")).float(name).unwrap();
    assert!((0.005..0.3).contains(&value("learning_rate")));
    for name in ["eta", "clf__learning_rate", "lgb_shrinkage_rate", "model.learning-rate", "LR"] {
        assert_eq!(value(name), value("learning_rate"), "{name}");
    }
}

#[test]
fn fewer_trees_want_a_higher_rate_and_an_unknown_number_one_between() {
    for model in ["lightgbm", "xgboost", "hist-gradient-boosting"] {
        let value = |fixed| {
            first(builder([("learning_rate", rate())]).model(model).fixed(fixed))
                .float("learning_rate")
                .unwrap()
        };
        let [few, many] = [30, 2_000].map(|trees| value(Params::new().with("n_estimators", trees)));
        assert!(
            few > 4.0 * many && (many..few).contains(&value(Params::new())),
            "{model}: {few} {many}"
        );
    }
}

#[test]
fn what_the_memory_lacks_starts_at_its_default_and_is_then_tuned() {
    let params = [
        ("eta", rate()),
        ("booster", Param::choice(["gblinear", "gbtree", "dart"])),
        ("extra", Param::float(0.0, 1.0)),
    ];
    let mut tuner = builder(params).model("xgboost").build(Task::new("new")).unwrap();
    let objective = |params: &Params| {
        Ok((params.float("eta")? / 0.03).ln().powi(2) / 20.0 + (params.float("extra")? - 0.1).abs())
    };
    let best = tuner.optimize(25, objective).unwrap().unwrap();
    let first = tuner.trials().unwrap()[0].params().clone();
    assert_eq!((first.text("booster").unwrap(), first.float("extra").unwrap()), ("gbtree", 0.5));
    assert!(best.value() < Some(0.1), "{best:?}");
}

/// The target's best lies in the lowest fiftieth of its ranges, and far from the memory's.
#[test]
fn a_linear_range_is_searched_on_the_memorys_log_scale() {
    let loss = |params: &Params, [x, y]: [f64; 2]| {
        Ok((params.float("x")?.log10() - x).abs() + (params.float("y")?.log10() - y).abs())
    };
    let (history, linear) = (History::in_memory(), || Param::float(1e-3, 1.0));
    for (seed, best) in (0..).zip([[-1.0, -1.0], [-0.5, -1.0]]) {
        let past = builder([("x", linear().log()), ("y", linear().log())]).history(&history);
        let task = Task::new(format!("past{seed}"));
        let mut tuner = past.strategy(Strategy::Random).seed(seed).build(task).unwrap();
        tuner.optimize(30, |params| loss(params, best)).unwrap();
    }
    let memory = Memory::pack(&history, "s").unwrap();
    let least = |seed| {
        let builder = builder([("x", linear()), ("y", linear())]).memory_file(&memory).seed(seed);
        let mut tuner = builder.build(Task::new("new")).unwrap();
        tuner.optimize(25, |params| loss(params, [-2.4, -1.8])).unwrap().unwrap().value().unwrap()
    };
    let mean = (0..10).map(least).sum::<f64>() / 10.0;
    assert!(mean < 0.5, "{mean}");
}

#[test]
fn a_model_is_picked_only_when_the_names_leave_no_doubt() {
    let classes = Some(Kind::Classification);
    // A `?` stands before each model that is only suggested.
    for (names, kind, expected) in [
        ("num_leaves learning_rate", None, "lightgbm"),
        ("lr min_child_samples cat_smooth", None, "lightgbm"),
        ("clf__gamma clf__max_depth pca__n_components", None, "xgboost"),
        ("learning_rate max_depth min_child_weight colsample_bytree lambda alpha", None, "xgboost"),
        ("n_estimators min_samples_leaf max_depth", None, "random-forest"),
        ("C gamma degree", classes, "svc"),
        ("C gamma", None, "?svc"),
        ("C gamma", Some(Kind::Regression), ""),
        ("c gamma", classes, ""),
        ("learning_rate max_depth n_estimators subsample", None, "?lightgbm?xgboost?catboost"),
        ("num_leaves threshold", None, "?lightgbm"),
        ("lr gamma batch_size", None, ""),
        ("n_estimators max_samples max_features contamination", None, ""),
        ("n_estimators max_samples max_features bootstrap", None, "?random-forest"),
        ("learning_rate depth min_child_samples l2_leaf_reg", None, "catboost"),
        ("learning_rate depth min_child_samples", None, "?lightgbm?catboost"),
        ("C l1_ratio", classes, "linear"),
        ("lr lambda_l1", None, ""),
        ("classifier rf_n_estimators rf_min_samples_leaf svc_c", None, "?random-forest"),
    ] {
        let builder = builder(names.split(' ').map(|name| (name, Param::float(0.5, 9.0))));
        let tuner =
            kind.into_iter().fold(builder, TunerBuilder::kind).build(Task::new("new")).unwrap();
        let line = tuner.borrowing().unwrap().unwrap_or_default();
        let suggested = line.split([' ', ';']).filter_map(|word| word.strip_prefix("model="));
        let said: String = suggested.map(|model| format!("?{model}")).collect();
        assert_eq!(line.split('`').nth(1).unwrap_or(&said), expected, "{names}");
    }
}

#[test]
fn a_memory_that_knows_no_tuned_parameter_says_so() {
    let tuner = builder([("x", rate())]).model("mlp").build(Task::new("new")).unwrap();
    assert!(
        tuner.warnings()[0].contains("none of its parameters is tuned")
            && tuner.neighbours().unwrap().is_empty()
    );
}

#[test]
fn own_tasks_outweigh_a_memory_as_they_accumulate() {
    let (history, mut shares) = (History::in_memory(), Vec::new());
    let builder = builder([("eta", rate())]).model("xgboost").history(&history);
    for task in 0..12 {
        let results = (0..=10).map(|step| 10f64.powf(-0.5 * f64::from(step)));
        let results = results.map(|eta| (Params::new().with("eta", eta), (eta / 1e-4).ln().abs()));
        history.add_task("s", Direction::Minimize, Task::new(task.to_string()), results).unwrap();
        let first = builder.recommend(&Task::new("new")).unwrap();
        shares.push(
            first
                .neighbours()
                .iter()
                .filter(|past| !past.is_builtin())
                .map(|past| past.weight())
                .sum::<f64>(),
        );
    }
    assert!(shares.is_sorted() && shares[0] > 0.1 && shares[11] > 0.7, "{shares:?}");
    assert!(first(builder).float("eta").unwrap() < 3e-3);
}

#[test]
fn a_value_chosen_alone_suits_those_before_it() {
    let value = |variant, trees: i64| {
        let so_far =
            builder([("n_estimators", Param::int(10, 3_000)), ("eta", rate())]).model("lightgbm");
        let settled = Params::new().with("n_estimators", trees);
        FirstTrial::new(variant)
            .value(so_far, &Task::new("new"), &settled, "eta")
            .unwrap()
            .unwrap()
            .as_f64()
            .unwrap()
    };
    assert!(value(0, 20) > 4.0 * value(0, 2_000));
    assert!(value(1, 20) != value(0, 20) && value(1, 20) != value(2, 20));
}
