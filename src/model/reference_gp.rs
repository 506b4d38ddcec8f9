//! friedrich's Gaussian process with a kernel that scot has fitted: the model of the published
//! baselines, and the oracle for scot's own.

use friedrich::gaussian_process::GaussianProcess;
use friedrich::kernel::Matern2;
use friedrich::prior::ZeroPrior;

use super::gp::Forecast;
use super::kernel::Kernel;
use super::{Matrix, Vector};

/// friedrich panics when its Cholesky factorisation fails; this much noise rules that out.
const NOISE_FLOOR: f64 = 1e-4;

/// friedrich's kernels have one length for all columns, so it is given scaled points.
pub(crate) struct ReferenceGp {
    process: GaussianProcess<Matern2, ZeroPrior>,
    kernel: Kernel,
}

impl ReferenceGp {
    /// Needs at least one point.
    pub fn fit(kernel: &Kernel, points: &Matrix, values: &Vector) -> Self {
        let (noise, matern) =
            (kernel.noise.max(NOISE_FLOOR), Matern2::new(5f64.sqrt(), kernel.amplitude));
        let (points, values) = (kernel.scale(points).coordinates(), values.clone());
        let process =
            GaussianProcess::new(ZeroPrior {}, matern, noise.sqrt(), Some(noise), points, values);
        Self { process, kernel: Kernel { noise, ..kernel.clone() } }
    }

    /// The variances include the noise.
    pub fn forecast(&self, points: &Matrix) -> Forecast {
        let points = self.kernel.scale(points).coordinates();
        let (means, variances) = self.process.predict_mean_variance(&points);
        Forecast { means, variances: variances.map(|own| own.max(0.0) + self.kernel.noise) }
    }
}
