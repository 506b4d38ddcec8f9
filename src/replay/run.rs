//! Drives the same tuner as a live run over a table's rows.

use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::seq::{SliceRandom, index};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::outcome::{Outcome, Run};
use super::player::{Limits, Player};
use super::table::{Table, TaskRows};
use super::target::{LOSS, Target};
use crate::error::{Error, ErrorKind, Result, name_hint};
use crate::goal::{Goal, Objective};
use crate::history::History;
use crate::strategy::Strategy;
use crate::trial::Direction;
use crate::tuner::Tuner;

const STUDY: &str = "replay";
const MOST_TRIALS: usize = 100_000;
const MOST_PICKS: usize = 50_000_000;

/// A budget of steps or seconds is that of so many mean trials.
const UNITS: usize = 20;

/// What a run may spend.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Budget {
    /// A number of trials.
    #[default]
    Trials,
    /// The steps of 20 full trainings, with early stopping. The table needs curves.
    Steps,
    /// 20 times the mean of the target's `seconds`, as a time budget.
    Seconds,
}

/// The order in which tasks come, when each has only the earlier ones' trials as its history.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Order {
    /// Another for each seed.
    Shuffled,
    /// By the tasks' names.
    Name,
}

/// The plan of a replay.
#[derive(Debug, Clone)]
pub struct Replay<'a> {
    table: &'a Table,
    strategies: Vec<Strategy>,
    seeds: usize,
    trials: Option<usize>,
    budget: Budget,
    objectives: Vec<Objective>,
    order: Option<Order>,
    history_size: usize,
    targets: Option<Vec<String>>,
    folds: Option<usize>,
    pending: usize,
    reversed: bool,
    noisy: bool,
    stop_early: bool,
}

