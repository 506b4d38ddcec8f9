//! All that is known of one of the caller's trials.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use crate::space::{Params, Space};
use crate::trial::{Origin, TrialId};
use crate::tuner::{FirstTrial, Tuner};

/// A whole setting is chosen at once, and the objective then takes it value by value.
#[derive(Default)]
pub(super) struct Slot {
    /// The values that were settled before the setting was chosen.
    pub given: Params,
    /// Empty if there was no space yet, or no setting left.
    pub params: Params,
    /// How often a setting has been chosen for it.
    pub choices: usize,
    /// Whether another worker was known to have that setting when it was chosen.
    pub is_knowing_repeat: bool,
    /// A trial under way keeps its tuner alive, or else it would be handed out again.
    pub stored: Option<(Arc<Mutex<Tuner>>, TrialId)>,
    /// The parameters that the objective has asked for.
    pub asked: HashSet<String>,
    /// Set once a memory has given it a value for a new parameter.
    pub from_memory: Option<FirstTrial>,
    /// What that memory expects of the parameters that are still to come.
    pub expected: Option<Params>,
    /// Who chose its values, if no memory did. A user's first trial counts as a default.
    pub origin: Option<Origin>,
    /// How many of its steps have been taken in.
    pub steps: usize,
    pub has_ended: bool,
}

impl Slot {
    /// The origin to store, if the tuner did not choose the setting as a whole.
    pub fn adopted_origin(&self) -> Origin {
        self.from_memory.map_or(self.origin.unwrap_or(Origin::User), |_| Origin::WarmStart)
    }

    /// The values that `wanted` asks for, moved into its ranges.
    pub fn hand_over(&mut self, wanted: &Space) -> Params {
        self.asked.extend(wanted.iter().map(|(name, _)| name.to_owned()));
        (wanted.iter())
            .filter_map(|(name, param)| Some((name, param.nearest(self.params.get(name)?)?)))
            .collect()
    }

    /// `used`, with the proposed values of the parameters that `space` has active beside them.
    /// Without those the model would take the proposal for untried.
    pub fn completing(&self, used: &Params, space: &Space) -> Params {
        space.iter().fold(used.clone(), |params, (name, param)| {
            let is_active = param.conditions().all(|(parent, values)| {
                params.get(parent).is_some_and(|own| values.iter().any(|value| value.matches(own)))
            });
            match self.params.get(name) {
                Some(value) if is_active && used.get(name).is_none() => {
                    params.with(name, value.clone())
                }
                _ => params,
            }
        })
    }
}

/// Whether a setting contradicts none of the pins.
pub(super) fn suits(params: &Params, pins: &Params) -> bool {
    pins.iter().all(|(name, pin)| params.get(name).is_none_or(|own| own.matches(pin)))
}
