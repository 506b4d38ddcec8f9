//! Setting a tuner up.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::claims::Claims;
use super::engine::Engine;
use super::version::{Code, Description};
use super::{Job, Tuner};
use crate::error::{Error, Result};
use crate::goal::{Constraint, Goal, Objective};
use crate::history::History;
use crate::memory::{Borrowed, Past, Sources};
use crate::space::{Params, Space};
use crate::strategy::{Lens, Pacing, Strategy};
use crate::task::Task;
use crate::trial::Direction;

const CONVERGING_CAP: usize = 200;

/// The options of a [`Tuner`]; see [`Tuner::builder`].
#[derive(Debug, Clone)]
#[must_use]
pub struct TunerBuilder {
    pub(crate) study: String,
    pub(crate) lens: Lens,
    pub(crate) history: Option<History>,
    pub(super) sources: Sources,
    pub(super) seed: u64,
    pub(super) strategy: Strategy,
    pub(super) candidates: Option<Vec<Params>>,
    pub(super) budget: Option<usize>,
    pub(crate) time_budget: Option<Duration>,
    pub(super) stop_early: bool,
    pub(crate) until_converged: bool,
    pub(super) pacing: Pacing,
    pub(super) detached: bool,
    pub(super) expiry: Option<Duration>,
    code: Code,
    gives_up: bool,
    pub(crate) has_folders: bool,
}

impl Tuner {
    /// Starts to set up a tuner for a study: one model and metric, on any number of tasks.
    pub fn builder(study: impl Into<String>, space: Space, direction: Direction) -> TunerBuilder {
        TunerBuilder {
            study: study.into(),
            lens: Lens { space, direction, goal: Goal::default() },
            history: None,
            sources: Sources::default(),
            seed: 0,
            strategy: Strategy::default(),
            candidates: None,
            budget: None,
            time_budget: None,
            stop_early: false,
            until_converged: false,
            pacing: Pacing::default(),
            detached: false,
            expiry: None,
            code: Code::default(),
            gives_up: false,
            has_folders: false,
        }
    }
}

impl TunerBuilder {
    /// Where trials are stored and past tasks are found. The default is a new history in memory.
    pub fn history(mut self, history: &History) -> Self {
        self.history = Some(history.clone());
        self
    }

    /// The same seed and history give the same suggestions within one release. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// How settings are chosen. The default is [`Strategy::Scot`].
    pub fn strategy(mut self, strategy: Strategy) -> Self {
        self.strategy = strategy;
        self
    }

    /// Suggests only these settings.
    pub fn candidates(mut self, candidates: Vec<Params>) -> Self {
        self.candidates = Some(candidates);
        self
    }

    /// The task's total number of trials, counting earlier runs and other workers.
    pub fn budget(mut self, trials: usize) -> Self {
        self.budget = Some(trials);
        self
    }

    /// The task's total training time, counting earlier runs and other workers. Cheap settings
    /// then come first, and no trial starts that is unlikely to end in time. A trial takes the
    /// [seconds](crate::Measurement::with_seconds) that it reports, or else those since its ask.
    pub fn time_budget(mut self, time: Duration) -> Self {
        self.time_budget = Some(time);
        self
    }

    /// Takes the results to be noisy: good settings are run again where that can change the answer,
    /// and the [best](Tuner::best) is the one with the best estimate. Repeats count in the budget.
    pub fn noisy(mut self, noisy: bool) -> Self {
        self.lens.goal.is_noisy = noisy;
        self
    }

    /// Ends the search with [`Stop::Converged`](crate::Stop::Converged) once more trials are unlikely
    /// to pay. The budget is then a cap, and 200 unless one is given.
    pub fn until_converged(mut self, until_converged: bool) -> Self {
        self.until_converged = until_converged;
        self
    }

    /// Lets [`Tuner::step`] stop trials that are unlikely to be the best.
    pub fn stop_early(mut self, stop_early: bool) -> Self {
        self.stop_early = stop_early;
        self
    }

    /// The number of steps of a full training. The default is that of the longest trial that ran
    /// to its end.
    pub fn steps(mut self, steps: u64) -> Self {
        self.pacing.full = Some(steps);
        self
    }

    /// A warm-up: no trial is stopped within its first so many steps.
    pub fn min_steps(mut self, steps: u64) -> Self {
        self.pacing.warm_up = steps;
        self
    }

    /// Up to four named metrics to optimise, in place of the trials' plain value. The first has
    /// the study's direction, and gives each trial its value.
    pub fn objectives(mut self, objectives: impl IntoIterator<Item = Objective>) -> Self {
        self.lens.goal.objectives = objectives.into_iter().collect();
        self
    }

    /// Bounds on named metrics, or linear inequalities of parameters. Only a trial that keeps them all can be the best.
    pub fn constraints(mut self, constraints: impl IntoIterator<Item = Constraint>) -> Self {
        self.lens.goal.constraints = constraints.into_iter().collect();
        self
    }

    /// Lets trials outlive the tuner and its process, to be told by id from anywhere.
    /// Otherwise a trial that is still running then is handed out again.
    pub fn detached(mut self, detached: bool) -> Self {
        self.detached = detached;
        self
    }

    /// Has a trial handed out again if it has no result this long after this tuner gave it out.
    /// That counts as one of its three attempts. A late result is still taken, if it is the first.
    pub fn expiry(mut self, expiry: Duration) -> Self {
        self.expiry = Some(expiry);
        self
    }

    /// The command line that runs the trials. If it or a file that it names is new to the task, the
    /// stored best is run again, and another result starts a new version. Only digests are stored.
    pub fn command(mut self, command: impl Into<String>) -> Self {
        self.code.command = Some(command.into());
        self
    }

