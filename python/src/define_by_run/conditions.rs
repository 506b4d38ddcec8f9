//! When a parameter is active, worked out from the trials that had it and those that did not.
//!
//! A value of a parent counts as activating until a trial shows that it does not: a value that is
//! suggested in vain costs nothing, while one that is missing has to be drawn at random.

use scot::{Params, Value};

use super::domain::same;

/// Active only while `parent` has one of `values`.
#[derive(Debug, Clone)]
pub struct Condition {
    pub parent: String,
    pub values: Vec<Value>,
}

/// A parameter that others may depend on, with all its values.
pub type Switch<'a> = (&'a str, Vec<Value>);

/// What the trials say about one parameter.
pub struct Evidence<'a> {
    pub with: Vec<&'a Params>,
    /// Only trials that ran to their end: any other may have stopped before it got that far.
    pub without: Vec<&'a Params>,
}

impl Condition {
    pub fn holds(&self, params: &Params) -> bool {
        params.get(&self.parent).is_some_and(|given| self.values.iter().any(|v| same(v, given)))
    }
}

fn occurs(trials: &[&Params], name: &str, value: &Value) -> bool {
    trials.iter().any(|params| params.get(name).is_some_and(|given| same(given, value)))
}

/// Corrects the conditions known beforehand. `None` if the parameter is no longer in use.
pub fn infer(known: &[Condition], switches: &[Switch], trials: Evidence) -> Option<Vec<Condition>> {
    let Evidence { with, mut without } = trials;
    let is_known = |name: &str| known.iter().any(|condition| condition.parent == name);
    let switches: Vec<&Switch> = (switches.iter())
        .filter(|(name, _)| !with.is_empty() || is_known(name))
        .filter(|(name, _)| with.iter().all(|params| params.get(name).is_some()))
        .collect();
    let mut conditions: Vec<Condition> = (switches.iter())
        .filter_map(|(name, levels)| {
            let known = known.iter().find(|condition| condition.parent == *name)?;
            let activates = |level: &&Value| {
                known.values.iter().any(|value| same(value, level)) || occurs(&with, name, level)
            };
            let values = levels.iter().filter(activates).cloned().collect();
            Some(Condition { parent: known.parent.clone(), values })
        })
        .collect();
    loop {
        without.retain(|params| conditions.iter().all(|condition| condition.holds(params)));
        // The switch that explains the most absences; of equals the simplest, then the first.
        let narrowed = switches.iter().map(|(name, levels)| {
            let current = conditions.iter().find(|condition| condition.parent == *name);
            let values = (current.map_or(levels, |condition| &condition.values).iter())
                .filter(|value| occurs(&with, name, value) || !occurs(&without, name, value));
            let condition =
                Condition { parent: (*name).to_owned(), values: values.cloned().collect() };
            let unexplained = without.iter().filter(|params| condition.holds(params)).count();
            (unexplained, levels.len(), condition)
        });
        match narrowed.min_by_key(|(unexplained, levels, _)| (*unexplained, *levels)) {
            Some((unexplained, _, condition)) if unexplained < without.len() => {
                conditions.retain(|other| other.parent != condition.parent);
                conditions.push(condition);
            }
            _ => break,
        }
    }
    let never_active = conditions.iter().any(|condition| condition.values.is_empty());
    if with.is_empty() && (never_active || !without.is_empty()) {
        return None;
    }
    conditions.retain(|condition| !condition.values.is_empty());
    Some(conditions)
}
