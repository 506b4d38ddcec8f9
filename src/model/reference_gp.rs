//! friedrich's Gaussian process with a kernel that scot has fitted: the model of the published
//! baselines, and the oracle for scot's own.

use friedrich::SRowVector;
use friedrich::gaussian_process::GaussianProcess;
use friedrich::prior::ZeroPrior;
use nalgebra::{Dyn, Storage, U1};

use super::gp::Forecast;
use super::kernel::Kernel;
use super::{Matrix, Vector};

/// friedrich panics when its Cholesky factorisation fails; this much noise rules that out.
const NOISE_FLOOR: f64 = 1e-4;

pub(crate) struct ReferenceGp {
    process: GaussianProcess<Matern, ZeroPrior>,
    noise: f64,
}

impl ReferenceGp {
    /// Needs at least one point.
    pub fn fit(kernel: &Kernel, points: &Matrix, values: &Vector) -> Self {
        let noise = kernel.noise.max(NOISE_FLOOR);
        let matern = Matern {
            rates: kernel.lengths.iter().map(|length| 5f64.sqrt() / length).collect(),
            amplitude: kernel.amplitude,
        };
        let (points, values) = (points.clone(), values.clone());
        let process =
            GaussianProcess::new(ZeroPrior {}, matern, noise.sqrt(), Some(noise), points, values);
        Self { process, noise }
    }

    /// The variances include the noise.
    pub fn forecast(&self, points: &Matrix) -> Forecast {
        let (means, variances) = self.process.predict_mean_variance(points);
        Forecast { means, variances: variances.map(|variance| variance.max(0.0) + self.noise) }
    }
}

/// A length scale per column, which friedrich's own kernels lack. It has nothing for friedrich to fit.
#[derive(Default)]
struct Matern {
    rates: Vec<f64>,
    amplitude: f64,
}

impl friedrich::kernel::Kernel for Matern {
    fn kernel<A: Storage<f64, U1, Dyn>, B: Storage<f64, U1, Dyn>>(
        &self,
        left: &SRowVector<A>,
        right: &SRowVector<B>,
    ) -> f64 {
        let gaps =
            self.rates.iter().enumerate().map(|(k, rate)| (left[(0, k)] - right[(0, k)]) * rate);
        let squared: f64 = gaps.map(|gap| gap * gap).sum();
        let distance = squared.sqrt();
        self.amplitude * (1.0 + distance + squared / 3.0) * (-distance).exp()
    }

    fn nb_parameters(&self) -> usize {
        0
    }

    fn gradient<A: Storage<f64, U1, Dyn>, B: Storage<f64, U1, Dyn>>(
        &self,
        _: &SRowVector<A>,
        _: &SRowVector<B>,
    ) -> Vec<f64> {
        Vec::new()
    }

    fn get_parameters(&self) -> Vec<f64> {
        Vec::new()
    }

    fn set_parameters(&mut self, _: &[f64]) {}
}
