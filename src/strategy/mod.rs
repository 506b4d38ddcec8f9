//! Strategies: a snapshot and a seed in, a setting out, with no I/O.

mod evidence;
mod name;

use std::sync::Arc;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

pub use name::Strategy;

pub(crate) use evidence::Evidence;

use crate::error::Result;
use crate::space::{Params, Point, Space};
use crate::trial::Origin;

/// Everything that a suggestion may depend on, beside the seed.
#[derive(Clone, Copy)]
pub(crate) struct Snapshot<'a> {
    pub target: &'a Evidence,
    /// The study's other tasks, oldest first. Fits are cached while these stay the same `Arc`s.
    pub past: &'a [Arc<Evidence>],
    /// The number that the new trial will have.
    pub number: usize,
}

pub(crate) struct Suggestion {
    pub params: Params,
    pub origin: Origin,
}

/// A past task that a tuner draws on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Neighbour {
    pub(crate) task: String,
    pub(crate) weight: f64,
}

impl Neighbour {
    /// The past task's name.
    pub fn task(&self) -> &str {
        &self.task
    }

    /// Its share of the prior; the weights add up to 1.
    pub fn weight(&self) -> f64 {
        self.weight
    }
}

/// One strategy at work on one task, with its caches.
pub(crate) struct Suggester {
    space: Space,
    seed: u64,
    candidates: Option<Vec<Point>>,
}

impl Suggester {
    /// With `candidates`, only those settings are ever suggested.
    pub fn new(
        _strategy: Strategy,
        space: &Space,
        seed: u64,
        candidates: Option<&[Params]>,
    ) -> Result<Self> {
        let check = |all: &[Params]| all.iter().map(|params| space.check_point(params)).collect();
        Ok(Self { space: space.clone(), seed, candidates: candidates.map(check).transpose()? })
    }

    /// A setting that the target has not tried and is not trying, or `None` if none is left.
    pub fn suggest(&mut self, snapshot: Snapshot) -> Result<Option<Suggestion>> {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        rng.set_stream(snapshot.number as u64);
        let untried = |point: &Point| !snapshot.target.trials.iter().any(|t| t.point == *point);
        let point = match &self.candidates {
            Some(all) => all.iter().find(|point| untried(point)).cloned(),
            None => (0..1000).map(|_| self.space.at_quantiles(|_| rng.random())).find(untried),
        };
        let origin = Origin::Exploration;
        Ok(point.map(|point| Suggestion { params: self.space.params(&point), origin }))
    }

    /// The past tasks that this strategy draws on, heaviest first. Cheap after `suggest`.
    pub fn neighbours(&mut self, _snapshot: Snapshot) -> Result<Vec<Neighbour>> {
        Ok(Vec::new())
    }
}
