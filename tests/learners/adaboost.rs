use rand::RngExt;
use scot::Params;
use scot::learners::{CrossValidation, Learner};

use crate::{accuracy, counted, fit, read, rng, shared, size, table};

fn setting(iterations: i32, terms: i32) -> Params {
    Params::new().with("iterations", iterations).with("product_terms", terms)
}

#[test]
fn two_terms_learn_xor_and_one_does_not() {
    let mut rng = rng(0);
    let continuous = table(
        "x,y,noise,class",
        (0..600).map(|_| {
            let [x, y, noise]: [f64; 3] = rng.random();
            format!("{x},{y},{noise},{}", (x > 0.5) == (y > 0.5))
        }),
    );
    let exact =
        counted("x,y,class", &[("a,a,no", 25), ("a,b,yes", 25), ("b,a,yes", 25), ("b,b,no", 25)]);
    for data in [&continuous, &exact] {
        assert!(accuracy(data, Learner::AdaBoost, &setting(100, 2)) > 0.97);
        assert!(accuracy(data, Learner::AdaBoost, &setting(100, 1)) < 0.65);
    }
    // No single stump has any edge here, and one product is perfect.
    let model = fit(&exact, Learner::AdaBoost, &setting(100, 2));
    assert_eq!((model.training_accuracy(), size(&model, "iterations")), (1.0, 1));
}

#[test]
fn a_missing_value_is_evidence() {
    let rows =
        [("1,u,low", 20), ("2,u,high", 30), (",u,number", 20), ("2,,word", 20), ("2,v,high", 9)];
    assert_eq!(accuracy(&counted("x,w,class", &rows), Learner::AdaBoost, &setting(60, 1)), 1.0);
}

#[test]
fn one_long_run_gives_the_scores_of_the_shorter_ones() {
    let mut rng = rng(2);
    let row = |_| {
        let [x, y, noise]: [f64; 3] = rng.random();
        format!("{x},{y},k{}", (2.0 * x * y + noise) as usize)
    };
    let folds = CrossValidation::new(&table("x,y,class", (0..150).map(row)), 3, 0).unwrap();
    let settings = [setting(40, 2), setting(3, 1), setting(3, 2), setting(40, 1), setting(3, 2)];
    let together = folds.evaluate_all(Learner::AdaBoost, &settings).unwrap();
    let apart = settings.map(|params| folds.evaluate(Learner::AdaBoost, &params).unwrap());
    assert_eq!(together, apart);
    assert_ne!(apart[0], apart[2]);
}

#[test]
#[ignore = "needs ../shared"]
fn products_do_well_on_spambase_and_splice() {
    for (name, most) in [("spambase", 0.075), ("splice", 0.055)] {
        let data = read(&shared(&format!("weka/{name}.arff")));
        let error = 1.0 - accuracy(&data, Learner::AdaBoost, &setting(500, 5));
        println!("{name}: error {error:.4}");
        assert!(error <= most, "{name}: {error}");
    }
}
