//! One tuner on one target.

use std::collections::{HashMap, VecDeque};

use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::target::{Sighting, Target};
use crate::error::{Error, Result};
use crate::space::Point;
use crate::strategy::Stop;
use crate::trial::{Trial, TrialId};
use crate::tuner::Tuner;

/// A row that was picked.
#[derive(Debug, Clone, Copy)]
pub(super) struct Pick {
    pub row: usize,
    /// How many steps it ran, under a budget of steps.
    pub steps: u64,
}

/// What a player may spend.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub trials: usize,
    pub units: usize,
    /// How many trials run at once.
    pub pending: usize,
}

pub(super) struct Player<'a> {
    tuner: Tuner,
    target: &'a Target<'a>,
    rows: HashMap<Point, usize>,
    /// Picks among a row's repeats.
    luck: ChaCha8Rng,
    /// Each running trial, its place in `picks`, and how many points of its curve it has reported.
    running: VecDeque<(TrialId, usize, usize)>,
    spent: f64,
    pub picks: Vec<Pick>,
    pub sightings: Vec<Sighting>,
}

impl<'a> Player<'a> {
    pub fn new(tuner: Tuner, target: &'a Target<'a>, rng: &mut ChaCha8Rng) -> Self {
        // Of the rows that repeat one setting, a random one answers for it.
        let mut order: Vec<usize> = (0..target.rows.losses.len()).collect();
        order.shuffle(rng);
        let place = |row: usize| Some((tuner.space().locate(&target.rows.settings[row])?, row));
        let rows = order.into_iter().filter_map(place).collect();
        let (running, picks, sightings) = Default::default();
        let mut luck = ChaCha8Rng::from_seed(rng.get_seed());
        luck.set_stream(!rng.get_stream());
        luck.set_word_pos(rng.get_word_pos());
        Self { tuner, target, rows, luck, running, spent: 0.0, picks, sightings }
    }

    /// Starts trials up to the limit, and takes the oldest one further. False once the run is over.
    pub fn play(&mut self, limits: Limits) -> Result<bool> {
        let has_budget = self.spent < limits.units as f64 * self.target.unit;
        while has_budget && self.running.len() < limits.pending && self.picks.len() < limits.trials
        {
            let is_used_up = self.tuner.stop() == Some(Stop::Exhausted);
            let Some(trial) = (if is_used_up { None } else { self.tuner.ask()? }) else { break };
            let row = self.row_of(&trial)?;
            self.running.push_back((trial.id(), self.picks.len(), 0));
            self.picks.push(Pick { row, steps: 0 });
        }
        let Some((id, pick, reported)) = self.running.pop_front().filter(|_| has_budget) else {
            return Ok(false);
        };
        let Pick { row, steps } = &mut self.picks[pick];
        if let Some(curve) = self.target.curves.get(*row) {
            let (step, loss) = curve.points()[reported];
            self.spent += (step - std::mem::replace(steps, step)) as f64;
            let loss = loss.unwrap_or(f64::NAN);
            self.sightings.push(Sighting { spent: self.spent, loss, row: None });
            if reported + 1 < curve.points().len() {
                if !self.tuner.step(id, step, loss)? {
                    self.running.push_back((id, pick, reported + 1));
                }
                return Ok(true);
            }
        } else {
            self.spent += self.target.cost(*row);
        }
        let (mut row, is_noisy) = (*row, !self.target.repeats.is_empty());
        self.tuner.report(id, self.target.result(row, self.luck.random::<u32>() as usize, 1.0))?;
        if is_noisy && let Some(named) = self.tuner.best()? {
            row = self.row_of(&named)?;
        }
        let loss = self.target.rows.losses[row];
        self.sightings.push(Sighting { spent: self.spent, loss, row: Some(row) });
        Ok(true)
    }

    fn row_of(&self, trial: &Trial) -> Result<usize> {
        let row = self.tuner.space().locate(trial.params()).and_then(|point| self.rows.get(&point));
        row.copied().ok_or_else(|| Error::data(format!("{} is not a row", trial.params())))
    }
}
