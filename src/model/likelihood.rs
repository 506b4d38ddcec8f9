//! Fits one kernel to several samples by their summed marginal likelihood.

use std::cell::RefCell;

use argmin::core::{CostFunction, Error as Stop, Executor, Gradient};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;

use super::kernel::{Kernel, exp_of_minus, map_distances, matern};
use super::whitener::Whitener;
use super::{Matrix, Vector};

const LOG_LENGTH_BOUNDS: (f64, f64) = (-3.0, 3.0);
const LOG_NOISE_BOUNDS: (f64, f64) = (-6.0, 1.0);
const LOG_AMPLITUDE_BOUNDS: (f64, f64) = (-2.0, 2.0);
const MOST_EVALUATIONS: usize = 25;

/// Points, and values of about zero mean and unit variance.
pub(crate) struct Sample {
    pub points: Matrix,
    pub values: Vector,
}

/// The most probable kernel for samples of `width` columns. It cannot fail: the worst outcome is
/// the starting guess.
pub(crate) fn fit_kernel(width: usize, samples: &[Sample]) -> Kernel {
    let mut bounds = vec![LOG_LENGTH_BOUNDS; width];
    bounds.extend([LOG_NOISE_BOUNDS, LOG_AMPLITUDE_BOUNDS]);
    let mut logs = vec![typical_log_length(width).min(2.5); width];
    logs.extend([-2.0, 0.0]);
    let logit = |(log, (low, high)): (&f64, &(f64, f64))| ((log - low) / (high - log)).ln();
    let start: Vec<f64> = logs.iter().zip(&bounds).map(logit).collect();

    let mut problem = Problem { samples, bounds, scale: 1.0, seen: RefCell::default() };
    if let Ok(first) = problem.evaluate(&start) {
        // L-BFGS begins with a step as long as the gradient, which must not leave the bounds' slope.
        problem.scale = first.gradient.iter().map(|g| g * g).sum::<f64>().sqrt().max(1.0);
        // Any stop is fine, the cap on evaluations included: the best point is kept below.
        let _ = minimise(&problem, start);
    }
    let seen = problem.seen.borrow();
    let best = seen.iter().min_by(|a, b| a.cost.total_cmp(&b.cost));
    kernel_of(&best.map_or(logs, |best| problem.logs(&best.free)))
}

fn minimise(problem: &Problem, start: Vec<f64>) -> Result<(), Stop> {
    let solver = LBFGS::new(MoreThuenteLineSearch::new(), 10)
        .with_tolerance_grad(1e-4)?
        .with_tolerance_cost(1e-5)?;
    let executor = Executor::new(problem, solver).configure(|state| state.param(start));
    executor.timer(false).run().map(drop)
}

fn typical_log_length(width: usize) -> f64 {
    (0.5 * (width as f64).sqrt()).ln()
}

/// From (log ℓ…, log s², log a).
fn kernel_of(logs: &[f64]) -> Kernel {
    let width = logs.len() - 2;
    Kernel {
        lengths: logs[..width].iter().map(|log| log.exp()).collect(),
        noise: logs[width].exp(),
        amplitude: logs[width + 1].exp(),
    }
}

/// −log posterior up to a constant, and its gradient, with a N(log ½√d, 1) prior on each log ℓ.
fn negative_log_posterior(logs: &[f64], samples: &[Sample]) -> Option<(f64, Vec<f64>)> {
    let kernel = kernel_of(logs);
    let width = kernel.lengths.len();
    let mut gradient: Vec<f64> =
        logs[..width].iter().map(|log| log - typical_log_length(width)).collect();
    let mut cost = 0.5 * gradient.iter().map(|gap| gap * gap).sum::<f64>();
    gradient.extend([0.0, 0.0]);

    for Sample { points, values } in samples {
        let scaled = kernel.scale(points);
        let mut slopes = scaled.squared_distances(&scaled);
        let mut covariance = slopes.clone();
        let amplitude = kernel.amplitude;
        map_distances(&mut covariance, |distance| amplitude * matern(distance));
        map_distances(&mut slopes, |d| amplitude / 3.0 * (1.0 + d) * exp_of_minus(d));
        (0..values.len()).for_each(|index| covariance[(index, index)] += kernel.noise);

        let whitener = Whitener::of(&covariance).ok()?;
        let weights = whitener.solve(values);
        let misfit = weights.dot(values);
        cost += 0.5 * (misfit + whitener.log_determinant());

        // ∂cost/∂θ = ½ tr(G ∂K/∂θ) with G = K⁻¹ − ααᵀ; and tr(G K) = n − misfit.
        let mut sensitivity = whitener.inverse();
        sensitivity.ger(-1.0, &weights, &weights, 1.0);
        let by_noise = 0.5 * kernel.noise * sensitivity.trace();
        gradient[width] += by_noise;
        gradient[width + 1] += 0.5 * (values.len() as f64 - misfit) - by_noise;

        // ∂K/∂log ℓ is slope·(xᵢ − xⱼ)², and ½ Σ Bᵢⱼ(xᵢ − xⱼ)² = Σ xᵢ(xᵢ Σⱼ Bᵢⱼ − (Bx)ᵢ).
        slopes.component_mul_assign(&sensitivity);
        let (totals, coordinates) = (slopes.column_sum(), scaled.coordinates());
        let pulled = slopes * coordinates;
        for (column, slot) in gradient[..width].iter_mut().enumerate() {
            let x = coordinates.column(column);
            *slot += x.dot(&(x.component_mul(&totals) - pulled.column(column)));
        }
    }
    (cost.is_finite() && gradient.iter().all(|g| g.is_finite())).then_some((cost, gradient))
}

