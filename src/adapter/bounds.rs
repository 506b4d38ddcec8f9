//! Keeping inequalities of parameters while an objective is still declaring them.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::error::Result;
use crate::goal::Goal;
use crate::space::{Params, Space, Value};

/// A value for `name` that keeps every inequality which names it, if one does. While others of its
/// parameters are to come, their ranges are unknown, so it takes the end that leaves them most room.
pub(super) fn safe_value(
    goal: &Goal,
    declared: &Space,
    settled: &Params,
    name: &str,
    seed: u64,
) -> Result<Option<Value>> {
    let (mut whole, mut share) = (Vec::new(), None);
    for constraint in goal.constraints.iter().filter(|own| own.mentions(&[name])) {
        let names: Vec<&str> = constraint.words().collect();
        let Some(linear) = constraint.among(&names)? else { continue };
        let is_rising = linear.terms.iter().any(|term| term.0 == name && term.1 > 0.0);
        match declared.inequality(&linear) {
            Some(inequality) => whole.push(inequality),
            None => share = Some(f64::from(!is_rising)),
        }
    }
    if whole.is_empty() && share.is_none() {
        return Ok(None);
    }
    let (space, drawn) =
        (declared.clone().pinned(settled), ChaCha8Rng::seed_from_u64(seed).random());
    let point = space.at_quantiles(|_| share.unwrap_or(drawn));
    let point = space.repair(&whole, point.clone(), 0.0).unwrap_or(point);
    Ok(space.params(&point).get(name).cloned())
}
