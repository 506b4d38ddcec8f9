//! Learns how much each of several distances says about which functions are alike.
//!
//! Function i is predicted by the others' mean, with weights wᵢⱼ ∝ exp(−Σₖ θₖ dᵢⱼᵏ). The θ are
//! those that make this leave-one-out prediction best, as in metric learning for kernel regression
//! (Weinberger and Tesauro, 2007). Their sum is how sharply the nearest are preferred.

use super::{Matrix, Vector, rprop};

const STEPS: usize = 24;
/// What one function counts for against the unit normal prior on each log θ.
const EVIDENCE: f64 = 3.0;

/// θ, given the functions' correlations, their distances by each measure, and a guess.
pub(crate) fn fit(correlations: &Matrix, distances: &[Matrix], guess: &Vector) -> Vector {
    let theta = |logs: &Vector| guess.component_mul(&logs.map(|log| log.min(3.0).exp()));
    let gradient = |logs: &Vector| {
        (correlations.nrows() >= 3)
            .then(|| cost(correlations, distances, &theta(logs)).1 * EVIDENCE + logs)
    };
    theta(&rprop::minimise(guess.len(), STEPS, gradient))
}

/// Weights that add up to 1, from their logarithms.
pub(crate) fn softmax(logits: &Vector) -> Vector {
    let highest = logits.max();
    let weights = logits.map(|logit| (logit - highest).exp());
    &weights / weights.sum()
}

/// Σᵢ log ‖gᵢ − Σⱼ wᵢⱼ gⱼ‖², and its gradient in log θ.
fn cost(correlations: &Matrix, distances: &[Matrix], theta: &Vector) -> (f64, Vector) {
    let count = correlations.nrows();
    let mut weights = Matrix::zeros(count, count);
    distances.iter().zip(theta).for_each(|(distance, &theta)| weights -= distance * theta);
    weights.fill_diagonal(f64::NEG_INFINITY);
    for mut column in weights.column_iter_mut() {
        column.copy_from(&softmax(&column.clone_owned()));
    }
    // With r = w − eᵢ the error is rᵀCr, and its slope in w is 2Cr.
    let residuals = &weights - Matrix::identity(count, count);
    let (mut by_logit, mut total) = (correlations * &residuals, 0.0);
    for (index, mut column) in by_logit.column_iter_mut().enumerate() {
        // Exact copies of a function must not count for everything.
        let error = column.dot(&residuals.column(index)) + 0.02;
        total += error.ln();
        column.add_scalar_mut(-column.dot(&weights.column(index)));
        column.component_mul_assign(&(weights.column(index) * (2.0 / error)));
    }
    (total, Vector::from_fn(theta.len(), |k, _| -theta[k] * by_logit.dot(&distances[k])))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::random_matrix;

    /// Functions whose likeness follows the first of two measures.
    fn problem(seed: u64) -> (Matrix, Vec<Matrix>) {
        let places = random_matrix(30, 2, seed);
        let apart =
            |k| Matrix::from_fn(30, 30, |i, j| 3.0 * (places[(i, k)] - places[(j, k)]).abs());
        (apart(0).map(|distance| (-distance).exp()), vec![apart(0), apart(1)])
    }

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let (correlations, distances) = problem(0);
        let at = |logs: [f64; 2]| {
            cost(&correlations, &distances, &Vector::from(logs.map(f64::exp).to_vec()))
        };
        let slopes = at([0.3, -0.5]).1;
        assert!((slopes[0] - (at([0.3001, -0.5]).0 - at([0.2999, -0.5]).0) / 2e-4).abs() < 1e-4);
        assert!((slopes[1] - (at([0.3, -0.4999]).0 - at([0.3, -0.5001]).0) / 2e-4).abs() < 1e-4);
    }

    #[test]
    fn the_measure_that_matters_gets_the_weight() {
        for seed in 0..10 {
            let (correlations, distances) = problem(seed);
            let theta = fit(&correlations, &distances, &Vector::repeat(2, 0.3));
            assert!(theta[0] > 3.0 && theta[1] < 0.5, "seed {seed}: {theta}");
        }
    }
}
