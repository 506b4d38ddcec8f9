//! The numbers that shape the default strategy's suggestions, in the order of `docs/method.md`.
//! `benches/ablation.py` chooses them. Limits on size and effort stand beside their code.

use std::sync::LazyLock;

macro_rules! constants {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        #[derive(serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub(super) struct Constants {
            $($(#[$doc])* pub $name: f64,)*
        }

        impl Default for Constants {
            fn default() -> Self {
                Self { $($name: $value,)* }
            }
        }
    };
}

constants! {
    /// The prior deviation of the log of each column's warp.
    warps = 0.35;
    /// Lengths so much longer than the likeliest carry over better to a new task.
    smoothing = 1.15;
    /// What a RankSVM pays for pairs in the wrong order.
    pair_cost = 0.8;
    /// The pooled model has half of the say when each task has this many trials for each task.
    half_pooled = 4.0;
    /// The share of the pooled model's variance that is each task's own.
    own_share = 0.3;
    /// Its spread, over that of the rankers' mean.
    pooled_spread = 1.15;
    /// The power to which the learnt nearness is raised.
    learnt_nearness = 0.5;
    /// This many of the user's own tasks weigh as much as all memories together.
    own_tasks_at_par = 5.0;

    /// So many trials come from the past tasks alone.
    warm_trials = 3.0;
    /// A setting's regret on a task is exp(this × g).
    caution = 0.5;
    /// The first trial's gain is its regret to minus this power.
    confidence = 6.0;

    /// The usual length of a number, over the root of the number of parameters.
    length = 0.25;
    /// How far the usual lengths move to those of the past tasks.
    borrowed_length = 0.9;
    /// The usual variance of the Matérn term.
    own = 1.2;
    /// That of the noise, over the past tasks'.
    noise = 0.12;
    /// That of each column's linear term.
    additive = 0.05;
    /// The deviation of a number's square term, over that of its linear term.
    curvature = 1.5;
    /// The usual variance of the factor on the past tasks' mean. It is large, so that a few results
    /// can turn a misleading past around.
    doubt = 4.0;
    /// That of the factors on their differences.
    spread = 3.0;
    /// The usual knee of the warp of losses.
    knee = 1.5;
    /// The prior deviation of the logs of those variances, and of the knee.
    deviation = 1.2;
    /// That of the logs of the lengths.
    length_deviation = 0.5;
    /// It and `additive` grow with this power of the number of parameters, since few of many matter.
    sparsity = 0.7;
    /// About so many parameters matter at most. Past that, `own` falls with the square of their share.
    relevant = 10.0;

    /// A past trial's merit is exp(−this × its normal score).
    elitism = 2.0;
    /// The density of merit far from all past trials, as a share of its highest.
    least_density = 0.02;
    /// The power of a memory's density. It rests on far more trials than a history's.
    remembered = 3.0;
    /// The precision of the prior over the optimum around the middle of the ranges, with no past.
    middle_pull = 3.0;
    /// The same around the user's default.
    default_pull = 10.0;
    /// That prior has half of its power after so many results.
    half_life = 12.0;
}

/// Only a build for `benches/ablation.py` can be given others.
pub(super) static CONSTANTS: LazyLock<Constants> = LazyLock::new(|| {
    let given = option_env!("SCOT_ABLATION").and_then(|_| std::env::var("SCOT_CONSTANTS").ok());
    given.map_or_else(Constants::default, |json| serde_json::from_str(&json).expect("constants"))
});
