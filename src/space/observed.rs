//! The space of an objective that declares its parameters only as it runs.

use std::collections::VecDeque;

use super::conditions::{self, Condition, Inferred, Switch};
use super::{Param, Params, Space};
use crate::error::Result;

/// A range that changes twice in this many trials is taken to depend on other parameters.
const VARYING_WINDOW: usize = 8;
/// Such a range is searched as far as it has reached in this many trials.
const REMEMBERED_RANGES: usize = 64;

/// Works a space out from what trials declare, as Optuna's objectives do, and infers its conditions.
///
/// ```
/// use scot::{ObservedSpace, Param, Params, Space};
/// let kernel = ("kernel", Param::choice(["linear", "rbf"]));
/// let gamma = ("gamma", Param::float(0.0, 1.0));
/// let mut observed = ObservedSpace::default();
/// let linear = Params::new().with("kernel", "linear");
/// observed.add(&Space::new([kernel.clone()])?, &linear, true);
/// let rbf = Params::new().with("kernel", "rbf").with("gamma", 0.5);
/// observed.add(&Space::new([kernel.clone(), gamma.clone()])?, &rbf, true);
///
/// let expected = Space::new([kernel, ("gamma", gamma.1.when("kernel", ["rbf"]))])?;
/// assert_eq!(observed.space()?, Some(expected));
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct ObservedSpace {
    /// A parameter may depend only on those before it.
    parameters: Vec<Parameter>,
    /// Each trial's setting, and whether it ran to its end.
    trials: Vec<(Params, bool)>,
}

#[derive(Debug, Clone)]
struct Parameter {
    name: String,
    /// As the space that was known beforehand has it.
    known: Option<Param>,
    /// Newest first.
    declared: VecDeque<Param>,
}

impl Parameter {
    fn varies(&self) -> bool {
        let pairs = self.declared.iter().zip(self.declared.iter().skip(1));
        pairs.take(VARYING_WINDOW).filter(|(newer, older)| newer != older).count() >= 2
    }

    /// Its values today, with no conditions.
    fn values(&self) -> Option<Param> {
        let mut latest = self.declared.front().or(self.known.as_ref())?.clone();
        latest.conditions.clear();
        let others = self.varies().then_some(&self.declared).into_iter().flatten();
        Some(others.fold(latest, |all, other| all.covering(other).unwrap_or(all)))
    }
}

impl ObservedSpace {
    /// Starts from a space that the trials will correct, such as the one that a study has stored.
    pub fn starting_from(space: &Space) -> Self {
        let parameters = space.iter().map(|(name, param)| Parameter {
            name: name.to_owned(),
            known: Some(param.clone()),
            declared: VecDeque::new(),
        });
        Self { parameters: parameters.collect(), trials: Vec::new() }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.name == name)
    }

    /// Whether this parameter's range changes from trial to trial.
    pub fn varies(&self, name: &str) -> bool {
        self.position(name).is_some_and(|index| self.parameters[index].varies())
    }

    /// Takes in a trial: the parameters that it declared, in that order, and their values. Only one
    /// that ran to its end, and so is `whole`, shows that the other parameters were inactive.
    /// Says whether some parameter's values are now others.
    pub fn add(&mut self, declared: &Space, params: &Params, whole: bool) -> bool {
        let (mut changed, mut earliest) = (false, 0);
        for (name, param) in declared.iter() {
            let mut index = self.position(name).unwrap_or_else(|| {
                let (name, declared) = (name.to_owned(), VecDeque::new());
                self.parameters.push(Parameter { name, known: None, declared });
                self.parameters.len() - 1
            });
            // A stored space may be in any order; an import's is alphabetical.
            if index < earliest && self.parameters[index].declared.is_empty() {
                self.parameters[index..earliest].rotate_left(1);
                index = earliest - 1;
            }
            earliest = earliest.max(index + 1);
            let parameter = &mut self.parameters[index];
            let before = parameter.values();
            parameter.declared.push_front(param.clone());
            parameter.declared.truncate(REMEMBERED_RANGES);
            changed |= parameter.values() != before;
        }
        self.trials.push((params.clone(), whole));
        changed
    }

    /// The space that explains the trials so far; `None` while there is no parameter.
    pub fn space(&self) -> Result<Option<Space>> {
        let (mut params, mut switches) = (Vec::new(), Vec::new());
        for parameter in &self.parameters {
            let name = parameter.name.as_str();
            let Some(mut param) = parameter.values() else { continue };
            let Some(conditions) = self.conditions(parameter, &switches) else { continue };
            param.conditions = conditions;
            let values = self.trials.iter().map(|(params, _)| params.get(name));
            switches.extend(param.levels().map(|levels| Switch::new(name, levels, values)));
            params.push((name, param));
        }
        (!params.is_empty()).then(|| Space::new(params)).transpose()
    }

    /// `None` if the parameter is no longer in use.
    fn conditions(&self, parameter: &Parameter, switches: &[Switch]) -> Option<Vec<Condition>> {
        let has_it = |&trial: &usize| self.trials[trial].0.get(&parameter.name).is_some();
        let (with, mut without): (Vec<_>, Vec<_>) = (0..self.trials.len()).partition(has_it);
        without.retain(|&trial| self.trials[trial].1);
        let known = parameter.known.as_ref().map_or(&[][..], |known| &known.conditions);
        let Inferred { mut conditions, unexplained } =
            conditions::infer(known, switches, &with, without);
        let never_active = conditions.iter().any(|(_, values)| values.is_empty());
        conditions.retain(|(_, values)| !values.is_empty());
        (!with.is_empty() || !(never_active || unexplained > 0)).then_some(conditions)
    }
}
