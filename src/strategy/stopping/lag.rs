//! How far one curve is behind another, on a scale that all tasks share.

use crate::strategy::trials::progress::Progress;

/// log₂ of how many times as long as the leader a trial took to get where it is after `steps`.
/// It is 0 for a trial that is within the leader's noise of it, or ahead.
pub(super) fn of(trial: &Progress, steps: f64, leader: &Progress) -> f64 {
    let level = trial.level(steps) - leader.noise();
    // A leader that has overfitted is no longer where it once was.
    if level <= leader.level(leader.length) {
        return 0.0;
    }
    let Some(reached) = leader.steps_to(level) else { return 0.0 };
    // Above the leader's very first value, the rest of the way counts at the faster of their paces.
    let excess = (level - leader.start().1).max(0.0);
    let pace = leader.pace(leader.length).max(trial.pace(steps)).max(leader.noise());
    let beyond = if excess > 0.0 { (1.0 + excess / pace).log2() } else { 0.0 };
    ((steps / reached).log2() + beyond).max(0.0)
}
