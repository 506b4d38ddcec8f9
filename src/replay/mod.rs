//! Replay of strategies on tables of known results.
