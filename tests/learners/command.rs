use std::process::{Command, Output};

use serde_json::Value;

fn evaluate(arguments: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_scot"))
        .args(["evaluate", "examples/data/penguins.csv", "--target", "species"])
        .args(arguments.split(' '))
        .output()
        .unwrap()
}

#[test]
fn json_holds_the_folds_their_mean_and_the_model() {
    let output = evaluate(
        "--learner tree --param min_leaf=5 --param binary_splits=True --folds 4 --fit --json",
    );
    let document: Value = serde_json::from_slice(&output.stdout).unwrap();
    let folds: Vec<f64> = serde_json::from_value(document["folds"].clone()).unwrap();
    assert_eq!(
        (folds.len(), document["value"].as_f64()),
        (4, Some(folds.iter().sum::<f64>() / 4.0))
    );
    let [leaves, nodes] = ["leaves", "nodes"].map(|size| document["model"][size].as_u64().unwrap());
    assert_eq!(nodes, 2 * leaves - 1);
    assert!(document["model"]["training_accuracy"].as_f64().unwrap() > 0.9);
    assert_eq!(document["reference"], "weka.classifiers.trees.J48 -C 0.25 -M 5 -B");
}

#[test]
fn mistakes_are_named_with_their_exit_status() {
    for (arguments, status, expected) in [
        ("--learner svn", 2, "did you mean `svm`?"),
        ("--learner svm --param c", 2, "NAME=VALUE"),
        ("--learner svm --param c=1 --param c=2", 2, "twice"),
        ("--learner svm --folds 1", 2, "--folds"),
        ("--learner svm --param c=nan", 1, "parameter `c`"),
        ("--learner svm --param gama=1", 1, "did you mean `gamma`?"),
    ] {
        let output = evaluate(arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{message}");
        assert!(message.contains(expected) && output.stdout.is_empty(), "{message}");
    }
}
