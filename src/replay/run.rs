//! Drives the same tuner as a live run over a table's rows.

use std::collections::{HashMap, VecDeque};

use rand::rngs::ChaCha8Rng;
use rand::seq::{SliceRandom, index};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::outcome::{Outcome, Run};
use super::table::{Table, TaskRows};
use crate::error::{Error, ErrorKind, Result, name_hint};
use crate::history::History;
use crate::space::Point;
use crate::strategy::Strategy;
use crate::trial::{Direction, TrialId};
use crate::tuner::Tuner;

const STUDY: &str = "replay";
const MOST_TRIALS: usize = 100_000;
const MOST_PICKS: usize = 50_000_000;

/// The plan of a replay.
#[derive(Debug, Clone)]
pub struct Replay<'a> {
    table: &'a Table,
    strategies: Vec<Strategy>,
    seeds: usize,
    trials: usize,
    history_size: usize,
    targets: Option<Vec<String>>,
    folds: Option<usize>,
    pending: usize,
    reversed: bool,
}

impl<'a> Replay<'a> {
    /// The default strategy on every task: 5 seeds, 30 trials, and 50 rows of each other task.
    pub fn new(table: &'a Table) -> Self {
        Self {
            table,
            strategies: vec![Strategy::default()],
            seeds: 5,
            trials: 30,
            history_size: 50,
            targets: None,
            folds: None,
            pending: 1,
            reversed: false,
        }
    }

    /// The strategies to compare. They all get the same histories.
    #[must_use]
    pub fn strategies(mut self, strategies: impl IntoIterator<Item = Strategy>) -> Self {
        self.strategies.clear();
        for strategy in strategies {
            if !self.strategies.contains(&strategy) {
                self.strategies.push(strategy);
            }
        }
        self
    }

    /// How often each task is replayed.
    #[must_use]
    pub fn seeds(self, seeds: usize) -> Self {
        Self { seeds, ..self }
    }

    /// How many rows the tuner picks.
    #[must_use]
    pub fn trials(self, trials: usize) -> Self {
        Self { trials, ..self }
    }

    /// How many random rows of each other task make up the history; 0 for none.
    #[must_use]
    pub fn history_size(self, history_size: usize) -> Self {
        Self { history_size, ..self }
    }

