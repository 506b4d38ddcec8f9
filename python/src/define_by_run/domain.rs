//! The values that one parameter may take, apart from its conditions.

use scot::{Param, Space, Value};
use serde::Deserialize;
use serde_json::json;

/// A number with more values than this is not taken for a switch between branches.
const MOST_LEVELS: f64 = 32.0;

/// One table of a space file.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Domain {
    Float(Range),
    Int(Range),
    Choice { values: Vec<Value> },
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub struct Range {
    low: f64,
    high: f64,
    #[serde(default)]
    log: bool,
    step: Option<f64>,
}

/// Equality that lets 2 be 2.0 and forgives a rounding error, as stored settings need.
pub fn same(a: &Value, b: &Value) -> bool {
    match (a.as_f64(), b.as_f64()) {
        (Some(a), Some(b)) => (a - b).abs() <= 1e-12 * a.abs().max(b.abs()),
        _ => a == b,
    }
}

impl Domain {
    /// The parameters of a space, in its order.
    pub fn all(space: &Space) -> Vec<(String, Self)> {
        let tables = json!(space);
        let read = |name: &str| Some((name.to_owned(), Self::deserialize(&tables[name]).ok()?));
        space.iter().filter_map(|(name, _)| read(name)).collect()
    }

    pub fn param(&self) -> Param {
        let (param, range) = match self {
            Self::Choice { values } => return Param::choice(values.clone()),
            Self::Float(range) => (Param::float(range.low, range.high), range),
            Self::Int(range) => (Param::int(range.low as i64, range.high as i64), range),
        };
        let param = if range.log { param.log() } else { param };
        range.step.into_iter().fold(param, Param::step)
    }

    /// The range and the distance between its values, unless this is a choice.
    fn numbers(&self) -> Option<(Range, Option<f64>)> {
        match *self {
            Self::Float(range) => Some((range, range.step)),
            Self::Int(range) => Some((range, range.step.or(Some(1.0)))),
            Self::Choice { .. } => None,
        }
    }

    /// The allowed value nearest to `wanted`; `None` if there is no such thing.
    pub fn nearest(&self, wanted: &Value) -> Option<Value> {
        if let Self::Choice { values } = self {
            let exact = values.iter().find(|value| *value == wanted);
            return exact.or_else(|| values.iter().find(|value| same(value, wanted))).cloned();
        }
        let (Range { low, high, .. }, spacing) = self.numbers()?;
        let mut number = wanted.as_f64()?.clamp(low, high);
        if let Some(step) = spacing {
            let snapped = (low + ((number - low) / step).round() * step).min(high);
            // 0.3 stays as a person would type it.
            if (snapped - number).abs() > 1e-9 * step {
                number = snapped;
            }
        }
        Some(if matches!(self, Self::Int(_)) { Value::Int(number as i64) } else { number.into() })
    }

    /// Every value, if there are few enough for other parameters to depend on.
    pub fn levels(&self) -> Option<Vec<Value>> {
        if let Self::Choice { values } = self {
            return Some(values.clone());
        }
        let (Range { low, high, .. }, Some(step)) = self.numbers()? else { return None };
        let last = ((high - low) / step + 1e-9).floor();
        let level = |index| self.nearest(&Value::Float(low + f64::from(index) * step));
        (last < MOST_LEVELS).then(|| (0..=last as u32).filter_map(level).collect())
    }

    /// Widens this range to cover another of its kind.
    pub fn cover(&mut self, other: &Self) {
        if let (Self::Float(own), Self::Float(other)) | (Self::Int(own), Self::Int(other)) =
            (self, other)
            && own.log == other.log
        {
            (own.low, own.high) = (own.low.min(other.low), own.high.max(other.high));
        }
    }
}
