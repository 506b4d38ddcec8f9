//! From the past tasks to a prior: which of them count, a RankSVM for each, and their weights.

mod group;
pub(super) mod nearness;
pub(super) mod prior;
pub(super) mod ranker;
