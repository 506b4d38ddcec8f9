//! Enqueued settings, which may name only some of the parameters.

use crate::error::{Error, Result};
use crate::space::{Params, Space};

/// Checks a partial setting, and adds the parents that its conditional parameters need.
pub(super) fn with_parents(space: &Space, partial: &Params) -> Result<Params> {
    space.check_values(partial)?;
    let mut setting = partial.clone();
    let children_first = space.iter().collect::<Vec<_>>().into_iter().rev();
    for (name, param) in children_first {
        if setting.get(name).is_none() {
            continue;
        }
        for (parent, allowed) in &param.conditions {
            match (setting.get(parent), allowed.first()) {
                (None, Some(first)) => setting = setting.with(parent, first.clone()),
                (Some(given), _) if allowed.iter().any(|value| value.matches(given)) => {}
                _ => {
                    return Err(Error::argument(format!(
                        "parameter `{name}` is inactive with this `{parent}`; change or drop one"
                    )));
                }
            }
        }
    }
    Ok(setting)
}

/// Fills the gaps of a partial setting from a suggestion, or else with the middle of the range.
pub(super) fn complete(space: &Space, partial: &Params, suggested: &Params) -> Params {
    space.params(&space.place(|_, name, param| {
        let value = partial.get(name).or_else(|| suggested.get(name));
        value.and_then(|value| param.coordinate(value)).unwrap_or_else(|| param.quantile(0.5))
    }))
}
