//! Collapsing, pessimistic pruning with subtree raising, and reduced-error pruning.

use statrs::distribution::{ContinuousCDF, Normal};

use super::node::{Case, Node, SLACK, Tally, weight};
use crate::data::Dataset;
use crate::learners::model::first_largest;

/// The smaller of two trees is preferred unless it is this many estimated errors worse.
const PREFERENCE: f64 = 0.1;
/// A subtree must save more training errors than this to escape collapsing.
const LEAST_SAVING: f64 = 1e-3;

/// Replaces every subtree that makes no fewer training errors than a leaf.
pub(super) fn collapse(node: &mut Node) {
    if node.sum_over_leaves(&Tally::errors) >= node.tally.errors() - LEAST_SAVING {
        node.make_leaf();
    }
    node.children.iter_mut().for_each(collapse);
}

/// Pruning by an upper confidence limit on each leaf's error rate.
pub(super) struct Pessimist<'a> {
    data: &'a Dataset,
    confidence: f64,
    /// The normal quantile of 1 − confidence.
    z: f64,
    subtree_raising: bool,
}

impl<'a> Pessimist<'a> {
    pub fn new(data: &'a Dataset, confidence: f64, subtree_raising: bool) -> Self {
        let z = Normal::standard().inverse_cdf(1.0 - confidence);
        Self { data, confidence, z, subtree_raising }
    }

    /// Prunes from the leaves up, recounting `cases` on the way, and returns the estimated errors.
    pub fn prune(&self, node: &mut Node, cases: &[Case]) -> f64 {
        let tally = Tally::of(cases, self.data);
        // Raising leaves most of a subtree with the cases that it had.
        if let Some(errors) = node.settled.filter(|_| tally == node.tally) {
            return errors;
        }
        node.tally = tally;
        let as_leaf = self.estimate(&node.tally);
        while let Some(split) = node.split {
            let mut dealt = split.deal(cases, self.data);
            let shares_none = dealt.iter().map(Vec::len).sum::<usize>() == cases.len();
            let branches = node.children.iter_mut().zip(&dealt);
            let as_tree: f64 = branches.map(|(child, cases)| self.prune(child, cases)).sum();
            let largest = largest_child(node);
            let branch = &node.children[largest];
            let as_branch = if !self.subtree_raising {
                f64::INFINITY
            } else if branch.settled.is_some() {
                dealt.swap_remove(largest);
                self.estimate_with_more(branch, &dealt.concat())
            } else {
                self.estimate_with(branch, cases)
            };
            if as_leaf < as_tree.min(as_branch) + PREFERENCE + SLACK {
                node.make_leaf();
            } else if as_branch < as_tree + PREFERENCE + SLACK {
                let raised = node.children.swap_remove(largest);
                (node.split, node.children) = (raised.split, raised.children);
            } else {
                let is_settled = node.children.iter().all(|child| child.settled.is_some());
                node.settled = (shares_none && is_settled).then_some(as_tree);
                return as_tree;
            }
        }
        node.settled = Some(as_leaf);
        as_leaf
    }

    /// The estimated errors of a settled subtree with `more` cases than its own. A deep tree
    /// splits off a few cases at a time, and only those need to travel down it.
    fn estimate_with_more(&self, node: &Node, more: &[Case]) -> f64 {
        if let Some(errors) = node.settled.filter(|_| more.is_empty()) {
            return errors;
        }
        let Some(split) = node.split else {
            let mut tally = Tally::of(more, self.data);
            tally.classes.iter_mut().zip(&node.tally.classes).for_each(|(sum, own)| *sum += own);
            tally.total += node.tally.total;
            return self.estimate(&tally);
        };
        let sizes = |dealt: &[Vec<Case>]| {
            node.children
                .iter()
                .zip(dealt)
                .map(|(child, more)| child.tally.total + weight(more))
                .collect()
        };
        let branches = node.children.iter().zip(split.deal_by(more, self.data, sizes));
        branches.map(|(child, more)| self.estimate_with_more(child, &more)).sum()
    }

    /// The estimated errors of a subtree if it had to classify `cases`.
    fn estimate_with(&self, node: &Node, cases: &[Case]) -> f64 {
        let Some(split) = node.split else { return self.estimate(&Tally::of(cases, self.data)) };
        let branches = node.children.iter().zip(split.deal(cases, self.data));
        branches.map(|(child, cases)| self.estimate_with(child, &cases)).sum()
    }

    fn estimate(&self, leaf: &Tally) -> f64 {
        if leaf.total < SLACK { 0.0 } else { self.upper_limit(leaf.errors(), leaf.total) }
    }

    /// The upper limit on the errors among n cases: exact for none, Wilson's with a continuity
    /// correction from one on, and linear in between.
    fn upper_limit(&self, errors: f64, n: f64) -> f64 {
        if errors < 1.0 {
            let with_none = n * (1.0 - self.confidence.powf(n.recip()));
            return with_none + errors * (self.upper_limit(1.0, n) - with_none);
        }
        let (corrected, z) = (errors + 0.5, self.z);
        if corrected >= n {
            return n.max(errors);
        }
        let spread = z * (corrected * (1.0 - corrected / n) + z * z / 4.0).sqrt();
        n * (corrected + z * z / 2.0 + spread) / (n + z * z)
    }
}

/// The last of several, as in J48.
fn largest_child(node: &Node) -> usize {
    let sizes: Vec<f64> = node.children.iter().map(|child| child.tally.total).collect();
    let largest = first_largest(&sizes);
    sizes.iter().rposition(|&size| size > sizes[largest] - SLACK).unwrap_or(largest)
}

/// Replaces every subtree that does no better than a leaf on `held_out`, and returns the errors.
pub(super) fn reduce_error(
    node: &mut Node,
    held_out: &[Case],
    data: &Dataset,
    parent: &Tally,
) -> f64 {
    let tally = node.deciding(parent).clone();
    let seen = Tally::of(held_out, data);
    let as_leaf = seen.total - seen.classes[tally.majority()];
    if let Some(split) = node.split {
        let sizes = node.children.iter().map(|child| child.tally.total).collect();
        let branches = node.children.iter_mut().zip(split.deal_by(held_out, data, |_| sizes));
        let as_tree =
            branches.map(|(child, cases)| reduce_error(child, &cases, data, &tally)).sum();
        if as_leaf > as_tree + SLACK {
            return as_tree;
        }
        node.make_leaf();
    }
    as_leaf
}

#[cfg(test)]
mod tests {
    use super::super::node::{Split, Test};
    use super::*;

    fn leaf(first: f64, second: f64) -> Node {
        Node::leaf(Tally { classes: vec![first, second], total: first + second })
    }

    fn fork(children: [Node; 2]) -> Node {
        let class = |index: usize| children.iter().map(|child| child.tally.classes[index]).sum();
        let tally = leaf(class(0), class(1)).tally;
        let split = Some(Split { column: 0, test: Test::AtMost(0.0) });
        Node { split, children: children.into(), ..Node::leaf(tally) }
    }

    #[test]
    fn collapsing_drops_only_the_splits_that_save_no_error() {
        let useless = fork([leaf(6.0, 0.0), leaf(3.0, 2.0)]);
        let mut root = fork([useless, leaf(1.0, 7.0)]);
        collapse(&mut root);
        assert_eq!((root.nodes(), root.children[0].nodes()), (3, 1));
    }
}
