//! What a task asks for: its objectives, and bounds on its metrics.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::measurement::Measurement;
use crate::model::hypervolume::non_dominated;
use crate::space::Space;
use crate::space::linear::{Inequality, Linear, Sum};
use crate::trial::{Direction, SECONDS, State, Trial};

const MOST_OBJECTIVES: usize = 4;

/// A named metric to minimise or maximise.
///
/// ```
/// assert_eq!("latency:min".parse::<scot::Objective>()?, scot::Objective::minimize("latency"));
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Objective {
    name: String,
    direction: Direction,
}

impl Objective {
    /// A metric and its direction.
    pub fn new(name: impl Into<String>, direction: Direction) -> Self {
        Self { name: name.into(), direction }
    }

    /// A metric of which less is better.
    pub fn minimize(name: impl Into<String>) -> Self {
        Self::new(name, Direction::Minimize)
    }

    /// A metric of which more is better.
    pub fn maximize(name: impl Into<String>) -> Self {
        Self::new(name, Direction::Maximize)
    }

    /// The metric's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether low or high values are better.
    pub fn direction(&self) -> Direction {
        self.direction
    }

    pub(crate) fn loss(&self, trial: &Trial) -> Option<f64> {
        trial.metric(&self.name).map(|value| self.direction.loss(value))
    }
}

impl FromStr for Objective {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, word) = text.rsplit_once(':').unwrap_or((text, ""));
        match (name.trim(), word.trim().to_lowercase().as_str()) {
            ("", _) => None,
            (name, "min" | "minimize" | "minimise") => Some(Self::minimize(name)),
            (name, "max" | "maximize" | "maximise") => Some(Self::maximize(name)),
            _ => None,
        }
        .ok_or_else(|| {
            Error::argument(format!("`{text}` is no objective; write NAME:min or NAME:max"))
        })
    }
}

impl fmt::Display for Objective {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.name, &self.direction.name()[..3])
    }
}

/// A bound on a named metric, or a linear inequality of parameters such as `a + 2*b <= 1`. A trial that
/// keeps every one is feasible, and no suggestion breaks one of parameters.
///
/// ```
/// assert_eq!("size <= 1e6".parse::<scot::Constraint>()?, scot::Constraint::at_most("size", 1e6));
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Constraint {
    /// Minimised under an upper bound, and maximised under a lower one.
    #[serde(flatten)]
    metric: Objective,
    bound: f64,
    /// The right side, if that is no number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    versus: Option<String>,
    /// For one of parameters, once its space is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    linear: Option<Linear>,
}

impl Constraint {
    /// The metric may not be above `bound`.
    pub fn at_most(name: impl Into<String>, bound: f64) -> Self {
        Self { metric: Objective::minimize(name), bound, versus: None, linear: None }
    }

    /// The metric may not be below `bound`.
    pub fn at_least(name: impl Into<String>, bound: f64) -> Self {
        Self { metric: Objective::maximize(name), ..Self::at_most("", bound) }
    }

    /// The metric's name.
    pub fn name(&self) -> &str {
        &self.metric.name
    }

    /// The bound.
    pub fn bound(&self) -> f64 {
        self.bound
    }

    /// By how much a value of the metric breaks the bound; 0 or less if it keeps it.
    pub fn excess(&self, value: f64) -> f64 {
        self.metric.direction.loss(value) - self.highest_loss()
    }

    /// The bound on the scale where lower is better.
    pub(crate) fn highest_loss(&self) -> f64 {
        self.metric.direction.loss(self.bound)
    }

    /// By how much a trial breaks the bound, as a share of it; 0 if it keeps it.
    fn violation(&self, trial: &Trial) -> Option<f64> {
        let scale = if self.bound == 0.0 { 1.0 } else { self.bound.abs() };
        let excess = match &self.linear {
            Some(linear) => linear.excess(&trial.params),
            None => self.excess(trial.metric(self.name())?),
        };
        Some(excess.max(0.0) / scale)
    }

