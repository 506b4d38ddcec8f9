//! The shape of scot's decision tree, with binary splits and pruned as rpart's is by default.

use super::sample::Sample;
use super::{Measures, named, summary};
use crate::learners::Outline;

const SMALLEST_LEAF: f64 = 7.0;
/// Each split must save this share of the root's errors.
const COMPLEXITY: f64 = 0.01;

pub(super) fn measure(sample: &Sample) -> Measures {
    let (rows, attributes) = (sample.rows() as f64, sample.data.columns.len());
    let (mut levels, mut branches, mut uses) = (Vec::new(), Vec::new(), vec![0.0; attributes]);
    if sample.rows() > 0 {
        let mut tree = Outline::grow(&sample.data, SMALLEST_LEAF);
        let price = COMPLEXITY * tree.errors;
        prune(&mut tree, price);
        let mut level = vec![&tree];
        while !level.is_empty() {
            levels.push(level.len() as f64);
            for node in &level {
                match node.column {
                    Some(column) => uses[column] += 1.0,
                    None => branches.push(levels.len() as f64),
                }
            }
            level = level.iter().flat_map(|node| &node.children).collect();
        }
    }
    let (nodes, leaves) = (uses.iter().sum::<f64>(), branches.len() as f64);
    let counts = named([
        ("nodes", nodes),
        ("leaves", leaves),
        ("nodes_per_attribute", nodes / attributes as f64),
        ("nodes_per_instance", nodes / rows),
        // The leaves' mean share of the rows, in the authors' spelling.
        ("leaf_corrobation", leaves.recip()),
    ]);
    let below_root = levels.get(1..).unwrap_or_default();
    [
        counts,
        summary("level", below_root),
        summary("branch", &branches),
        summary("attribute", &uses),
    ]
    .concat()
}

/// Cost-complexity pruning. Gives the errors that are left, plus the price of each split.
fn prune(node: &mut Outline, price: f64) -> f64 {
    let below: f64 = node.children.iter_mut().map(|child| prune(child, price)).sum();
    if node.children.is_empty() || below + price >= node.errors {
        (node.column, node.children) = (None, Vec::new());
        return node.errors;
    }
    below + price
}
