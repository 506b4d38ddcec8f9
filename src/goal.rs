//! What a task asks for: its objectives, and bounds on its metrics.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::measurement::Measurement;
use crate::model::hypervolume::non_dominated;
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

/// A bound on a named metric. A trial that keeps every bound is feasible.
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
}

impl Constraint {
    /// The metric may not be above `bound`.
    pub fn at_most(name: impl Into<String>, bound: f64) -> Self {
        Self { metric: Objective::minimize(name), bound }
    }

    /// The metric may not be below `bound`.
    pub fn at_least(name: impl Into<String>, bound: f64) -> Self {
        Self { metric: Objective::maximize(name), bound }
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
        Some(self.excess(trial.metric(self.name())?).max(0.0) / scale)
    }
}

impl FromStr for Constraint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = |sign: &str, make: fn(String, f64) -> Self| {
            let (name, bound) = text.split_once(sign)?;
            let bound = bound.trim().parse().ok().filter(|bound: &f64| bound.is_finite())?;
            let is_name = !name.trim().is_empty() && !name.contains(['<', '>', '=']);
            is_name.then(|| make(name.trim().to_owned(), bound))
        };
        read("<=", Self::at_most).or_else(|| read(">=", Self::at_least)).ok_or_else(|| {
            Error::argument(format!(
                "`{text}` is no constraint; write 'NAME<=NUMBER' or 'NAME>=NUMBER', in quotes"
            ))
        })
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.metric.direction == Direction::Minimize { "<=" } else { ">=" };
        write!(f, "{}{sign}{}", self.metric.name, self.bound)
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
}

impl Goal {
    pub fn is_empty(&self) -> bool {
        self.objectives.is_empty() && self.constraints.is_empty()
    }

    /// `direction` is the study's.
    pub fn check(&self, direction: Direction) -> Result<()> {
        let Self { objectives, constraints } = self;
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
        self.objectives.iter().chain(self.constraints.iter().map(|one| &one.metric))
    }

    /// Each metric that it names, once.
    #[cfg(feature = "report")]
    pub fn names(&self) -> Vec<&str> {
        let mut seen = std::collections::HashSet::new();
        self.named().map(Objective::name).filter(|name| seen.insert(*name)).collect()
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

    /// The feasible trial that is best on the first objective; the first of equals.
    pub fn best(&self, trials: Vec<Trial>, direction: Direction) -> Option<Trial> {
        let better = |best: Option<Trial>, trial: Trial| {
            if self.prefers(&trial, best.as_ref(), direction) { Some(trial) } else { best }
        };
        trials.into_iter().fold(None, better).map(|best| Trial { value: self.value(&best), ..best })
    }

    /// The feasible trials that no other beats on every objective, best first on the first one.
    pub fn front(&self, trials: Vec<Trial>, direction: Direction) -> Vec<Trial> {
        let scored = |trial: Trial| {
            let first = self.value(&trial).filter(|_| self.is_feasible(&trial))?;
            let rest = self.objectives.iter().skip(1).map(|objective| objective.loss(&trial));
            let losses = std::iter::once(Some(direction.loss(first))).chain(rest);
            Some((losses.collect::<Option<Vec<f64>>>()?, trial))
        };
        let (losses, trials): (Vec<_>, Vec<_>) = trials.into_iter().filter_map(scored).unzip();
        non_dominated(&losses).into_iter().map(|index| trials[index].clone()).collect()
    }

    /// If no trial is feasible, the one that comes nearest.
    pub fn nearest(&self, trials: Vec<Trial>) -> Option<Trial> {
        let judged = trials.into_iter().filter_map(|trial| Some((self.violation(&trial)?, trial)));
        let (violation, nearest) = judged.min_by(|a, b| a.0.total_cmp(&b.0))?;
        (violation > 0.0).then_some(nearest)
    }
}
