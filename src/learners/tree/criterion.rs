//! The best split of one column, by information gain and gain ratio (Quinlan, 1993 and 1996).
//!
//! Entropies are kept as weight × bits: for class weights nₖ that add up to n, that is
//! f(n) − Σ f(nₖ) with f(x) = x log₂ x.

use super::Settings;
use super::node::{Case, SLACK, Test};
use crate::data::MISSING;

/// The most that a numeric split is required to leave on each side, unless `min_leaf` is larger.
const LARGEST_LEAST_SIDE: f64 = 25.0;

#[derive(Debug, Clone, Copy)]
pub(super) struct Candidate {
    pub test: Test,
    pub gain: f64,
    pub ratio: f64,
}

/// A known cell of a numeric column.
#[derive(Debug, Clone, Copy)]
pub(super) struct Entry {
    pub value: f64,
    pub row: u32,
    pub label: u32,
}

pub(super) struct Criterion<'a> {
    settings: &'a Settings,
    classes: usize,
    /// f of the whole numbers, which most weights are.
    table: Vec<f64>,
}

impl<'a> Criterion<'a> {
    pub fn new(settings: &'a Settings, classes: usize, rows: usize) -> Self {
        Self { settings, classes, table: (0..=rows).map(|n| x_log_x(n as f64)).collect() }
    }

    fn f(&self, weight: f64) -> f64 {
        let whole = weight as u32;
        match self.table.get(whole as usize) {
            Some(&known) if f64::from(whole) == weight => known,
            _ => x_log_x(weight),
        }
    }

    fn entropy(&self, weights: impl IntoIterator<Item = f64>) -> f64 {
        let add = |(total, terms): (f64, f64), weight| (total + weight, terms + self.f(weight));
        let (total, terms) = weights.into_iter().fold((0.0, 0.0), add);
        self.f(total) - terms
    }

    /// In the split's own information, missing values count as one more branch.
    fn candidate(&self, test: Test, gain: f64, branches: &[f64], total: f64) -> Candidate {
        let missing = total - branches.iter().sum::<f64>();
        let information = self.entropy(branches.iter().copied().chain([missing]));
        Candidate {
            test,
            gain,
            ratio: if information > SLACK { gain * total / information } else { 0.0 },
        }
    }

    /// The threshold with the largest gain, halfway between two values more than `gap` apart.
    /// `weights` is by row, and `total` includes the cases whose value is missing.
    pub fn numeric(
        &self,
        sorted: &[Entry],
        weights: &[f64],
        total: f64,
        gap: f64,
    ) -> Option<Candidate> {
        let (mut left, mut right) = (vec![0.0; self.classes], vec![0.0; self.classes]);
        sorted.iter().for_each(|entry| right[entry.label as usize] += weights[entry.row as usize]);
        let known: f64 = right.iter().sum();
        let least_side =
            (0.1 * known / self.classes as f64).min(LARGEST_LEAST_SIDE).max(self.settings.min_leaf);
        let before = self.entropy(right.iter().copied());
        let mut class_terms: Vec<f64> = right.iter().map(|&weight| self.f(weight)).collect();
        let mut terms: f64 = class_terms.iter().sum();
        let (mut moved, mut thresholds, mut best, mut best_gain) = (0.0, 0, None, 0.0);
        for pair in sorted.windows(2) {
            let (label, weight) = (pair[0].label as usize, weights[pair[0].row as usize]);
            left[label] += weight;
            right[label] -= weight;
            moved += weight;
            let term = self.f(left[label]) + self.f(right[label]);
            terms += term - std::mem::replace(&mut class_terms[label], term);
            if pair[0].value + gap < pair[1].value && moved.min(known - moved) > least_side - SLACK
            {
                thresholds += 1;
                let gain = (before - (self.f(moved) + self.f(known - moved) - terms)) / total;
                if gain > best_gain + SLACK {
                    (best, best_gain) = (Some((pair, moved)), gain);
                }
            }
        }
        let (pair, moved) = best?;
        if self.settings.mdl_correction {
            // The cost of saying which threshold it is.
            best_gain -= f64::from(thresholds).log2() / total;
        }
        let middle = pair[0].value.midpoint(pair[1].value);
        let test = Test::AtMost(if middle < pair[1].value { middle } else { pair[0].value });
        (best_gain > SLACK).then(|| self.candidate(test, best_gain, &[moved, known - moved], total))
    }

    /// A branch per value or, with binary splits, the value whose split has the best gain ratio.
    /// At least two branches must hold `min_leaf` cases.
    pub fn nominal(
        &self,
        cases: &[Case],
        codes: &[u32],
        levels: usize,
        labels: &[u32],
        total: f64,
    ) -> Option<Candidate> {
        let (mut table, mut all) = (vec![0.0; levels * self.classes], vec![0.0; self.classes]);
        for case in cases.iter().filter(|case| codes[case.row] != MISSING) {
            let label = labels[case.row] as usize;
            table[codes[case.row] as usize * self.classes + label] += case.weight;
            all[label] += case.weight;
        }
        let branches = || table.chunks_exact(self.classes);
        let sizes: Vec<f64> = branches().map(|branch| branch.iter().sum()).collect();
        let before = self.entropy(all.iter().copied());
        let large = |size: f64| size > self.settings.min_leaf - SLACK;
        if !self.settings.binary_splits {
            sizes.iter().filter(|&&size| large(size)).nth(1)?;
            let after: f64 = branches().map(|branch| self.entropy(branch.iter().copied())).sum();
            return Some(self.candidate(
                Test::EachOf(levels),
                (before - after) / total,
                &sizes,
                total,
            ));
        }
        let known: f64 = all.iter().sum();
        let splits = branches().zip(sizes).enumerate();
        let splits = splits.filter(|(_, (_, size))| large(*size) && large(known - size));
        let candidates = splits.map(|(code, (branch, size))| {
            let rest = all.iter().zip(branch).map(|(all, own)| all - own);
            let after = self.entropy(branch.iter().copied()) + self.entropy(rest);
            self.candidate(
                Test::Is(code as u32),
                (before - after) / total,
                &[size, known - size],
                total,
            )
        });
        candidates.reduce(|best, next| if next.ratio > best.ratio + SLACK { next } else { best })
    }
}

fn x_log_x(x: f64) -> f64 {
    if x < SLACK { 0.0 } else { x * x.log2() }
}
