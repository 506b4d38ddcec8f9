//! One task's trials as strategies see them: placed in today's space, lower being better.

use std::sync::{Arc, OnceLock};

use super::frame::Frame;
use super::progress::{Progress, losses_with_stopped};
use super::results::Results;
use crate::goal::Goal;
use crate::space::{Point, Space};
use crate::strategy::cache::digest;
use crate::task::Task;
use crate::trial::{Direction, Origin, State, Trial, TrialId};

/// How a tuner reads stored trials.
#[derive(Debug, Clone)]
pub(crate) struct Lens {
    pub space: Space,
    pub direction: Direction,
    pub goal: Goal,
}

#[derive(Clone)]
pub(crate) struct Observations {
    pub task: Task,
    /// 0 in the tuner's own history, 1 in the memory added last, and so on. Lower gets a place first.
    pub remoteness: usize,
    /// Where the points lie, if not in today's space.
    pub(crate) frame: Option<Arc<Frame>>,
    /// In the order of their numbers.
    pub(crate) trials: Vec<Observation>,
    /// The same task by each of the goal's further outputs, with the trials that have it.
    pub(crate) outputs: Vec<Arc<Self>>,
    /// The lowest and the highest id of its trials. Ids rise with time.
    ids: Option<(TrialId, TrialId)>,
    /// The sum of the trials' digests.
    digest: u128,
    /// Stands for `task`.
    description: OnceLock<u128>,
    /// What stands for the finished trials' losses if some were stopped.
    imputed: OnceLock<Option<Vec<f64>>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Observation {
    pub number: usize,
    pub point: Point,
    /// `None` while running, and infinite if failed. A stopped trial has its lowest so far.
    pub loss: Option<f64>,
    pub is_stopped: bool,
    pub origin: Origin,
    pub progress: Option<Arc<Progress>>,
    pub seconds: Option<f64>,
}

impl Observation {
    pub fn new(point: Point, loss: Option<f64>) -> Self {
        let (number, is_stopped, progress, seconds) = Default::default();
        Self { number, point, loss, is_stopped, origin: Origin::Exploration, progress, seconds }
    }

    fn digest(&self) -> u128 {
        let of_result = |loss: f64| (self.number, &self.point, loss.to_bits(), &self.progress);
        self.loss.map_or(0, |loss| digest((of_result(loss), self.is_stopped)))
    }

    pub fn is_complete(&self) -> bool {
        !self.is_stopped && self.loss.is_some_and(f64::is_finite)
    }
}

impl Observations {
    pub fn new(task: Task) -> Self {
        let (remoteness, frame, trials, outputs, ids, digest, description, imputed) =
            Default::default();
        Self { task, remoteness, frame, trials, outputs, ids, digest, description, imputed }
    }

    /// A task of a memory, at points of the frame's space: by the first objective, and by each
    /// further output.
    pub fn in_frame(
        task: Task,
        frame: &Arc<Frame>,
        trials: Vec<Observation>,
        outputs: Vec<Vec<Observation>>,
    ) -> Self {
        let output = |trials| Arc::new(Self::in_frame(task.clone(), frame, trials, Vec::new()));
        let outputs = outputs.into_iter().map(output).collect();
        let mut observations = Self { frame: Some(frame.clone()), outputs, ..Self::new(task) };
        for (number, trial) in trials.into_iter().enumerate() {
            observations.insert(Observation { number, ..trial });
        }
        observations
    }

    /// Adds a trial, or replaces the one with its number.
    /// False if its setting has no place in the space, and so tells the model nothing.
    pub fn record(&mut self, lens: &Lens, trial: &Trial) -> bool {
        let Some(point) = lens.space.locate(&trial.params) else { return false };
        let (number, is_running) = (trial.number, trial.state == State::Running);
        let (low, high) = self.ids.unwrap_or((trial.id, trial.id));
        self.ids = Some((low.min(trial.id), high.max(trial.id)));
        for (index, metric) in lens.goal.further_outputs().enumerate() {
            if index == self.outputs.len() {
                self.outputs.push(Arc::new(Self::new(self.task.clone())));
            }
            let output = Arc::make_mut(&mut self.outputs[index]);
            output.ids = self.ids;
            if let Some(loss) = metric.loss(trial).filter(|_| trial.state != State::Failed) {
                let blank = Observation::new(point.clone(), Some(loss));
                output.insert(Observation { number, ..blank });
            }
        }
        let progress = Progress::of(&trial.curve, lens.direction).filter(|_| !is_running);
        let is_stopped = trial.state == State::Stopped;
        let so_far =
            progress.as_ref().filter(|_| is_stopped).map_or(f64::INFINITY, Progress::lowest);
        let loss = lens.goal.value(trial).map_or(so_far, |value| lens.direction.loss(value));
        let (loss, progress) = ((!is_running).then_some(loss), progress.map(Arc::new));
        let (seconds, origin) = (trial.time_spent(), trial.origin);
        self.insert(Observation { number, point, loss, is_stopped, origin, progress, seconds });
        true
    }

