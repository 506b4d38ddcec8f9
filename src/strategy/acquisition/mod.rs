//! What a trial at a setting is worth. Each part gives a logarithm, and the search adds them up.

pub(super) mod improvement;
pub(super) mod optimum;
pub(super) mod warm_start;