    /// Its linear form, if it is about some of these parameters alone.
    pub(crate) fn among(&self, names: &[&str]) -> Result<Option<Linear>> {
        let right = self.versus.clone().unwrap_or_else(|| self.bound.to_string());
        let (mut left, right) = match (Sum::parse(self.name(), names), Sum::parse(&right, names)) {
            (Ok(left), Ok(right)) => (left, right),
            _ if self.versus.is_none() && !self.is_sum() => return Ok(None),
            (Err(rest), _) | (_, Err(rest)) => {
                return Err(Error::argument(format!(
                    "the constraint `{self}` cannot be read at `{rest}`; it may add up numbers and \
                     multiples of these parameters: {}",
                    names.join(", ")
                )));
            }
        };
        right.terms.iter().for_each(|(name, factor)| left.add(name, -factor));
        let sign = |number| self.metric.direction.loss(number);
        left.terms.iter_mut().for_each(|term| term.1 = sign(term.1));
        Ok(Some(Linear { terms: left.terms, most: sign(right.constant - left.constant) }))
    }

    /// A metric's name may well have a hyphen, a slash or a space.
    fn is_sum(&self) -> bool {
        self.name().contains(['+', '*']) || self.name().contains(" - ")
    }

    pub(crate) fn mentions(&self, names: &[&str]) -> bool {
        self.words().any(|word| names.contains(&word))
    }

    /// The words in it that may be names.
    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        let sides = [self.name()].into_iter().chain(self.versus.as_deref());
        let words = sides
            .flat_map(|side| side.split(['+', '*', ' ']))
            .map(|own| own.trim_start_matches('-'));
        words.filter(|word| !word.is_empty() && word.parse::<f64>().is_err())
    }
}

impl FromStr for Constraint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = |sign: &str, make: fn(String, f64) -> Self| {
            let (name, bound) = text.split_once(sign)?;
            let is_side = |side: &&str| !side.is_empty() && !side.contains(['<', '>', '=']);
            let [name, bound] = [name, bound].map(|side| Some(side.trim()).filter(is_side));
            let (name, bound) = (name?.to_owned(), bound?);
            match bound.parse::<f64>() {
                Ok(bound) => bound.is_finite().then(|| make(name, bound)),
                Err(_) => Some(Self { versus: Some(bound.to_owned()), ..make(name, 0.0) }),
            }
        };
        read("<=", Self::at_most).or_else(|| read(">=", Self::at_least)).ok_or_else(|| {
            Error::argument(format!(
                "`{text}` is no constraint; write 'NAME<=NUMBER', 'NAME>=NUMBER' or 'a+2*b<=c', in quotes"
            ))
        })
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.metric.direction == Direction::Minimize { "<=" } else { ">=" };
        let right = self.versus.clone().unwrap_or_else(|| self.bound.to_string());
        write!(f, "{}{sign}{right}", self.metric.name)
    }
}

/// A task's objectives and constraints. With no named objective, the one objective is the trials'
/// plain value; otherwise that value is the first objective's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Goal {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub objectives: Vec<Objective>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub constraints: Vec<Constraint>,
    /// Whether a setting is judged by an estimate of its mean, and not by its best run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_noisy: bool,
}

impl Goal {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// `direction` is the study's.
    pub fn check(&self, direction: Direction) -> Result<()> {
        let Self { objectives, constraints, .. } = self;
        let is_repeat = |&(index, objective): &(usize, &Objective)| {
            objectives[..index].iter().any(|earlier| earlier.name == objective.name)
        };
        let message = if objectives.len() > MOST_OBJECTIVES {
            format!("there may be at most {MOST_OBJECTIVES} objectives; make the rest constraints")
        } else if let Some((_, twice)) = objectives.iter().enumerate().find(is_repeat) {
            format!("`{}` is an objective twice; drop one", twice.name)
        } else if self.named().any(|metric| metric.name.trim().is_empty()) {
            "an objective or a constraint has no name; give it that of a metric".to_owned()
        } else if let Some(open) = constraints.iter().find(|one| !one.bound.is_finite()) {
            format!("the constraint `{open}` has no finite bound; give it one, or drop it")
        } else if let Some(first) = objectives.first().filter(|first| first.direction != direction)
        {
            format!(
                "the first objective is `{first}`, but the direction is {direction}; make them agree"
            )
        } else {
            return Ok(());
        };
        Err(Error::argument(message))
    }

