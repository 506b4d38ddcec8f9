//! Strategies: a snapshot and a seed in, a setting out, with no I/O.

mod baselines;
mod cache;
mod clearance;
#[cfg(feature = "report")]
mod explanation;
mod name;
mod nearness;
mod observations;
mod prior;
mod scot;
mod search;
mod surrogate;
mod warm_start;

use std::sync::Arc;

pub use name::Strategy;

#[cfg(feature = "report")]
pub(crate) use explanation::Explanation;
pub(crate) use observations::Observations;
#[cfg(feature = "learners")]
pub(crate) use warm_start::aggregate;

use baselines::classic::Classic;
use baselines::global_default::GlobalDefault;
use baselines::grid::Grid;
use baselines::{pso, single_task};
use nearness::SourceTask;
use scot::Scot;
use search::{Pool, Search};

use crate::error::{Error, Result};
use crate::space::{Params, Point, Space};
use crate::task::Neighbour;
use crate::trial::Origin;

/// Everything that a suggestion may depend on, beside the seed.
#[derive(Clone, Copy)]
pub(crate) struct Snapshot<'a> {
    pub target: &'a Observations,
    /// The study's other tasks, oldest first. Fits are cached while these stay the same `Arc`s.
    pub past: &'a [Arc<Observations>],
    /// The number that the new trial will have.
    pub number: usize,
}

pub(crate) struct Suggestion {
    pub params: Params,
    pub origin: Origin,
}

/// A strategy's pick, or `None` if no setting is left, and its reason.
type Choice = (Option<Point>, Origin);

/// One strategy at work on one task, with its caches.
pub(crate) struct Suggester {
    strategy: Strategy,
    pool: Pool,
    scot: Scot,
    classic: Classic,
    global_default: GlobalDefault,
    grid: Grid,
}

impl Suggester {
    /// With `candidates`, only those settings are ever suggested.
    pub fn new(
        strategy: Strategy,
        space: &Space,
        seed: u64,
        candidates: Option<&[Params]>,
    ) -> Result<Self> {
        if candidates.is_some_and(<[_]>::is_empty) {
            return Err(Error::argument("there are no candidates; give at least one setting"));
        }
        let check = |all: &[Params]| all.iter().map(|params| space.check_point(params)).collect();
        Ok(Self {
            strategy,
            pool: Pool::new(space, seed, candidates.map(check).transpose()?),
            scot: Scot::default(),
            classic: Classic::default(),
            global_default: GlobalDefault::default(),
            grid: Grid::default(),
        })
    }

    /// A setting that the target has not tried and is not trying, or `None` if none is left.
    pub fn suggest(&mut self, snapshot: Snapshot) -> Result<Option<Suggestion>> {
        let search = &mut Search::new(&self.pool, snapshot.target, snapshot.number);
        let (point, origin) = match self.strategy {
            Strategy::Scot => self.scot.suggest(search, snapshot)?,
            Strategy::ScotClassic => self.classic.suggest(search, snapshot)?,
            Strategy::GlobalDefault => self.global_default.suggest(search, snapshot)?,
            Strategy::CollaborativeDefault => {
                self.classic.collaborative_default(search, snapshot)?
            }
            Strategy::Separate => single_task::separate(search, snapshot.target),
            Strategy::Random => (search.random(), Origin::Exploration),
            Strategy::Grid => (self.grid.suggest(search), Origin::Exploration),
            Strategy::Pso => pso::suggest(search, snapshot.target),
            Strategy::Forest => single_task::forest(search, snapshot.target),
        };
        Ok(point.map(|point| Suggestion { params: self.pool.space.params(&point), origin }))
    }

    /// The past tasks that this strategy draws on, heaviest first. Cheap after `suggest`.
    pub fn neighbours(&mut self, snapshot: Snapshot) -> Result<Vec<Neighbour>> {
        let sources: &[SourceTask] = match self.strategy {
            Strategy::Scot => &self.scot.borrowed_prior(&self.pool, snapshot)?.sources,
            Strategy::GlobalDefault => &self.global_default.order(&self.pool, snapshot)?.sources,
            Strategy::ScotClassic | Strategy::CollaborativeDefault => {
                self.classic.sources(&self.pool, snapshot)?
            }
            _ => &[],
        };
        let name = |source: &SourceTask| source.observations.task.name.clone();
        Ok(sources
            .iter()
            .map(|source| Neighbour { task: name(source), weight: source.weight })
            .collect())
    }
}
