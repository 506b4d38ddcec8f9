//! Strategies: a snapshot and a seed in, a setting out, with no I/O.

mod acquisition;
mod assessment;
mod baselines;
mod cache;
mod constants;
mod name;
mod scot;
mod search;
mod stopping;
mod surrogate;
mod transfer;
mod trials;

use std::panic::UnwindSafe;
use std::sync::Arc;

pub use name::Strategy;

pub(crate) use acquisition::warm_start::aggregate;
#[cfg(feature = "report")]
pub(crate) use assessment::Importance;
pub(crate) use assessment::{Assessment, Assessor, edges};
pub(crate) use stopping::{Leader, Pacing, Stopper, StoppingRule};
pub(crate) use surrogate::cost::TimeBudget;
pub(crate) use trials::frame::{Frame, Projection};
pub(crate) use trials::observations::{Lens, Observation, Observations};
pub(crate) use trials::progress::Progress;

use baselines::classic::Classic;
use baselines::global_default::GlobalDefault;
use baselines::grid::Grid;
use baselines::{pso, single_task};
use cache::Cache;
use scot::Scot;
use search::Search;
use search::pool::Pool;
use surrogate::cost::{self, Costs};
use transfer::nearness::SourceTask;

use crate::error::{Error, Result};
use crate::goal::Goal;
use crate::model::Vector;
use crate::space::{Params, Point};
use crate::task::Neighbour;
use crate::trial::Origin;

/// Under noise, this share of a budget goes to repeats.
const REPEATED: f64 = 0.3;
/// Past this share of a budget, a new setting could hardly be told from luck any more.
const CLOSING: f64 = 0.92;

/// Everything that a suggestion may depend on, beside the seed.
#[derive(Clone, Copy)]
pub(crate) struct Snapshot<'a> {
    pub target: &'a Observations,
    /// The study's other tasks, oldest first. Fits are cached while these stay the same `Arc`s.
    pub past: &'a [Arc<Observations>],
    /// The number that the new trial will have.
    pub number: usize,
    pub goal: &'a Goal,
    pub time: Option<TimeBudget>,
    /// The number of trials at which the search will end, if that is known.
    pub budget: Option<usize>,
}

impl<'a> Snapshot<'a> {
    /// The past tasks that lie in the target's space. Only the default strategy reads the others.
    fn unframed(self) -> impl DoubleEndedIterator<Item = &'a Arc<Observations>> {
        self.past.iter().filter(|task| task.frame.is_none())
    }
}

/// Why [`Tuner::ask`](crate::Tuner::ask) gave no trial.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Stop {
    /// The task has as many trials as its budget allows.
    Budget,
    /// Every setting has been tried or is being tried.
    Exhausted,
    /// The time budget is spent, or no trial is likely to end within what is left of it.
    Time,
    /// Nothing can be said until a running trial has shown whether the objective has changed. Ask
    /// again once it has its result.
    Checking,
    /// This tuner's first five trials have failed, and it was told to
    /// [give up](crate::TunerBuilder::give_up) then.
    Failing,
    /// More trials are unlikely to pay, and it was told to [end then](crate::TunerBuilder::until_converged).
    Converged,
}

pub(crate) struct Suggestion {
    pub params: Params,
    pub origin: Origin,
}

/// A strategy's pick, or `None` if no setting is left, and its reason.
type Choice = (Option<Point>, Origin);

/// One strategy's rule, with its caches.
trait Method: Send + Sync + UnwindSafe {
    fn suggest(&mut self, search: &mut Search, snapshot: Snapshot) -> Result<Choice>;

    /// The past tasks that it draws on. Cheap after `suggest`.
    fn sources(&mut self, _: &Pool, _: Snapshot) -> Result<Vec<SourceTask>> {
        Ok(Vec::new())
    }
}

/// A rule that looks at the target alone.
impl<F: FnMut(&mut Search) -> Choice + Send + Sync + UnwindSafe> Method for F {
    fn suggest(&mut self, search: &mut Search, _: Snapshot) -> Result<Choice> {
        Ok(self(search))
    }
}

fn method(strategy: Strategy) -> Box<dyn Method> {
    match strategy {
        Strategy::Scot => Box::new(Scot::default()),
        Strategy::ScotClassic => Box::new(Classic::new(true)),
        Strategy::CollaborativeDefault => Box::new(Classic::new(false)),
        Strategy::GlobalDefault => Box::new(GlobalDefault::default()),
        Strategy::Separate => Box::new(single_task::separate),
        Strategy::Forest => Box::new(single_task::forest),
        Strategy::Pso => Box::new(pso::suggest),
        Strategy::Random => Box::new(|search: &mut Search| (search.random(), Origin::Exploration)),
        Strategy::Grid => {
            let mut grid = Grid::default();
            Box::new(move |search: &mut Search| (grid.suggest(search), Origin::Exploration))
        }
    }
}

/// One strategy at work on one task.
pub(crate) struct Suggester {
    method: Box<dyn Method>,
    pool: Pool,
    past_costs: Cache<Option<Vector>>,
    lens: Lens,
    assessor: Option<Assessor>,
}

