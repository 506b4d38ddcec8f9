//! The flags that say what a search is after, and what it may spend.

use std::time::Duration;

use clap::builder::RangedU64ValueParser;

use crate::cli::output::{Failure, Outcome};
use crate::cli::seconds::parse_seconds;
use crate::goal::Goal;
use crate::{Constraint, Direction, Objective, TunerBuilder};

const GOAL: &str = "Objectives and constraints";
const TIME: &str = "Saving time";

#[derive(clap::Args)]
pub struct GoalOptions {
    /// A named metric to optimise, up to four times; the first is each trial's value
    #[arg(long = "objective", value_name = "NAME:max|min", help_heading = GOAL)]
    pub objectives: Vec<Objective>,
    /// A bound on a named metric, such as 'size<=1e6' or 'recall>=0.9'
    #[arg(long = "constraint", value_name = "NAME<=NUMBER", help_heading = GOAL)]
    pub constraints: Vec<Constraint>,
    /// Stop trials whose steps show that they are unlikely to be the best
    #[arg(long, help_heading = TIME)]
    pub stop_early: bool,
    /// The steps of a full training [default: those of the longest trial that ran to its end]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<u64>::new().range(1..), help_heading = TIME)]
    pub steps: Option<u64>,
    /// The task's total training time, over all runs and workers; cheap settings come first
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, allow_negative_numbers = true, help_heading = TIME)]
    pub time_budget: Option<Duration>,
}

impl GoalOptions {
    /// The direction that the flags state, if any. Refuses a goal that makes no sense, before the
    /// history is touched.
    pub fn direction(&self, maximize: bool) -> Outcome<Option<Direction>> {
        let stated = maximize
            .then_some(Direction::Maximize)
            .or(self.objectives.first().map(Objective::direction));
        let goal =
            Goal { objectives: self.objectives.clone(), constraints: self.constraints.clone() };
        goal.check(stated.unwrap_or(Direction::Minimize)).map_err(Failure::usage)?;
        Ok(stated)
    }

    pub fn apply(&self, builder: TunerBuilder) -> TunerBuilder {
        let builder =
            builder.objectives(self.objectives.clone()).constraints(self.constraints.clone());
        let builder =
            self.steps.into_iter().fold(builder.stop_early(self.stop_early), TunerBuilder::steps);
        self.time_budget.into_iter().fold(builder, TunerBuilder::time_budget)
    }
}
