//! Expected improvement in log form, which still orders points where the plain form is 0
//! (Ament et al., 2023).

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use errorfunctions::RealErrorFunctions;

use super::gp::Forecast;

/// log E[max(best − f, 0)] for each point.
pub(crate) fn log_expected_improvements(forecast: &Forecast, best: f64) -> Vec<f64> {
    (forecast.means.iter().zip(&forecast.variances))
        .map(|(mean, variance)| {
            let deviation = variance.max(1e-18).sqrt();
            deviation.ln() + log_improvement((best - mean) / deviation)
        })
        .collect()
}

/// E[max(best − f, 0)] for one normal f.
pub(crate) fn expected_improvement(mean: f64, deviation: f64, best: f64) -> f64 {
    let z = (best - mean) / deviation.max(1e-12);
    if z < -30.0 {
        return 0.0;
    }
    (best - mean) * normal_cdf(z) + deviation * (-0.5 * z * z).exp() / (2.0 * PI).sqrt()
}

/// Φ(z).
pub(crate) fn normal_cdf(z: f64) -> f64 {
    0.5 * RealErrorFunctions::erfc(-z * FRAC_1_SQRT_2)
}

/// log Φ(z), which stays finite where Φ is 0.
pub(crate) fn log_normal_cdf(z: f64) -> f64 {
    if z > 0.0 {
        normal_cdf(z).ln()
    } else {
        (0.5 * (-z * FRAC_1_SQRT_2).erfcx()).ln() - 0.5 * z * z
    }
}

/// log(φ(z) + z Φ(z)).
fn log_improvement(z: f64) -> f64 {
    let log_density = -0.5 * z * z - 0.5 * (2.0 * PI).ln();
    if z > 0.0 {
        (log_density.exp() + 0.5 * z * RealErrorFunctions::erfc(-z * FRAC_1_SQRT_2)).ln()
    } else if z > -1e4 {
        log_density + (z * (0.5 * PI).sqrt() * (-z * FRAC_1_SQRT_2).erfcx()).ln_1p()
    } else {
        log_density - 2.0 * (-z).ln()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_numerical_integration() {
        for z in [-20.0f64, -6.0, -1.0, 0.0, 0.3, 4.0] {
            let step = 1e-4;
            let integrand =
                |gain: f64| gain * (-0.5 * (z - gain).powi(2)).exp() / (2.0 * PI).sqrt();
            let integral: f64 =
                (0..150_000).map(|i| step * integrand((i as f64 + 0.5) * step)).sum();
            assert!((log_improvement(z) - integral.ln()).abs() < 1e-6, "at {z}");
            assert!((expected_improvement(-2.0 * z, 2.0, 0.0) / integral - 2.0).abs() < 1e-5);
        }
    }

    #[test]
    fn stays_finite_and_ordered_far_into_the_tail() {
        let values: Vec<f64> = (0..400).map(|step| log_improvement(-(1.1f64.powi(step)))).collect();
        assert!(values.windows(2).all(|pair| pair[1].is_finite() && pair[1] < pair[0]));
    }
}
