//! The marginal likelihood of a Gaussian process, and kernels that are fitted by it.

use super::kernel::{Kernel, Scaled, matern_slope};
use super::linear::{Cholesky, add_diagonal, add_product, product};
use super::{Matrix, Vector, rprop};

const STEPS: usize = 24;

/// Points, and values of about zero mean and unit variance.
pub(crate) struct Sample {
    pub points: Matrix,
    pub values: Vector,
}

/// K = a·Matérn(ℓ) + ΦΦᵀ + s² I, where Φ has a column for each feature.
pub(crate) fn covariance(kernel: &Kernel, points: &Scaled, features: &Matrix) -> Matrix {
    add_diagonal(cross_covariance(kernel, (points, features), (points, features)), kernel.noise)
}

/// The same between two sets of points, with no noise.
pub(crate) fn cross_covariance(
    kernel: &Kernel,
    left: (&Scaled, &Matrix),
    right: (&Scaled, &Matrix),
) -> Matrix {
    add_product(left.0.correlations(right.0) * kernel.amplitude, left.1, right.1)
}

/// K⁻¹.
pub(crate) fn precision(kernel: &Kernel, points: &Scaled, features: &Matrix) -> Option<Matrix> {
    Some(Cholesky::of(&covariance(kernel, points, features)).ok()?.inverse())
}

/// The slopes of ½ (rᵀK⁻¹r + log |K|) in the logarithms of K's parameters.
pub(crate) struct Slopes {
    pub lengths: Vec<f64>,
    pub warps: Vec<f64>,
    pub noise: f64,
    pub amplitude: f64,
    /// In each feature's variance.
    pub features: Vec<f64>,
    /// In the residuals r themselves.
    pub residuals: Vector,
}

impl Slopes {
    pub fn of(
        kernel: &Kernel,
        points: &Scaled,
        features: &Matrix,
        precision: Matrix,
        residuals: &Vector,
    ) -> Self {
        // Each is ½ tr(G ∂K) with G = K⁻¹ − ααᵀ.
        let (weights, mut sensitivity) = (&precision * residuals, precision);
        sensitivity.ger(-1.0, &weights, &weights, 1.0);
        let noise = 0.5 * kernel.noise * sensitivity.trace();
        let pulled = product(&sensitivity, &features.transpose()).component_mul(features);
        let features: Vec<f64> = pulled.column_iter().map(|own| 0.5 * own.sum()).collect();
        let amplitude = 0.5 * kernel.amplitude * points.correlations(points).dot(&sensitivity);

        // ∂K/∂log ℓ is slope·(xᵢ − xⱼ)², and ½ Σ Bᵢⱼ(xᵢ − xⱼ)² = Σ xᵢ(xᵢ Σⱼ Bᵢⱼ − (Bx)ᵢ).
        let mut slopes = points.table(points, matern_slope) * kernel.amplitude;
        slopes.as_mut_slice().iter_mut().zip(sensitivity.as_slice()).for_each(|(b, g)| *b *= g);
        let (coordinates, width) = (points.coordinates(), kernel.lengths.len());
        let pulled = product(&slopes, &coordinates.transpose().insert_row(width, 1.0));
        let of_column = |column: usize| {
            let x = coordinates.column(column);
            // This is also minus the slope in each xᵢ.
            let pulls = x.component_mul(&pulled.column(width)) - pulled.column(column);
            (x.dot(&pulls), -x.map(|x| kernel.warp_slope(column, x)).dot(&pulls))
        };
        let (lengths, warps) = (0..width).map(of_column).unzip();
        Self { lengths, warps, noise, amplitude, features, residuals: weights }
    }
}

