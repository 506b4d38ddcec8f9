//! What a search is after, and what it may spend: the command's flags and Python's keywords.

use std::collections::HashMap;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::goal::{Constraint, Goal, Objective};
use crate::space::Params;
use crate::space::sweep::SpaceFile;
use crate::trial::Direction;
use crate::tuner::TunerBuilder;

#[derive(Debug, Clone)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct Aims {
    /// A named metric to optimise, up to four times; the first is each trial's value
    #[cfg_attr(
        feature = "cli",
        arg(long = "objective", value_name = "NAME:max|min", help_heading = GOAL)
    )]
    pub objectives: Vec<Objective>,
    /// A bound on a named metric, such as 'size<=1e6', or between parameters, such as 'low<=high'
    #[cfg_attr(
        feature = "cli",
        arg(long = "constraint", value_name = "NAME<=NUMBER", help_heading = GOAL)
    )]
    pub constraints: Vec<Constraint>,
    /// Results are noisy: run good settings again, and report the best estimate with an interval
    #[cfg_attr(feature = "cli", arg(long, help_heading = GOAL))]
    pub noisy: bool,
    /// End the search once more trials are unlikely to pay; --trials is then a cap, 200 by default
    #[cfg_attr(feature = "cli", arg(long, help_heading = TIME))]
    pub until_converged: bool,
    /// Stop trials whose steps show that they are unlikely to be the best
    #[cfg_attr(feature = "cli", arg(long, help_heading = TIME))]
    pub stop_early: bool,
    /// The steps of a full training [default: those of the longest trial that ran to its end]
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = TIME)
    )]
    pub steps: Option<u64>,
    /// Stop no trial within its first so many steps
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = TIME))]
    pub min_steps: Option<u64>,
    /// The task's total training time, over all runs and workers; cheap settings come first
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "SECONDS", value_parser = parse_seconds, allow_negative_numbers = true, help_heading = TIME)
    )]
    pub time_budget: Option<Duration>,
}

#[cfg(feature = "cli")]
const GOAL: &str = "Objectives and constraints";
#[cfg(feature = "cli")]
const TIME: &str = "Saving time";

impl Aims {
    /// The `stated` direction, or else the first objective's. Refuses a goal that makes no sense,
    /// before the history is touched.
    pub fn direction(&self, stated: Option<Direction>) -> Result<Option<Direction>> {
        let direction = stated.or(self.objectives.first().map(Objective::direction));
        self.unsettled().check(direction.unwrap_or(Direction::Minimize)).map(|()| direction)
    }

    /// These aims and their direction, with the objective of a sweep file where they name none.
    pub fn beside(
        &self,
        file: Option<&SpaceFile>,
        stated: Option<Direction>,
    ) -> Result<(Self, Option<Direction>)> {
        let mut aims = self.clone();
        let of_file = file
            .and_then(|file| file.maximizes)
            .map(|up| if up { Direction::Maximize } else { Direction::Minimize });
        if !aims.objectives.is_empty() {
            return self.direction(stated).map(|direction| (aims, direction));
        }
        if stated.zip(of_file).is_some_and(|(stated, own)| stated != own) {
            return Err(Error::argument("the space file has the other direction; make them agree"));
        }
        let direction = stated.or(of_file);
        let objective = |name| Objective::new(name, direction.unwrap_or(Direction::Minimize));
        aims.objectives.extend(file.and_then(|file| file.metric.as_ref()).map(objective));
        aims.direction(direction).map(|direction| (aims, direction))
    }

    fn unsettled(&self) -> Goal {
        let (objectives, constraints) = (self.objectives.clone(), self.constraints.clone());
        Goal { objectives, constraints, is_noisy: self.noisy }
    }

    #[cfg(feature = "cli")]
    pub(crate) fn goal(&self, space: &crate::Space) -> Result<Goal> {
        let mut goal = self.unsettled();
        goal.settle(space).map(|()| goal)
    }

    /// For each constraint, by how much a trial breaks it: NaN if its metric is missing.
    pub fn excesses(&self, params: &Params, metrics: &HashMap<String, f64>) -> Vec<f64> {
        let names: Vec<&str> = params.iter().map(|(name, _)| name).collect();
        let excess = |constraint: &Constraint| match constraint.among(&names) {
            Ok(Some(linear)) => linear.excess(params),
            // One of its parameters is inactive.
            Err(_) => 0.0,
            Ok(None) => {
                let known = metrics.get(constraint.name()).filter(|metric| metric.is_finite());
                known.map_or(f64::NAN, |&metric| constraint.excess(metric))
            }
        };
        self.constraints.iter().map(excess).collect()
    }

    pub fn apply(&self, builder: TunerBuilder) -> TunerBuilder {
        let builder =
            builder.objectives(self.objectives.clone()).constraints(self.constraints.clone());
        let builder =
            self.steps.into_iter().fold(builder.stop_early(self.stop_early), TunerBuilder::steps);
        let builder = builder.noisy(self.noisy).until_converged(self.until_converged);
        let builder = builder.min_steps(self.min_steps.unwrap_or(0));
        self.time_budget.into_iter().fold(builder, TunerBuilder::time_budget)
    }
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.filter(|s| !s.is_zero()).ok_or("give a number of seconds above 0, such as 90 or 0.5")
}
