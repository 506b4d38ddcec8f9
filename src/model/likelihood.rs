//! Fits a kernel by marginal likelihood.

use std::cell::RefCell;

use argmin::core::{CostFunction, Error as Stop, Executor, Gradient};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;

use super::cholesky::Cholesky;
use super::kernel::Kernel;
use super::latent::Latent;
use super::radial::{Matern, Slope};
use super::tiles::product;
use super::{Matrix, Vector};

const MOST_EVALUATIONS: usize = 25;
/// With warps there are twice as many parameters.
const MORE_FOR_WARPS: usize = 15;

/// Points, and values of about zero mean and unit variance.
pub(crate) struct Sample {
    pub points: Matrix,
    pub values: Vector,
}

/// The range of a parameter's logarithm, and where its search starts.
#[derive(Clone, Copy)]
struct Bounds {
    low: f64,
    start: f64,
    high: f64,
    /// Whether it has a unit normal prior around its start, rather than a flat one.
    has_prior: bool,
}

impl Bounds {
    fn around(usual: f64) -> Self {
        Self { low: -3.0, start: usual.ln().min(2.5), high: 3.0, has_prior: true }
    }

    fn flat(low: f64, start: f64, high: f64) -> Self {
        Self { low, start, high, has_prior: false }
    }

    /// For values that have a scale.
    fn of_kernel(width: usize) -> Vec<Self> {
        let mut bounds = vec![Self::around(0.5 * (width as f64).sqrt()); width];
        bounds.extend([Self::flat(-6.0, -2.0, 1.0), Self::flat(-2.0, 0.0, 2.0)]);
        bounds
    }

    fn squash(&self, free: f64) -> f64 {
        self.low + (self.high - self.low) / (1.0 + (-free).exp())
    }
}

/// The most probable kernel for samples of `width` columns. It cannot fail: the worst outcome is
/// the starting guess.
pub(crate) fn fit_kernel(width: usize, samples: &[Sample]) -> Kernel {
    Problem::new(width, samples, None, Bounds::of_kernel(width)).solve()
}

/// The same with a warp of each column (after Snoek, Swersky, Zemel and Adams, 2014), which takes
/// several tasks' trials to learn.
pub(crate) fn fit_warped_kernel(width: usize, samples: &[Sample]) -> Kernel {
    let bounds = [Bounds::of_kernel(width), vec![Bounds::around(1.0); width]].concat();
    Problem::new(width, samples, None, bounds).solve()
}

/// A kernel for one sample of which only the order counts: its [`Latent`] values are fitted with
/// the kernel. They have no scale, so the amplitude is 1; and they may be all but free of noise.
/// The lengths start short, so that a few bad trials do not write off a whole region.
pub(crate) fn fit_kernel_to_order(sample: Sample, warps: &[f64]) -> Kernel {
    let width = sample.points.ncols();
    let mut bounds = vec![Bounds::around(0.2 * (width as f64 + 4.0).sqrt()); width];
    bounds.push(Bounds::flat(-20.0, -5.0, 1.0));
    let latent = RefCell::new(Latent::new(sample.values.as_slice()));
    Problem { warps, ..Problem::new(width, &[sample], Some(latent), bounds) }.solve()
}

fn minimise(problem: &Problem, start: Vec<f64>) -> Result<(), Stop> {
    let solver = LBFGS::new(MoreThuenteLineSearch::new(), 10)
        .with_tolerance_grad(1e-4)?
        .with_tolerance_cost(1e-5)?;
    let executor = Executor::new(problem, solver).configure(|state| state.param(start));
    executor.timer(false).run().map(drop)
}

/// The fit over free variables, which a sigmoid maps into the bounds of (log ℓ…, log s², log a,
/// log b…), or of the first so many of those.
struct Problem<'a> {
    width: usize,
    samples: &'a [Sample],
    /// Takes the place of the one sample's values.
    latent: Option<RefCell<Latent>>,
    bounds: Vec<Bounds>,
    /// Given, in place of free ones.
    warps: &'a [f64],
    scale: f64,
    seen: RefCell<Vec<Evaluation>>,
}

