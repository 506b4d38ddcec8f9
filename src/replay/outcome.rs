//! What a replay found: every pick, and the curves that sum them up.

use std::path::Path;

use super::player::Pick;
use super::table::Table;
use crate::error::{Error, Result};
use crate::model::Vector;
use crate::model::ranks::mean_ranks;
use crate::strategy::Strategy;

/// The rows that every strategy picked.
#[derive(Debug, Clone)]
pub struct Outcome<'a> {
    pub(super) table: &'a Table,
    pub(super) strategies: Vec<Strategy>,
    pub(super) seeds: usize,
    /// The length of every curve.
    pub(super) units: usize,
    pub(super) has_steps: bool,
    /// By strategy, then task, then seed.
    pub(super) runs: Vec<Run>,
}

#[derive(Debug, Clone)]
pub(super) struct Run {
    pub strategy: usize,
    pub task: usize,
    pub seed: usize,
    pub picks: Vec<Pick>,
    /// The lowest loss and the regret after each unit of the budget.
    pub losses: Vec<f64>,
    pub regrets: Vec<f64>,
}

/// One strategy's results. A curve has a mean and its standard error for each trial; the error is
/// that of a mean over tasks, or over seeds if there is only one task.
#[derive(Debug, Clone)]
pub struct Score {
    strategy: Strategy,
    loss: Vec<(f64, f64)>,
    regret: Vec<(f64, f64)>,
    rank: Vec<(f64, f64)>,
    area: (f64, f64),
    seed_error: f64,
}

impl Score {
    /// The strategy.
    pub fn strategy(&self) -> Strategy {
        self.strategy
    }

    /// The best loss so far.
    pub fn loss(&self) -> &[(f64, f64)] {
        &self.loss
    }

    /// 100·(best so far − min)/(max − min) over the target's rows.
    pub fn regret(&self) -> &[(f64, f64)] {
        &self.regret
    }

    /// The rank of the regret among the strategies, 1 being the best.
    pub fn rank(&self) -> &[(f64, f64)] {
        &self.rank
    }

    /// The mean rank over all trials.
    pub fn mean_rank(&self) -> f64 {
        mean_and_error(self.rank.iter().map(|(mean, _)| *mean)).0
    }

    /// The mean regret over all trials.
    pub fn area(&self) -> f64 {
        self.area.0
    }

    /// The area's standard error: how far it would move with other tasks of this kind.
    pub fn area_error(&self) -> f64 {
        self.area.1
    }

    /// How far the area would move with other seeds on the same tasks.
    pub fn seed_error(&self) -> f64 {
        self.seed_error
    }
}

impl Outcome<'_> {
    /// A score for each strategy, in the order given.
    pub fn scores(&self) -> Vec<Score> {
        let losses: Vec<Vec<f64>> = self.runs.iter().map(|run| run.losses.clone()).collect();
        let each = self.runs.len() / self.strategies.len();
        let score = |(index, &strategy): (usize, &Strategy)| {
            let runs = || index * each..(index + 1) * each;
            let rank = |run: usize| {
                let rivals = || self.runs.iter().skip(run % each).step_by(each);
                let at = |trial| {
                    mean_ranks(&rivals().map(|rival| rival.regrets[trial]).collect::<Vec<_>>())
                };
                (0..self.units).map(|trial| at(trial)[index]).collect()
            };
            let regrets: Vec<Vec<f64>> = runs().map(|run| self.runs[run].regrets.clone()).collect();
            let areas: Vec<f64> = regrets.iter().map(|run| mean_and_error(run.clone()).0).collect();
            let by_seed =
                |seed| mean_and_error(areas.iter().copied().skip(seed).step_by(self.seeds)).0;
            Score {
                strategy,
                loss: self.curve(&losses[runs()]),
                regret: self.curve(&regrets),
                rank: self.curve(&runs().map(rank).collect::<Vec<_>>()),
                area: self.over_tasks(&areas),
                seed_error: mean_and_error((0..self.seeds).map(by_seed)).1,
            }
        };
        self.strategies.iter().enumerate().map(score).collect()
    }

    fn curve(&self, runs: &[Vec<f64>]) -> Vec<(f64, f64)> {
        let at = |trial| {
            self.over_tasks(&runs.iter().map(|run: &Vec<f64>| run[trial]).collect::<Vec<_>>())
        };
        (0..self.units).map(at).collect()
    }

    fn over_tasks(&self, runs: &[f64]) -> (f64, f64) {
        let together = if runs.len() == self.seeds { 1 } else { self.seeds };
        mean_and_error(runs.chunks(together).map(|task| mean_and_error(task.iter().copied()).0))
    }

    /// Writes every pick as CSV: `strategy,task,seed,trial,row,loss`, all counted from 0.
    /// Under a budget of steps, `steps` follows: how many the trial ran.
    pub fn write_trace(&self, path: impl AsRef<Path>) -> Result<()> {
        let write = |file: &mut std::fs::File| {
            let mut trace = csv::Writer::from_writer(file);
            let header = ["strategy", "task", "seed", "trial", "row", "loss", "steps"];
            let width = header.len() - usize::from(!self.has_steps);
            trace.write_record(&header[..width])?;
            for run in &self.runs {
                let (strategy, rows) = (self.strategies[run.strategy], &self.table.tasks[run.task]);
                let task = inert(rows.task.name());
                for (trial, &Pick { row, steps }) in run.picks.iter().enumerate() {
                    let pick = (strategy.name(), &task, run.seed, trial, row, rows.losses[row]);
                    if self.has_steps {
                        trace.serialize((pick, steps))
                    } else {
                        trace.serialize(pick)
                    }?;
                }
            }
            trace.flush()
        };
        let path = path.as_ref();
        crate::output_file::replace(path, |file| {
            write(file).map_err(|cause| Error::io(path, &cause))
        })
    }
}

/// A name that a spreadsheet would run as a formula becomes a JSON string, as in an export.
fn inert(name: &str) -> String {
    let is_formula = name.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { serde_json::json!(name).to_string() } else { name.to_owned() }
}

fn mean_and_error(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let values = Vector::from_vec(values.into_iter().collect());
    (values.mean(), (values.variance() / (values.len().max(2) - 1) as f64).sqrt())
}
