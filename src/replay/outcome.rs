//! What a replay found: every pick, and the curves that sum them up.

use std::path::Path;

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
    pub(super) trials: usize,
    /// By strategy, then task, then seed.
    pub(super) runs: Vec<Run>,
}

#[derive(Debug, Clone)]
pub(super) struct Run {
    pub strategy: usize,
    pub task: usize,
    pub seed: usize,
    pub rows: Vec<usize>,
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

    /// The rank of the best loss so far among the strategies, 1 being the best.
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
        let losses: Vec<Vec<f64>> = self.runs.iter().map(|run| self.best_so_far(run)).collect();
        let each = self.runs.len() / self.strategies.len();
        let score = |(index, &strategy): (usize, &Strategy)| {
            let runs = || index * each..(index + 1) * each;
            let regret = |run: usize| {
                let regret = self.table.tasks[self.runs[run].task].regret();
                losses[run].iter().map(|&loss| regret(loss)).collect()
            };
            let rank = |run: usize| {
                let rivals = || losses.iter().skip(run % each).step_by(each);
                let at =
                    |trial| mean_ranks(&rivals().map(|rival| rival[trial]).collect::<Vec<_>>());
                (0..self.trials).map(|trial| at(trial)[index]).collect()
            };
            let regrets: Vec<Vec<f64>> = runs().map(regret).collect();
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

    /// A run that used up its task's rows keeps its best to the end.
    fn best_so_far(&self, run: &Run) -> Vec<f64> {
        let mut best = f64::INFINITY;
        let step = |trial| {
            if let Some(&row) = run.rows.get(trial) {
                best = best.min(self.table.tasks[run.task].losses[row]);
            }
            best
        };
        (0..self.trials).map(step).collect()
    }

    fn curve(&self, runs: &[Vec<f64>]) -> Vec<(f64, f64)> {
        let at = |trial| {
            self.over_tasks(&runs.iter().map(|run: &Vec<f64>| run[trial]).collect::<Vec<_>>())
        };
        (0..self.trials).map(at).collect()
    }

    fn over_tasks(&self, runs: &[f64]) -> (f64, f64) {
        let together = if runs.len() == self.seeds { 1 } else { self.seeds };
        mean_and_error(runs.chunks(together).map(|task| mean_and_error(task.iter().copied()).0))
    }

    /// Writes every pick as CSV: `strategy,task,seed,trial,row,loss`, all counted from 0.
    pub fn write_trace(&self, path: impl AsRef<Path>) -> Result<()> {
        let write = |file: &mut std::fs::File| {
            let mut trace = csv::Writer::from_writer(file);
            trace.write_record(["strategy", "task", "seed", "trial", "row", "loss"])?;
            for run in &self.runs {
                let (strategy, rows) = (self.strategies[run.strategy], &self.table.tasks[run.task]);
                let task = inert(rows.task.name());
                for (trial, &row) in run.rows.iter().enumerate() {
                    trace.serialize((
                        strategy.name(),
                        &task,
                        run.seed,
                        trial,
                        row,
                        rows.losses[row],
                    ))?;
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