    /// Changes what is known of the task, but not its trials.
    pub fn describe(&mut self, task: &Task, remoteness: usize) {
        if self.task != *task {
            (self.task, self.description) = (task.clone(), OnceLock::new());
        }
        self.remoteness = remoteness;
        self.outputs.iter_mut().for_each(|output| Arc::make_mut(output).describe(task, remoteness));
    }

    /// A copy with more trials at its end.
    pub fn with(&self, more: &[(Point, Option<f64>)]) -> Self {
        let (mut copy, next) = (self.clone(), self.trials.last().map_or(0, |last| last.number + 1));
        for (number, (point, loss)) in (next..).zip(more.iter().cloned()) {
            copy.insert(Observation { number, ..Observation::new(point, loss) });
        }
        copy
    }

    fn insert(&mut self, observation: Observation) {
        let before = self.digest;
        self.digest = self.digest.wrapping_add(observation.digest());
        match self.position(observation.number) {
            Ok(index) => {
                let replaced = std::mem::replace(&mut self.trials[index], observation);
                self.digest = self.digest.wrapping_sub(replaced.digest());
            }
            Err(index) => self.trials.insert(index, observation),
        }
        if self.digest != before {
            self.imputed = OnceLock::new();
        }
    }

    fn position(&self, number: usize) -> Result<usize, usize> {
        self.trials.binary_search_by_key(&number, |known| known.number)
    }

    /// A trial's loss by one of the further outputs.
    pub(crate) fn output_loss(&self, output: usize, trial: &Observation) -> Option<f64> {
        let output = self.outputs.get(output)?;
        output.trials[output.position(trial.number).ok()?].loss
    }

    pub fn is_framed(&self) -> bool {
        self.frame.is_some()
    }

    /// Whether this past task has stood still since the target's first trial.
    pub(crate) fn is_settled_for(&self, target: &Self) -> bool {
        self.remoteness > 0 || self.ids.zip(target.ids).is_none_or(|(own, its)| own.1 < its.0)
    }

    /// Stands for all that is known of the task but its trials.
    pub(crate) fn description(&self) -> u128 {
        *self.description.get_or_init(|| digest(format!("{:?}", self.task)))
    }

    /// Stands for the finished trials.
    pub(crate) fn digest(&self) -> u128 {
        self.digest
    }

    /// How many of the recorded trials have a place in the space.
    pub fn usable(&self) -> usize {
        self.trials.len()
    }

    pub(crate) fn finished(&self) -> Results<'_> {
        let results = self.trials.iter().filter_map(|trial| Some((&trial.point, trial.loss?)));
        let (points, losses) = results.unzip();
        let imputed = self.imputed.get_or_init(|| {
            let finished = || self.trials.iter().filter(|trial| trial.loss.is_some());
            finished().any(|trial| trial.is_stopped).then(|| {
                let run = |trial: &'_ Observation| (trial.loss.unwrap_or(0.0), trial.is_stopped);
                let runs = finished().map(|trial| (run(trial), trial.progress.as_deref()));
                losses_with_stopped(&runs.collect::<Vec<_>>())
            })
        });
        Results { points, losses: imputed.clone().unwrap_or(losses) }
    }

    pub(crate) fn running(&self) -> Vec<&Point> {
        self.trials.iter().filter(|trial| trial.loss.is_none()).map(|trial| &trial.point).collect()
    }

    /// Whether some setting beat another.
    pub(crate) fn has_ranking(&self) -> bool {
        let mut losses = self.trials.iter().filter_map(|trial| trial.loss);
        losses.next().is_some_and(|first| losses.any(|loss| loss != first))
    }

    /// Whether there are several results, and they all tie or failed by every output.
    pub(crate) fn is_flat(&self) -> bool {
        let mut outputs = self.outputs.iter().map(Arc::as_ref).chain([self]);
        self.finished().len() > 1 && !outputs.any(Self::has_ranking)
    }

    /// The setting that the user expects to be good: the first with the space's defaults, or else
    /// a first trial that was given. The first of several given ones, as in an import, is any trial.
    pub(crate) fn default_trial(&self, space: &Space) -> Option<&Point> {
        let is_given =
            |index: usize| self.trials.get(index).is_some_and(|own| own.origin == Origin::User);
        let given = self.trials.first().filter(|_| is_given(0) && !is_given(1));
        let trial = self.trials.iter().find(|trial| space.is_default(&trial.point)).or(given);
        trial.map(|trial| &trial.point)
    }

    /// The length of a full training: the longest among the trials that ran to their end.
    pub(crate) fn full_length(&self) -> Option<f64> {
        self.curves().map(|(_, curve)| curve.length).reduce(f64::max)
    }

    /// The loss and the curve of each complete trial that has one.
    pub(crate) fn curves(&self) -> impl Iterator<Item = (f64, &Progress)> {
        let complete = self.trials.iter().filter(|trial| trial.is_complete());
        complete.filter_map(|trial| trial.loss.zip(trial.progress.as_deref()))
    }
}
