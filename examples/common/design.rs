//! The settings that a built-in learner is measured at.

use scot::Params;
use scot::learners::Learner;

use crate::protocol::{Sample, UNIFORM_SETTINGS};

const SETTINGS: usize = 128;
const ITERATIONS: [i32; 12] = [2, 4, 7, 13, 25, 50, 100, 180, 330, 600, 1_100, 2_000];
const PRODUCT_TERMS: [i32; 7] = [1, 2, 3, 5, 9, 16, 30];

/// The defaults; then AdaBoost's grid, or else Sobol points, different for every task, first over
/// the whole space and then where good settings are usually found.
pub fn design(learner: Learner, sample: &Sample, seed: u32) -> scot::Result<Vec<Params>> {
    let mut settings = vec![learner.defaults(sample.folds.data())];
    if learner == Learner::AdaBoost {
        let grid = PRODUCT_TERMS.iter().flat_map(|&terms| {
            ITERATIONS
                .map(|count| Params::new().with("iterations", count).with("product_terms", terms))
        });
        settings.extend(grid.filter(|setting| *setting != settings[0]).collect::<Vec<_>>());
        return Ok(settings);
    }
    for index in 0..SETTINGS - 1 {
        let share = |axis| f64::from(sobol_burley::sample(index as u32, axis, seed));
        let focused = index >= UNIFORM_SETTINGS;
        let setting = match learner {
            Learner::Svm => svm_setting(share, focused, sample.profile.dimension()),
            _ => tree_setting(share, focused),
        };
        settings.push(learner.space().check(&setting)?);
    }
    Ok(settings)
}

fn svm_setting(share: impl Fn(u32) -> f64, focused: bool, dimension: usize) -> Params {
    let middle = -(dimension as f64).log2();
    let [c, gamma] = match focused {
        true => [(-3.0, 13.0), ((middle - 8.0).max(-15.0), middle + 4.0)],
        false => [(-15.0, 15.0); 2],
    };
    let power = |axis, (low, high): (f64, f64)| short((low + share(axis) * (high - low)).exp2());
    Params::new().with("c", power(0, c)).with("gamma", power(1, gamma))
}

fn tree_setting(share: impl Fn(u32) -> f64, focused: bool) -> Params {
    let largest_leaf = if focused { 10.0 } else { 50.0 };
    let min_leaf = 0.5 * (2.0 * largest_leaf + 1.0_f64).powf(share(0));
    let reduced_error_pruning = !focused && share(2) < 0.5;
    let setting = Params::new()
        .with("min_leaf", min_leaf.round() as i64)
        .with("reduced_error_pruning", reduced_error_pruning)
        .with("binary_splits", share(3) < 0.5)
        .with("mdl_correction", share(4) < 0.5)
        .with("laplace_smoothing", share(5) < 0.5);
    match reduced_error_pruning {
        true => setting.with("pruning_folds", 2 + (9.0 * share(1)) as i64),
        false => setting
            .with("confidence", short(0.001 + 0.499 * share(1)))
            .with("subtree_raising", share(6) < 0.5)
            .with("collapsing", share(7) < 0.5),
    }
}

/// Four significant digits, which keep the files small.
fn short(number: f64) -> f64 {
    format!("{number:.3e}").parse().unwrap_or(number)
}
