//! Parameter values and whole settings, by name.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::literal;
use crate::error::{Error, Result, name_hint};

/// The value of one parameter.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Value {
    /// Python's `None`: a value, unlike an inactive parameter.
    Null,
    /// A switch.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A real number.
    Float(f64),
    /// A word.
    Text(String),
    /// Several values as one, such as the sizes of a network's layers.
    List(Vec<Value>),
}

impl Value {
    /// The number, whole or not.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    /// Equality, except for what files and other tuners blur: 2 matches 2.0, a rounding error is
    /// forgiven, and the text `(64, 32)` matches `[64,32]`.
    pub fn matches(&self, other: &Self) -> bool {
        self == other
            || match (self, other) {
                (Self::Int(_), Self::Int(_)) => false,
                (Self::Text(own), Self::Text(other)) => literal::same(own, other),
                (Self::List(_), _) | (_, Self::List(_)) => {
                    literal::same(&self.to_string(), &other.to_string())
                }
                _ => (self.as_f64().zip(other.as_f64()))
                    .is_some_and(|(a, b)| (a - b).abs() < 1e-12 * a.abs().max(b.abs()) || a == b),
            }
    }

    /// Whether JSON can hold it.
    pub(crate) fn is_finite(&self) -> bool {
        match self {
            Self::List(items) => items.iter().all(Self::is_finite),
            other => other.as_f64().is_none_or(f64::is_finite),
        }
    }

    /// The index of the value that equals this one, or else of the first that matches it.
    pub(crate) fn place_in(&self, values: &[Self]) -> Option<usize> {
        (values.iter().position(|known| known == self))
            .or_else(|| values.iter().position(|known| known.matches(self)))
    }

    /// This value, with one spelling for the text of a list, a tuple or a dict.
    #[cfg(feature = "files")]
    pub(crate) fn respelt(self) -> Self {
        match self {
            Self::Text(text) => Self::Text(literal::respelt(&text).unwrap_or(text)),
            other => other,
        }
    }

    /// The value as a message shows it, where `2` and `"2"` must differ.
    pub(crate) fn quoted(&self) -> String {
        match self {
            Self::Text(text) => format!("{text:?}"),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(switch) => write!(f, "{switch}"),
            Self::Int(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Text(text) => f.write_str(text),
            Self::List(items) => write!(f, "{}", serde_json::json!(items)),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
value_from!(bool => Bool, i32 => Int, i64 => Int, f64 => Float, &str => Text, String => Text);
value_from!(Vec<Value> => List);

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use serde_json::Value as Json;
        match Json::deserialize(deserializer)? {
            Json::Null => Ok(Self::Null),
            Json::Bool(switch) => Ok(Self::Bool(switch)),
            Json::String(text) => Ok(Self::Text(text)),
            Json::Number(number) => (number.as_i64().map(Self::Int))
                .or(number.as_f64().map(Self::Float))
                .ok_or_else(|| de::Error::custom(format!("{number} is too large"))),
            list @ Json::Array(_) => {
                Vec::deserialize(list).map(Self::List).map_err(de::Error::custom)
            }
            // TOML has no null of its own.
            table if table == serde_json::json!({ "null": true }) => Ok(Self::Null),
            other => Err(de::Error::custom(format!(
                "{other} is no value; use a string, a number, a boolean, a list or {{ null = true }}"
            ))),
        }
    }
}

/// One setting: the values of the active parameters, in the order of their names.
///
/// ```
/// let params = scot::Params::new().with("kernel", "rbf").with("c", 0.5);
/// assert_eq!(params.float("c")?, 0.5);
/// assert!(params.get("degree").is_none());
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Params(BTreeMap<String, Value>);

impl Params {
    /// A setting with no values yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// This setting with one value added or replaced.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.0.insert(name.into(), value.into());
        self
    }

    /// A parameter's value, or `None` if it is inactive.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    /// The names and values.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// Whether it has every value of `part`.
    pub(crate) fn includes(&self, part: &Self) -> bool {
        part.iter().all(|(name, value)| self.get(name).is_some_and(|own| own.matches(value)))
    }

    /// A number, whole or not.
    pub fn float(&self, name: &str) -> Result<f64> {
        self.typed(name, "a number", Value::as_f64)
    }

    /// A whole number.
    pub fn int(&self, name: &str) -> Result<i64> {
        self.typed(name, "a whole number", |value| match *value {
            Value::Int(number) => Some(number),
            _ => None,
        })
    }

    /// A switch.
    pub fn bool(&self, name: &str) -> Result<bool> {
        self.typed(name, "true or false", |value| match *value {
            Value::Bool(switch) => Some(switch),
            _ => None,
        })
    }

    /// A word.
    pub fn text(&self, name: &str) -> Result<&str> {
        self.typed(name, "text", |value| match value {
            Value::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }

    fn typed<'a, T>(
        &'a self,
        name: &str,
        wanted: &str,
        convert: impl Fn(&'a Value) -> Option<T>,
    ) -> Result<T> {
        let value = self.get(name).ok_or_else(|| {
            let hint = name_hint(name, self.0.keys().map(String::as_str));
            Error::argument(format!("this setting has no active parameter `{name}`; {hint}"))
        })?;
        convert(value).ok_or_else(|| {
            Error::argument(format!("parameter `{name}` is {}, not {wanted}", value.quoted()))
        })
    }
}

impl<N: Into<String>, V: Into<Value>> FromIterator<(N, V)> for Params {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl fmt::Display for Params {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<_> = self.iter().map(|(name, value)| format!("{name}={value}")).collect();
        f.write_str(&pairs.join(" "))
    }
}
