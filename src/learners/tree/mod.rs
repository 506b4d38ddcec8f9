//! The C4.5 decision tree (Quinlan, 1993), with the hyperparameters of Weka's J48.

mod criterion;
mod grow;
mod node;
mod prune;

use super::folds;
use super::model::{Definition, Model, count, first_largest};
use crate::data::Dataset;
use crate::error::Result;
use crate::space::{Param, Params};
use node::{Case, Node};

/// Each switch, its default, and the flag that makes J48 depart from that.
const SWITCHES: [(&str, bool, &str); 6] = [
    ("reduced_error_pruning", false, "-R"),
    ("binary_splits", false, "-B"),
    ("subtree_raising", true, "-S"),
    ("laplace_smoothing", false, "-A"),
    ("collapsing", true, "-O"),
    ("mdl_correction", true, "-J"),
];
const NUMBERS: [(&str, &str); 3] =
    [("confidence", "-C"), ("min_leaf", "-M"), ("pruning_folds", "-N")];

pub(super) const DEFINITION: Definition = Definition {
    name: "tree",
    space: || {
        let mut params = parameters(0.001, 50, 10);
        // J48 accepts these two beside -R, but they do nothing there.
        for (name, param) in &mut params {
            if ["subtree_raising", "collapsing"].contains(name) {
                *param = param.clone().when("reduced_error_pruning", [false]);
            }
        }
        params
    },
    limits: || parameters(1e-9, 1_000_000_000, 1_000),
    defaults: |_| {
        let switches: Params = SWITCHES.iter().map(|&(name, default, _)| (name, default)).collect();
        switches.with("confidence", 0.25).with("min_leaf", 2).with("pruning_folds", 3)
    },
    reference: |params| {
        let numbers = (NUMBERS.iter())
            .filter_map(|(name, flag)| Some(format!(" {flag} {}", params.float(name).ok()?)));
        let switches = (SWITCHES.iter())
            .filter(|(name, default, _)| params.bool(name).is_ok_and(|value| value != *default))
            .map(|(_, _, flag)| format!(" {flag}"));
        format!("weka.classifiers.trees.J48{}", numbers.chain(switches).collect::<String>())
    },
    train: |params, data| Ok(Box::new(Tree::train(params, data)?)),
};

fn parameters(least_confidence: f64, min_leaf: i64, folds: i64) -> Vec<(&'static str, Param)> {
    let numbers = [
        ("confidence", Param::float(least_confidence, 0.5).when("reduced_error_pruning", [false])),
        ("min_leaf", Param::int(1, min_leaf).log()),
        ("pruning_folds", Param::int(2, folds).when("reduced_error_pruning", [true])),
    ];
    let switches = SWITCHES.map(|(name, default, _)| (name, Param::choice([default, !default])));
    numbers.into_iter().chain(switches).collect()
}

/// The shape of a tree: the column that a node splits on, and the training errors if it did not.
pub(crate) struct Outline {
    pub column: Option<usize>,
    pub errors: f64,
    pub children: Vec<Self>,
}

impl Outline {
    /// Of the unpruned tree with binary splits.
    pub fn grow(data: &Dataset, min_leaf: f64) -> Self {
        let cases = (0..data.rows()).map(|row| Case { row, weight: 1.0 }).collect();
        Self::of(&grow::grow(
            data,
            cases,
            &Settings { min_leaf, binary_splits: true, mdl_correction: false },
        ))
    }

    fn of(node: &Node) -> Self {
        let children = node.children.iter().map(Self::of).collect();
        Self { column: node.split.map(|split| split.column), errors: node.tally.errors(), children }
    }
}

/// The hyperparameters that shape the unpruned tree.
struct Settings {
    min_leaf: f64,
    binary_splits: bool,
    mdl_correction: bool,
}

struct Tree {
    root: Node,
    laplace_smoothing: bool,
}

impl Tree {
    fn train(params: &Params, data: &Dataset) -> Result<Self> {
        let settings = Settings {
            min_leaf: params.float("min_leaf")?,
            binary_splits: params.bool("binary_splits")?,
            mdl_correction: params.bool("mdl_correction")?,
        };
        let cases: Vec<Case> = (0..data.rows()).map(|row| Case { row, weight: 1.0 }).collect();
        let root = if params.bool("reduced_error_pruning")? {
            let folds = count(params, "pruning_folds")?;
            let fold_of = folds::assign(&data.labels, folds, 0);
            let (held_out, growing): (Vec<Case>, _) =
                cases.iter().partition(|case| fold_of[case.row] == folds - 1);
            let mut root = grow::grow(data, growing, &settings);
            let tally = root.tally.clone();
            prune::reduce_error(&mut root, &held_out, data, &tally);
            root
        } else {
            let mut root = grow::grow(data, cases.clone(), &settings);
            if params.bool("collapsing")? {
                prune::collapse(&mut root);
            }
            prune::Pessimist::new(
                data,
                params.float("confidence")?,
                params.bool("subtree_raising")?,
            )
            .prune(&mut root, &cases);
            root
        };
        Ok(Self { root, laplace_smoothing: params.bool("laplace_smoothing")? })
    }

    fn votes(&self, data: &Dataset, row: usize) -> Vec<f64> {
        let (prior, mut votes) = (f64::from(self.laplace_smoothing), vec![0.0; data.classes.len()]);
        self.root.vote(Case { row, weight: 1.0 }, data, &self.root.tally, prior, &mut votes);
        votes
    }
}

impl Model for Tree {
    fn predict(&self, data: &Dataset) -> Vec<u32> {
        (0..data.rows()).map(|row| first_largest(&self.votes(data, row)) as u32).collect()
    }

    fn probabilities(&self, data: &Dataset) -> Option<Vec<Vec<f64>>> {
        Some((0..data.rows()).map(|row| self.votes(data, row)).collect())
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        vec![("leaves", self.root.sum_over_leaves(&|_| 1.0) as usize), ("nodes", self.root.nodes())]
    }
}
