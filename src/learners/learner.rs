//! The learners by name, and the checks on their settings.

use std::fmt;
use std::str::FromStr;

use super::metric::Metric;
use super::model::{Definition, Model};
use super::{adaboost, svm, tree};
use crate::data::Dataset;
use crate::error::{Error, Result, by_name, name_hint};
use crate::space::{Param, Params, Space, Value};

/// A built-in classifier.
///
/// ```
/// let learner: scot::learners::Learner = "svm".parse()?;
/// let setting = scot::Params::new().with("c", 8.0).with("gamma", 0.5);
/// assert_eq!(learner.reference(&setting), r#"SVC(kernel="rbf", C=8.0, gamma=0.5)"#);
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Learner {
    /// A support vector machine with an RBF kernel, as in LIBSVM.
    Svm,
    /// A C4.5 decision tree, as in Weka's J48.
    Tree,
    /// AdaBoost.MH with products of decision stumps, as in MultiBoost.
    AdaBoost,
}

impl Learner {
    /// Every learner.
    pub const ALL: &'static [Self] = &[Self::Svm, Self::Tree, Self::AdaBoost];

    fn definition(self) -> Definition {
        match self {
            Self::Svm => svm::DEFINITION,
            Self::Tree => tree::DEFINITION,
            Self::AdaBoost => adaboost::DEFINITION,
        }
    }

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        self.definition().name
    }

    /// The study that holds this learner's tasks under a metric, such as `svm-accuracy`.
    pub fn study(self, metric: Metric) -> String {
        format!("{self}-{metric}")
    }

    /// The default search space.
    pub fn space(self) -> Space {
        Space::new((self.definition().space)()).expect("the built-in spaces are tested")
    }

    fn limits(self) -> Space {
        Space::new((self.definition().limits)()).expect("the built-in spaces are tested")
    }

    /// The reference tool's default setting for this data.
    pub fn defaults(self, data: &Dataset) -> Params {
        self.fill(&Params::new(), data)
    }

    /// Checks a setting, and gives the parameters that it leaves out their defaults.
    pub fn complete(self, params: &Params, data: &Dataset) -> Result<Params> {
        let limits = self.limits();
        for (name, _) in params.iter() {
            self.parameter(&limits, name)?;
        }
        limits.check_values(params)?;
        let setting = self.fill(params, data);
        match params.iter().find(|(name, _)| setting.get(name).is_none()) {
            Some((name, _)) => Err(Error::argument(format!(
                "parameter `{name}` counts only with {}; set that, or drop `{name}`",
                describe_conditions(self.parameter(&limits, name)?)
            ))),
            None => Ok(setting),
        }
    }

    /// The active parameters, from `params` or else from the defaults, with their proper types.
    fn fill(self, params: &Params, data: &Dataset) -> Params {
        let (limits, defaults) = (self.limits(), (self.definition().defaults)(data));
        limits.params(&limits.build(|_, name, param| {
            let value = params.get(name).or(defaults.get(name));
            value.and_then(|value| param.coordinate(value)).unwrap_or(f64::NAN)
        }))
    }

    fn parameter<'a>(self, limits: &'a Space, name: &str) -> Result<&'a Param> {
        limits.get(name).ok_or_else(|| {
            let hint = name_hint(name, limits.iter().map(|(name, _)| name));
            Error::argument(format!("the {self} learner has no parameter `{name}`; {hint}"))
        })
    }

    /// Checks that this learner can train with every setting of `space`, which may hold only some
    /// of its parameters.
    pub fn check_space(self, space: &Space) -> Result<()> {
        let limits = self.limits();
        for (name, param) in space.iter() {
            let limit = self.parameter(&limits, name)?;
            for value in telling_values(param) {
                limits.check_values(&Params::new().with(name, value))?;
            }
            if !limit.conditions.iter().all(|condition| ensures(space, param, condition)) {
                return Err(Error::space(format!(
                    "parameter `{name}` counts only with {}; put that parameter in the space, \
                     and give `{name}` a `when` for it",
                    describe_conditions(limit)
                )));
            }
        }
        Ok(())
    }

    /// The setting in the reference tool's terms: scikit-learn's `SVC` after standardising,
    /// Weka's J48, or MultiBoost.
    pub fn reference(self, params: &Params) -> String {
        (self.definition().reference)(params)
    }

    pub(super) fn train(self, setting: &Params, data: &Dataset) -> Result<Box<dyn Model>> {
        if data.rows() == 0 {
            return Err(Error::data("there are no rows to train on"));
        }
        (self.definition().train)(setting, data)
    }
}

/// Values that are all allowed only if every value of `param` is: each choice, or a range's ends
/// and its second value, which shows a fractional step.
fn telling_values(param: &Param) -> Vec<Value> {
    let Some(range) = param.range() else { return param.choices().unwrap_or_default().to_vec() };
    let second = match range.count() {
        Some(count) => range.nth(1.min(count - 1)),
        None => range.low + (0.5 * (range.high - range.low)).min(0.5),
    };
    [range.low, range.at(1.0), second].map(|number| param.value(number)).to_vec()
}

/// Whether a learner's condition on a switch holds whenever `param` is active in `space`.
/// Such a switch is off by default.
fn ensures(space: &Space, param: &Param, (switch, needed): &(String, Vec<Value>)) -> bool {
    let own = param.conditions.iter().find(|(parent, _)| parent == switch);
    let possible = (own.map(|(_, values)| values.as_slice()))
        .or_else(|| space.get(switch)?.choices())
        .unwrap_or(&[Value::Bool(false)]);
    possible.iter().all(|value| needed.contains(value))
}

fn describe_conditions(param: &Param) -> String {
    let conditions = param.conditions.iter();
    let each: Vec<_> = conditions.map(|(name, values)| format!("{name}={}", values[0])).collect();
    each.join(" and ")
}

impl fmt::Display for Learner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Learner {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        by_name("learner", Self::ALL, Self::name, name, name)
    }
}