#[derive(Clone)]
struct Evaluation {
    free: Vec<f64>,
    cost: f64,
    gradient: Vec<f64>,
}

impl<'a> Problem<'a> {
    fn new(
        width: usize,
        samples: &'a [Sample],
        latent: Option<RefCell<Latent>>,
        bounds: Vec<Bounds>,
    ) -> Self {
        Self { width, samples, latent, bounds, warps: &[], scale: 1.0, seen: RefCell::default() }
    }

    fn solve(mut self) -> Kernel {
        let logit =
            |bounds: &Bounds| ((bounds.start - bounds.low) / (bounds.high - bounds.start)).ln();
        let start: Vec<f64> = self.bounds.iter().map(logit).collect();
        if let Ok(first) = self.evaluate(&start) {
            // L-BFGS begins with a step as long as the gradient, which must not leave the sigmoid's slope.
            self.scale = first.gradient.iter().map(|g| g * g).sum::<f64>().sqrt().max(1.0);
            // Any stop is fine, the cap on evaluations included: the best point is kept below.
            let _ = minimise(&self, start.clone());
        }
        let seen = self.seen.borrow();
        let best = seen.iter().min_by(|a, b| a.cost.total_cmp(&b.cost));
        self.kernel(&self.logs(best.map_or(&start, |best| &best.free)))
    }

    fn logs(&self, free: &[f64]) -> Vec<f64> {
        free.iter().zip(&self.bounds).map(|(&free, bounds)| bounds.squash(free)).collect()
    }

    fn kernel(&self, logs: &[f64]) -> Kernel {
        let mut values = logs.iter().map(|log| log.exp());
        let lengths = values.by_ref().take(self.width).collect();
        let [noise, amplitude] = [values.next(), values.next()].map(|value| value.unwrap_or(1.0));
        Kernel {
            lengths,
            noise,
            amplitude,
            warps: values.chain(self.warps.iter().copied()).collect(),
        }
    }

    /// argmin asks for the cost and the gradient apart, and its line search never ends on a NaN.
    fn evaluate(&self, free: &[f64]) -> Result<Evaluation, Stop> {
        let mut seen = self.seen.borrow_mut();
        if let Some(known) = seen.iter().rfind(|known| known.free == free) {
            return Ok(known.clone());
        }
        let logs = self.logs(free);
        let more = if free.len() > self.width + 2 { MORE_FOR_WARPS } else { 0 };
        let (cost, mut gradient) = (seen.len() < MOST_EVALUATIONS + more)
            .then(|| self.negative_log_posterior(&logs))
            .flatten()
            .ok_or_else(|| Stop::msg("no further evaluation"))?;
        for ((slope, log), Bounds { low, high, .. }) in
            gradient.iter_mut().zip(logs).zip(&self.bounds)
        {
            *slope *= (log - low) * (high - log) / (high - low);
        }
        let evaluation = Evaluation { free: free.to_vec(), cost, gradient };
        seen.push(evaluation.clone());
        Ok(evaluation)
    }

    /// Up to a constant, and its gradient.
    fn negative_log_posterior(&self, logs: &[f64]) -> Option<(f64, Vec<f64>)> {
        let kernel = self.kernel(logs);
        let gap = |(log, own): (&f64, &Bounds)| if own.has_prior { log - own.start } else { 0.0 };
        let mut gradient: Vec<f64> = logs.iter().zip(&self.bounds).map(gap).collect();
        let mut cost = 0.5 * gradient.iter().map(|gap| gap * gap).sum::<f64>();
        gradient.resize(2 * self.width + 2, 0.0);
        for sample in self.samples {
            cost += self.negative_log_likelihood(&kernel, sample, &mut gradient)?;
        }
        gradient.truncate(logs.len());
        (cost.is_finite() && gradient.iter().all(|g| g.is_finite())).then_some((cost, gradient))
    }