/// The fit over free variables, which a sigmoid maps into the bounds.
struct Problem<'a> {
    samples: &'a [Sample],
    bounds: Vec<(f64, f64)>,
    scale: f64,
    seen: RefCell<Vec<Evaluation>>,
}

#[derive(Clone)]
struct Evaluation {
    free: Vec<f64>,
    cost: f64,
    gradient: Vec<f64>,
}

impl Problem<'_> {
    fn logs(&self, free: &[f64]) -> Vec<f64> {
        let bound = |(x, (low, high)): (&f64, &(f64, f64))| low + (high - low) / (1.0 + (-x).exp());
        free.iter().zip(&self.bounds).map(bound).collect()
    }

    /// argmin asks for the cost and the gradient apart, and its line search never ends on a NaN.
    fn evaluate(&self, free: &[f64]) -> Result<Evaluation, Stop> {
        let mut seen = self.seen.borrow_mut();
        if let Some(known) = seen.iter().rfind(|known| known.free == free) {
            return Ok(known.clone());
        }
        let logs = self.logs(free);
        let (cost, mut gradient) = (seen.len() < MOST_EVALUATIONS)
            .then(|| negative_log_posterior(&logs, self.samples))
            .flatten()
            .ok_or_else(|| Stop::msg("no further evaluation"))?;
        for ((slope, log), (low, high)) in gradient.iter_mut().zip(logs).zip(&self.bounds) {
            *slope *= (log - low) * (high - log) / (high - low);
        }
        let evaluation = Evaluation { free: free.to_vec(), cost, gradient };
        seen.push(evaluation.clone());
        Ok(evaluation)
    }
}

impl CostFunction for &Problem<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, free: &Vec<f64>) -> Result<f64, Stop> {
        Ok(self.evaluate(free)?.cost / self.scale)
    }
}

impl Gradient for &Problem<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, free: &Vec<f64>) -> Result<Vec<f64>, Stop> {
        Ok(self.evaluate(free)?.gradient.iter().map(|slope| slope / self.scale).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::random_matrix;

    /// A wave along the first of three columns.
    fn waves(count: u64) -> Vec<Sample> {
        let wave = |seed| {
            let points = random_matrix(30, 3, seed);
            Sample { values: points.column(0).map(|x| (7.0 * x + seed as f64).sin()), points }
        };
        (0..count).map(wave).collect()
    }

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let samples = waves(2);
        for seed in 0..10 {
            let problem = Problem {
                samples: &samples,
                bounds: vec![(-3.0, 2.0); 5],
                scale: 1.0,
                seen: RefCell::default(),
            };
            let free: Vec<f64> = random_matrix(5, 1, seed).iter().map(|x| 4.0 * x - 2.0).collect();
            for (index, slope) in problem.evaluate(&free).unwrap().gradient.iter().enumerate() {
                let cost_at = |shift: f64| {
                    let mut moved = free.clone();
                    moved[index] += shift;
                    problem.evaluate(&moved).unwrap().cost
                };
                let numeric = (cost_at(1e-5) - cost_at(-1e-5)) / 2e-5;
                assert!((slope - numeric).abs() < 1e-5 * (1.0 + slope.abs()), "{slope} {numeric}");
            }
        }
    }

    #[test]
    fn the_fit_finds_the_column_that_matters() {
        let kernel = fit_kernel(3, &waves(5));
        assert!(kernel.lengths[0] * 10.0 < kernel.lengths[1].min(kernel.lengths[2]), "{kernel:?}");
        assert!(kernel.noise < 0.01, "{kernel:?}");
    }

    #[test]
    fn values_that_are_not_numbers_leave_the_starting_guess() {
        let sample = Sample { points: random_matrix(4, 1, 0), values: Vector::repeat(4, f64::NAN) };
        assert_eq!(fit_kernel(1, &[sample]).lengths, [0.5]);
    }
}
