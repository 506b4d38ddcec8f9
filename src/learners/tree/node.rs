//! The tree itself, and how weighted rows travel down it.

use crate::data::{Cells, Dataset, MISSING};
use crate::learners::model::first_largest;

/// Weights and criteria that differ by less than this count as equal, as they do in J48.
pub(super) const SLACK: f64 = 1e-6;

/// A row, or the share of it that a missing value sent down this branch.
#[derive(Debug, Clone, Copy)]
pub(super) struct Case {
    pub row: usize,
    pub weight: f64,
}

/// The weight of each class among some cases.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Tally {
    pub classes: Vec<f64>,
    pub total: f64,
}

impl Tally {
    pub fn of(cases: &[Case], data: &Dataset) -> Self {
        let mut classes = vec![0.0; data.classes.len()];
        cases.iter().for_each(|case| classes[data.labels[case.row] as usize] += case.weight);
        Self { total: classes.iter().sum(), classes }
    }

    pub fn majority(&self) -> usize {
        first_largest(&self.classes)
    }

    pub fn errors(&self) -> f64 {
        (self.total - self.classes[self.majority()]).max(0.0)
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Split {
    pub column: usize,
    pub test: Test,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Test {
    AtMost(f64),
    /// One nominal value against the rest.
    Is(u32),
    /// A branch for each of this many nominal values.
    EachOf(usize),
}

impl Split {
    pub fn width(&self) -> usize {
        if let Test::EachOf(levels) = self.test { levels } else { 2 }
    }

    /// `None` if the row's value is missing.
    pub fn branch(&self, data: &Dataset, row: usize) -> Option<usize> {
        match (&data.columns[self.column].cells, self.test) {
            (Cells::Numeric(values), Test::AtMost(limit)) => {
                (!values[row].is_nan()).then(|| usize::from(values[row] > limit))
            }
            (Cells::Nominal { codes, .. }, _) if codes[row] == MISSING => None,
            (Cells::Nominal { codes, .. }, Test::Is(code)) => Some(usize::from(codes[row] != code)),
            (Cells::Nominal { codes, .. }, Test::EachOf(_)) => Some(codes[row] as usize),
            _ => unreachable!("a model only sees rows that are coded as its training rows"),
        }
    }

    /// Deals training cases to the branches; one with a missing value follows all the others.
    pub fn deal(&self, cases: &[Case], data: &Dataset) -> Vec<Vec<Case>> {
        self.deal_by(cases, data, |dealt| dealt.iter().map(|cases| weight(cases)).collect())
    }

    /// Deals cases, sharing those with a missing value in proportion to `sizes`.
    pub fn deal_by(
        &self,
        cases: &[Case],
        data: &Dataset,
        sizes: impl FnOnce(&[Vec<Case>]) -> Vec<f64>,
    ) -> Vec<Vec<Case>> {
        let (mut dealt, mut missing) = (vec![Vec::new(); self.width()], Vec::new());
        for &case in cases {
            self.branch(data, case.row)
                .map_or(&mut missing, |branch| &mut dealt[branch])
                .push(case);
        }
        if !missing.is_empty() {
            let sizes = sizes(&dealt);
            let total: f64 = sizes.iter().sum();
            for (branch, size) in dealt.iter_mut().zip(sizes) {
                let share = if total > SLACK { size / total } else { 1.0 / self.width() as f64 };
                if share > SLACK {
                    branch.extend(missing.iter().map(|&c| Case { weight: c.weight * share, ..c }));
                }
            }
        }
        dealt
    }
}

pub(super) fn weight(cases: &[Case]) -> f64 {
    cases.iter().map(|case| case.weight).sum()
}

#[derive(Debug)]
pub(super) struct Node {
    /// Of the training cases that reach this node.
    pub tally: Tally,
    /// `None` for a leaf, which has no children.
    pub split: Option<Split>,
    pub children: Vec<Node>,
    /// The estimated errors once it is pruned, unless a split in it shares out a case. More cases
    /// would change those shares, whereas they only add to the tallies of any other subtree.
    pub settled: Option<f64>,
}

impl Node {
    pub fn leaf(tally: Tally) -> Self {
        Self { tally, split: None, children: Vec::new(), settled: None }
    }

    pub fn make_leaf(&mut self) {
        (self.split, self.children) = (None, Vec::new());
    }

    pub fn sum_over_leaves(&self, measure: &impl Fn(&Tally) -> f64) -> f64 {
        match self.split {
            None => measure(&self.tally),
            Some(_) => self.children.iter().map(|child| child.sum_over_leaves(measure)).sum(),
        }
    }

    pub fn nodes(&self) -> usize {
        1 + self.children.iter().map(Self::nodes).sum::<usize>()
    }

    /// The tally that decides at this node: its own, or its parent's if no training case came here.
    pub fn deciding<'a>(&'a self, parent: &'a Tally) -> &'a Tally {
        if self.tally.total > SLACK { &self.tally } else { parent }
    }

    /// Adds the class probabilities of the leaves that a case reaches.
    /// `prior` is the count that Laplace smoothing adds to every class.
    pub fn vote(&self, case: Case, data: &Dataset, parent: &Tally, prior: f64, votes: &mut [f64]) {
        let tally = self.deciding(parent);
        let Some(split) = self.split else {
            let scale = case.weight / (tally.total + prior * votes.len() as f64);
            votes.iter_mut().zip(&tally.classes).for_each(|(v, n)| *v += scale * (n + prior));
            return;
        };
        if let Some(branch) = split.branch(data, case.row) {
            return self.children[branch].vote(case, data, tally, prior, votes);
        }
        for child in self.children.iter().filter(|child| child.tally.total > SLACK) {
            let weight = case.weight * child.tally.total / tally.total;
            child.vote(Case { weight, ..case }, data, tally, prior, votes);
        }
    }
}
