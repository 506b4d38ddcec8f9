//! What a search is after, and what it may spend: the command's flags and Python's keywords.

use std::time::Duration;

use crate::error::Result;
use crate::goal::{Constraint, Goal, Objective};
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
    /// A bound on a named metric, such as 'size<=1e6' or 'recall>=0.9'
    #[cfg_attr(
        feature = "cli",
        arg(long = "constraint", value_name = "NAME<=NUMBER", help_heading = GOAL)
    )]
    pub constraints: Vec<Constraint>,
    /// Stop trials whose steps show that they are unlikely to be the best
    #[cfg_attr(feature = "cli", arg(long, help_heading = TIME))]
    pub stop_early: bool,
    /// The steps of a full training [default: those of the longest trial that ran to its end]
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = TIME)
    )]
    pub steps: Option<u64>,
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
        let goal =
            Goal { objectives: self.objectives.clone(), constraints: self.constraints.clone() };
        goal.check(direction.unwrap_or(Direction::Minimize)).map(|()| direction)
    }

    pub fn apply(&self, builder: TunerBuilder) -> TunerBuilder {
        let builder =
            builder.objectives(self.objectives.clone()).constraints(self.constraints.clone());
        let builder =
            self.steps.into_iter().fold(builder.stop_early(self.stop_early), TunerBuilder::steps);
        self.time_budget.into_iter().fold(builder, TunerBuilder::time_budget)
    }
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.filter(|s| !s.is_zero()).ok_or("give a number of seconds above 0, such as 90 or 0.5")
}
