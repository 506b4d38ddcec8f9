use rand::RngExt;
use scot::Params;
use scot::data::Dataset;
use scot::learners::{CrossValidation, Learner};

use crate::{accuracy, counted, fit, read, rng, shared, size, table};

fn leaves(data: &Dataset, params: &Params) -> usize {
    size(&fit(data, Learner::Tree, params), "leaves")
}

fn with(name: &str, value: impl Into<scot::Value>) -> Params {
    Params::new().with(name, value)
}

/// Three noisy classes from numeric and nominal columns, a fifth of the cells missing.
fn messy() -> Dataset {
    let mut rng = rng(3);
    let row = |_| {
        let [x, y, noise]: [f64; 3] = rng.random();
        let [colour, shape] = [5, 3].map(|levels| rng.random_range(0..levels));
        let class = (2.0 * x + y + 0.4 * f64::from(colour) + 1.2 * noise) as usize % 3;
        let cells =
            [format!("{x:.2}"), format!("{y:.2}"), format!("c{colour}"), format!("s{shape}")];
        let cells = cells.map(|cell| if rng.random::<f64>() < 0.2 { String::new() } else { cell });
        format!("{},k{class}", cells.join(","))
    };
    table("x,y,colour,shape,class", (0..900).map(row))
}

#[test]
fn each_hyperparameter_moves_the_tree_in_its_own_direction() {
    let data = messy();
    let standard = leaves(&data, &Params::new());
    assert!(leaves(&data, &with("confidence", 0.001)) < standard);
    assert!(leaves(&data, &with("confidence", 0.5)) > standard);
    assert!(leaves(&data, &with("min_leaf", 30)) < standard);
    assert!(leaves(&data, &with("mdl_correction", false)) > standard);
    let bushy = with("confidence", 0.4).with("mdl_correction", false);
    assert!(leaves(&data, &bushy.clone().with("subtree_raising", false)) > leaves(&data, &bushy));
    let reduced = |folds: i32| with("reduced_error_pruning", true).with("pruning_folds", folds);
    assert!((2..leaves(&data, &with("confidence", 0.5))).contains(&leaves(&data, &reduced(2))));
    assert_ne!(leaves(&data, &reduced(2)), leaves(&data, &reduced(10)));
    let binary = fit(&data, Learner::Tree, &with("binary_splits", true));
    assert_eq!(size(&binary, "nodes"), 2 * size(&binary, "leaves") - 1);
    assert!(size(&fit(&data, Learner::Tree, &Params::new()), "nodes") < 2 * standard - 1);

    // Smoothing changes no tree, only the vote of a row that missing values send to several leaves.
    let smoothed = with("laplace_smoothing", true);
    let folds = CrossValidation::new(&data, 5, 0).unwrap();
    let scores = |params| folds.evaluate(Learner::Tree, params).unwrap();
    assert_eq!(leaves(&data, &smoothed), standard);
    assert_ne!(scores(&smoothed), scores(&Params::new()));
}

#[test]
fn a_nominal_split_has_a_branch_for_every_value() {
    let data =
        counted("colour,class", &[("red,a", 9), ("green,b", 9), ("blue,c", 9), ("grey,a", 9)]);
    let model = fit(&data, Learner::Tree, &Params::new());
    assert_eq!(
        (size(&model, "leaves"), size(&model, "nodes"), model.training_accuracy()),
        (4, 5, 1.0)
    );
}

#[test]
fn a_column_in_tiny_units_is_still_split() {
    let rows = (0..40).map(|row| format!("{row}e-12,{}", row < 20));
    assert!(accuracy(&table("x,class", rows), Learner::Tree, &Params::new()) > 0.94);
}

#[test]
fn a_tree_that_would_be_thousands_deep_is_built() {
    let rows = (0..4000).map(|row| format!("{row},{}", row % 2 == 0));
    let params = with("mdl_correction", false).with("min_leaf", 1).with("confidence", 0.5);
    assert!(fit(&table("x,class", rows), Learner::Tree, &params).training_accuracy() > 0.5);
}

#[test]
#[ignore = "needs ../shared"]
fn sizes_and_training_accuracy_match_weka() {
    let reference = std::fs::read_to_string(shared("reference/j48.csv")).unwrap();
    let rows: Vec<Vec<&str>> = reference.lines().skip(1).map(|l| l.split(',').collect()).collect();
    let (mut close, mut exact) = (0, 0);
    for rows in rows.chunk_by(|a, b| a[0] == b[0]) {
        let data = read(&shared(&format!("weka/{}.arff", rows[0][0])));
        for row in rows {
            let params = match row[1] {
                "" => Params::new(),
                "-C 0.05 -M 10" => with("confidence", 0.05).with("min_leaf", 10),
                "-S" => with("subtree_raising", false),
                "-B" => with("binary_splits", true),
                other => panic!("unknown options {other}"),
            };
            let model = fit(&data, Learner::Tree, &params);
            let [leaves, nodes, correct, total] =
                [2, 3, 4, 5].map(|i| row[i].parse::<f64>().unwrap());
            let found = [size(&model, "leaves") as f64, size(&model, "nodes") as f64];
            let gap = (model.training_accuracy() - correct / total).abs();
            close += usize::from((found[0] - leaves).abs() <= 0.05 * leaves && gap <= 0.01);
            if found == [leaves, nodes] && gap < 1e-9 {
                exact += 1;
            } else {
                println!("{row:?}: {found:?}, accuracy off by {gap:.4}");
            }
        }
    }
    println!("of {} trees, {close} are close and {exact} exact", rows.len());
    assert!(close * 10 >= rows.len() * 9);
}
