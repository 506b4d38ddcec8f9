//! C-SVC with an RBF kernel, one class against one: LIBSVM's solver on a vectorised kernel.

mod features;
mod kernel;

use libsvm_rs::solver::{Solver, SolverVariant};
use rayon::prelude::*;

use super::model::{Definition, Model, first_largest};
use crate::data::Dataset;
use crate::space::{Param, Params};
use features::{Features, Scaling};
use kernel::SignedKernel;

/// LIBSVM's default stopping tolerance.
const TOLERANCE: f64 = 1e-3;

pub(super) const DEFINITION: Definition = Definition {
    name: "svm",
    space: || both_within(2f64.powi(-15), 2f64.powi(15)),
    limits: || both_within(1e-12, 1e12),
    defaults: |data| {
        let dimension = Scaling::fit(data).dimension().max(1);
        Params::new().with("c", 1.0).with("gamma", 1.0 / dimension as f64)
    },
    reference: |params| {
        let c = params.float("c").unwrap_or(1.0);
        let gamma = params.float("gamma").map_or("\"auto\"".to_owned(), |g| format!("{g:?}"));
        format!("SVC(kernel=\"rbf\", C={c:?}, gamma={gamma})")
    },
    train: |params, data| {
        Ok(Box::new(Svm::train(data, params.float("c")?, params.float("gamma")?)))
    },
};

fn both_within(low: f64, high: f64) -> Vec<(&'static str, Param)> {
    ["c", "gamma"].map(|name| (name, Param::float(low, high).log())).to_vec()
}

struct Svm {
    scaling: Scaling,
    gamma: f64,
    support: Features,
    support_count: usize,
    duels: Vec<Duel>,
    /// The prediction when training saw one class only.
    first_class: usize,
}

/// The machine that decides between two classes; a positive value votes for the first.
struct Duel {
    classes: [usize; 2],
    /// Each support vector's index, and its α times its label.
    terms: Vec<(usize, f64)>,
    offset: f64,
}

impl Svm {
    fn train(data: &Dataset, c: f64, gamma: f64) -> Self {
        libsvm_rs::set_quiet(true);
        let scaling = Scaling::fit(data);
        let features = scaling.apply(data);
        let mut members = vec![Vec::new(); data.classes.len()];
        for (row, &label) in data.labels.iter().enumerate() {
            members[label as usize].push(row);
        }
        let present: Vec<usize> = (0..members.len()).filter(|&k| !members[k].is_empty()).collect();
        let pairs: Vec<[usize; 2]> = (0..present.len())
            .flat_map(|first| (first + 1..present.len()).map(move |second| [first, second]))
            .map(|pair| pair.map(|index| present[index]))
            .collect();
        let mut duels: Vec<Duel> = pairs
            .par_iter()
            .map(|&pair| Duel::train(pair, &members, &features, c, gamma))
            .collect();

        // Duels share their support vectors, so that each kernel value is computed once.
        let (mut support, mut index_of) = (Vec::new(), vec![None; data.rows()]);
        for (row, _) in duels.iter_mut().flat_map(|duel| &mut duel.terms) {
            *row = *index_of[*row].get_or_insert_with(|| {
                support.push(*row);
                support.len() - 1
            });
        }
        let (support_count, support) = (support.len(), features.select(&support));
        Self { scaling, gamma, support, support_count, duels, first_class: present[0] }
    }
}

impl Duel {
    fn train(
        classes: [usize; 2],
        members: &[Vec<usize>],
        features: &Features,
        c: f64,
        gamma: f64,
    ) -> Self {
        let [first, second] = classes.map(|class| members[class].as_slice());
        let rows = [first, second].concat();
        let labels = [vec![1; first.len()], vec![-1; second.len()]].concat();
        let kernel = SignedKernel::new(features.select(&rows), &labels, gamma);
        let mut alphas = vec![0.0; rows.len()];
        let solution = Solver::solve(
            SolverVariant::Standard,
            rows.len(),
            Box::new(kernel),
            &vec![-1.0; rows.len()],
            &labels,
            &mut alphas,
            c,
            c,
            TOLERANCE,
            true,
        );
        let terms = (0..rows.len())
            .filter(|&index| alphas[index] > 0.0)
            .map(|index| (rows[index], alphas[index] * f64::from(labels[index])));
        Self { classes, terms: terms.collect(), offset: -solution.rho }
    }

    fn winner(&self, kernel: &[f64]) -> usize {
        let sum: f64 = self.terms.iter().map(|&(index, weight)| weight * kernel[index]).sum();
        self.classes[usize::from(sum + self.offset <= 0.0)]
    }
}

impl Model for Svm {
    fn predict(&self, data: &Dataset) -> Vec<u32> {
        if self.duels.is_empty() {
            return vec![self.first_class as u32; data.rows()];
        }
        let features = self.scaling.apply(data);
        let classify = |row| {
            let kernel =
                kernel::precise_row(&self.support, self.support_count, &features, row, self.gamma);
            let mut votes = vec![0; data.classes.len()];
            self.duels.iter().for_each(|duel| votes[duel.winner(&kernel)] += 1);
            first_largest(&votes) as u32
        };
        (0..data.rows()).into_par_iter().with_min_len(64).map(classify).collect()
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        vec![("support_vectors", self.support_count)]
    }
}
