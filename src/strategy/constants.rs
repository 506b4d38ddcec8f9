//! The numbers that shape the default strategy's suggestions.

use std::sync::LazyLock;

#[derive(serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Constants {
    pub smoothing: f64,
    pub pair_cost: f64,
    pub half_pooled: f64,
    pub pooled_spread: f64,
    pub learnt_power: f64,
    pub even_share: f64,
    pub agreement: f64,
    pub elitism: f64,
    pub winners: f64,
    pub floor: f64,
    pub own_share: f64,
    pub warps: f64,
    pub explore: f64,
    pub heats: f64,
    pub middle_pull: f64,
    pub warm_pull: f64,
    pub default_pull: f64,
    pub follow: f64,
    pub half_life: f64,
    pub warm_trials: f64,
    pub caution: f64,
    pub length: f64,
    pub borrowed_length: f64,
    pub choice_length: f64,
    pub length_sd: f64,
    pub common_sd: f64,
    pub tails: f64,
    pub variance_sd: f64,
    pub noise_sd: f64,
    pub own: f64,
    pub noise: f64,
    pub additive: f64,
    pub curvature: f64,
    pub capacity: f64,
    pub doubt: f64,
    pub spread: f64,
    pub knee: f64,
    pub knee_sd: f64,
    pub luck: f64,
    pub margin: f64,
    pub steps: f64,
    pub rounds: f64,
    pub first: f64,
}

impl Default for Constants {
    fn default() -> Self {
        Self {
            smoothing: 1.15,
            pair_cost: 2.0,
            half_pooled: 4.0,
            pooled_spread: 1.3,
            learnt_power: 0.5,
            even_share: 0.1,
            agreement: 1.0,
            elitism: 2.5,
            winners: 1.0,
            floor: 0.01,
            own_share: 0.3,
            warps: 1.0,
            explore: 1.0,
            heats: 2.0,
            middle_pull: 1.5,
            warm_pull: 0.0,
            default_pull: 4.0,
            follow: 0.0,
            half_life: 10.0,
            warm_trials: 4.0,
            caution: 1.15,
            length: 0.35,
            borrowed_length: 0.6,
            choice_length: 0.4,
            length_sd: 0.7,
            common_sd: 0.5,
            tails: 4.0,
            variance_sd: 1.2,
            noise_sd: 2.0,
            own: 0.5,
            noise: 0.1,
            additive: 0.1,
            curvature: 3.0,
            capacity: 0.2,
            doubt: 0.2,
            spread: 1.0,
            knee: 2.0,
            knee_sd: 1.5,
            luck: 0.0,
            margin: 0.0,
            steps: 20.0,
            rounds: 6.0,
            first: 1.0,
        }
    }
}

/// Only a build for `benches/ablation.py` can be given others.
pub(super) static CONSTANTS: LazyLock<Constants> = LazyLock::new(|| {
    let given = option_env!("SCOT_ABLATION").and_then(|_| std::env::var("SCOT_CONSTANTS").ok());
    given.map_or_else(Constants::default, |json| serde_json::from_str(&json).expect("constants"))
});
