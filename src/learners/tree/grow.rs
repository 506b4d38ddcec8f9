//! Growing the unpruned tree. Numeric columns are sorted once, and stay sorted as they are split.

use super::Settings;
use super::criterion::{Candidate, Criterion, Entry};
use super::node::{Case, Node, SLACK, Split, Tally, Test};
use crate::data::{Cells, Dataset};

/// Bounds the recursion, and so the stack, whatever the data.
const DEEPEST: usize = 500;
/// A split may fall this far short of the mean gain.
const GAIN_SLACK: f64 = 1e-3;
/// A nominal column with this many values per row is left out of the mean gain.
const MANY_VALUES: f64 = 0.3;
/// J48 puts no threshold between values as close as this.
const LEAST_GAP: f64 = 1e-5;

/// For each column its known cells in order; empty for a nominal column.
type Sorted = Vec<Vec<Entry>>;

pub(super) fn grow(data: &Dataset, cases: Vec<Case>, settings: &Settings) -> Node {
    let sort = |cells: &Cells| {
        let Cells::Numeric(values) = cells else { return Vec::new() };
        let entry =
            |row: usize| Entry { value: values[row], row: row as u32, label: data.labels[row] };
        let mut entries: Vec<Entry> =
            cases.iter().map(|case| entry(case.row)).filter(|e| !e.value.is_nan()).collect();
        entries.sort_unstable_by(|a, b| a.value.total_cmp(&b.value));
        entries
    };
    let sorted: Sorted = data.columns.iter().map(|column| sort(&column.cells)).collect();
    let distinct = |entries: &Vec<Entry>| {
        entries.chunk_by(|a, b| a.value == b.value).map(|ties| ties[0].value).collect()
    };
    let mut in_mean: Vec<bool> = (data.columns.iter())
        .map(|column| match &column.cells {
            Cells::Nominal { levels, .. } => {
                (levels.len() as f64) < MANY_VALUES * data.rows() as f64
            }
            Cells::Numeric(_) => true,
        })
        .collect();
    if !in_mean.contains(&true) {
        in_mean.fill(true);
    }
    let mut grower = Grower {
        data,
        settings,
        criterion: Criterion::new(settings, data.classes.len(), data.rows()),
        values: sorted.iter().map(distinct).collect(),
        in_mean,
        weights: vec![0.0; data.rows()],
        branches: vec![None; data.rows()],
    };
    grower.grow(cases, sorted, 0)
}

struct Grower<'a> {
    data: &'a Dataset,
    settings: &'a Settings,
    criterion: Criterion<'a>,
    /// By column: its distinct training values, in order.
    values: Vec<Vec<f64>>,
    /// By column: whether it counts towards the mean gain.
    in_mean: Vec<bool>,
    /// By row, for the node at hand.
    weights: Vec<f64>,
    branches: Vec<Option<usize>>,
}

impl Grower<'_> {
    fn grow(&mut self, cases: Vec<Case>, sorted: Sorted, depth: usize) -> Node {
        let mut node = Node::leaf(Tally::of(&cases, self.data));
        let small = node.tally.total < 2.0 * self.settings.min_leaf - SLACK;
        if small || node.tally.errors() < SLACK || depth == DEEPEST {
            return node;
        }
        node.split = self.choose_split(&cases, &sorted, node.tally.total);
        if let Some(split) = node.split {
            for (cases, sorted) in self.divide(split, cases, sorted) {
                node.children.push(self.grow(cases, sorted, depth + 1));
            }
        }
        node
    }

    /// The best gain ratio among the columns whose gain is at least the mean.
    fn choose_split(&mut self, cases: &[Case], sorted: &Sorted, total: f64) -> Option<Split> {
        cases.iter().for_each(|case| self.weights[case.row] = case.weight);
        let candidate = |column: usize| match &self.data.columns[column].cells {
            Cells::Numeric(_) => {
                // Shrinking the gap with a narrow column keeps one in small units usable.
                let range = self.values[column].last()? - self.values[column].first()?;
                let gap = LEAST_GAP * range.min(1.0);
                self.criterion.numeric(&sorted[column], &self.weights, total, gap)
            }
            Cells::Nominal { levels, codes } => {
                self.criterion.nominal(cases, codes, levels.len(), &self.data.labels, total)
            }
        };
        let candidates: Vec<(usize, Candidate)> =
            (0..sorted.len()).filter_map(|column| Some((column, candidate(column)?))).collect();
        let counted = || candidates.iter().filter(|(column, _)| self.in_mean[*column]);
        counted().next()?;
        let mean = counted().map(|(_, c)| c.gain).sum::<f64>() / counted().count() as f64;
        let (mut best, mut best_ratio) = (None, 0.0);
        for &(column, Candidate { test, gain, ratio }) in &candidates {
            if gain >= mean - GAIN_SLACK && ratio > best_ratio + SLACK {
                (best, best_ratio) = (Some(Split { column, test }), ratio);
            }
        }
        best.map(|split| self.on_a_training_value(split))
    }

    /// C4.5 lowers a threshold to the nearest value that occurs in the training rows.
    fn on_a_training_value(&self, split: Split) -> Split {
        let Test::AtMost(middle) = split.test else { return split };
        let values = &self.values[split.column];
        let lowered = values[values.partition_point(|&value| value <= middle) - 1];
        Split { test: Test::AtMost(lowered), ..split }
    }

    fn divide(
        &mut self,
        split: Split,
        cases: Vec<Case>,
        sorted: Sorted,
    ) -> Vec<(Vec<Case>, Sorted)> {
        cases.iter().for_each(|case| self.branches[case.row] = split.branch(self.data, case.row));
        let dealt = split.deal(&cases, self.data);
        let mut children: Vec<_> = dealt.into_iter().map(|cases| (cases, Sorted::new())).collect();
        for entries in sorted {
            for (cases, own) in &mut children {
                own.push(Vec::with_capacity(cases.len().min(entries.len())));
            }
            let column = children[0].1.len() - 1;
            for entry in entries {
                match self.branches[entry.row as usize] {
                    Some(branch) => children[branch].1[column].push(entry),
                    None => (children.iter_mut().filter(|(cases, _)| !cases.is_empty()))
                        .for_each(|(_, own)| own[column].push(entry)),
                }
            }
        }
        children
    }
}
