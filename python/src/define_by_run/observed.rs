//! An objective's space: what was known beforehand, corrected by what its trials declare.

use std::collections::{HashMap, VecDeque};

use scot::{Params, Result, Space, Value};
use serde::Deserialize;
use serde_json::json;

use super::conditions::{self, Condition, Evidence, Switch};
use super::domain::Domain;

/// A range that changes twice in this many trials is taken to depend on other parameters.
const RESTLESS_WINDOW: usize = 8;
/// Such a range is searched as far as it has reached in this many trials.
const REMEMBERED_DOMAINS: usize = 64;

/// What one trial showed of the objective.
pub struct Sighting {
    pub params: Params,
    /// In the order in which the objective asked.
    pub domains: Vec<(String, Domain)>,
    /// Whether the objective ran to its end.
    pub whole: bool,
}

struct Parameter {
    name: String,
    known: Option<Domain>,
    known_conditions: Vec<Condition>,
    /// Newest first.
    declared: VecDeque<Domain>,
}

impl Parameter {
    fn is_restless(&self) -> bool {
        let pairs = self.declared.iter().zip(self.declared.iter().skip(1));
        pairs.take(RESTLESS_WINDOW).filter(|(newer, older)| newer != older).count() >= 2
    }

    fn domain(&self) -> Option<Domain> {
        let mut domain = self.declared.front().or(self.known.as_ref())?.clone();
        if self.is_restless() {
            self.declared.iter().for_each(|other| domain.cover(other));
        }
        Some(domain)
    }
}

#[derive(Default)]
pub struct Observed {
    /// A parameter may depend only on those before it.
    parameters: Vec<Parameter>,
    /// Each trial's setting, and whether it ran to its end.
    trials: Vec<(Params, bool)>,
}

impl Observed {
    pub fn starting_from(space: &Space) -> Self {
        let tables = json!(space);
        let parameters = Domain::all(space).into_iter().map(|(name, domain)| {
            let when = tables[&name]["when"].as_object().into_iter().flatten();
            let conditions = when.filter_map(|(parent, values)| {
                Some(Condition { parent: parent.clone(), values: Vec::deserialize(values).ok()? })
            });
            let known_conditions = conditions.collect();
            Parameter { name, known: Some(domain), known_conditions, declared: VecDeque::new() }
        });
        Self { parameters: parameters.collect(), trials: Vec::new() }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.name == name)
    }

    /// Whether this parameter's range changes from trial to trial.
    pub fn is_restless(&self, name: &str) -> bool {
        self.position(name).is_some_and(|index| self.parameters[index].is_restless())
    }

    /// Takes a trial in, and says whether any parameter's domain is now another.
    pub fn add(&mut self, sighting: &Sighting) -> bool {
        let (mut changed, mut earliest) = (false, 0);
        for (name, domain) in &sighting.domains {
            let mut index = self.position(name).unwrap_or_else(|| {
                let (known_conditions, declared) = Default::default();
                let name = name.clone();
                self.parameters.push(Parameter { name, known: None, known_conditions, declared });
                self.parameters.len() - 1
            });
            // A stored space may be in any order; an import's is alphabetical.
            if index < earliest && self.parameters[index].declared.is_empty() {
                self.parameters[index..earliest].rotate_left(1);
                index = earliest - 1;
            }
            earliest = earliest.max(index + 1);
            let parameter = &mut self.parameters[index];
            let before = parameter.domain();
            parameter.declared.push_front(domain.clone());
            parameter.declared.truncate(REMEMBERED_DOMAINS);
            changed |= parameter.domain() != before;
        }
        self.trials.push((sighting.params.clone(), sighting.whole));
        changed
    }

    fn evidence(&self, name: &str) -> Evidence<'_> {
        let has = |params: &Params| params.get(name).is_some();
        let with = self.trials.iter().filter(|(params, _)| has(params));
        let without = self.trials.iter().filter(|(params, whole)| *whole && !has(params));
        Evidence {
            with: with.map(|(params, _)| params).collect(),
            without: without.map(|(params, _)| params).collect(),
        }
    }

    /// The space that explains the trials so far; `None` while there is no parameter.
    pub fn space(&self) -> Result<Option<Space>> {
        let (mut params, mut switches) = (Vec::new(), Vec::<Switch>::new());
        for parameter in &self.parameters {
            let (name, known) = (parameter.name.as_str(), &parameter.known_conditions);
            let conditions = conditions::infer(known, &switches, self.evidence(name));
            let Some((domain, conditions)) = parameter.domain().zip(conditions) else { continue };
            let when =
                |param: scot::Param, Condition { parent, values }| param.when(parent, values);
            params.push((name, conditions.into_iter().fold(domain.param(), when)));
            switches.extend(domain.levels().map(|levels| (name, levels)));
        }
        (!params.is_empty()).then(|| Space::new(params)).transpose()
    }
}

/// `used`, with the values of `proposed` for the parameters that `space` has active beside them.
pub fn completed(space: &Space, used: &Params, proposed: &Params) -> Params {
    let tables = json!(space);
    space.iter().fold(used.clone(), |params, (name, _)| {
        let when = HashMap::<String, Vec<Value>>::deserialize(&tables[name]["when"]);
        let is_active = (when.into_iter().flatten())
            .all(|(parent, values)| Condition { parent, values }.holds(&params));
        match proposed.get(name) {
            Some(value) if is_active && used.get(name).is_none() => {
                params.with(name, value.clone())
            }
            _ => params,
        }
    })
}
