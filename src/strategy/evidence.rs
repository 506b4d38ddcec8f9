//! One task's trials as strategies see them: placed in today's space, lower being better.

use crate::space::{Point, Space};
use crate::task::Task;
use crate::trial::{Direction, State, Trial};

#[derive(Debug, Clone)]
pub(crate) struct Evidence {
    pub task: Task,
    /// In the order of their numbers.
    pub(super) trials: Vec<Observation>,
}

#[derive(Debug, Clone)]
pub(super) struct Observation {
    number: usize,
    pub point: Point,
    /// `None` while running; infinite if failed, which ranks it worst.
    pub loss: Option<f64>,
}

impl Evidence {
    pub fn new(task: Task) -> Self {
        Self { task, trials: Vec::new() }
    }

    /// Adds a trial, or replaces the one with its number.
    /// False if its setting has no place in `space`, and so tells the model nothing.
    pub fn record(&mut self, space: &Space, direction: Direction, trial: &Trial) -> bool {
        let Some(point) = space.locate(&trial.params) else { return false };
        let loss = (trial.state != State::Running)
            .then(|| trial.value.map_or(f64::INFINITY, |value| direction.loss(value)));
        let observation = Observation { number: trial.number, point, loss };
        match self.trials.binary_search_by_key(&trial.number, |known| known.number) {
            Ok(index) => self.trials[index] = observation,
            Err(index) => self.trials.insert(index, observation),
        }
        true
    }

    /// How many of the recorded trials have a place in the space.
    pub fn usable(&self) -> usize {
        self.trials.len()
    }
}
