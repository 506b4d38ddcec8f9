//! Tasks, the profiles that describe their data, and how near two of them are.

mod digest;
mod dtw;
mod identity;
mod landmarks;
mod neighbour;
mod profile;
mod response;
mod signals;
mod spectrum;

#[cfg(feature = "files")]
use std::path::Path;

pub use neighbour::Neighbour;
pub use profile::Profile;

#[cfg(feature = "learners")]
pub(crate) use identity::WholeData;
pub(crate) use identity::{Likeness, Protocol, family, free_name};
pub(crate) use signals::signals;

#[cfg(feature = "files")]
use crate::{
    Result,
    data::{Dataset, ReadOptions, Reading},
};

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

    /// A task with the profile and the fingerprint of a data file, and how the file was read.
    ///
    /// Unlike [`Dataset::read`], this takes any target: with a continuous one, the profile has
    /// no classes.
    ///
    /// ```
    /// use scot::{Task, data::ReadOptions};
    ///
    /// let options = ReadOptions::new().target("alcohol");
    /// let (task, _) = Task::read("wine", "examples/data/winequality-red.csv", &options)?;
    /// assert_eq!(task.profile().map(|profile| profile.classes()), Some(0));
    /// # Ok::<(), scot::Error>(())
    /// ```
    #[cfg(feature = "files")]
    pub fn read(
        name: impl Into<String>,
        path: impl AsRef<Path>,
        options: &ReadOptions,
    ) -> Result<(Self, Reading)> {
        let data = Dataset::read_any_target(path.as_ref(), options)?;
        let profile = Profile::of(&data).map_err(|error| error.at(path.as_ref().display()))?;
        let task = Self::new(name).with_profile(profile).with_fingerprint(data.fingerprint());
        Ok((task, Reading::clone(&data.reading)))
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