    /// More files that decide the results, watched as those of a [`command`](Self::command) are.
    pub fn files(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.code.files.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Stands for code that scot cannot see, such as a commit or another framework's experiment. An
    /// id that is new to the task is checked as a new [`command`](Self::command) is.
    pub fn experiment(mut self, id: impl Into<String>) -> Self {
        self.code.experiment = Some(id.into());
        self
    }

    /// Ends the search with [`Stop::Failing`](crate::Stop::Failing) if this tuner's first five trials
    /// fail, since the objective itself is then likely to be broken.
    pub fn give_up(mut self, give_up: bool) -> Self {
        self.gives_up = give_up;
        self
    }

    /// Makes the tuner of one task, which goes on from that task's stored trials.
    pub fn build(self, task: Task) -> Result<Tuner> {
        self.build_all([task])?.pop().ok_or_else(|| Error::argument("there is no task to tune"))
    }

    /// Makes one tuner for each task, all on one history, so that each sees the others' newest
    /// results. Ask them in turn.
    pub fn build_all(mut self, tasks: impl IntoIterator<Item = Task>) -> Result<Vec<Tuner>> {
        self.check()?;
        self.lens = self.settled_lens()?;
        let tasks: Vec<Task> = tasks.into_iter().collect();
        let suggesters = tasks.iter().map(|_| self.suggester()).collect::<Result<Vec<_>>>()?;
        let borrowed = self.sources.lend_all(self.search(), &tasks)?;
        let jobs = self.register(&tasks, &borrowed)?.into_iter().zip(suggesters).zip(borrowed);
        let mut shared = None;
        let tuners = jobs.map(|(((mut job, mut warnings), suggester), borrowed)| {
            job.sources = borrowed.sources;
            warnings.extend(borrowed.warnings);
            let except = (tasks.len() == 1).then_some(job.first.id);
            let past =
                shared.get_or_insert_with(|| Arc::new(Mutex::new(Past::new(job.study_id, except))));
            let engine = Mutex::new(Engine::new(suggester, &job, borrowed.tasks, past.clone()));
            Tuner {
                job,
                engine,
                claims: Claims::default(),
                stop: None,
                memories: borrowed.memories,
                hint: borrowed.hint,
                warnings,
            }
        });
        Ok(tuners.collect())
    }

    pub(super) fn settled_lens(&self) -> Result<Lens> {
        let mut lens = self.lens.clone();
        lens.goal.settle(&lens.space).map(|()| lens)
    }

    /// The task with all that is known to decide its results.
    fn describe_task(&self, task: &Task) -> Task {
        let mut fixed = self
            .sources
            .fixed
            .iter()
            .filter(|(name, _)| self.lens.space.get(name).is_none())
            .peekable();
        let is_said = fixed.peek().is_some() || !self.detached;
        Task {
            fixed: is_said.then(|| fixed.map(|(name, value)| (name, value.clone())).collect()),
            objective: self.lens.goal.objectives.first().map(|first| first.name().to_owned()),
            ..task.clone()
        }
    }

    /// Refuses options that make no sense, before the history is touched.
    pub(crate) fn check(&self) -> Result<()> {
        if self.pacing.full == Some(0) || self.time_budget.is_some_and(|time| time.is_zero()) {
            return Err(Error::argument("the steps and the time budget must be above 0"));
        }
        self.lens.goal.check(self.lens.direction)
    }

    /// Enters the study, its space and the tasks in the history, all or none. Each job comes
    /// with its warnings.
    fn register(&self, tasks: &[Task], borrowed: &[Borrowed]) -> Result<Vec<(Job, Vec<String>)>> {
        let history = self.history.clone().unwrap_or_else(History::in_memory);
        // This reads files, which no other worker should wait for.
        let describe = |task| {
            Arc::new(Description::new(
                self.describe_task(task),
                &self.code,
                &self.lens,
                self.detached,
            ))
        };
        let descriptions: Vec<_> = tasks.iter().map(describe).collect();
        history.write(|store| {
            let (mut near_miss, mut about_place) =
                (store.near_miss(&self.study)?, history.warning());
            let study = store.enter_study(&self.study, self.lens.direction)?;
            let (study_id, mut about_goal) = (study.id, self.about_goal());
            store.set_study_goal(study_id, &self.lens.goal)?;
            store.set_study_space(study_id, &self.lens.space, false)?;
            let jobs = descriptions.iter().zip(borrowed).map(|(description, borrowed)| {
                let (mut first, description) =
                    (description.enter(store, study_id)?, description.clone());
                store.set_sources(first.id, &borrowed.sources)?;
                let job = Job {
                    history: history.clone(),
                    study_id,
                    notes: Mutex::new(Vec::from_iter(first.note.take())),
                    description,
                    first,
                    lens: self.lens.clone(),
                    sources: Sources::default(),
                    budget: self.budget.or(self.until_converged.then_some(CONVERGING_CAP)),
                    until_converged: self.until_converged,
                    time_budget: self.time_budget,
                    stop_early: self.stop_early,
                    pacing: self.pacing,
                    detached: self.detached,
                    expiry: self.expiry,
                    gives_up: self.gives_up,
                    folders: self.has_folders.then(|| self.study.clone()),
                    may_reuse_best: self.strategy == Strategy::Scot && self.candidates.is_none(),
                    tally: Mutex::default(),
                };
                let mut warnings =
                    Vec::from_iter(near_miss.take().into_iter().chain(about_place.take()));
                warnings.append(&mut about_goal);
                warnings.extend(job.take_stock(store)?);
                Ok((job, warnings))
            });
            jobs.collect()
        })
    }
}
