//! Settings in the order of their mean loss over the past tasks.

use crate::error::Result;
use crate::model::Vector;
use crate::space::Point;
use crate::strategy::cache::Cache;
use crate::strategy::evidence::Results;
use crate::strategy::nearness::{Lender, lenders};
use crate::strategy::search::{Pool, Search, nearest_rows};
use crate::strategy::{Choice, Snapshot};
use crate::task::Task;
use crate::trial::Origin;

const MOST_TRIALS: usize = 512;

#[derive(Default)]
pub(in crate::strategy) struct GlobalDefault(Cache<Order>);

pub(in crate::strategy) struct Order {
    pub lenders: Vec<Lender>,
    candidates: Vec<Point>,
    scores: Vec<f64>,
}

impl GlobalDefault {
    pub fn suggest(&mut self, search: &mut Search, snapshot: Snapshot) -> Result<Choice> {
        let order = self.order(search.pool, snapshot)?;
        Ok(if order.lenders.is_empty() {
            (search.random(), Origin::Exploration)
        } else {
            (search.best_of(&order.candidates, &order.scores), Origin::WarmStart)
        })
    }

    /// Past tasks rarely share their settings, so each gives the loss at its nearest one.
    pub fn order(&mut self, pool: &Pool, snapshot: Snapshot) -> Result<&Order> {
        let none = Results::default();
        self.0.get(snapshot.past, &none, || {
            // A target with no description makes every task count the same.
            let lenders = lenders(&pool.space, &Task::new(""), snapshot.past, &none);
            let candidates = pool.with_bests_of(&lenders);
            let encoded = pool.space.encode(&candidates);
            let mut scores = Vector::zeros(candidates.len());
            for lender in &lenders {
                let results = lender.evidence.finished().thinned(MOST_TRIALS);
                let nearest = nearest_rows(&results.encode(&pool.space), &encoded);
                scores.axpy(-lender.weight, &results.finite_losses().select_rows(&nearest), 1.0);
            }
            Ok(Order { lenders, candidates, scores: scores.data.into() })
        })
    }
}
