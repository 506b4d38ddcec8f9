//! Grids of 3, 5, 9, … values a number, each in a shuffled order, so that a run cut short has
//! still covered the space.

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::space::Point;
use crate::strategy::search::Search;
use crate::strategy::search::pool::{Pool, nearest_rows};

/// A grid with more nodes than this is sampled instead of listed.
const MOST_NODES: usize = 2_048;
const FINEST: u32 = 16;

#[derive(Default)]
pub(in crate::strategy) struct Grid {
    /// The nodes of the grids laid so far, coarsest first.
    nodes: Vec<Point>,
    refinements: u32,
}

impl Grid {
    pub fn suggest(&mut self, search: &mut Search) -> Option<Point> {
        loop {
            if let Some(node) = self.nodes.iter().find(|node| search.is_untried(node)) {
                return Some(node.clone());
            }
            if self.refinements == FINEST {
                return search.random();
            }
            self.refinements += 1;
            self.nodes.extend(lay(search.pool, self.refinements));
        }
    }
}

fn lay(pool: &Pool, refinement: u32) -> Vec<Point> {
    let intervals = 1 << refinement;
    let mut rng = pool.rng(u64::MAX - u64::from(refinement));
    let mut nodes: Vec<Point> = pool.space.grid(intervals + 1).take(MOST_NODES + 1).collect();
    if nodes.len() > MOST_NODES {
        nodes.fill_with(|| {
            pool.space.build(|_, _, param| match param.range() {
                Some(range) => range.at(rng.random_range(0..=intervals) as f64 / intervals as f64),
                None => param.quantile(rng.random()),
            })
        });
    }
    nodes.shuffle(&mut rng);
    if pool.closed && !pool.points.is_empty() {
        let nearest = nearest_rows(&pool.encoded, &pool.space.encode(&nodes));
        nodes = nearest.into_iter().map(|index| pool.points[index].clone()).collect();
    }
    nodes
}