impl Suggester {
    /// With `candidates`, only those settings are ever suggested.
    pub fn new(
        strategy: Strategy,
        lens: &Lens,
        seed: u64,
        candidates: Option<&[Params]>,
    ) -> Result<Self> {
        if candidates.is_some_and(<[_]>::is_empty) {
            return Err(Error::argument("there are no candidates; give at least one setting"));
        }
        let Lens { space, goal, .. } = lens;
        let check = |all: &[Params]| all.iter().map(|params| space.check_point(params)).collect();
        let pool =
            Pool::new(space, goal.inequalities(space), seed, candidates.map(check).transpose()?);
        if pool.points.is_empty() {
            let message =
                "no setting was found that keeps the constraints on parameters; loosen them";
            return Err(Error::argument(message));
        }
        let (method, lens) = (method(strategy), lens.clone());
        Ok(Self { method, pool, past_costs: Cache::default(), lens, assessor: None })
    }

    pub fn assess<'a>(&'a mut self, snapshot: Snapshot<'a>) -> Result<Assessment<'a>> {
        let Self { assessor, lens, pool, .. } = self;
        let new = || Assessor::new(lens, pool.closed.then(|| pool.points.clone()));
        assessor.get_or_insert_with(new).assess(snapshot)
    }

    /// A setting to run again, if the task is noisy and it is time for one. Repeats come mostly near
    /// the end of a budget, when the leaders are known.
    fn repeat(&mut self, snapshot: Snapshot, is_used_up: bool) -> Result<Option<Point>> {
        let Snapshot { target, goal, time, budget, .. } = snapshot;
        let count = target.trials.len() as f64 + 1.0;
        let shares = [budget.map(|all| count / all as f64), time.map(|own| own.spent / own.total)];
        let done = shares.into_iter().flatten().reduce(f64::max);
        let repeats = target.trials.iter().filter(|own| own.origin == Origin::Repeat).count();
        let allowed = REPEATED * done.map_or(1.0, |done| done.powi(3)) * (count - 4.0);
        let is_due = repeats as f64 + 1.0 <= allowed || repeats > 0 && done > Some(CLOSING);
        if !(goal.is_noisy && (is_due || is_used_up && budget.is_some())) {
            return Ok(None);
        }
        let front = acquisition::improvement::front(target, goal).into_iter().map(|own| &own.point);
        let front: Vec<&Point> = front.filter(|_| goal.count_objectives() > 1).collect();
        let point = self.assess(snapshot)?.settings().worth_repeating(&front).cloned();
        Ok(point.filter(|point| self.pool.space.nearest(point) == *point))
    }

    /// The next setting, or why there is none. Only a repeat has been tried or is being tried.
    pub fn suggest(&mut self, snapshot: Snapshot) -> Result<Result<Suggestion, Stop>> {
        let costs = self.costs(snapshot)?;
        let repeat = self.repeat(snapshot, false)?;
        let Self { method, pool, .. } = self;
        let search = &mut Search::new(pool, snapshot.target, snapshot.number);
        search.costs = costs.as_ref();
        let (point, origin) = match repeat {
            Some(point) if search.affordable(point.clone()).as_ref() == Some(&point) => {
                (Some(point), Origin::Repeat)
            }
            _ => method.suggest(search, snapshot)?,
        };
        let default = point.as_ref().and_then(|point| search.untried_default(point));
        let (point, origin) = default.map_or((point, origin), |own| (Some(own), Origin::User));
        let (point, origin) = match point {
            Some(point) => (search.affordable(point).ok_or(Stop::Time), origin),
            None => (self.repeat(snapshot, true)?.ok_or(Stop::Exhausted), Origin::Repeat),
        };
        Ok(point.map(|point| Suggestion { params: self.pool.space.params(&point), origin }))
    }

    /// Whether some setting is likely to end within the time budget, if there is one.
    pub fn has_time(&mut self, snapshot: Snapshot) -> Result<bool> {
        let costs = self.costs(snapshot)?;
        Ok(costs.is_none_or(|costs| costs.fit_in(&self.pool.encoded).contains(&true)))
    }

    fn costs(&mut self, Snapshot { target, past, time, .. }: Snapshot) -> Result<Option<Costs>> {
        let Some(budget) = time else { return Ok(None) };
        let known = self.past_costs.get(past, (), || cost::past_coefficients(&self.pool, past))?;
        Costs::fit(&self.pool.space, target, known.as_ref(), budget).map(Some)
    }

    /// The past tasks that this strategy draws on, heaviest first. Cheap after `suggest`.
    pub fn neighbours(&mut self, snapshot: Snapshot) -> Result<Vec<Neighbour>> {
        let mut sources = self.method.sources(&self.pool, snapshot)?;
        sources.sort_by_key(|source| source.age);
        let merged = |readings: &[SourceTask]| Neighbour {
            task: readings[0].observations.task.name.clone(),
            weight: readings.iter().map(|reading| reading.weight).sum(),
            agreement: readings.iter().filter_map(|reading| reading.agreement).reduce(f64::max),
        };
        let mut neighbours: Vec<_> = sources.chunk_by(|a, b| a.age == b.age).map(merged).collect();
        neighbours.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        Ok(neighbours)
    }
}