    fn named(&self) -> impl Iterator<Item = &Objective> {
        self.objectives.iter().chain(self.bounds().map(|one| &one.metric))
    }

    /// The constraints on metrics.
    pub fn bounds(&self) -> impl Iterator<Item = &Constraint> {
        self.constraints.iter().filter(|one| one.linear.is_none())
    }

    /// The constraints on parameters.
    pub fn inequalities(&self, space: &Space) -> Vec<Inequality> {
        let linear = self.constraints.iter().filter_map(|one| one.linear.as_ref());
        linear.filter_map(|own| space.inequality(own)).collect()
    }

    /// Finds out which constraints are about the parameters of a space.
    pub fn settle(&mut self, space: &Space) -> Result<()> {
        let names: Vec<&str> = space.iter().map(|(name, _)| name).collect();
        for constraint in &mut self.constraints {
            constraint.linear = constraint.among(&names)?;
            let is_text = |(name, _): &&(String, f64)| {
                let values = space.get(name).and_then(|param| param.choices()).unwrap_or_default();
                values.iter().any(|value| value.as_f64().is_none())
            };
            if let Some((name, _)) =
                constraint.linear.iter().flat_map(|own| &own.terms).find(is_text)
            {
                return Err(Error::argument(format!(
                    "the constraint `{constraint}` needs numbers, and `{name}` has other values; drop those"
                )));
            }
        }
        Ok(())
    }

    /// Each metric that it names, once.
    #[cfg(feature = "cli")]
    pub fn names(&self) -> Vec<&str> {
        let mut seen = std::collections::HashSet::new();
        self.named().map(Objective::name).filter(|name| seen.insert(*name)).collect()
    }

    /// The metrics that it names beside the first objective, each once.
    #[cfg(feature = "report")]
    pub fn further_metrics(&self) -> Vec<&Objective> {
        let mut seen: std::collections::HashSet<_> =
            self.objectives.first().map(Objective::name).into_iter().collect();
        self.further_outputs().filter(|metric| seen.insert(metric.name())).collect()
    }

    /// What is modelled beside the first objective: the other ones, then the constraints' metrics.
    pub fn further_outputs(&self) -> impl Iterator<Item = &Objective> {
        self.named().skip(self.objectives.len().min(1))
    }

    pub fn count_objectives(&self) -> usize {
        self.objectives.len().max(1)
    }

    /// Gives a result the first objective as its value, or fails it if it lacks a metric.
    pub fn judge(&self, mut result: Measurement) -> Measurement {
        // A program knows its training time better than a clock around it does.
        let reported = result.metrics.get(SECONDS).filter(|time| time.is_finite() && **time >= 0.0);
        result.seconds = reported.copied().or(result.seconds);
        let (Ok(value), false) = (&result.value, result.is_stopped) else { return result };
        if let Some(first) = self.objectives.first().filter(|_| result.value_of.is_none()) {
            result.metrics.entry(first.name.clone()).or_insert(*value);
        }
        let metric = |name: &str| {
            let timed = result.seconds.filter(|_| name == SECONDS);
            match result.metrics.get(name).copied().or(timed) {
                Some(value) if value.is_finite() => Ok(value),
                Some(value) => Err(format!("the metric `{name}` was {value}")),
                None => Err(format!("the result has no metric `{name}`; report it by that name")),
            }
        };
        let values: Result<Vec<f64>, String> = self.named().map(|one| metric(&one.name)).collect();
        let value =
            values.map(|values| if self.objectives.is_empty() { *value } else { values[0] });
        let value_of = result.value_of.filter(|_| self.objectives.is_empty());
        Measurement { value, value_of, ..result }
    }

