//! The strategies by name.

use std::fmt;
use std::str::FromStr;

use strum::{IntoStaticStr, VariantArray};

use crate::error::{Error, by_name};

/// How a tuner picks its next trial.
///
/// ```
/// assert_eq!("scot-classic".parse::<scot::Strategy>()?, scot::Strategy::ScotClassic);
/// # Ok::<(), scot::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Strategy {
    /// A RankSVM per past task as the prior of a Gaussian process, and expected improvement.
    #[default]
    Scot,
    /// One RankSVM and one Gaussian process over all tasks (Bardenet et al., 2013).
    ScotClassic,
    /// Settings in the order of their mean loss on past tasks.
    GlobalDefault,
    /// Settings in the order that the classic joint model predicts, with no feedback.
    CollaborativeDefault,
    /// A Gaussian process with expected improvement on this task alone.
    Separate,
    /// Uniform random search.
    Random,
    /// A grid that gets finer as the trials go on.
    Grid,
    /// Particle swarm optimisation.
    Pso,
    /// Expected improvement under a random forest.
    Forest,
}

impl Strategy {
    /// Every strategy, the default first.
    pub const ALL: &'static [Self] = Self::VARIANTS;

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Strategy {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        by_name("strategy", Self::ALL, Self::name, name, name)
    }
}
