use scot::learners::Learner;
use scot::{Param, Params, Space};

use crate::counted;

fn complete(learner: Learner, params: &Params) -> scot::Result<Params> {
    learner.complete(params, &counted("x,w,class", &[("0,u,a", 5), ("1,v,b", 5), ("1,w,b", 5)]))
}

#[test]
fn the_defaults_lie_in_the_default_space_which_the_learner_accepts() {
    for &learner in Learner::ALL {
        learner.check_space(&learner.space()).unwrap();
        learner.space().check(&complete(learner, &Params::new()).unwrap()).unwrap();
        assert_eq!(learner.to_string().to_uppercase().parse::<Learner>().unwrap(), learner);
    }
    assert_eq!(Learner::Tree.space().iter().len(), 9);
    let partial = complete(Learner::Svm, &Params::new().with("c", 8)).unwrap();
    assert_eq!(partial, Params::new().with("c", 8.0).with("gamma", 0.25));
}

#[test]
fn nonsense_is_refused_by_name() {
    let with = |name: &str, value: scot::Value| Params::new().with(name, value);
    let reduced = with("reduced_error_pruning", true.into());
    for (learner, params, expected) in [
        (Learner::Svm, with("c", (-1.0).into()), "`c`"),
        (Learner::Svm, with("c", f64::NAN.into()), "`c`"),
        (Learner::Svm, with("gamma", 0.into()), "`gamma`"),
        (Learner::Svm, with("gamma", "scale".into()), "`gamma`"),
        (Learner::Svm, with("C", 1.into()), "did you mean `c`?"),
        (Learner::Tree, with("confidence", 0.7.into()), "to 0.5"),
        (Learner::Tree, with("min_leaf", 2.5.into()), "whole number"),
        (Learner::Tree, with("binary_splits", "maybe".into()), "false, true"),
        (Learner::Tree, with("pruning_folds", 4.into()), "reduced_error_pruning=true"),
        (Learner::Tree, reduced.with("confidence", 0.1), "reduced_error_pruning=false"),
        (Learner::AdaBoost, with("iterations", 0.into()), "`iterations`"),
    ] {
        let error = complete(learner, &params).unwrap_err().to_string();
        assert!(error.contains(expected), "{params}: {error}");
    }
}

#[test]
fn a_space_is_accepted_only_if_all_its_settings_train() {
    let check =
        |params: Vec<(&str, Param)>| Learner::Tree.check_space(&Space::new(params).unwrap());
    let switch = ("reduced_error_pruning", Param::choice([false, true]));
    let confidence = Param::float(0.1, 0.3);
    check(vec![("confidence", confidence.clone())]).unwrap();
    check(vec![("min_leaf", Param::choice([1, 5]))]).unwrap();
    check(vec![("min_leaf", Param::float(2.0, 10.0).step(2.0))]).unwrap();
    check(vec![switch.clone(), ("confidence", confidence.clone().when(switch.0, [false]))])
        .unwrap();
    for (params, expected) in [
        (vec![("depth", Param::int(1, 5))], "no parameter `depth`"),
        (vec![("min_leaf", Param::int(0, 5))], "`min_leaf`: 0"),
        (vec![("min_leaf", Param::float(1.0, 5.0))], "whole number"),
        (vec![("confidence", Param::choice([0.1, 0.9, 0.2]))], "0.9"),
        (vec![("pruning_folds", Param::int(2, 5))], "reduced_error_pruning=true"),
        (vec![switch.clone(), ("confidence", confidence)], "`when`"),
    ] {
        let error = check(params).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_setting_is_given_in_the_reference_tools_terms() {
    let tree = |params| Learner::Tree.reference(&complete(Learner::Tree, &params).unwrap());
    let flipped = Params::new()
        .with("confidence", 0.05)
        .with("binary_splits", true)
        .with("subtree_raising", false)
        .with("laplace_smoothing", true)
        .with("collapsing", false)
        .with("mdl_correction", false);
    assert_eq!(tree(flipped), "weka.classifiers.trees.J48 -C 0.05 -M 2 -B -S -A -O -J");
    let reduced = Params::new().with("reduced_error_pruning", true);
    assert_eq!(tree(reduced), "weka.classifiers.trees.J48 -M 2 -N 3 -R");
    let svm = Learner::Svm.reference(&Params::new().with("c", 2));
    assert_eq!(svm, r#"SVC(kernel="rbf", C=2.0, gamma="auto")"#);
}
