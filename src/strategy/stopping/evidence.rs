//! How well a lag predicts the result, by complete trials.
//!
//! Of two trials, the one that lags by x at some stage still ends better with the chance
//! 1/(1 + exp(b x)). Each stage has its own b, which is 0 if steps say nothing of results.

use std::sync::Arc;

use super::lag;
use crate::error::Result;
use crate::model::Vector;
use crate::model::metric::softmax;
use crate::strategy::cache::memoised;
use crate::strategy::constants::CONSTANTS;
use crate::strategy::transfer::nearness::MOST_SOURCES;
use crate::strategy::trials::observations::Observations;
use crate::strategy::trials::progress::Progress;

/// Stage k is where 2^(−k/2) of a full training has been run.
const STAGES: usize = 16;
/// Lags are counted in so many bins on either side of 0, each half a doubling wide.
const BINS: usize = 12;
const COMPARED: std::ops::RangeInclusive<usize> = 8..=32;

/// For each stage and each lag of the trial that ended worse, the weight of such pairs.
type Counts = [[f64; 2 * BINS + 1]; STAGES];

fn share(stage: usize) -> f64 {
    0.5f64.powf(0.5 * stage as f64)
}

pub(super) fn stage(share: f64) -> usize {
    (-2.0 * share.log2()).round() as usize
}

/// The past tasks that have curves, the user's newest first.
pub(super) fn teachers(past: &[Arc<Observations>]) -> Vec<&Observations> {
    let mut tasks: Vec<&Observations> =
        past.iter().rev().map(Arc::as_ref).filter(|task| task.full_length().is_some()).collect();
    tasks.sort_by_key(|task| task.remoteness);
    tasks.truncate(MOST_SOURCES);
    tasks
}

/// For each stage, the lag at which the rest of a training is no longer worth its chance.
pub(super) fn hopeless_lags(
    target: &Observations,
    teachers: &[&Observations],
    full: f64,
) -> Result<Vec<Option<f64>>> {
    let counted = |task: &&Observations| {
        memoised((task.digest(), full.to_bits()), || Ok((count(task, full), STAGES * 2 * BINS)))
    };
    let past = teachers.iter().map(counted).collect::<Result<Vec<_>>>()?;
    let own = count(target, full);
    // Only a result that is a value of its own curve is sure to follow from the late steps.
    let is_expected = target.curves().all(|(loss, curve)| curve.ends_in(loss));
    let limit = |stage: usize| {
        let mut counts = Vector::zeros(2 * BINS + 1);
        past.iter().for_each(|task| counts += Vector::from_column_slice(&task[stage]));
        counts *= (CONSTANTS.past_curves / counts.sum()).min(1.0);
        counts += Vector::from_column_slice(&own[stage]);
        let expected = if is_expected { CONSTANTS.expected_slope * share(stage) } else { 0.0 };
        let chance = CONSTANTS.least_chance * (1.0 - share(stage).min(0.85));
        Some(cautious_slope(&counts, expected)).filter(|&b| b > 0.0).map(|b| (1.0 / chance - 1.0).ln() / b)
    };
    Ok((0..STAGES).map(limit).collect())
}

/// A tuner's suggestions are like the better half of a task's trials, so those are compared. Their
/// pairs together weigh as much as their number.
fn count(task: &Observations, full: f64) -> Counts {
    let mut trials: Vec<(f64, &Progress)> = task.curves().collect();
    trials.sort_by(|a, b| a.0.total_cmp(&b.0));
    trials.truncate((trials.len() / 2).clamp(*COMPARED.start(), *COMPARED.end()));
    let (mut counts, weight) = ([[0.0; 2 * BINS + 1]; STAGES], 2.0 / trials.len() as f64);
    let full = task.full_length().map_or(full, |own| own.min(full));
    for (stage, counts) in counts.iter_mut().enumerate() {
        let steps = (full * share(stage)).round();
        let seen = || trials.iter().filter(|own| (own.1.start().0..=own.1.length).contains(&steps));
        for (better, worse) in seen().flat_map(|a| seen().filter(|b| a.0 < b.0).map(|b| (a.1, b.1))) {
            let lag = lag::of(worse, steps, better) - lag::of(better, steps, worse);
            let bin = (2.0 * lag).round().clamp(-(BINS as f64), BINS as f64);
            if bin.abs() > 0.0 {
                counts[(bin + BINS as f64) as usize] += weight;
            }
        }
    }
    counts
}

/// A low estimate of b, from its posterior on a grid under a normal prior.
fn cautious_slope(counts: &Vector, expected: f64) -> f64 {
    let slopes = Vector::from_fn(50, |index, _| 0.2 * index as f64 - 3.0);
    let weights = softmax(&slopes.map(|b| {
        let misfit = |(bin, count): (usize, &f64)| count * (0.5 * b * (BINS as f64 - bin as f64)).exp().ln_1p();
        let seen = counts.iter().enumerate().filter(|own| *own.1 > 0.0);
        -0.5 * ((b - expected) / CONSTANTS.slope_doubt).powi(2) - seen.map(misfit).sum::<f64>()
    }));
    let mean = weights.dot(&slopes);
    mean - 0.7 * weights.dot(&slopes.map(|b| (b - mean).powi(2))).sqrt()
}
