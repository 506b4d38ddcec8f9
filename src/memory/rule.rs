//! What one parameter of a model is called, and what its values mean.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::formula::{Formula, Known};
use crate::data::Kind;
use crate::space::{Params, Value};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Rule {
    pub name: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// The names that the library's estimator heeds, strongest first, if not just `name`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    precedence: Vec<String>,
    /// What the library needs beside a value, by its text, or by `*` for any but a default.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub implies: BTreeMap<String, Params>,
    /// The only kind of target for which it is recommended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// The value to assume where it is neither tuned nor fixed. Of several, none is favoured.
    pub defaults: Vec<Value>,
    /// Values that stand for a number, such as `sqrt`, `null` or `-1`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    words: BTreeMap<String, Formula>,
    /// The unit of a whole number, where a library reads 3 and 0.3 differently.
    #[serde(skip_serializing_if = "Option::is_none")]
    whole: Option<Formula>,
    /// The unit of a fraction.
    #[serde(skip_serializing_if = "Option::is_none")]
    fraction: Option<Formula>,
    /// A value times this does the same on any data.
    #[serde(skip_serializing_if = "Option::is_none")]
    scale: Option<Formula>,
    /// The list, such as a network's layers, that this parameter describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list: Option<List>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct List {
    pub name: String,
    pub aspect: Aspect,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Aspect {
    Length,
    Mean,
}

impl Rule {
    /// A parameter with one name, whose values mean what they say.
    pub fn plain(name: &str, default: Option<Value>) -> Self {
        Self { name: name.to_owned(), defaults: Vec::from_iter(default), ..Self::default() }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name).chain(&self.aliases).map(String::as_str)
    }

    /// How strongly the library's estimator heeds a name, 0 being most.
    pub fn rank(&self, name: &str) -> Option<usize> {
        let is_list = self.list.as_ref().is_some_and(|list| list.name == name);
        let own = (is_list || name == self.name).then_some(self.precedence.len());
        self.precedence.iter().position(|heeded| heeded == name).or(own)
    }

    /// False for a word where the parameter has numbers.
    pub fn takes(&self, value: &Value) -> bool {
        let Value::Text(word) = value else { return true };
        self.words.contains_key(word) || self.defaults.iter().any(|usual| usual.as_f64().is_none())
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.words.values().chain([&self.whole, &self.fraction, &self.scale].into_iter().flatten())
    }

    pub fn scale(&self, known: &Known) -> f64 {
        self.scale.as_ref().map_or(1.0, |scale| scale.value(known))
    }

    /// The number that `value` stands for, scaled.
    pub fn number(&self, value: &Value, known: &Known) -> Option<f64> {
        let unit = |unit: &Option<Formula>| unit.as_ref().map_or(1.0, |unit| unit.value(known));
        let word = (!self.words.is_empty()).then(|| self.words.get(&value.to_string())).flatten();
        let number = match (word, value) {
            (Some(word), _) => word.value(known),
            (_, Value::Int(count)) => *count as f64 * unit(&self.whole),
            (_, Value::Float(share)) if *share <= 1.0 => share * unit(&self.fraction),
            (_, Value::Float(count)) => count * unit(&self.whole),
            _ => return None,
        };
        Some(number * self.scale(known))
    }
}

impl Aspect {
    /// Of a list written as `[64, 32]`, `(64,)`, `64-32` or `64`.
    pub fn of(self, list: &Value) -> Option<Value> {
        let text = list.to_string();
        let parts = text.split(|letter: char| !letter.is_ascii_digit() && letter != '.');
        let numbers: Vec<f64> = parts.filter_map(|part| part.parse().ok()).collect();
        let count = numbers.len() as f64;
        (count > 0.0).then(|| match self {
            Self::Length => Value::Float(count),
            Self::Mean => Value::Float(numbers.iter().sum::<f64>() / count),
        })
    }
}
