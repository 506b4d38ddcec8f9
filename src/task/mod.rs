//! Tasks, the profiles that describe their data, and how near two of them are.

mod digest;
mod dtw;
mod files;
mod identity;
mod landmarks;
mod mentions;
mod name;
mod neighbour;
mod profile;
mod program;
#[cfg(feature = "files")]
mod read;
pub(crate) mod recheck;
mod response;
mod signals;
mod spectrum;

pub use neighbour::Neighbour;
pub use profile::Profile;

pub(crate) use files::NamedFiles;
#[cfg(feature = "learners")]
pub(crate) use identity::WholeData;
pub(crate) use identity::{Likeness, Protocol};
pub use mentions::digest_of_code;
pub(crate) use mentions::names_a_script;
pub(crate) use name::{family, next_name, original};
pub(crate) use neighbour::BUILTIN;
pub(crate) use program::Program;
pub(crate) use signals::signals;

use crate::space::Params;

/// A study on one data set.
///
/// ```
/// let task = scot::Task::new("wine").with_features([178.0, 13.0]);
/// assert_eq!(task.name(), "wine");
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Task {
    pub(crate) name: String,
    pub(crate) profile: Option<Profile>,
    pub(crate) features: Option<Vec<f64>>,
    pub(crate) fingerprint: Option<String>,
    pub(crate) protocol: Option<Protocol>,
    /// What is set and not tuned, if that is known.
    pub(crate) fixed: Option<Params>,
    /// The metric that is its trials' value, if that has a name.
    pub(crate) objective: Option<String>,
}

impl Task {
    /// A task known only by its name.
    pub fn new(name: impl Into<String>) -> Self {
        let (profile, features, fingerprint, protocol, fixed, objective) = Default::default();
        Self { name: name.into(), profile, features, fingerprint, protocol, fixed, objective }
    }

    /// Describes the task's data, so that the nearest past tasks count most. Where there is no
    /// fingerprint to go by, a known name with the profile of other data is a new version of that task.
    #[must_use]
    pub fn with_profile(mut self, profile: Profile) -> Self {
        self.profile = Some(profile);
        self
    }

    /// Describes the task by meta-features of your own, in the same order for every task.
    #[must_use]
    pub fn with_features(mut self, features: impl IntoIterator<Item = f64>) -> Self {
        self.features = Some(features.into_iter().collect());
        self
    }

    /// Identifies the data's contents: a known name with another fingerprint is a new version.
    #[must_use]
    pub fn with_fingerprint(mut self, fingerprint: impl Into<String>) -> Self {
        self.fingerprint = Some(fingerprint.into());
        self
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The profile of the task's data.
    pub fn profile(&self) -> Option<&Profile> {
        self.profile.as_ref()
    }

    /// The supplied meta-features.
    pub fn features(&self) -> Option<&[f64]> {
        self.features.as_deref()
    }
}
