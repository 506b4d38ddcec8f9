//! Optuna's distributions as parameters.

use std::collections::HashMap;

use serde::Deserialize;

use super::optuna_json::to_value;
use crate::space::Param;

#[derive(Deserialize)]
#[serde(tag = "name", content = "attributes")]
pub(super) enum Distribution {
    #[serde(rename = "FloatDistribution")]
    Float { low: f64, high: f64, log: bool, step: Option<f64> },
    #[serde(rename = "IntDistribution")]
    Int { low: i64, high: i64, log: bool, step: f64 },
    #[serde(rename = "CategoricalDistribution")]
    Choice { choices: Vec<serde_json::Value> },
    // Optuna 2 has a kind for each scale.
    #[serde(rename = "UniformDistribution", alias = "DiscreteUniformDistribution")]
    OldFloat { low: f64, high: f64, q: Option<f64> },
    #[serde(rename = "LogUniformDistribution")]
    OldLogFloat { low: f64, high: f64 },
    #[serde(rename = "IntUniformDistribution")]
    OldInt { low: i64, high: i64, step: Option<f64> },
    #[serde(rename = "IntLogUniformDistribution")]
    OldLogInt { low: i64, high: i64 },
}

impl Distribution {
    pub fn param(self) -> Param {
        match self {
            Self::Float { low, high, log, step } => scaled(Param::float(low, high), log, step),
            Self::Int { low, high, log, step } => scaled(Param::int(low, high), log, Some(step)),
            Self::OldFloat { low, high, q } => scaled(Param::float(low, high), false, q),
            Self::OldLogFloat { low, high } => Param::float(low, high).log(),
            Self::OldInt { low, high, step } => scaled(Param::int(low, high), false, step),
            Self::OldLogInt { low, high } => Param::int(low, high).log(),
            Self::Choice { choices } => Param::choice(choices.iter().map(to_value)),
        }
    }
}

fn scaled(range: Param, log: bool, step: Option<f64>) -> Param {
    match step {
        _ if log => range.log(),
        Some(step) if step > 0.0 => range.step(step),
        _ => range,
    }
}

/// For each name, the smallest parameter that allows all of its distributions' values. A name that
/// was both a choice and a number has none.
pub(super) fn covering<'a>(
    all: impl Iterator<Item = &'a (String, Param)>,
) -> HashMap<String, Param> {
    let mut covers: HashMap<&str, Option<Param>> = HashMap::new();
    for (name, param) in all {
        (covers.entry(name))
            .and_modify(|known| *known = known.as_ref().and_then(|known| union(known, param)))
            .or_insert_with(|| Some(param.clone()));
    }
    covers.into_iter().filter_map(|(name, param)| Some((name.to_owned(), param?))).collect()
}

fn union(a: &Param, b: &Param) -> Option<Param> {
    if let (Some(a), Some(b)) = (a.choices(), b.choices()) {
        return Some(Param::choice(
            a.iter().chain(b.iter().filter(|value| !a.contains(value))).cloned(),
        ));
    }
    let (a, b) = (a.range()?, b.range()?);
    let (low, high) = (a.low.min(b.low), a.high.max(b.high));
    let range = if a.whole && b.whole {
        Param::int(low as i64, high as i64)
    } else {
        Param::float(low, high)
    };
    Some(scaled(range, a.log && b.log, a.step.filter(|_| a.step == b.step && a.low == b.low)))
}
