//! Tasks and profiles from data files.

use std::path::Path;

use super::{Profile, Task};
use crate::Result;
use crate::data::{Cells, Columns, Dataset, Kind, ReadOptions, Reading};

impl Task {
    /// A task with the profile and the fingerprint of a data file, and how the file was read.
    ///
    /// Unlike [`Profile::read`], this takes any target. If that is neither classes nor a quantity,
    /// the profile is of the other columns alone, and a warning says so.
    ///
    /// ```
    /// use scot::{Task, data::ReadOptions};
    ///
    /// let options = ReadOptions::new().target("alcohol");
    /// let (task, _) = Task::read("wine", "examples/data/winequality-red.csv", &options)?;
    /// assert_eq!(task.profile().map(|profile| profile.classes()), Some(0));
    /// # Ok::<(), scot::Error>(())
    /// ```
    pub fn read(
        name: impl Into<String>,
        path: impl AsRef<Path>,
        options: &ReadOptions,
    ) -> Result<(Self, Reading)> {
        let file = Dataset::read_any_target(path.as_ref(), options)?;
        let (fingerprint, mut reading) = (file.data.fingerprint(), file.data.reading().clone());
        let profile = match &file.response {
            Ok(target) => Profile::of_file(file.data, target),
            Err(fault) => {
                reading.warnings.push(format!("{fault}; the profile does without it"));
                Profile::of(&file.data)
            }
        };
        let profile = profile.map_err(|error| error.at(path.as_ref().display()))?;
        Ok((Self::new(name).with_profile(profile).with_fingerprint(fingerprint), reading))
    }
}

impl Profile {
    /// The profile of a data file whose target is classes or a quantity, and how it was read.
    ///
    /// ```
    /// use scot::{Kind, Profile, data::ReadOptions};
    ///
    /// let options = ReadOptions::new().kind(Kind::Regression);
    /// let (wine, reading) = Profile::read("examples/data/winequality-red.csv", &options)?;
    /// assert_eq!((reading.target(), wine.kind()), ("quality", Some(Kind::Regression)));
    /// # Ok::<(), scot::Error>(())
    /// ```
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<(Self, Reading)> {
        let file = Dataset::read_any_target(path.as_ref(), options)?;
        let reading = file.data.reading().clone();
        let profile = file.response.and_then(|target| Self::of_file(file.data, &target));
        Ok((profile.map_err(|error| error.at(path.as_ref().display()))?, reading))
    }

    fn of_file(data: Dataset, target: &Cells) -> Result<Self> {
        let kind = match target {
            Cells::Numeric(_) => Kind::Regression,
            Cells::Nominal { .. } => Kind::Classification,
        };
        let cells = data.columns.into_iter().map(|column| column.cells).collect();
        Self::of_labelled(&Columns { cells }, &Columns { cells: vec![target.clone()] }, Some(kind))
    }
}