/// The most probable kernel for samples of `width` columns. It cannot fail: the worst outcome is
/// the starting guess.
///
/// A warp of each column (after Snoek, Swersky, Zemel and Adams, 2014) takes several tasks' trials
/// to learn. Each log ℓ has a unit normal prior, and each log b one of the deviation `warping`.
pub(crate) fn fit_kernel(width: usize, samples: &[Sample], warping: f64) -> Kernel {
    let kernel = |logs: &Vector| {
        let each = |range: std::ops::Range<usize>, usual: f64| {
            logs.as_slice()[range].iter().map(|log| usual * log.exp()).collect()
        };
        Kernel {
            noise: (logs[0].clamp(-4.0, 3.0) - 2.0).exp(),
            amplitude: logs[1].clamp(-2.0, 2.0).exp(),
            lengths: each(2..2 + width, 0.5 * (width as f64).sqrt()),
            warps: each(2 + width..logs.len(), 1.0),
        }
    };
    let gradient = |logs: &Vector| {
        let (kernel, mut gradient) = (kernel(logs), logs.clone());
        gradient.rows_mut(0, 2).fill(0.0);
        gradient.iter_mut().skip(2 + width).for_each(|slope| *slope /= warping * warping);
        for Sample { points, values } in samples {
            let (points, none) = (kernel.scale(points), Matrix::zeros(values.len(), 0));
            let own =
                Slopes::of(&kernel, &points, &none, precision(&kernel, &points, &none)?, values);
            let slopes = [vec![own.noise, own.amplitude], own.lengths, own.warps].concat();
            gradient.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += slope);
        }
        Some(gradient)
    };
    kernel(&rprop::minimise(2 + width * (1 + usize::from(warping > 0.0)), STEPS, gradient))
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
        let Sample { points, values } = &waves(1)[0];
        for seed in 0..10 {
            let logs = random_matrix(10, 1, seed).map(|x| 3.0 * x - 2.0);
            let parts = |logs: &Matrix| {
                let own: Vec<f64> = logs.iter().map(|log| log.exp()).collect();
                let (lengths, warps) = (own[..3].to_vec(), own[3..6].to_vec());
                let scales = Matrix::from_diagonal(&vec![own[8].sqrt(), own[9].sqrt()].into());
                let kernel = Kernel { lengths, warps, noise: own[6], amplitude: own[7] };
                (kernel.scale(points), kernel, random_matrix(30, 2, 7) * scales)
            };
            let cost = |index: usize, shift: f64| {
                let mut moved = logs.clone();
                moved[index] += shift;
                let (scaled, kernel, features) = parts(&moved);
                let factor = covariance(&kernel, &scaled, &features).cholesky().unwrap();
                0.5 * (factor.solve(values).dot(values) + factor.ln_determinant())
            };
            let (scaled, kernel, features) = parts(&logs);
            let precision = precision(&kernel, &scaled, &features).unwrap();
            let own = Slopes::of(&kernel, &scaled, &features, precision, values);
            let slopes = [own.lengths, own.warps, vec![own.noise, own.amplitude], own.features];
            for (index, slope) in slopes.concat().into_iter().enumerate() {
                let numeric = (cost(index, 1e-4) - cost(index, -1e-4)) / 2e-4;
                assert!((slope - numeric).abs() < 1e-5 * (1.0 + slope.abs()), "{seed}, {index}");
            }
        }
    }

    #[test]
    fn the_fit_finds_the_column_that_matters() {
        let kernel = fit_kernel(3, &waves(5), 0.0);
        assert!(kernel.lengths[0] * 10.0 < kernel.lengths[1].min(kernel.lengths[2]), "{kernel:?}");
        assert!(kernel.noise < 0.01, "{kernel:?}");
    }

    #[test]
    fn the_warp_stretches_the_end_where_the_values_change() {
        let mut samples = waves(6);
        for Sample { points, .. } in &mut samples {
            points.column_mut(0).apply(|x| *x /= *x + 6.0 * (1.0 - *x));
        }
        let warp = fit_kernel(3, &samples, 1.0).warps[0];
        assert!((1.0 / 8.0..1.0 / 4.5).contains(&warp), "{warp}");
    }

    #[test]
    fn values_that_are_not_numbers_leave_the_starting_guess() {
        let sample = Sample { points: random_matrix(4, 1, 0), values: Vector::repeat(4, f64::NAN) };
        assert!((fit_kernel(1, &[sample], 0.0).lengths[0] - 0.5).abs() < 1e-12);
    }
}
