//! One parameter: its values, and when it is active.

use std::collections::HashSet;

use super::conditions::{Condition, MOST_LEVELS};
use super::range::Range;
use super::value::Value;

const MOST_CHOICES: usize = 100_000;
/// A message names at most this many values of a choice.
const MOST_NAMED: usize = 30;

/// One parameter of a [`Space`](crate::Space), which checks it.
///
/// ```
/// use scot::Param;
/// let gamma = Param::float(1e-4, 1e3).log().when("kernel", ["rbf"]);
/// assert_eq!(gamma.bounds(), Some((1e-4, 1e3)));
/// assert!(gamma.is_log());
/// assert_eq!(gamma.nearest(&5000.into()), Some(1e3.into()));
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Param {
    pub(crate) domain: Domain,
    pub(crate) conditions: Vec<Condition>,
    pub(super) default: Option<Value>,
    /// `log` or `step` on a choice, kept for the space to refuse by name.
    scaled_choice: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Domain {
    Number(Range),
    Choice(Vec<Value>),
}

impl Param {
    fn over(domain: Domain) -> Self {
        Self { domain, conditions: Vec::new(), default: None, scaled_choice: false }
    }

    /// A real number from `low` to `high`, inclusive.
    pub fn float(low: f64, high: f64) -> Self {
        Self::over(Domain::Number(Range { low, high, log: false, step: None, whole: false }))
    }

    /// A whole number from `low` to `high`, inclusive.
    pub fn int(low: i64, high: i64) -> Self {
        let (low, high) = (low as f64, high as f64);
        Self::over(Domain::Number(Range { low, high, log: false, step: None, whole: true }))
    }

    /// One of some values, in no order.
    pub fn choice(values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self::over(Domain::Choice(values.into_iter().map(Into::into).collect()))
    }

    /// Searches the range on a logarithmic scale.
    #[must_use]
    pub fn log(self) -> Self {
        self.rescale(|range| range.log = true)
    }

    /// Allows only `low`, `low + step`, and so on.
    #[must_use]
    pub fn step(self, step: f64) -> Self {
        self.rescale(|range| range.step = (!range.whole || step != 1.0).then_some(step))
    }

    fn rescale(mut self, change: impl FnOnce(&mut Range)) -> Self {
        match &mut self.domain {
            Domain::Number(range) => change(range),
            Domain::Choice(_) => self.scaled_choice = true,
        }
        self
    }

    /// Makes this parameter active only while `parent` has one of `values`.
    /// Several conditions must all hold.
    #[must_use]
    pub fn when(
        mut self,
        parent: impl Into<String>,
        values: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Self {
        self.conditions.push((parent.into(), values.into_iter().map(Into::into).collect()));
        self
    }

    /// A value that is known to be good. The defaults of a space are tried first, and the default
    /// strategy starts its search near them.
    #[must_use]
    pub fn default(self, value: impl Into<Value>) -> Self {
        Self { default: Some(value.into()), ..self }
    }

    /// A number's low and high, or `None` for a choice.
    pub fn bounds(&self) -> Option<(f64, f64)> {
        self.range().map(|range| (range.low, range.high))
    }

    /// A choice's values, or `None` for a number.
    pub fn choices(&self) -> Option<&[Value]> {
        match &self.domain {
            Domain::Choice(values) => Some(values),
            Domain::Number(_) => None,
        }
    }

    /// Whether this is a range of whole numbers.
    pub fn is_int(&self) -> bool {
        self.range().is_some_and(|range| range.whole)
    }

    /// Whether this is a range on a logarithmic scale.
    pub fn is_log(&self) -> bool {
        self.range().is_some_and(|range| range.log)
    }

    /// The distance between a range's values: its [step](Self::step), or 1 for whole numbers.
    pub fn step_size(&self) -> Option<f64> {
        self.range()?.spacing()
    }

    /// Each parent's name, with the values under which this parameter is active.
    pub fn conditions(&self) -> impl ExactSizeIterator<Item = (&str, &[Value])> {
        self.conditions.iter().map(|(parent, values)| (parent.as_str(), values.as_slice()))
    }

    /// The allowed value nearest to `wanted`. A choice has one only if it
    /// [matches](Value::matches), and a range only for a number.
    pub fn nearest(&self, wanted: &Value) -> Option<Value> {
        Some(match &self.domain {
            Domain::Choice(values) => values[wanted.place_in(values)?].clone(),
            Domain::Number(range) => {
                range.check().ok()?;
                self.value(range.snap(wanted.as_f64().filter(|number| !number.is_nan())?))
            }
        })
    }

    /// Every value, if other parameters could depend on this one.
    pub(super) fn levels(&self) -> Option<Vec<Value>> {
        let Some(range) = self.range() else { return self.choices().map(<[_]>::to_vec) };
        let count = range.spacing().and(range.count()).filter(|&n| n <= MOST_LEVELS as u64)?;
        Some((0..count).map(|index| self.value(range.nth(index))).collect())
    }

    /// The smallest parameter that allows the values of both; `None` for a choice and a number.
    pub(crate) fn covering(&self, other: &Self) -> Option<Self> {
        if let (Some(own), Some(other)) = (self.choices(), other.choices()) {
            let more = other.iter().filter(|value| !own.contains(value));
            return Some(Self::choice(own.iter().chain(more).cloned()));
        }
        let (a, b) = (self.range()?, other.range()?);
        let shares_steps = |&step: &f64| {
            let apart = (a.low - b.low) / step;
            a.step == b.step && (apart - apart.round()).abs() < 1e-9
        };
        Some(Self::over(Domain::Number(Range {
            low: a.low.min(b.low),
            high: a.high.max(b.high),
            log: a.log && b.log,
            step: a.step.filter(shares_steps),
            whole: a.whole && b.whole,
        })))
    }

    pub(crate) fn range(&self) -> Option<&Range> {
        match &self.domain {
            Domain::Number(range) => Some(range),
            Domain::Choice(_) => None,
        }
    }

    pub(super) fn check(&self) -> Result<(), String> {
        self.check_domain()?;
        let allowed = self.default.as_ref().map(|value| self.allowed(value)).transpose();
        allowed.map(drop).map_err(|cause| format!("the default {cause}"))
    }

    fn check_domain(&self) -> Result<(), String> {
        let values = match &self.domain {
            Domain::Number(range) => return range.check(),
            Domain::Choice(values) => values,
        };
        if self.scaled_choice {
            return Err("a choice has no `log` or `step`; drop it".to_owned());
        }
        if !(1..=MOST_CHOICES).contains(&values.len()) {
            return Err(format!("a choice needs 1 to {MOST_CHOICES} values, not {}", values.len()));
        }
        let mut seen = HashSet::new();
        for value in values {
            if !value.is_finite() {
                return Err(format!("the value {value} cannot be stored; write it as text"));
            }
            if !seen.insert(value.quoted()) {
                return Err(format!("the value {} is listed twice; drop one", value.quoted()));
            }
        }
        Ok(())
    }

    /// How many values there are, or `None` for a continuum.
    pub(crate) fn count(&self) -> Option<u64> {
        match &self.domain {
            Domain::Number(range) => range.count(),
            Domain::Choice(values) => Some(values.len() as u64),
        }
    }

    /// A value as a coordinate: a number itself, even out of range, or a choice's index.
    pub(crate) fn coordinate(&self, value: &Value) -> Option<f64> {
        match &self.domain {
            Domain::Number(range) => {
                let number =
                    value.as_f64().filter(|n| n.is_finite() && (!range.log || *n > 0.0))?;
                Some(range.admit(number).unwrap_or(number))
            }
            Domain::Choice(values) => value.place_in(values).map(|index| index as f64),
        }
    }

    pub(super) fn default_coordinate(&self) -> Option<f64> {
        self.coordinate(self.default.as_ref()?)
    }

    pub(crate) fn allows(&self, coordinate: f64) -> bool {
        !coordinate.is_nan() && self.range().is_none_or(|range| range.admit(coordinate).is_some())
    }

    /// The coordinate of a value that this parameter may take.
    pub(super) fn allowed(&self, value: &Value) -> Result<f64, String> {
        self.coordinate(value).filter(|&coordinate| self.allows(coordinate)).ok_or_else(|| {
            let allowed = match &self.domain {
                Domain::Number(Range { low, high, step, whole, .. }) => format!(
                    "a {}number from {low} to {high}{}",
                    if *whole { "whole " } else { "" },
                    step.map_or(String::new(), |step| format!(" in steps of {step}")),
                ),
                Domain::Choice(values) => {
                    let listed: Vec<_> =
                        values.iter().take(MOST_NAMED).map(Value::quoted).collect();
                    let more = if values.len() > MOST_NAMED { ", …" } else { "" };
                    format!("one of {}{more}", listed.join(", "))
                }
            };
            format!("{} is not allowed; use {allowed}", value.quoted())
        })
    }

    pub(crate) fn value(&self, coordinate: f64) -> Value {
        match &self.domain {
            Domain::Number(range) if range.whole => Value::Int(coordinate as i64),
            Domain::Number(_) => Value::Float(coordinate),
            Domain::Choice(values) => values[coordinate as usize].clone(),
        }
    }

    /// The coordinate at a quantile of the uniform distribution on this parameter's scale.
    pub(crate) fn quantile(&self, share: f64) -> f64 {
        match &self.domain {
            Domain::Number(range) => range.quantile(share),
            Domain::Choice(values) => {
                ((share * values.len() as f64) as usize).min(values.len() - 1) as f64
            }
        }
    }
}
