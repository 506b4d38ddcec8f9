//! L1, L2 and L3: how well a linear SVM tells each class from the rest.

use libsvm_rs::qmatrix::QMatrix;
use libsvm_rs::solver::{Solver, SolverVariant};

use super::mean;
use super::sample::Sample;
use crate::model::{Matrix, Vector};

/// The cost that the authors' values fit, which is so low that a rare class is given up.
const COST: f64 = 0.05;

/// yᵢ yⱼ xᵢ·xⱼ, in the order that the solver has shuffled the rows into.
struct Signed<'a> {
    products: &'a Matrix,
    rows: Vec<(usize, f64)>,
    diagonal: Vec<f64>,
    asked: Vec<f32>,
}

impl QMatrix for Signed<'_> {
    fn get_q(&mut self, index: usize, length: usize) -> &[f32] {
        let (row, sign) = self.rows[index];
        self.asked.clear();
        self.asked.extend(
            self.rows[..length]
                .iter()
                .map(|&(other, its)| (sign * its * self.products[(other, row)]) as f32),
        );
        &self.asked
    }

    fn get_qd(&self) -> &[f64] {
        &self.diagonal
    }

    fn swap_index(&mut self, a: usize, b: usize) {
        self.rows.swap(a, b);
        self.diagonal.swap(a, b);
    }
}

/// The mean distance of the outputs from ±1, the training error, and the error on `between`.
pub(super) fn measure(sample: &Sample, points: &Matrix, between: &Matrix) -> [f64; 3] {
    libsvm_rs::set_quiet(true);
    let (products, count) = (points * points.transpose(), sample.rows());
    let of_class = |class: usize| {
        let signs =
            Vector::from_fn(count, |row, _| if sample.label(row) == class { 1.0 } else { -1.0 });
        let (rows, diagonal) =
            (signs.iter().copied().enumerate().collect(), products.diagonal().data.into());
        let kernel = Box::new(Signed { products: &products, rows, diagonal, asked: Vec::new() });
        let (labels, mut alphas): (Vec<i8>, _) =
            (signs.iter().map(|&sign| sign as i8).collect(), vec![0.0; count]);
        let solution = Solver::solve(
            SolverVariant::Standard,
            count,
            kernel,
            &vec![-1.0; count],
            &labels,
            &mut alphas,
            COST,
            COST,
            1e-3,
            true,
        );
        let weights = points.tr_mul(&Vector::from(alphas).component_mul(&signs));
        let [own, new] = [points, between].map(|at| (at * &weights).add_scalar(-solution.rho));
        let error = |outputs: &Vector| {
            outputs.zip_map(&signs, |output, sign| f64::from(output * sign <= 0.0)).mean()
        };
        [(&own - &signs).abs().mean(), error(&own), error(&new)]
    };
    // Of two classes, the second says the same as the first.
    let classes = sample.members.len();
    let all: Vec<[f64; 3]> =
        (0..if classes > 2 { classes } else { classes / 2 }).map(of_class).collect();
    [0, 1, 2].map(|at| mean(all.iter().map(|own| own[at])))
}
