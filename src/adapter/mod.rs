//! What puts scot behind another tuning framework. It serves the Python package, and may change.

mod aims;
mod bounds;
mod define_by_run;
mod messages;
mod ran;
mod slot;
mod watched;

pub use crate::space::sweep::SpaceFile;
pub use crate::task::digest_of_code;
pub use aims::{Aims, parse_seconds};
pub use define_by_run::{Choice, DefineByRun, Elsewhere};
pub use messages::Messages;
pub use ran::Ended;
pub use watched::Watched;

use crate::error::Result;
use crate::trial::Trial;
use crate::tuner::Tuner;

/// For a caller that wants more trials than the space has: those to repeat, the best first.
pub fn stored_best_first(tuner: &Tuner) -> Result<Vec<Trial>> {
    let mut trials = tuner.trials()?;
    trials.retain(|trial| tuner.space().check(&trial.params).is_ok());
    let loss = |trial: &Trial| trial.value.map_or(f64::INFINITY, |x| tuner.direction().loss(x));
    trials.sort_by(|a, b| loss(a).total_cmp(&loss(b)));
    Ok(trials)
}
