use std::collections::BTreeSet;

use libsvm_rs::{SvmNode, SvmParameter, SvmProblem};
use rand::RngExt;
use scot::Params;
use scot::learners::{Learner, Metric, train_and_score};

use crate::{accuracy, fit, read, rng, shared, size, table};

/// LIBSVM's own training and prediction, on one-hot columns that are spelt out and standardised.
#[test]
fn agrees_with_libsvm_on_explicit_features() {
    const TRAIN: usize = 150;
    let mut rng = rng(1);
    let mut row = |_| {
        let (x, colour) = (rng.random::<f64>(), rng.random_range(0..5usize).min(3));
        let y = 1e4 * rng.random::<f64>();
        let class = (2.0 * x + y / 1e4 + 0.4 * colour as f64 + rng.random::<f64>()) as usize % 3;
        ((rng.random::<f64>() > 0.1).then_some(x), y, colour, class)
    };
    let rows: Vec<_> = (0..2 * TRAIN).map(&mut row).collect();
    let data = table(
        "x,y,colour,class",
        rows.iter().map(|(x, y, colour, class)| {
            format!("{},{y},c{colour},k{class}", x.map_or(String::new(), |x| x.to_string()))
        }),
    );
    let known: Vec<f64> = rows[..TRAIN].iter().filter_map(|row| row.0).collect();
    let fill = known.iter().sum::<f64>() / known.len() as f64;
    let mut instances = vec![Vec::new(); rows.len()];
    for index in 0..6 {
        let cell = |row: usize| match index {
            0 => rows[row].0.unwrap_or(fill),
            1 => rows[row].1,
            _ => f64::from(rows[row].2 == index - 2),
        };
        let mean = (0..TRAIN).map(cell).sum::<f64>() / TRAIN as f64;
        let variance = (0..TRAIN).map(|row| (cell(row) - mean).powi(2)).sum::<f64>() / TRAIN as f64;
        for (row, nodes) in instances.iter_mut().enumerate() {
            let value = (cell(row) - mean) / variance.sqrt();
            nodes.push(SvmNode { index: index as i32 + 1, value });
        }
    }
    let labels = rows[..TRAIN].iter().map(|row| row.3 as f64).collect();
    let problem = SvmProblem { labels, instances: instances[..TRAIN].to_vec() };
    let [train, test] =
        [0..TRAIN, TRAIN..2 * TRAIN].map(|part| data.select_rows(&Vec::from_iter(part)));
    assert_eq!(Learner::Svm.defaults(&train).float("gamma").unwrap(), 1.0 / 6.0);

    libsvm_rs::set_quiet(true);
    for (c, gamma) in [(1.0, 0.2), (300.0, 0.05), (8.0, 3.0)] {
        let model =
            libsvm_rs::train::svm_train(&problem, &SvmParameter { c, gamma, ..Default::default() });
        let predict = |row: usize| libsvm_rs::predict::predict(&model, &instances[row]) as usize;
        let hits = (TRAIN..2 * TRAIN).filter(|&row| predict(row) == rows[row].3).count();
        let params = Params::new().with("c", c).with("gamma", gamma);
        let score =
            train_and_score(Learner::Svm, &params, &train, &test, Metric::Accuracy).unwrap();
        // A tie of three votes goes to the first class, and the two number them differently.
        assert!((score * TRAIN as f64 - hits as f64).abs() < 2.5, "{params}: {score}, {hits}");
        let support = size(&fit(&train, Learner::Svm, &params), "support_vectors");
        assert!(support.abs_diff(model.sv.len()) <= 1, "{params}: {support}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn defaults_score_as_scikit_learn_does_on_the_published_sets() {
    let published = std::fs::read_to_string(shared("published/tuned-svm.csv")).unwrap();
    let names: BTreeSet<&str> =
        published.lines().skip(1).flat_map(|l| l.split(',').next()).collect();
    assert_eq!(names.len(), 50);
    let score =
        |name| accuracy(&read(&shared(&format!("uci/{name}.arff"))), Learner::Svm, &Params::new());
    let mean = names.iter().map(score).sum::<f64>() / 50.0;
    println!("mean accuracy {mean:.4}");
    assert!((mean - 0.801).abs() < 0.015, "{mean}");
}
