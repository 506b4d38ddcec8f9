//! Settings in the order of their mean loss over the past tasks.

use crate::error::Result;
use crate::model::Vector;
use crate::space::Point;
use crate::strategy::cache::Cache;
use crate::strategy::search::Search;
use crate::strategy::search::pool::{Pool, nearest_rows};
use crate::strategy::transfer::nearness::{SourceTask, sources};
use crate::strategy::trials::results::Results;
use crate::strategy::{Choice, Method, Snapshot};
use crate::task::Task;
use crate::trial::Origin;

const MOST_TRIALS: usize = 512;

#[derive(Default)]
pub(in crate::strategy) struct GlobalDefault(Cache<Order>);

struct Order {
    sources: Vec<SourceTask>,
    candidates: Vec<Point>,
    scores: Vec<f64>,
}

impl Method for GlobalDefault {
    fn suggest(&mut self, search: &mut Search, snapshot: Snapshot) -> Result<Choice> {
        let order = self.order(search.pool, snapshot)?;
        Ok(if order.sources.is_empty() {
            (search.random(), Origin::Exploration)
        } else {
            (search.best_of(&order.candidates, &order.scores), Origin::WarmStart)
        })
    }

    fn sources(&mut self, pool: &Pool, snapshot: Snapshot) -> Result<Vec<SourceTask>> {
        Ok(self.order(pool, snapshot)?.sources.clone())
    }
}

impl GlobalDefault {
    /// Past tasks rarely share their settings, so each gives the loss at its nearest one.
    fn order(&mut self, pool: &Pool, snapshot: Snapshot) -> Result<&Order> {
        let none = Results::default();
        self.0.get(snapshot.past, &none, || {
            // A target with no description makes every task count the same.
            let sources = sources(&pool.space, &Task::new(""), snapshot.unframed(), &none);
            let candidates = [pool.points.clone(), pool.bests_of(&sources)].concat();
            let encoded = pool.space.encode(&candidates);
            let mut scores = Vector::zeros(candidates.len());
            for source in &sources {
                let results = source.observations.finished().thinned(MOST_TRIALS);
                let nearest = nearest_rows(&results.encode(&pool.space), &encoded);
                scores.axpy(-source.weight, &results.finite_losses().select_rows(&nearest), 1.0);
            }
            Ok(Order { sources, candidates, scores: scores.data.into() })
        })
    }
}
