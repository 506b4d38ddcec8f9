//! The kernel RankSVM with a squared hinge, solved by Newton's method in the primal
//! (Chapelle and Keerthi, 2010), with no list of pairs:
//!
//! minimise ½‖g‖² + (c/2) Σ max(0, 1 − (g(worse) − g(better)))² over the untied pairs.

use super::linear::{Cholesky, add_diagonal};
use super::{Matrix, Vector};
use crate::error::Result;

/// Added to K's diagonal, so that a repeated point leaves it invertible.
const JITTER: f64 = 1e-5;
const MOST_STEPS: usize = 50;

/// The α of g = Σ αᵢ k(xᵢ, ·). `groups` holds the losses of consecutive rows of the kernel matrix,
/// and only rows of one group are compared.
pub(crate) fn fit(kernel: Matrix, groups: &[&[f64]], cost: f64) -> Result<Vector> {
    let mut scores = Vector::zeros(kernel.nrows());
    let precision = Cholesky::of(&add_diagonal(kernel, JITTER))?.inverse();
    let problem = Problem { precision, groups, cost };
    let mut objective = problem.objective(&scores);
    for _ in 0..MOST_STEPS {
        let direction = problem.newton_point(&scores)? - &scores;
        if direction.amax() < 1e-9 {
            break;
        }
        let descent = (0..20).find_map(|halvings| {
            let moved = &scores + &direction * 0.5f64.powi(halvings);
            let value = problem.objective(&moved);
            (value < objective).then_some((moved, value))
        });
        let Some((moved, value)) = descent else { break };
        let settled = objective - value < 1e-6 * objective;
        (scores, objective) = (moved, value);
        if settled {
            break;
        }
    }
    Ok(problem.precision * scores)
}

struct Problem<'a> {
    /// K⁻¹, so that ‖g‖² is gᵀK⁻¹g over the training points.
    precision: Matrix,
    groups: &'a [&'a [f64]],
    cost: f64,
}

impl Problem<'_> {
    /// For each row: its index and loss, the first row of its group, and the group's losses.
    fn rows(&self) -> impl Iterator<Item = (usize, f64, usize, &[f64])> {
        let mut next = 0;
        self.groups.iter().flat_map(move |&group| {
            let first = next;
            next += group.len();
            (first..).zip(group).map(move |(row, &loss)| (row, loss, first, group))
        })
    }

    fn objective(&self, scores: &Vector) -> f64 {
        let scores_of = scores.as_slice();
        let mut hinges = vec![0.0; scores.len()];
        for (row, loss, first, group) in self.rows() {
            let reach = 1.0 + scores_of[row];
            for ((sum, score), &other) in
                hinges[first..].iter_mut().zip(&scores_of[first..]).zip(group)
            {
                let shortfall = if other > loss { (reach - score).max(0.0) } else { 0.0 };
                *sum += shortfall * shortfall;
            }
        }
        0.5 * (scores.dot(&(&self.precision * scores)) + self.cost * hinges.iter().sum::<f64>())
    }

    /// The minimum if the violated pairs stayed as they are: (K⁻¹ + cL)⁻¹ c b, where L is their
    /// Laplacian and b each point's count as the worse one less its count as the better.
    fn newton_point(&self, scores: &Vector) -> Result<Vector> {
        let (size, scores) = (scores.len(), scores.as_slice());
        let mut hessian = self.precision.clone();
        let mut pull = Vector::zeros(size);
        for (row, loss, first, group) in self.rows() {
            let column = &mut hessian.as_mut_slice()[row * size..][..size];
            let (mut as_better, mut as_worse) = (0u64, 0u64);
            for ((entry, score), &other) in
                column[first..].iter_mut().zip(&scores[first..]).zip(group)
            {
                let gap = score - scores[row];
                let (better, worse) = ((other > loss) & (gap < 1.0), (other < loss) & (gap > -1.0));
                as_better += u64::from(better);
                as_worse += u64::from(worse);
                *entry -= if better | worse { self.cost } else { 0.0 };
            }
            column[row] += self.cost * (as_better + as_worse) as f64;
            pull[row] = self.cost * (as_worse as f64 - as_better as f64);
        }
        Ok(Cholesky::of(&hessian)?.solve(&pull))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::kernel::Kernel;
    use crate::model::random_matrix;

    /// At the optimum, α is c times each point's net shortfall over an explicit list of pairs.
    #[test]
    fn the_solution_meets_the_optimality_condition() {
        for seed in 0..30 {
            let (size, cost) = (10 + 2 * seed as usize, [0.03, 0.5, 8.0][seed as usize % 3]);
            let mut points = random_matrix(size, 2, seed);
            let repeated = points.row(1).into_owned();
            points.set_row(0, &repeated);
            let noise = random_matrix(size, 1, seed + 100);
            let losses: Vec<f64> =
                (0..size).map(|row| (8.0 * points[(row, 0)] + 3.0 * noise[row]).round()).collect();
            let split = if seed % 2 == 0 { size } else { size / 3 };
            let scaled = Kernel::unwarped(vec![0.4; 2], 1.0, 0.0).scale(&points);
            let kernel = scaled.correlations(&scaled);

            let alpha = fit(kernel.clone(), &[&losses[..split], &losses[split..]], cost).unwrap();

            let scores = kernel * &alpha + JITTER * &alpha;
            let mut expected = Vector::zeros(size);
            for (better, worse) in (0..size).flat_map(|a| (0..size).map(move |b| (a, b))) {
                if losses[better] < losses[worse] && (better < split) == (worse < split) {
                    let push = cost * (1.0 - scores[worse] + scores[better]).max(0.0);
                    expected[worse] += push;
                    expected[better] -= push;
                }
            }
            assert!(alpha.amax() > 0.01);
            assert!((&alpha - expected).amax() < 1e-4 * alpha.amax(), "seed {seed}");
        }
    }

    #[test]
    fn ties_alone_give_a_flat_function() {
        assert_eq!(fit(Matrix::identity(3, 3), &[&[0.5; 3]], 1.0).unwrap(), Vector::zeros(3));
    }
}