impl<'a> Replay<'a> {
    /// The default strategy on every task: 5 seeds, 30 trials, and 50 rows of each other task.
    pub fn new(table: &'a Table) -> Self {
        Self {
            table,
            strategies: vec![Strategy::default()],
            seeds: 5,
            trials: None,
            budget: Budget::Trials,
            objectives: Vec::new(),
            order: None,
            history_size: 50,
            targets: None,
            folds: None,
            pending: 1,
            reversed: false,
            noisy: false,
            stop_early: true,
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

    /// How many rows the tuner picks, or at most picks under another budget. The default is 30, or 200.
    #[must_use]
    pub fn trials(self, trials: usize) -> Self {
        Self { trials: Some(trials), ..self }
    }

    /// What a run may spend. A score's curves then have a point for each mean trial's worth.
    #[must_use]
    pub fn budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Columns to optimise beside the loss. Regret is then the share of the hypervolume that the
    /// picks miss, with each objective as its rank among the target's rows.
    #[must_use]
    pub fn objectives(self, objectives: impl IntoIterator<Item = Objective>) -> Self {
        Self { objectives: objectives.into_iter().collect(), ..self }
    }

    /// Tunes the tasks one by one, each with only the strategy's own trials on the earlier ones as
    /// its history.
    #[must_use]
    pub fn in_order(self, order: Order) -> Self {
        Self { order: Some(order), ..self }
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

    /// Gives each trial a random one of its row's repeats, and past tasks the first. Rows may be run
    /// again, and the regret is that of the row that the tuner names as its best.
    #[must_use]
    pub fn noisy(self, noisy: bool) -> Self {
        Self { noisy, ..self }
    }

    /// Whether trials are stopped under a budget of steps, as they are by default.
    #[must_use]
    pub fn stop_early(self, stop_early: bool) -> Self {
        Self { stop_early, ..self }
    }

    /// The number of runs: strategies × targets × seeds.
    pub fn runs(&self) -> Result<usize> {
        Ok((self.strategies.len() * self.target_indices()?.len()).saturating_mul(self.seeds))
    }

    /// Replays on all cores, and calls `progress` after each run.
    pub fn run(&self, progress: impl Fn() + Sync) -> Result<Outcome<'a>> {
        self.check()?;
        let (table, wanted) = (self.table, self.target_indices()?);
        let mut curves = (self.budget == Budget::Steps)
            .then(|| table.read_curves())
            .transpose()?
            .into_iter()
            .flatten();
        let mut repeats =
            self.noisy.then(|| table.read_repeats()).transpose()?.into_iter().flatten();
        let target = |rows| {
            let mut target = Target::new(
                rows,
                self.budget,
                &self.objectives,
                curves.next().unwrap_or_default(),
            )?;
            target.repeats = repeats.next().unwrap_or_default();
            Ok(target)
        };
        let targets: Vec<Target> = table.tasks.iter().map(target).collect::<Result<_>>()?;
        let plans = (0..self.seeds).flat_map(|seed| {
            self.groups(&wanted, seed).into_iter().map(move |group| (seed, group))
        });
        let plans: Vec<(usize, Vec<usize>)> = plans.collect();
        let jobs = plans.par_iter().flat_map(|(seed, group)| {
            (0..self.strategies.len()).into_par_iter().map(move |strategy| (strategy, *seed, group))
        });
        let runs = jobs.map(|(strategy, seed, group)| {
            let mut rng = ChaCha8Rng::seed_from_u64(seed as u64);
            rng.set_stream(1 + group[0] as u64);
            let history = self.history_without(&targets, group, &mut rng)?;
            let mut runs = Vec::new();
            for together in group.chunks(if self.order.is_some() { 1 } else { group.len() }) {
                let players =
                    self.tune_together(&targets, together, &history, strategy, &mut rng)?;
                for (&task, player) in
                    together.iter().zip(players).filter(|(task, _)| wanted.contains(task))
                {
                    let (losses, regrets) = targets[task]
                        .curve(&player.sightings, self.limits().units)
                        .into_iter()
                        .unzip();
                    runs.push(Run { strategy, task, seed, picks: player.picks, losses, regrets });
                    progress();
                }
            }
            Ok(runs)
        });
        let mut runs: Vec<Run> = runs.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        runs.sort_by_key(|run| (run.strategy, run.task, run.seed));
        let (strategies, has_steps) = (self.strategies.clone(), self.budget == Budget::Steps);
        Ok(Outcome {
            table,
            strategies,
            seeds: self.seeds,
            units: self.limits().units,
            has_steps,
            runs,
        })
    }

    fn limits(&self) -> Limits {
        let (trials, units) = match self.budget {
            Budget::Trials => (self.trials.unwrap_or(30), self.trials.unwrap_or(30)),
            _ => (self.trials.unwrap_or(200), UNITS),
        };
        Limits { trials, units, pending: self.pending }
    }

    fn goal(&self) -> Goal {
        let loss = (!self.objectives.is_empty()).then(|| Objective::minimize(LOSS));
        Goal {
            objectives: loss.into_iter().chain(self.objectives.clone()).collect(),
            ..Goal::default()
        }
    }

    fn check(&self) -> Result<()> {
        let counts = [
            ("strategies", self.strategies.len()),
            ("targets", self.target_indices()?.len()),
            ("seeds", self.seeds),
            ("trials", self.limits().trials),
            ("pending trials", self.pending),
            ("folds", self.folds.unwrap_or(1)),
        ];
        if let Some((name, _)) = counts.iter().find(|(_, count)| *count == 0) {
            return Err(Error::argument(format!("the number of {name} must be at least 1")));
        }
        if self.order.is_some() && (self.reversed || self.folds.is_some()) {
            return Err(Error::argument(
                "a replay in order makes its own history, which cannot be reversed or folded",
            ));
        }
        if self.noisy && (self.budget != Budget::Trials || !self.objectives.is_empty()) {
            return Err(Error::argument("a noisy replay has a budget of trials and one objective"));
        }
        self.goal().check(Direction::Minimize)?;
        let trials = self.limits().trials;
        if trials > MOST_TRIALS || self.runs()?.saturating_mul(trials) > MOST_PICKS {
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
        let mut shuffled =
            self.order.map_or(targets.to_vec(), |_| (0..self.table.tasks.len()).collect());
        shuffled.shuffle(&mut ChaCha8Rng::seed_from_u64(seed as u64));
        if let Some(order) = self.order {
            if order == Order::Name {
                shuffled.sort_by_key(|&task| self.table.tasks[task].task.name());
            }
            shuffled.truncate(
                shuffled.iter().rposition(|task| targets.contains(task)).map_or(0, |last| last + 1),
            );
            return vec![shuffled];
        }
        let folds = self.folds.unwrap_or(usize::MAX).min(targets.len());
        (0..folds)
            .map(|fold| shuffled.iter().copied().skip(fold).step_by(folds).collect())
            .collect()
    }

    fn tune_together<'t>(
        &self,
        targets: &'t [Target<'t>],
        group: &[usize],
        history: &History,
        strategy: usize,
        rng: &mut ChaCha8Rng,
    ) -> Result<Vec<Player<'t>>> {
        let mut players = Vec::new();
        for target in group.iter().map(|&task| &targets[task]) {
            let builder = Tuner::builder(STUDY, self.table.space.clone(), Direction::Minimize)
                .model("none")
                .history(history)
                .strategy(self.strategies[strategy])
                .candidates(target.rows.settings.clone())
                .objectives(self.goal().objectives)
                .seed(rng.random());
            let builder = match self.budget {
                Budget::Trials if self.noisy => builder.noisy(true).budget(self.limits().trials),
                Budget::Trials => builder,
                Budget::Steps => builder.stop_early(self.stop_early).steps(target.unit as u64),
                Budget::Seconds => {
                    builder.time_budget(Duration::from_secs_f64(UNITS as f64 * target.unit))
                }
            };
            players.push(Player::new(builder.build(target.rows.task.clone())?, target, rng));
        }
        let mut is_on = true;
        while std::mem::take(&mut is_on) {
            for player in &mut players {
                is_on |= player.play(self.limits())?;
            }
        }
        Ok(players)
    }

    fn history_without(
        &self,
        targets: &[Target],
        group: &[usize],
        rng: &mut ChaCha8Rng,
    ) -> Result<History> {
        let (history, goal) = (History::in_memory(), self.goal());
        let sign = if self.reversed { -1.0 } else { 1.0 };
        // Shuffled, since a table's order says nothing about which tasks are the newest.
        let mut others: Vec<usize> = (0..targets.len()).collect();
        others
            .retain(|task| self.history_size > 0 && self.order.is_none() && !group.contains(task));
        others.shuffle(rng);
        for target in others.iter().map(|&task| &targets[task]) {
            let TaskRows { task, settings, .. } = target.rows;
            let rows = index::sample(rng, settings.len(), self.history_size.min(settings.len()));
            let results = rows
                .into_iter()
                .map(|row| (settings[row].clone(), goal.judge(target.result(row, 0, sign))));
            history.add_measured(STUDY, Direction::Minimize, task, results)?;
        }
        Ok(history)
    }
}