    /// One sample's; its gradient is added to `gradient`.
    fn negative_log_likelihood(
        &self,
        kernel: &Kernel,
        sample: &Sample,
        gradient: &mut [f64],
    ) -> Option<f64> {
        let (size, width, amplitude) =
            (sample.values.len(), kernel.lengths.len(), kernel.amplitude);
        let scaled = kernel.scale(&sample.points);
        let mut covariance = scaled.table(&scaled, Matern(amplitude));
        (0..size).for_each(|index| covariance[(index, index)] += kernel.noise);
        let factor = Cholesky::of(&covariance).ok()?;
        let mut sensitivity = factor.inverse();

        // The cost is flat in the latent values where they settle, so they add nothing to the gradient.
        let (values, log_gaps) = match self.latent.as_ref().map(RefCell::borrow_mut) {
            Some(mut latent) => {
                (latent.settle(&Vector::zeros(size), &sensitivity).ok()?, latent.log_gaps())
            }
            None => (sample.values.clone(), 0.0),
        };
        let weights = factor.solve(&values);
        let misfit = weights.dot(&values);

        // ∂cost/∂θ = ½ tr(G ∂K/∂θ) with G = K⁻¹ − ααᵀ; and tr(G K) = n − misfit.
        sensitivity.ger(-1.0, &weights, &weights, 1.0);
        let by_noise = 0.5 * kernel.noise * sensitivity.trace();
        gradient[width] += by_noise;
        gradient[width + 1] += 0.5 * (size as f64 - misfit) - by_noise;

        // ∂K/∂log ℓ is slope·(xᵢ − xⱼ)², and ½ Σ Bᵢⱼ(xᵢ − xⱼ)² = Σ xᵢ(xᵢ Σⱼ Bᵢⱼ − (Bx)ᵢ).
        let mut slopes = scaled.table(&scaled, Slope(amplitude));
        slopes.as_mut_slice().iter_mut().zip(sensitivity.as_slice()).for_each(|(b, g)| *b *= g);
        let coordinates = scaled.coordinates();
        let pulled = product(&slopes, &coordinates.transpose().insert_row(width, 1.0));
        let totals = pulled.column(width);
        for (column, x) in coordinates.column_iter().enumerate() {
            // This is also minus the slope of the cost in each xᵢ.
            let pulls = x.component_mul(&totals) - pulled.column(column);
            gradient[column] += x.dot(&pulls);
            if !kernel.warps.is_empty() {
                gradient[width + 2 + column] -= x.map(|x| kernel.warp_slope(column, x)).dot(&pulls);
            }
        }
        Some(0.5 * (misfit + factor.log_determinant()) - log_gaps)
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
            let of_order = seed % 2 == 1;
            let latent = of_order.then(|| RefCell::new(Latent::new(samples[0].values.as_slice())));
            let (count, samples) = if of_order { (4, &samples[..1]) } else { (8, &samples[..]) };
            let bounds = vec![Bounds::around(1.0); count];
            let problem = Problem::new(3, samples, latent, bounds);
            let free: Vec<f64> =
                random_matrix(count, 1, seed).iter().map(|x| 4.0 * x - 2.0).collect();
            for (index, slope) in problem.evaluate(&free).unwrap().gradient.iter().enumerate() {
                let cost_at = |shift: f64| {
                    let mut moved = free.clone();
                    moved[index] += shift;
                    problem.evaluate(&moved).unwrap().cost
                };
                let numeric = (cost_at(1e-4) - cost_at(-1e-4)) / 2e-4;
                // The latent values settle only to a tolerance.
                let tolerance = if of_order { 2e-2 } else { 1e-5 } * (1.0 + slope.abs());
                assert!((slope - numeric).abs() < tolerance, "seed {seed}: {slope}, {numeric}");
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
    fn the_warp_stretches_the_end_where_the_values_change() {
        let mut samples = waves(6);
        for Sample { points, .. } in &mut samples {
            points.column_mut(0).apply(|x| *x /= *x + 6.0 * (1.0 - *x));
        }
        let warp = fit_warped_kernel(3, &samples).warps[0];
        assert!((1.0 / 8.0..1.0 / 4.5).contains(&warp), "{warp}");
    }

    #[test]
    fn values_that_are_not_numbers_leave_the_starting_guess() {
        let sample = Sample { points: random_matrix(4, 1, 0), values: Vector::repeat(4, f64::NAN) };
        assert!((fit_kernel(1, &[sample]).lengths[0] - 0.5).abs() < 1e-12);
    }
}
