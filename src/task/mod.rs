//! Tasks, the profiles that describe their data, and how near two of them are.

mod digest;
mod dtw;
mod identity;
mod landmarks;
mod neighbour;
mod profile;
#[cfg(feature = "files")]
mod read;
mod response;
mod signals;
mod spectrum;

pub use neighbour::Neighbour;
pub use profile::Profile;

#[cfg(feature = "learners")]
pub(crate) use identity::WholeData;
pub(crate) use identity::{Likeness, Protocol, family, free_name};
pub(crate) use neighbour::BUILTIN;
pub(crate) use signals::signals;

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
}

impl Task {
    /// A task known only by its name.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), profile: None, features: None, fingerprint: None, protocol: None }
    }

    /// Describes the task's data, so that the nearest past tasks count most. Where there is no
    /// fingerprint to go by, a known name with the profile of other data is a new task.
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

    /// Identifies the data's contents: a known name with another fingerprint is a new task.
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
