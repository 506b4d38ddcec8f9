//! One task's trials as strategies see them: placed in today's space, lower being better.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::frame::Frame;
use super::memo::digest;
use crate::model::likelihood::Sample;
use crate::model::ranks::{ascending, normal_scores};
use crate::model::{Matrix, Vector};
use crate::space::{Point, Space};
use crate::task::Task;
use crate::trial::{Direction, State, Trial};

#[derive(Debug, Clone)]
pub(crate) struct Observations {
    pub task: Task,
    /// 0 in the tuner's own history, 1 in the memory added last, and so on. Lower gets a place first.
    pub remoteness: usize,
    /// Where the points lie, if not in today's space.
    pub(super) frame: Option<Arc<Frame>>,
    /// In the order of their numbers.
    pub(super) trials: Vec<Observation>,
    /// The sum of the trials' digests.
    digest: u128,
}

#[derive(Debug, Clone)]
pub(super) struct Observation {
    number: usize,
    pub point: Point,
    /// `None` while running; infinite if failed, which ranks it worst.
    pub loss: Option<f64>,
}

impl Observation {
    fn digest(&self) -> u128 {
        self.loss.map_or(0, |loss| digest((self.number, &self.point, loss.to_bits())))
    }
}

impl Observations {
    pub fn new(task: Task) -> Self {
        Self { task, remoteness: 0, frame: None, trials: Vec::new(), digest: 0 }
    }

    /// A task of a memory, with its losses at points of the frame's space.
    pub fn in_frame(task: Task, frame: Arc<Frame>, results: Vec<(Point, f64)>) -> Self {
        let mut observations = Self { frame: Some(frame), ..Self::new(task) };
        for (number, (point, loss)) in results.into_iter().enumerate() {
            observations.insert(Observation { number, point, loss: Some(loss) });
        }
        observations
    }

    /// Adds a trial, or replaces the one with its number.
    /// False if its setting has no place in `space`, and so tells the model nothing.
    pub fn record(&mut self, space: &Space, direction: Direction, trial: &Trial) -> bool {
        let Some(point) = space.locate(&trial.params) else { return false };
        let loss = (trial.state != State::Running)
            .then(|| trial.value.map_or(f64::INFINITY, |value| direction.loss(value)));
        self.insert(Observation { number: trial.number, point, loss });
        true
    }

    /// A copy with more trials at its end.
    pub fn with(&self, more: &[(Point, Option<f64>)]) -> Self {
        let (mut copy, next) = (self.clone(), self.trials.last().map_or(0, |last| last.number + 1));
        for (number, (point, loss)) in (next..).zip(more.iter().cloned()) {
            copy.insert(Observation { number, point, loss });
        }
        copy
    }

    fn insert(&mut self, observation: Observation) {
        self.digest = self.digest.wrapping_add(observation.digest());
        match self.trials.binary_search_by_key(&observation.number, |known| known.number) {
            Ok(index) => {
                let replaced = std::mem::replace(&mut self.trials[index], observation);
                self.digest = self.digest.wrapping_sub(replaced.digest());
            }
            Err(index) => self.trials.insert(index, observation),
        }
    }

    pub fn is_framed(&self) -> bool {
        self.frame.is_some()
    }

    /// Stands for the finished trials.
    pub(super) fn digest(&self) -> u128 {
        self.digest
    }

    /// How many of the recorded trials have a place in the space.
    pub fn usable(&self) -> usize {
        self.trials.len()
    }

    pub(super) fn finished(&self) -> Results<'_> {
        let results = self.trials.iter().filter_map(|trial| Some((&trial.point, trial.loss?)));
        let (points, losses) = results.unzip();
        Results { points, losses }
    }

    pub(super) fn running(&self) -> Vec<&Point> {
        self.trials.iter().filter(|trial| trial.loss.is_none()).map(|trial| &trial.point).collect()
    }

    /// Whether some setting beat another.
    pub(super) fn has_ranking(&self) -> bool {
        let mut losses = self.trials.iter().filter_map(|trial| trial.loss);
        losses.next().is_some_and(|first| losses.any(|loss| loss != first))
    }
}

/// Some finished trials of one task, in the order of their numbers.
#[derive(Clone, Default)]
pub(super) struct Results<'a> {
    pub points: Vec<&'a Point>,
    pub losses: Vec<f64>,
}

impl Hash for Results<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.points.hash(state);
        self.losses.iter().for_each(|loss| state.write_u64(loss.to_bits()));
    }
}

impl<'a> Results<'a> {
    pub fn len(&self) -> usize {
        self.losses.len()
    }

    pub fn best(&self) -> Option<&'a Point> {
        self.leaders().next()
    }

    /// The settings that did not fail, best first.
    pub fn leaders(&self) -> impl Iterator<Item = &'a Point> {
        let complete = ascending(&self.losses).into_iter().filter(|&i| self.losses[i].is_finite());
        complete.map(|index| self.points[index])
    }

    pub fn first(mut self, count: usize) -> Self {
        self.points.truncate(count);
        self.losses.truncate(count);
        self
    }

    /// At most `most` of them: the best quarter of that, and the rest evenly spread over the ranks.
    pub fn thinned(self, most: usize) -> Self {
        if self.len() <= most {
            return self;
        }
        let (order, top) = (ascending(&self.losses), most / 4);
        let spread =
            (1..=most - top).map(|step| top + step * (self.len() - top) / (most - top) - 1);
        let mut kept: Vec<usize> = (0..top).chain(spread).map(|rank| order[rank]).collect();
        kept.sort_unstable();
        let (points, losses) = kept.iter().map(|&i| (self.points[i], self.losses[i])).unzip();
        Self { points, losses }
    }

    /// The encoded settings with the normal scores of their losses.
    pub fn scored(&self, space: &Space) -> Sample {
        Sample { points: self.encode(space), values: normal_scores(&self.losses) }
    }

    pub fn encode(&self, space: &Space) -> Matrix {
        space.encode(self.points.iter().copied())
    }

    /// The losses with each failure as the worst finite one, for the baselines that average them.
    pub fn finite_losses(&self) -> Vector {
        let finite = self.losses.iter().copied().filter(|loss| loss.is_finite());
        let worst = finite.reduce(f64::max).unwrap_or(0.0);
        Vector::from_iterator(self.len(), self.losses.iter().map(|loss| loss.min(worst)))
    }
}
