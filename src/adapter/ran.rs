//! The trials that the caller has run, and what they show of how it changes a proposal.

use std::collections::{HashMap, HashSet};

use super::slot::Slot;
use crate::measurement::Measurement;
use crate::space::{ObservedSpace, Param, Params, Space, Value};
use crate::trial::{Trial, TrialId};

/// A trial that is over, under the number that the caller gave it.
pub struct Ended {
    pub(super) number: u64,
    pub(super) params: Params,
    /// In the order in which the objective asked.
    pub(super) declared: Space,
    pub(super) result: Measurement,
    /// The names of the metrics that are the caller's constraints, and may not be above 0.
    pub(super) constraints: Vec<String>,
}

/// Starts the name of such a metric.
pub(super) const CONSTRAINT_PREFIX: &str = "constraint_";

impl Ended {
    /// `excesses` says by how much it breaks each of the caller's own constraints.
    pub fn new(
        number: u64,
        params: Params,
        declared: Space,
        result: Measurement,
        excesses: Vec<(String, f64)>,
    ) -> Self {
        let constraints: Vec<_> =
            excesses.iter().map(|(key, _)| format!("{CONSTRAINT_PREFIX}{key}")).collect();
        // An infinite excess is Optuna's way to say "far too much", and no failure.
        let finite = excesses.iter().map(|(_, excess)| excess.clamp(f64::MIN, f64::MAX));
        let result = result.with_metrics(constraints.iter().zip(finite));
        Self { number, params, declared, result, constraints }
    }
}

#[derive(Default)]
pub(super) struct Ran {
    /// Those that ran to their end.
    trials: Vec<Whole>,
    /// The index of the first of them that had each parameter.
    introduced: HashMap<String, usize>,
    /// The values that the caller sets without asking, as `PartialFixedSampler` does.
    held: HashMap<String, Value>,
    /// Proposals that became another setting, with a value. They are not stored, but unless the
    /// model hears of them it proposes them again and again.
    pub diverted: Vec<(Params, Option<f64>)>,
}

struct Whole {
    params: Params,
    /// The ranges that the objective declared.
    ranges: HashMap<String, Param>,
    value: f64,
    /// `None` unless it is a result of today's version of the task.
    id: Option<TrialId>,
}

impl Ran {
    pub fn add(&mut self, ended: Ended, id: Option<TrialId>) {
        let Some(value) = ended.result.value() else { return };
        for (name, _) in ended.params.iter() {
            self.introduced.entry(name.to_owned()).or_insert(self.trials.len());
        }
        let ranges = ended.declared.iter().filter(|(_, param)| param.bounds().is_some());
        let ranges = ranges.map(|(name, param)| (name.to_owned(), param.clone())).collect();
        self.trials.push(Whole { params: ended.params, ranges, value, id });
    }

    /// Forgets the values of all but these trials, since the rest are another objective's.
    pub fn keep_to(&mut self, trials: &[Trial]) {
        let ids: HashSet<_> = trials.iter().map(Trial::id).collect();
        self.trials.iter_mut().for_each(|own| own.id = own.id.filter(|id| ids.contains(id)));
    }

    pub fn has_had(&self, name: &str) -> bool {
        self.introduced.contains_key(name)
    }

    /// The values that a trial will have whatever is proposed.
    pub fn pins(&self, given: &Params) -> Params {
        let held = self.held.iter().map(|(name, value)| (name.as_str(), value));
        held.chain(given.iter()).map(|(name, value)| (name, value.clone())).collect()
    }

    /// Notes what the caller made of a proposal. `space` is the one that now explains the trials.
    pub fn compare(&mut self, proposal: &Slot, ended: &Ended, space: &Space) {
        let mut was_moved = false;
        for (name, value) in ended.params.iter() {
            if proposal.asked.contains(name) {
                self.held.remove(name);
                let may_recur = |own: &Value| Some(space.get(name)?.nearest(own)?.matches(own));
                was_moved |= (proposal.params.get(name))
                    .is_some_and(|own| !own.matches(value) && may_recur(own) == Some(true));
            } else if proposal.given.get(name).is_none() && !has_one_value(&ended.declared, name) {
                self.held.insert(name.to_owned(), value.clone());
            }
        }
        if was_moved {
            // With the value that it led to, all that lies past a bound would look as good as that.
            self.diverted.push((proposal.params.clone(), Some(f64::NAN)));
        }
    }

    /// The value of the trial that `proposed` would turn into, once the objective has moved it
    /// into its ranges and left out what it does not use.
    pub fn repeated_by(&self, proposed: &Params, observed: &ObservedSpace) -> Option<f64> {
        let is_repeated = |(index, trial): &(usize, &Whole)| {
            let has_its_values = trial.params.iter().all(|(name, value)| {
                let moved =
                    |own| trial.ranges.get(name).filter(|_| observed.varies(name))?.nearest(own);
                proposed.get(name).is_some_and(|own| {
                    own.matches(value) || moved(own).is_some_and(|moved| moved.matches(value))
                })
            });
            // A parameter that the objective gained later makes it another setting.
            let was_known = |name| self.introduced.get(name).is_some_and(|first| first <= index);
            trial.id.is_some() && has_its_values && proposed.iter().all(|(name, _)| was_known(name))
        };
        self.trials.iter().enumerate().find(is_repeated).map(|(_, trial)| trial.value)
    }
}

/// Optuna does not ask for such a parameter.
fn has_one_value(declared: &Space, name: &str) -> bool {
    declared.get(name).is_some_and(|param| match param.bounds() {
        Some((low, high)) => low == high,
        None => param.choices().is_some_and(|values| values.len() == 1),
    })
}
