//! The steps of running trials, and the verdict on each.

use std::collections::HashMap;

use super::view::TargetView;
use super::{Job, Tuner};
use crate::curve::Curve;
use crate::error::{ErrorKind, Result};
use crate::history::{Applied, Change, Deed, History, Store, Stored};
use crate::measurement::Measurement;
use crate::space::Point;
use crate::strategy::{Leader, Lens, Progress, StoppingRule};
use crate::task::Task;
use crate::trial::{Direction, Origin, State, Trial, TrialId};

/// A copy of the curves of one task's running trials.
pub(super) struct RunningCurves {
    task: i64,
    seen: i64,
    by_trial: HashMap<TrialId, Progress>,
}

impl RunningCurves {
    pub fn new(task: i64) -> Self {
        Self { task, seen: 0, by_trial: HashMap::new() }
    }

    pub fn remove(&mut self, id: TrialId) {
        self.by_trial.remove(&id);
    }

    fn sync(&mut self, store: &Store, direction: Direction) -> Stored<()> {
        let mut stale = Vec::new();
        for (revision, id, step, value) in store.changed_steps(self.task, self.seen)? {
            let loss = value.map_or(f64::NAN, |value| direction.loss(value));
            // A step that repeats or goes back means reading its curve again.
            if !self.by_trial.get_mut(&id).is_some_and(|known| known.extend(step, loss)) {
                stale.push(id);
            }
            self.seen = revision;
        }
        stale.sort_unstable();
        stale.dedup();
        for id in stale {
            self.by_trial
                .extend(Progress::of(&store.steps(id)?, direction).map(|whole| (id, whole)));
        }
        Ok(())
    }

    /// Whether a trial should be stopped after the steps that it has stored.
    pub fn verdict(
        &mut self,
        store: &Store,
        direction: Direction,
        id: TrialId,
        (rule, front): (&StoppingRule, &[Leader]),
    ) -> Stored<bool> {
        self.sync(store, direction)?;
        let others =
            self.by_trial.iter().filter(|(other, _)| **other != id).map(|(_, curve)| curve);
        Ok(self.by_trial.get(&id).is_some_and(|trial| rule.stops(trial, front, others)))
    }
}

impl Job {
    /// A trial's setting, if it may be stopped. The user's own is the baseline, and a setting is
    /// repeated for the sake of its result.
    pub(super) fn stoppable(&self, trial: &Trial) -> Option<Point> {
        let is_spared = matches!(trial.origin, Origin::User | Origin::Rerun | Origin::Repeat);
        (self.stop_early && !is_spared).then(|| self.lens.space.locate(&trial.params))?
    }
}

impl Tuner {
    /// Stores the first objective's value after a step of a running trial, such as an epoch.
    /// With [`stop_early`](super::TunerBuilder::stop_early), true means that the trial is unlikely
    /// to be the best: it has been ended as stopped, and takes no result.
    ///
    /// ```
    /// use scot::{Direction, Param, Space, State, Task, Tuner};
    /// let space = Space::new([("rate", Param::float(1e-3, 1.0).log())])?;
    /// let builder = Tuner::builder("net", space, Direction::Minimize).stop_early(true).budget(12);
    /// let mut tuner = builder.build(Task::new("digits"))?;
    /// 'trials: while let Some(trial) = tuner.ask()? {
    ///     let floor = (trial.params().float("rate")? / 0.02).ln().powi(2);
    ///     let mut loss = f64::NAN;
    ///     for epoch in 1..=30 {
    ///         loss = floor + 1.0 / epoch as f64;
    ///         if tuner.step(trial.id(), epoch, loss)? {
    ///             continue 'trials;
    ///         }
    ///     }
    ///     tuner.tell(trial.id(), loss)?;
    /// }
    /// assert!(tuner.trials()?.iter().any(|trial| trial.state() == State::Stopped));
    /// # Ok::<(), scot::Error>(())
    /// ```
    pub fn step(&self, id: TrialId, step: u64, value: f64) -> Result<bool> {
        if !self.observe(id, step, value)? {
            return Ok(false);
        }
        match self.make(id, Deed::Finish(Measurement::stopped(), Curve::default())) {
            // It has ended already.
            Err(error) if error.kind() == ErrorKind::Conflict => Ok(true),
            stopped => stopped.map(|_| self.claims.remove(id)).map(|()| true),
        }
    }

    /// As [`step`](Self::step), but the trial goes on running whatever the answer. To stop it,
    /// [report](Self::report) [`Measurement::stopped`].
    pub fn observe(&self, id: TrialId, step: u64, value: f64) -> Result<bool> {
        let (job, version, mut engine) = (&self.job, self.job.version(), self.engine());
        let change = self.change(id, Deed::step(step, value));
        let verdict = self.submit(&change, |store, Applied { trial, task, is_late }| {
            if store.is_repeat {
                engine.forget();
            }
            // Until a check has ended, there is no curve that it may be compared with.
            let is_comparable = task == version.id && version.check.is_none() && !is_late;
            match trial.state {
                State::Running if is_comparable => engine.verdict(store, job, &trial),
                state => Ok(state != State::Running),
            }
        });
        if !matches!(verdict, Ok(Some(_))) {
            engine.forget();
        }
        Ok(verdict?.unwrap_or(false))
    }
}

impl History {
    /// As [`Tuner::step`], for a [detached](super::TunerBuilder::detached) trial. Its tuner has
    /// left the rule for stopping it in the history.
    pub fn step(&self, id: TrialId, step: u64, value: f64) -> Result<bool> {
        let change = Change::new(id, Deed::step(step, value));
        let verdict = self.submit(&change, None, |store, Applied { trial, task, .. }| {
            if trial.state == State::Stopped {
                return Ok(true);
            }
            let (Some(rule), Some(space)) = (store.stopping(id)?, store.task_space(task)?) else {
                return Ok(false);
            };
            let lens = Lens { space, direction: store.direction(task)?, goal: store.goal(task)? };
            let mut target = TargetView::new(task, Task::new(""));
            target.sync(store, &lens, None)?;
            let front = Leader::all(&target.observations, &lens.goal);
            let is_hopeless = target.curves.verdict(store, lens.direction, id, (&rule, &front))?;
            let stop = || store.finish(id, Measurement::stopped(), change.at);
            Ok(is_hopeless.then(stop).transpose()?.is_some())
        });
        Ok(verdict?.unwrap_or(false))
    }
}
