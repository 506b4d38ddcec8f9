//! One output's two models, and the choice between them.
//!
//! The borrowed model is right from the first result, but sees no finer than the past tasks. The
//! target's own model needs results, and then finds what the past tasks got wrong.

use std::sync::Arc;

use super::cache::Cache;
use super::nearness::{screening, sources};
use super::observations::Observations;
use super::prior::Prior;
use super::results::Results;
use super::search::Pool;
use super::surrogate::Belief;
use crate::error::Result;
use crate::model::acquisition::normal_cdf;
use crate::model::kernel::Kernel;
use crate::model::likelihood::fit_kernel_to_order;
use crate::model::ranks::{correlation, normal_scores};

const KERNEL_TRIALS: usize = 64;
/// With a trusted history, the own model has half of the turns after so many results.
const HALF_OWN: f64 = 35.0;
/// Before any result, the past tasks point the right way with a chance of Φ(this).
const FAITH: f64 = 1.5;
/// What a standard error of agreement adds to that.
const EVIDENCE: f64 = 1.5;
/// Results that all tie are on a plateau, where good advice would not have led. They count as this
/// correlation.
const TIED: f64 = -0.5;

#[derive(Default)]
pub(super) struct Mixture {
    prior: Cache<Prior>,
    own_kernel: Cache<Kernel>,
}

impl Mixture {
    pub fn prior(
        &mut self,
        pool: &Pool,
        target: &Observations,
        past: &[Arc<Observations>],
    ) -> Result<&Prior> {
        fit_prior(&mut self.prior, pool, target, past)
    }

    /// The prior, and the belief whose turn it is. `turn` is uniform on 0…1.
    pub fn draw(
        &mut self,
        pool: &Pool,
        target: &Observations,
        past: &[Arc<Observations>],
        results: &Results,
        turn: f64,
    ) -> Result<(&Prior, Belief)> {
        let (prior, space) = (fit_prior(&mut self.prior, pool, target, past)?, &pool.space);
        let (weights, trust) = (prior.weights(space, results), trust(prior, pool, results));
        let count = results.len() as f64;
        let own_share = count / (count + HALF_OWN);
        if !prior.sources.is_empty() && (results.len() < 2 || turn < trust * (1.0 - own_share)) {
            return Ok((prior, Belief::borrowed(prior, weights, trust)));
        }
        let seen = results.clone().in_instalments();
        // Warps take several tasks' trials to learn, so these are borrowed even here.
        let warps = &prior.kernel.warps;
        let inputs = (&seen, Vec::from_iter(warps.iter().map(|warp| warp.to_bits())));
        let kernel = self.own_kernel.get(&[], inputs, || {
            Ok(fit_kernel_to_order(seen.clone().thinned(KERNEL_TRIALS).scored(space), warps))
        })?;
        Ok((prior, Belief::own(kernel.clone(), weights, trust)))
    }
}

fn fit_prior<'a>(
    cache: &'a mut Cache<Prior>,
    pool: &Pool,
    target: &Observations,
    past: &[Arc<Observations>],
) -> Result<&'a Prior> {
    let screening = screening(target, past);
    let settled: Vec<bool> = past.iter().map(|task| task.is_settled_for(target)).collect();
    cache.get(past, (&screening, settled), || {
        Prior::fit(pool, target, sources(&pool.space, &target.task, past.iter(), &screening))
    })
}

/// The chance that the past tasks' mean ranking points the right way. Its correlation r with n
/// results has a standard error of about 1/√(n − 1).
fn trust(prior: &Prior, pool: &Pool, results: &Results) -> f64 {
    let weights = prior.weights(&pool.space, &Results::default());
    let means = prior.scores_of_tried(&pool.space, &results.points).by_source * weights;
    let agreement = correlation(&normal_scores(&results.losses), &means).unwrap_or(TIED);
    normal_cdf(FAITH + EVIDENCE * agreement * (results.len() as f64 - 1.0).max(0.0).sqrt())
}
