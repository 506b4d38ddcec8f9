//! Whether two tasks are the same one, and which tasks one may learn from.

use serde::{Deserialize, Serialize};

use super::{Profile, Task};

/// How scot itself scores the trials of a task of a built-in learner.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Protocol {
    pub learner: String,
    pub metric: String,
    pub folds: usize,
    /// Decides which rows share a fold.
    pub seed: u64,
    /// The fingerprint of the rows that tuning sees.
    pub rows: String,
    /// If some rows are held out: all of them, before the split.
    pub split_from: Option<WholeData>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct WholeData {
    pub fingerprint: String,
    pub profile: Profile,
}

/// What two tasks' descriptions say about whether their scores can be compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Likeness {
    Same,
    Different,
    Unknown,
}

impl Task {
    /// Fingerprints decide where both tasks have one, and otherwise profiles do.
    pub(crate) fn likeness(&self, other: &Self) -> Likeness {
        if let (Some(own), Some(other)) = (&self.protocol, &other.protocol)
            && (own.folds, own.seed) != (other.folds, other.seed)
        {
            return Likeness::Different;
        }
        let fingerprints = self.fingerprint.as_ref().zip(other.fingerprint.as_ref());
        let by_profile = || Some(self.profile()?.same_data(other.profile()?));
        match fingerprints.map(|(own, other)| own == other).or_else(by_profile) {
            Some(true) => Likeness::Same,
            Some(false) => Likeness::Different,
            None => Likeness::Unknown,
        }
    }

    /// Which of the stored tasks this one goes on from: the first of `name`, `name@2` and so on
    /// that has its data, or else `name` itself if nothing contradicts that.
    pub(crate) fn find_among<'a, T>(
        &self,
        stored: &'a [T],
        task: impl Fn(&T) -> &Self,
    ) -> Option<&'a T> {
        let is_named = |other: &Self| other.name == self.name;
        let has_data = |other: &Self| {
            (is_named(other) || unnumbered(&other.name) == Some(&self.name))
                && self.likeness(other) == Likeness::Same
        };
        let first = |test: &dyn Fn(&Self) -> bool| stored.iter().find(|other| test(task(other)));
        first(&|other| has_data(other) && other.fingerprint == self.fingerprint)
            .or_else(|| first(&has_data))
            .or_else(|| {
                first(&|other| is_named(other) && self.likeness(other) == Likeness::Unknown)
            })
    }

    /// Whether a task of another history is to be taken for this one.
    pub(crate) fn is_copied_by(&self, other: &Self) -> bool {
        self.name == other.name
            && match self.likeness(other) {
                Likeness::Same => true,
                Likeness::Different => false,
                Likeness::Unknown => {
                    self.features().zip(other.features()).is_none_or(|(a, b)| a == b)
                }
            }
    }

    /// False if `past` may have seen rows that this task holds out. Another version of this task
    /// may have, since data that has changed usually keeps most of its rows.
    pub(crate) fn may_learn_from(&self, past: &Self) -> bool {
        let Some(Protocol { rows, split_from: Some(whole), .. }) = &self.protocol else {
            return true;
        };
        // A task's fingerprint is that of its rows, perhaps followed by the number of folds.
        let has_rows = |rows: &str| past.fingerprint.as_ref().is_some_and(|f| f.starts_with(rows));
        let is_whole = |fingerprint: bool, profile: Option<&Profile>| {
            fingerprint || profile.is_some_and(|profile| profile.same_data(&whole.profile))
        };
        let is_other_split = (past.protocol.as_ref().and_then(|past| past.split_from.as_ref()))
            .is_some_and(|its| is_whole(its.fingerprint == whole.fingerprint, Some(&its.profile)));
        has_rows(rows)
            || !(is_whole(has_rows(&whole.fingerprint), past.profile())
                || is_other_split
                || family(&past.name) == family(&self.name))
    }
}

/// `acme` for `acme@2`.
fn unnumbered(name: &str) -> Option<&str> {
    let (stem, number) = name.rsplit_once('@')?;
    let is_number = !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit());
    (is_number && !stem.is_empty()).then_some(stem)
}

/// The name that all versions of a task share.
pub(crate) fn family(name: &str) -> &str {
    std::iter::successors(Some(name), |name| unnumbered(name)).last().unwrap_or(name)
}

/// The first of `name`, `name@2` and so on that is not taken.
pub(crate) fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let (mut free, mut version) = (name.to_owned(), 1);
    while is_taken(&free) {
        version += 1;
        free = format!("{name}@{version}");
    }
    free
}
