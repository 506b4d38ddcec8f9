use rand::RngExt;
use scot::Params;
use scot::learners::{CrossValidation, Learner, Metric, holdout_split, train_and_score};

use crate::{accuracy, counted, rng, table};

#[test]
fn balanced_accuracy_does_not_reward_guessing_the_larger_class() {
    let data =
        counted("x,class", &[("0,common", 45), ("1,common", 45), ("0,rare", 5), ("1,rare", 5)]);
    let folds = CrossValidation::new(&data, 5, 0).unwrap();
    let scores = folds.evaluate(Learner::Tree, &Params::new()).unwrap();
    assert_eq!(scores.folds(Metric::Accuracy), [0.9; 5]);
    assert_eq!(scores.value(Metric::BalancedAccuracy), 0.5);
    assert!(folds.warnings().is_empty());
}

#[test]
fn rare_classes_are_named_and_every_learner_still_scores() {
    let rows = [("0,big", 20), ("1,large", 20), ("2,pair", 2), ("3,single", 1)];
    let folds = CrossValidation::new(&counted("x,class", &rows), 5, 0).unwrap();
    let warning = &folds.warnings()[0];
    assert!(warning.contains("`pair` (2), `single` (1)") && !warning.contains("big"), "{warning}");
    for &learner in Learner::ALL {
        let score =
            folds.evaluate(learner, &Params::new()).unwrap().value(Metric::BalancedAccuracy);
        assert!((0.7..1.0).contains(&score), "{learner}: {score}");
    }
}

#[test]
fn a_fold_that_trains_on_one_class_or_on_constant_columns_scores() {
    let data = counted("x,w,class", &[("0,,many", 9), ("1,u,one", 1)]);
    for &learner in Learner::ALL {
        assert_eq!(accuracy(&data, learner, &Params::new()), 0.9, "{learner}");
    }
}

#[test]
fn numbers_at_the_ends_of_the_float_range_are_learnt_from() {
    let rows = [("-1.7e308,a", 10), ("1e308,b", 10), ("1.7e308,c", 10)];
    for &learner in Learner::ALL {
        assert_eq!(accuracy(&counted("x,class", &rows), learner, &Params::new()), 1.0, "{learner}");
    }
}

#[test]
fn nothing_leaks_from_the_test_rows_and_the_seed_decides_the_folds() {
    let mut rng = rng(5);
    let row =
        |_| format!("{},{},{}", rng.random::<f64>(), rng.random::<f64>(), rng.random::<bool>());
    let noise = table("x,y,class", (0..400).map(row));
    let memorising = [
        (Learner::Svm, Params::new().with("c", 1e4).with("gamma", 1e3)),
        (Learner::AdaBoost, Params::new().with("iterations", 300).with("product_terms", 4)),
    ];
    for (learner, params) in memorising {
        assert!(crate::fit(&noise, learner, &params).training_accuracy() > 0.95);
        let scores = |seed| CrossValidation::new(&noise, 5, seed)?.evaluate(learner, &params);
        assert!(scores(0).unwrap().value(Metric::Accuracy) < 0.6);
        assert_eq!(scores(0).unwrap(), scores(0).unwrap());
        assert_ne!(scores(0).unwrap(), scores(1).unwrap());
    }
}

#[test]
fn a_holdout_is_stratified_and_leaves_every_class_to_train_on() {
    let data = counted("x,class", &[("0,a", 60), ("0,b", 20), ("1,c", 1)]);
    let (train, test) = holdout_split(&data, 0.25, 0).unwrap();
    assert_eq!((train.rows(), test.rows()), (61, 20));
    let score =
        |test| train_and_score(Learner::Tree, &Params::new(), &train, test, Metric::Accuracy);
    assert_eq!(score(&test).unwrap(), 0.75);
    assert_eq!(holdout_split(&data, 0.999, 0).unwrap().0.rows(), 3);
    let stranger = counted("y,class", &[("0,a", 5), ("1,b", 5)]);
    assert!(score(&stranger).unwrap_err().to_string().contains("one data set"));
}

#[test]
fn impossible_partitions_are_refused() {
    let data = counted("x,class", &[("0,a", 5), ("1,b", 5)]);
    for folds in [0, 1, 11] {
        let error = CrossValidation::new(&data, folds, 0).unwrap_err();
        assert!(error.to_string().contains("from 2 to the number of rows (10)"), "{error}");
    }
    for fraction in [0.0, 1.0, -0.2, 20.0, f64::NAN, 0.001] {
        assert!(holdout_split(&data, fraction, 0).unwrap_err().to_string().contains("hold-out"));
    }
}

#[test]
fn a_table_scores_the_same_whatever_order_its_file_declares() {
    let mut rng = rng(6);
    let row = |_| {
        let [u, w, class] = [3, 4, 3].map(|levels| rng.random_range(0..levels));
        format!("u{u},w{w},k{class}")
    };
    let rows: Vec<String> = (0..60).map(row).collect();
    let header = "@relation r\n@attribute u {u2,u0,u1}\n@attribute w {w3,w1,w0,w2}\n\
                  @attribute class {k1,k2,k0}\n@data";
    let file = tempfile::NamedTempFile::with_suffix(".arff").unwrap();
    std::fs::write(&file, format!("{header}\n{}\n", rows.join("\n"))).unwrap();
    let [arff, csv] = [crate::read(file.path()), table("u,w,class", rows)];
    for &learner in Learner::ALL {
        let score = |data| accuracy(data, learner, &Params::new());
        assert_eq!(score(&arff), score(&csv), "{learner}");
    }
}
