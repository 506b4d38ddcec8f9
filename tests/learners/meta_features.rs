//! The 86 meta-features.

use std::process::Command;

use rand::RngExt;
use scot::data::Dataset;
use scot::meta_features::{Group, MetaFeatures};

use crate::{counted, read, rng, shared, table};

const PENGUINS: &str = "examples/data/penguins.csv";

fn all(data: &Dataset) -> MetaFeatures {
    MetaFeatures::of(data, Group::ALL)
}

/// The four measurements of the Adelie and Chinstrap penguins that have no gaps.
fn two_species() -> Dataset {
    let text = std::fs::read_to_string(PENGUINS).unwrap();
    let rows = text.lines().skip(1).map(|line| line.split(',').collect::<Vec<_>>());
    let rows =
        rows.filter(|row| row[7] != "Gentoo" && !row.iter().any(|cell| ["", "NA"].contains(cell)));
    table("a,b,c,d,species", rows.map(|row| [&row[1..5], &row[7..]].concat().join(",")))
}

#[test]
fn they_agree_with_pymfe_scipy_and_scikit_learn() {
    let by_pymfe = [
        ("simple.samples", 214.0),
        ("simple.dimensionality", 0.0187),
        ("simple.class_prob_min", 0.3178),
        ("statistical.cancor_1", 0.8896),
        ("information.normalized_class_entropy", 0.9019),
        ("complexity.f2", 0.1059),
        ("complexity.f3", 1.0 - 0.2336),
        ("complexity.n3", 0.0374),
        ("network.density", 1.0 - 0.8373),
        ("network.clsCoef", 0.4043),
        ("network.hubs", 0.6278),
    ];
    // Where pymfe pools the classes, bins by frequency or cross-validates, and the paper does not.
    let by_scipy_and_scikit_learn = [
        ("statistical.skewness", 0.1463),
        ("statistical.kurtosis", 2.8690),
        ("statistical.abs_cor", 0.5069),
        ("information.mutual_information", 0.1507),
        ("landmarking.naive_bayes", 0.9533),
        ("landmarking.lda", 0.9766),
        ("landmarking.stump_mean", 0.7512),
    ];
    let features = all(&two_species());
    for (name, expected) in by_pymfe.into_iter().chain(by_scipy_and_scikit_learn) {
        let own = features.get(name).unwrap();
        assert!((own - expected).abs() < 2e-4, "{name}: {own}, not {expected}");
    }
}

#[test]
fn the_model_group_describes_a_known_tree() {
    // The root sets `a` apart by x, and one more split parts the rest by y.
    let data = counted("x,y,class", &[("0,0,a", 20), ("0,1,a", 20), ("1,0,b", 20), ("1,1,c", 20)]);
    let features = MetaFeatures::of(&data, &[Group::Model, Group::Time]);
    let shape = ["nodes", "leaves", "branch_min", "branch_max", "attribute_max"];
    let shape = shape.map(|name| features.get(&format!("model.{name}")).unwrap());
    assert_eq!(shape, [2.0, 3.0, 2.0, 3.0, 1.0]);
    assert_eq!(features.iter().filter(|(name, _)| name.starts_with("time.")).count(), 5);
}

#[test]
fn odd_data_gives_86_values_that_are_finite_or_undefined() {
    for seed in 0..60 {
        let mut rng = rng(seed);
        let (rows, classes) = (rng.random_range(2..30), rng.random_range(2..8));
        let kinds: Vec<usize> = (0..3).map(|_| rng.random_range(0..5)).collect();
        let cells =
            [&["1"][..], &["", "2", "3"], &["u", "v", ""], &["1e300", "-1e300"], &["0", "1"]];
        let mut row = |index: usize| {
            let mut cell = |&kind: &usize| cells[kind][rng.random_range(0..cells[kind].len())];
            let own: Vec<&str> = kinds.iter().map(&mut cell).collect();
            format!("{},{}.5,c{}", own.join(","), index % 2, index % classes)
        };
        let features = all(&table("p,q,r,s,class", (0..rows).map(&mut row)));
        assert_eq!(features.iter().count(), 86);
        assert!(features.iter().all(|(_, value)| value.is_none_or(f64::is_finite)), "{seed}");
    }
}

#[test]
fn the_command_prints_them_and_recommends_by_them() {
    let json = |arguments: &str| -> serde_json::Value {
        let mut command = Command::new(env!("CARGO_BIN_EXE_scot"));
        let folder = tempfile::tempdir().unwrap();
        command.args(arguments.split(' ')).env("SCOT_HISTORY", folder.path().join("none.db"));
        serde_json::from_slice(&command.args([PENGUINS, "--json"]).output().unwrap().stdout)
            .unwrap()
    };
    assert_eq!(json("profile --meta-features")["meta_features"]["simple.classes"], 3.0);
    let neighbours = |groups: &str| {
        json(&format!("recommend --learner svm --method meta-features --groups {groups}"))["neighbours"].clone()
    };
    assert_ne!(neighbours("simple"), neighbours("landmarking,network"));
}

#[test]
#[ignore = "needs ../shared"]
fn the_names_are_the_published_ones_and_the_stored_values_are_current() {
    let features = all(&read(&shared("uci/wdbc.arff")));
    let published = std::fs::read_to_string(shared("published/meta-features.csv")).unwrap();
    let names = published.lines().next().unwrap().split(',').skip(1);
    assert!(names.eq(features.iter().map(|(name, _)| name)));
    let stored = std::fs::read_to_string("src/memory/recommend/meta-features.csv").unwrap();
    let row = stored.lines().find(|line| line.starts_with("wdbc,")).unwrap().split(',').skip(1);
    for ((name, own), cell) in
        features.iter().zip(row).filter(|((name, _), _)| !name.starts_with("time"))
    {
        let (own, kept) = (own.unwrap_or(0.0), cell.parse().unwrap_or(0.0));
        assert!((own - kept).abs() <= 1e-4 * own.abs(), "{name}: {own} and {kept}");
    }
}