    /// Tunes only these tasks. Every other one still serves as history.
    #[must_use]
    pub fn targets(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { targets: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Splits the targets into folds instead of leaving one out. The tasks of a fold are tuned
    /// together in turn, and start with only the tasks outside it as their history.
    #[must_use]
    pub fn folds(self, folds: usize) -> Self {
        Self { folds: Some(folds), ..self }
    }

    /// Keeps this many trials running at once, as parallel workers would.
    #[must_use]
    pub fn pending(self, pending: usize) -> Self {
        Self { pending, ..self }
    }

    /// Turns the history's losses upside down, to see what a misleading history costs.
    #[must_use]
    pub fn reversed(self, reversed: bool) -> Self {
        Self { reversed, ..self }
    }

    /// The number of runs: strategies × targets × seeds.
    pub fn runs(&self) -> Result<usize> {
        Ok((self.strategies.len() * self.target_indices()?.len()).saturating_mul(self.seeds))
    }

    /// Replays on all cores, and calls `progress` after each run.
    pub fn run(&self, progress: impl Fn() + Sync) -> Result<Outcome<'a>> {
        self.check()?;
        let targets = self.target_indices()?;
        let groups: Vec<(usize, Vec<usize>)> = (0..self.seeds)
            .flat_map(|seed| {
                self.groups(&targets, seed).into_iter().map(move |group| (seed, group))
            })
            .collect();
        let jobs = groups.par_iter().flat_map(|(seed, group)| {
            (0..self.strategies.len()).into_par_iter().map(move |strategy| (strategy, *seed, group))
        });
        let runs = jobs.map(|(strategy, seed, group)| {
            let runs = self.tune_together(strategy, seed, group)?;
            group.iter().for_each(|_| progress());
            Ok(runs)
        });
        let mut runs: Vec<Run> = runs.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        runs.sort_by_key(|run| (run.strategy, run.task, run.seed));
        let (table, strategies) = (self.table, self.strategies.clone());
        Ok(Outcome { table, strategies, seeds: self.seeds, trials: self.trials, runs })
    }

    fn check(&self) -> Result<()> {
        let counts = [
            ("strategies", self.strategies.len()),
            ("targets", self.target_indices()?.len()),
            ("seeds", self.seeds),
            ("trials", self.trials),
            ("pending trials", self.pending),
            ("folds", self.folds.unwrap_or(1)),
        ];
        if let Some((name, _)) = counts.iter().find(|(_, count)| *count == 0) {
            return Err(Error::argument(format!("the number of {name} must be at least 1")));
        }
        if self.trials > MOST_TRIALS || self.runs()?.saturating_mul(self.trials) > MOST_PICKS {
            let limits = format!("{MOST_TRIALS} trials a run and {MOST_PICKS} in all");
            let message = format!("a replay has at most {limits}; use fewer trials or seeds");
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        Ok(())
    }

    fn target_indices(&self) -> Result<Vec<usize>> {
        let names: Vec<&str> = self.table.tasks().map(|task| task.name()).collect();
        let Some(targets) = &self.targets else { return Ok((0..names.len()).collect()) };
        if let Some(unknown) = targets.iter().find(|target| !names.contains(&target.as_str())) {
            let message =
                format!("the table has no task `{unknown}`; {}", name_hint(unknown, names));
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        Ok((0..names.len())
            .filter(|&task| targets.iter().any(|name| name == names[task]))
            .collect())
    }

    fn groups(&self, targets: &[usize], seed: usize) -> Vec<Vec<usize>> {
        let mut shuffled = targets.to_vec();
        shuffled.shuffle(&mut ChaCha8Rng::seed_from_u64(seed as u64));
        let folds = self.folds.unwrap_or(usize::MAX).min(targets.len());
        (0..folds)
            .map(|fold| shuffled.iter().copied().skip(fold).step_by(folds).collect())
            .collect()
    }

    fn tune_together(&self, strategy: usize, seed: usize, group: &[usize]) -> Result<Vec<Run>> {
        let mut rng = ChaCha8Rng::seed_from_u64(seed as u64);
        rng.set_stream(1 + group[0] as u64);
        let history = self.history_without(group, &mut rng)?;
        let mut players = Vec::new();
        for &task in group {
            let rows = &self.table.tasks[task];
            let tuner = Tuner::builder(STUDY, self.table.space.clone(), Direction::Minimize)
                .model("none")
                .history(&history)
                .strategy(self.strategies[strategy])
                .candidates(rows.settings.clone())
                .seed(rng.random())
                .build(rows.task.clone())?;
            players.push(Player::new(tuner, rows, &mut rng));
        }
        for _ in 0..self.trials {
            players.iter_mut().try_for_each(|player| player.pick(self.pending))?;
        }
        let run = |(&task, player): (_, Player)| Run { strategy, task, seed, rows: player.picked };
        Ok(group.iter().zip(players).map(run).collect())
    }

    fn history_without(&self, group: &[usize], rng: &mut ChaCha8Rng) -> Result<History> {
        let history = History::in_memory();
        let sign = if self.reversed { -1.0 } else { 1.0 };
        // Shuffled, since a table's order says nothing about which tasks are the newest.
        let mut others: Vec<usize> = (0..self.table.tasks.len()).collect();
        others.retain(|task| self.history_size > 0 && !group.contains(task));
        others.shuffle(rng);
        for TaskRows { task, settings, losses } in
            others.iter().map(|&task| &self.table.tasks[task])
        {
            let rows = index::sample(rng, losses.len(), self.history_size.min(losses.len()));
            let results = rows.into_iter().map(|row| (settings[row].clone(), sign * losses[row]));
            history.add_task(STUDY, Direction::Minimize, task.clone(), results)?;
        }
        Ok(history)
    }
}

/// One tuner on one target.
struct Player<'a> {
    tuner: Tuner,
    losses: &'a [f64],
    row_of: HashMap<Point, usize>,
    running: VecDeque<(TrialId, usize)>,
    picked: Vec<usize>,
}

impl<'a> Player<'a> {
    fn new(tuner: Tuner, rows: &'a TaskRows, rng: &mut ChaCha8Rng) -> Self {
        // Of the rows that repeat one setting, a random one answers for it.
        let mut order: Vec<usize> = (0..rows.losses.len()).collect();
        order.shuffle(rng);
        let place = |row: usize| Some((tuner.space().locate(&rows.settings[row])?, row));
        let row_of = order.into_iter().filter_map(place).collect();
        Self { tuner, losses: &rows.losses, row_of, running: VecDeque::new(), picked: Vec::new() }
    }

    fn pick(&mut self, pending: usize) -> Result<()> {
        if self.picked.len() == self.row_of.len() {
            return Ok(());
        }
        let Some(trial) = self.tuner.ask()? else { return Ok(()) };
        let row =
            self.tuner.space().locate(trial.params()).and_then(|point| self.row_of.get(&point));
        let row = *row.ok_or_else(|| Error::data(format!("{} is not a row", trial.params())))?;
        self.picked.push(row);
        self.running.push_back((trial.id(), row));
        if self.running.len() >= pending
            && let Some((id, oldest)) = self.running.pop_front()
        {
            self.tuner.tell(id, self.losses[oldest])?;
        }
        Ok(())
    }
}