    /// A complete trial's first objective, which is its value unless it was run for another.
    pub fn value(&self, trial: &Trial) -> Option<f64> {
        let named = self.objectives.first().and_then(|first| trial.metric(&first.name));
        trial.value.map(|value| named.unwrap_or(value))
    }

    /// The sum over the constraints, for a trial whose result counts and has their metrics.
    fn violation(&self, trial: &Trial) -> Option<f64> {
        (trial.state == State::Complete && trial.check.is_none()).then_some(())?;
        self.constraints.iter().map(|constraint| constraint.violation(trial)).sum()
    }

    pub fn is_feasible(&self, trial: &Trial) -> bool {
        self.violation(trial) == Some(0.0)
    }

    /// Whether `trial` is feasible, and better on the first objective or as good and earlier.
    pub fn prefers(&self, trial: &Trial, rival: Option<&Trial>, direction: Direction) -> bool {
        let rank = |trial: &Trial| Some((direction.loss(self.value(trial)?), trial.number));
        self.is_feasible(trial)
            && rank(trial).is_some_and(|own| rival.and_then(rank).is_none_or(|other| own < other))
    }

    /// Some complete trials as they are judged. Under noise, a setting's first run stands for all,
    /// with their means.
    pub fn by_setting(&self, trials: Vec<Trial>) -> Vec<Trial> {
        if !self.is_noisy {
            return trials;
        }
        let (mut places, mut settings) = (HashMap::new(), Vec::<(Trial, f64)>::new());
        for trial in trials {
            let place = *places.entry(trial.params.to_string()).or_insert(settings.len());
            let Some((first, runs)) = settings.get_mut(place) else {
                settings.push((trial, 1.0));
                continue;
            };
            *runs += 1.0;
            let blend =
                |mean: &mut f64, new: Option<f64>| *mean += (new.unwrap_or(*mean) - *mean) / *runs;
            first.value.iter_mut().for_each(|mean| blend(mean, trial.value));
            first.seconds.iter_mut().for_each(|mean| blend(mean, trial.seconds));
            first
                .metrics
                .iter_mut()
                .for_each(|(name, mean)| blend(mean, trial.metrics.get(name).copied()));
        }
        settings.into_iter().map(|(first, _)| first).collect()
    }

    /// The feasible trial that is best on the first objective; the first of equals.
    pub fn best(&self, trials: Vec<Trial>, direction: Direction) -> Option<Trial> {
        let better = |best: Option<Trial>, trial: Trial| {
            if self.prefers(&trial, best.as_ref(), direction) { Some(trial) } else { best }
        };
        self.by_setting(trials)
            .into_iter()
            .fold(None, better)
            .map(|best| Trial { value: self.value(&best), ..best })
    }

    /// The feasible trials that no other beats on every objective, best first on the first one.
    pub fn front(&self, trials: Vec<Trial>, direction: Direction) -> Vec<Trial> {
        let scored = |trial: Trial| {
            let first = self.value(&trial).filter(|_| self.is_feasible(&trial))?;
            let rest = self.objectives.iter().skip(1).map(|objective| objective.loss(&trial));
            let losses = std::iter::once(Some(direction.loss(first))).chain(rest);
            Some((losses.collect::<Option<Vec<f64>>>()?, trial))
        };
        let (losses, trials): (Vec<_>, Vec<_>) =
            self.by_setting(trials).into_iter().filter_map(scored).unzip();
        non_dominated(&losses).into_iter().map(|index| trials[index].clone()).collect()
    }

    /// If no trial is feasible, the one that comes nearest.
    pub fn nearest(&self, trials: Vec<Trial>) -> Option<Trial> {
        let judged = self
            .by_setting(trials)
            .into_iter()
            .filter_map(|trial| Some((self.violation(&trial)?, trial)));
        let (violation, nearest) = judged.min_by(|a, b| a.0.total_cmp(&b.0))?;
        (violation > 0.0).then_some(nearest)
    }
}
