//! Settings as a library's estimator takes them: its own names, and values that go together.

use std::collections::BTreeMap;

use super::Memory;
use super::model::Model;
use super::rule::{Aspect, Rule};
use crate::data::Kind;
use crate::error::Result;
use crate::space::{Param, Params, Space, Value};
use crate::task::Profile;

/// No library's parameter: it says whether the model sees standardised columns.
const STANDARDISED: &str = "standardised";
/// Columns whose mean variance is within this factor of 1 count as standardised.
const NEAR: f64 = 2.0;

type Arguments = BTreeMap<String, Value>;

fn arguments(setting: &Params) -> impl Iterator<Item = (String, Value)> {
    setting.iter().map(|(name, value)| (name.to_owned(), value.clone()))
}

impl Model {
    /// `fixed` under names that the library heeds, with the values that it needs beside them.
    pub fn settle(&self, fixed: &Params, profile: &Profile) -> Params {
        let mut settled: Arguments = arguments(fixed).collect();
        let is_raw = profile.variance.is_some_and(|variance| variance.ln().abs() > NEAR.ln());
        if is_raw && self.parameters.iter().any(|rule| rule.name == STANDARDISED) {
            settled.entry(STANDARDISED.to_owned()).or_insert(false.into());
        }
        let (given, mut implied) = (Params::from_iter(settled.clone()), Vec::new());
        let pairs: Vec<_> = given.iter().collect();
        for (rule, binding) in self.parameters.iter().zip(self.bind_setting(&given)) {
            let Some((name, value)) = binding.map(|(index, _)| pairs[index]) else { continue };
            if rule.rank(name).is_none() && binding.is_some_and(|(_, aspect)| aspect.is_none()) {
                settled.remove(name);
                settled.insert(rule.name.clone(), value.clone());
            }
            let any = rule.implies.get("*").filter(|_| !rule.defaults.contains(value));
            implied.extend(rule.implies.get(&value.to_string().to_lowercase()).or(any));
        }
        let implied =
            self.arguments.clone().into_iter().chain(implied.into_iter().flat_map(arguments));
        implied.filter(|(name, _)| self.is_open(name, &given)).chain(settled).collect()
    }

    /// Whether `settled` leaves the parameter of this name open.
    fn is_open(&self, name: &str, settled: &Params) -> bool {
        let mut rules = self.parameters.iter().zip(self.bind_setting(settled));
        !rules.any(|(rule, binding)| rule.name == name && binding.is_some())
    }

    /// What `settled` leaves of the model's space, if anything, with no parameter called `except`.
    pub fn open_space(
        &self,
        settled: &Params,
        kind: Option<Kind>,
        except: Option<&str>,
    ) -> Result<Option<Space>> {
        let is_of_other_kind = |name: &str| {
            let mut rules = self.parameters.iter().filter(|rule| rule.name == name);
            rules.any(|rule| rule.kind.is_some() && rule.kind != kind)
        };
        let is_open = |(name, param): &(&str, &Param)| {
            self.is_open(name, settled)
                && !is_of_other_kind(name)
                && except != Some(name)
                && param.conditions().all(|(parent, _)| self.is_open(parent, settled))
        };
        let open = self.space.iter().filter(is_open).map(|(name, param)| (name, param.clone()));
        let open: Vec<_> = open.collect();
        (!open.is_empty()).then(|| Space::new(open)).transpose()
    }

    /// A setting of the open space, with what is settled. A list is JSON text.
    pub fn complete(&self, setting: &Params, settled: &Params) -> Params {
        let mut all: Arguments = arguments(setting).chain(arguments(settled)).collect();
        all.remove(STANDARDISED);
        let mut take = |aspect: Aspect| {
            let describes = |rule: &&Rule| rule.list.as_ref().is_some_and(|l| l.aspect == aspect);
            let rule = self.parameters.iter().find(describes)?;
            Some((&rule.list.as_ref()?.name, all.remove(&rule.name)?))
        };
        if let (Some((list, item)), Some((_, Value::Int(count @ 0..=1_000)))) =
            (take(Aspect::Mean), take(Aspect::Length))
        {
            let items = vec![item.to_string(); count as usize].join(",");
            all.insert(list.clone(), format!("[{items}]").into());
        }
        all.into_iter().collect()
    }
}

impl Memory {
    /// The model's own space, less what is fixed and less the length of a training.
    pub(crate) fn open_space(&self, fixed: &Params, kind: Option<Kind>) -> Result<Option<Space>> {
        self.model.open_space(fixed, kind, self.model.steps.as_deref())
    }

    /// Of an estimator's values, the names of those that take effect on the model's parameters. A
    /// library may have several names for one, and a null then yields to a value.
    #[doc(hidden)]
    pub fn in_effect<'a>(&self, values: &'a Params) -> Vec<&'a str> {
        let strongest = |rule: &Rule| {
            let heeded = values
                .iter()
                .filter_map(|(name, value)| Some((*value == Value::Null, rule.rank(name)?, name)));
            heeded.min().map(|(.., name)| name)
        };
        self.model.parameters.iter().filter_map(strongest).collect()
    }
}
