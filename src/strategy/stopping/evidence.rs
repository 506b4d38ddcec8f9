//! How well a lag predicts the result, by complete trials.
//!
//! Of two trials, the one that lags by x at some stage still ends better with the chance
//! 1/(1 + exp(b x)). Each stage has its own b, which is 0 if steps say nothing of results. A few
//! trials are enough to show that. It is the first guess at a trial's chance against a leader, which
//! gives way to a plain count as curves gather.

use std::sync::Arc;

use super::lag;
use crate::error::Result;
use crate::model::Vector;
use crate::model::metric::softmax;
use crate::strategy::cache::memoised;
use crate::strategy::transfer::nearness::MOST_SOURCES;
use crate::strategy::trials::observations::Observations;
use crate::strategy::trials::progress::Progress;

/// Stage k is where 2^(−k/2) of a full training has been run.
const STAGES: usize = 16;
/// Lags are counted in so many bins on either side of 0, each half a doubling wide.
const BINS: usize = 12;
const COMPARED: std::ops::RangeInclusive<usize> = 8..=32;

/// A shorter lag than this is a tie.
const TIE: f64 = 0.25;
/// So many of a task's best trials stand for a leader.
const LEADERS: usize = 9;
/// b at the end of a training, before any trial has shown it, and the deviation of that guess.
const EXPECTED_SLOPE: (f64, f64) = (4.5, 0.7);
/// All past tasks together say as much of b as so many of the target's own trials.
const PAST_CURVES: f64 = 300.0;
/// A leader is so many times as hard to beat as any good trial. Any more, and with b = 0 the guess
/// alone would stop a trial half way.
const LEAD: f64 = 1.0 / LEAST_CHANCE;
/// The guess counts for so many duels.
const GUESS_WEIGHT: f64 = 20.0;
/// The chance of winning that is worth a whole training.
const LEAST_CHANCE: f64 = 0.4;

/// What a task's complete trials show of one stage.
#[derive(Clone, Copy, Default)]
struct Counts {
    /// The weight of pairs, by the lag of the one that ended worse.
    pairs: [f64; 2 * BINS + 1],
    /// By its lag behind a leader: how often a trial won, and how often one was there.
    duels: [(f64, f64); BINS + 1],
}

fn share(stage: usize) -> f64 {
    0.5f64.powf(0.5 * stage as f64)
}

/// The share of a training that it costs to wait and see: to run as far again, or to the end.
fn next_stretch(stage: usize) -> f64 {
    share(stage).min((1.0 - share(stage)).max(0.15))
}

fn bin(lag: f64) -> usize {
    ((2.0 * lag).ceil() as usize).min(BINS)
}

/// The stage of a trial that has run this share of a training.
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

/// For each stage, the lag beyond which more training is no longer worth its chance, if there is one.
pub(super) fn hopeless_lags(
    target: &Observations,
    teachers: &[&Observations],
    full: f64,
) -> Result<Vec<Option<f64>>> {
    let counted = |task: &&Observations| {
        memoised((task.digest(), full.to_bits()), || Ok((count(task, full), STAGES * 4 * BINS)))
    };
    let past = teachers.iter().map(counted).collect::<Result<Vec<_>>>()?;
    // Only a result that is a value of its own curve is sure to follow from the late steps.
    let is_expected = target.curves().all(|(loss, curve)| curve.ends_in(loss));
    let of_stage = |(stage, own): (usize, &Counts)| {
        let mut pairs = Vector::zeros(2 * BINS + 1);
        past.iter().for_each(|task| pairs += Vector::from_column_slice(&task[stage].pairs));
        pairs *= (PAST_CURVES / pairs.sum()).min(1.0);
        pairs += Vector::from_column_slice(&own.pairs);
        let expected = if is_expected { EXPECTED_SLOPE.0 * share(stage) } else { 0.0 };
        let slope = slope(&pairs, expected).max(0.0);
        let is_hopeless = |&bin: &usize| {
            let guess = 1.0 / (1.0 + (slope * (0.5 * bin as f64 - 0.25)).exp()) / LEAD;
            let duels = past.iter().map(|task| &task[stage]).chain([own]).map(|at| at.duels[bin]);
            let first = (GUESS_WEIGHT * guess, GUESS_WEIGHT);
            let (wins, all) = duels.fold(first, |sum, own| (sum.0 + own.0, sum.1 + own.1));
            wins / all < LEAST_CHANCE * next_stretch(stage)
        };
        // Few good trials ever lag far, so the counts there say little. A longer lag is no better.
        (1..=BINS).find(is_hopeless).map(|bin| (0.5 * (bin - 1) as f64).max(TIE))
    };
    Ok(count(target, full).iter().enumerate().map(of_stage).collect())
}

/// A tuner's suggestions are like the better half of a task's trials, so those are compared. Their
/// pairs together weigh as much as their number.
fn count(task: &Observations, full: f64) -> [Counts; STAGES] {
    let mut trials: Vec<(f64, &Progress)> = task.curves().collect();
    trials.sort_by(|a, b| a.0.total_cmp(&b.0));
    trials.truncate((trials.len() / 2).clamp(*COMPARED.start(), *COMPARED.end()));
    let (full, weight) =
        (task.full_length().map_or(full, |own| own.min(full)), 2.0 / trials.len() as f64);
    std::array::from_fn(|stage| {
        let (mut counts, steps) = (Counts::default(), (full * share(stage)).round());
        let seen: Vec<_> = trials.iter().filter(|own| own.1.covers(steps)).collect();
        for (rank, (loss, better)) in seen.iter().enumerate() {
            for (place, (_, worse)) in seen.iter().enumerate().filter(|own| own.1.0 > *loss) {
                let lags = [lag::of(worse, steps, better), lag::of(better, steps, worse)];
                let apart = (2.0 * (lags[0] - lags[1])).round().clamp(-(BINS as f64), BINS as f64);
                counts.pairs[(apart + BINS as f64) as usize] += weight * apart.abs().min(1.0);
                for (lag, leader, won) in [(lags[0], rank, 0.0), (lags[1], place, 1.0)] {
                    if leader < LEADERS {
                        let (wins, all) = &mut counts.duels[bin(lag)];
                        (*wins, *all) = (*wins + won, *all + 1.0);
                    }
                }
            }
        }
        counts
    })
}

/// The posterior mean of b, on a grid under a normal prior.
fn slope(counts: &Vector, expected: f64) -> f64 {
    let slopes = Vector::from_fn(50, |index, _| 0.2 * index as f64 - 3.0);
    let weights = softmax(&slopes.map(|b| {
        let misfit = |(bin, count): (usize, &f64)| {
            count * (0.5 * b * (BINS as f64 - bin as f64)).exp().ln_1p()
        };
        let seen = counts.iter().enumerate().filter(|own| *own.1 > 0.0);
        -0.5 * ((b - expected) / EXPECTED_SLOPE.1).powi(2) - seen.map(misfit).sum::<f64>()
    }));
    weights.dot(&slopes)
}
