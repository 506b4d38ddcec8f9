//! The arithmetic that a memory file may hold, such as `["*", "learning_rate", "n_estimators"]`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The numbers that a formula may name.
pub(super) type Known<'a> = BTreeMap<&'a str, f64>;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Formula {
    Number(f64),
    Name(String),
    Call(Operator, Box<Formula>, Box<Formula>),
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Operator {
    #[serde(rename = "+")]
    Add,
    #[serde(rename = "-")]
    Subtract,
    #[serde(rename = "*")]
    Multiply,
    #[serde(rename = "/")]
    Divide,
    #[serde(rename = "^")]
    Power,
    Log,
    Min,
    Max,
}

impl Formula {
    /// NaN if it names what is not known.
    pub fn value(&self, known: &Known) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Name(name) => known.get(name.as_str()).copied().unwrap_or(f64::NAN),
            Self::Call(operator, left, right) => {
                let (left, right) = (left.value(known), right.value(known));
                match operator {
                    Operator::Add => left + right,
                    Operator::Subtract => left - right,
                    Operator::Multiply => left * right,
                    Operator::Divide => left / right,
                    Operator::Power => left.powf(right),
                    Operator::Log => left.log(right),
                    Operator::Min => left.min(right),
                    Operator::Max => left.max(right),
                }
            }
        }
    }

    pub fn names(&self, wanted: &str) -> bool {
        match self {
            Self::Number(_) => false,
            Self::Name(name) => name == wanted,
            Self::Call(_, left, right) => left.names(wanted) || right.names(wanted),
        }
    }

    /// The first name in it that is not among `names`.
    pub fn stranger(&self, names: &[&str]) -> Option<&str> {
        match self {
            Self::Number(_) => None,
            Self::Name(name) => (!names.contains(&name.as_str())).then_some(name),
            Self::Call(_, left, right) => left.stranger(names).or_else(|| right.stranger(names)),
        }
    }
}
