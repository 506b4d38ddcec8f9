//! Enqueued settings, which may name only some of the parameters.

use super::Job;
use crate::error::{Error, Result};
use crate::space::{Params, Space};

impl Job {
    /// A partial setting as it is queued, unless it cannot be made a whole one that is allowed.
    pub(super) fn admit(&self, partial: &Params) -> Result<Params> {
        let params = with_parents(&self.lens.space, partial)?;
        self.complete(&params, &Params::new()).map(|_| params)
    }

    /// Fills the gaps of a partial setting from a suggestion, or else with the middle of the range.
    pub(super) fn complete(&self, partial: &Params, suggested: &Params) -> Result<Params> {
        let space = self.lens.space.clone().pinned(partial);
        let point = space.build(|_, name, param| {
            let suggested = suggested.get(name).and_then(|value| param.coordinate(value));
            suggested.unwrap_or_else(|| param.quantile(0.5))
        });
        let point = space.repair(&self.lens.goal.inequalities(&space), point, 0.0);
        point.map(|point| space.params(&point)).ok_or_else(|| {
            Error::argument(format!("{partial} breaks a constraint on parameters; change either"))
        })
    }
}

/// Checks a partial setting, and adds the parents that its conditional parameters need.
fn with_parents(space: &Space, partial: &Params) -> Result<Params> {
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
