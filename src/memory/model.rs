//! The model that a memory is about, and how its settings are compared.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::formula::{Formula, Known};
use super::rule::Rule;
use crate::space::{Param, Params, Point, Space, Value};
use crate::task::Profile;

/// What formulas may know of the data.
const SIZES: [&str; 5] = ["rows", "dimension", "spread", "variance", "odds"];
const MOST_PARAMETERS: usize = 256;
const MOST_READINGS: usize = 8;

/// A memory file's first line.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Model {
    pub name: String,
    pub provenance: String,
    /// Where the trials were drawn, and where a setting is recommended.
    pub space: Space,
    /// A parameter's formulas may name those before it.
    pub parameters: Vec<Rule>,
    /// The parameter whose smaller values a trial's curve gives, such as the number of trees.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<String>,
    /// The parameter that turns early stopping on, if it is above 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopping: Option<String>,
    /// What the rankers see in place of `space`: parameters, or else `formulas`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    inputs: Option<Space>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    formulas: BTreeMap<String, Formula>,
    /// The library's other parameters, of which nothing is known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<String>,
    /// Sets of names that no other model has. `!NAME` must be absent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub telltales: Vec<Vec<String>>,
    /// What a recommendation holds whatever the setting, such as the switch that turns bagging on.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub arguments: BTreeMap<String, Value>,
}

impl Model {
    /// A model whose parameters are those of `space`, with `usual` for their defaults.
    pub fn plain(name: &str, provenance: String, space: Space, usual: &Params) -> Self {
        let rule = |(name, _)| Rule::plain(name, usual.get(name).cloned());
        Self {
            name: name.to_owned(),
            provenance,
            parameters: space.iter().map(rule).collect(),
            space,
            steps: None,
            stopping: None,
            inputs: None,
            formulas: BTreeMap::new(),
            others: Vec::new(),
            telltales: Vec::new(),
            arguments: BTreeMap::new(),
        }
    }

    pub fn check(&self) -> Result<(), String> {
        let readings = self.parameters.iter().map(|rule| rule.defaults.len().max(1));
        if readings.fold(1, usize::saturating_mul) > MOST_READINGS {
            return Err(format!("its defaults can be combined in over {MOST_READINGS} ways"));
        }
        if self.parameters.len() > MOST_PARAMETERS {
            return Err(format!("it has over {MOST_PARAMETERS} parameters"));
        }
        let (mut names, mut strangers) = (SIZES.to_vec(), Vec::new());
        for rule in &self.parameters {
            strangers.extend(rule.formulas().find_map(|formula| formula.stranger(&names)));
            names.push(&rule.name);
        }
        strangers.extend(self.formulas.values().find_map(|formula| formula.stranger(&names)));
        let inputs = self.inputs().iter().filter(|(name, _)| !self.formulas.contains_key(*name));
        let named = inputs.chain(self.space.iter()).map(|(name, _)| name);
        let special = self.steps.iter().chain(&self.stopping).map(String::as_str);
        strangers.extend(named.chain(special).find(|name| !names.contains(name)));
        strangers.first().map_or(Ok(()), |name| Err(format!("it has no parameter `{name}`")))
    }

    pub fn inputs(&self) -> &Space {
        self.inputs.as_ref().unwrap_or(&self.space)
    }

    /// What formulas know of some data.
    pub fn sizes(profile: &Profile) -> Known<'static> {
        let [rows, dimension] = [profile.rows, profile.dimension].map(|size| size.max(1) as f64);
        let sizes =
            [rows, dimension, profile.spread(), profile.variance.unwrap_or(1.0), profile.odds()];
        SIZES.into_iter().zip(sizes).collect()
    }

    /// The sizes, and the number that each parameter stands for. `given` has a value or none for each.
    pub fn numbers(&self, given: &[Option<Value>], sizes: &Known<'static>) -> Known<'_> {
        let mut known: Known = sizes.clone();
        for (rule, given) in self.parameters.iter().zip(given) {
            let number = given.iter().chain(&rule.defaults).find_map(|v| rule.number(v, &known));
            known.extend(number.map(|number| (rule.name.as_str(), number)));
        }
        known
    }

    /// A setting as the rankers see it. What lies outside an input's range counts as its bound,
    /// since nothing was measured there.
    pub fn point(&self, given: &[Option<Value>], sizes: &Known<'static>) -> Point {
        let known = self.numbers(given, sizes);
        self.inputs().build(|_, name, param| match (param.bounds(), self.formulas.get(name)) {
            (Some((low, high)), Some(formula)) => formula.value(&known).clamp(low, high),
            (Some((low, high)), None) => known.get(name).map_or(f64::NAN, |x| x.clamp(low, high)),
            (None, _) => (self.parameters.iter().zip(given))
                .filter(|(rule, _)| rule.name == name)
                .flat_map(|(rule, given)| given.iter().chain(&rule.defaults))
                .find_map(|value| nearest_choice(param, value))
                .unwrap_or(f64::NAN),
        })
    }

    /// The indices of the inputs that are computed from the parameters.
    pub fn computed_inputs(&self) -> impl Iterator<Item = (usize, &Param)> {
        let inputs = self.inputs().iter().enumerate();
        inputs
            .filter(|(_, (name, _))| self.formulas.contains_key(*name))
            .map(|(at, own)| (at, own.1))
    }

    /// Whether the rankers see this parameter at all. Of the others, only a default is known.
    pub fn measures(&self, rule: &Rule) -> bool {
        self.inputs().get(&rule.name).is_some()
            || self.formulas.values().any(|formula| formula.names(&rule.name))
    }
}

/// The index of `value` among some choices or, for a number, of the nearest number.
fn nearest_choice(param: &Param, value: &Value) -> Option<f64> {
    param.coordinate(value).or_else(|| {
        let (number, choices) = (value.as_f64()?, param.choices()?.iter().enumerate());
        let gaps = choices.filter_map(|(index, own)| Some((index, (own.as_f64()? - number).abs())));
        gaps.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index as f64)
    })
}
