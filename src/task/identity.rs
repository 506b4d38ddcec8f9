//! Whether two tasks are the same one, and which tasks one may learn from.

use serde::{Deserialize, Serialize};

use super::{Profile, Task, family, original};
use crate::space::Params;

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
    /// Any known change makes tasks different. Only their data can show that they are the same.
    pub(crate) fn likeness(&self, other: &Self) -> Likeness {
        if self.other_change_from(other).is_some() {
            Likeness::Different
        } else {
            self.data_likeness(other)
        }
    }

    /// What is known to differ from a stored task that this one cannot go on from.
    pub(crate) fn change_from(&self, stored: &Self) -> String {
        let data = (self.data_likeness(stored) == Likeness::Different).then_some("its data has");
        // With no record of the objective's name, the trials have shown it.
        let what = self.other_change_from(stored).or(data).unwrap_or("its objective has");
        format!("{what} changed")
    }

    fn other_change_from(&self, other: &Self) -> Option<&'static str> {
        fn differ<T>(a: &Option<T>, b: &Option<T>, same: impl Fn(&T, &T) -> bool) -> bool {
            a.as_ref().zip(b.as_ref()).is_some_and(|(a, b)| !same(a, b))
        }
        let same_values = |a: &Params, b: &Params| {
            a.iter().len() == b.iter().len()
                && a.iter().all(|(name, value)| b.get(name).is_some_and(|own| own.matches(value)))
        };
        let changes = [
            (
                differ(&self.protocol, &other.protocol, |a, b| {
                    (a.folds, a.seed) == (b.folds, b.seed)
                }),
                "its folds have",
            ),
            (differ(&self.fixed, &other.fixed, same_values), "its fixed values have"),
            (differ(&self.objective, &other.objective, String::eq), "its objective has"),
        ];
        changes.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }

    pub(crate) fn has_data(&self) -> bool {
        self.fingerprint.is_some() || self.profile.is_some()
    }

    /// Fingerprints decide where both tasks have one, and otherwise profiles do.
    fn data_likeness(&self, other: &Self) -> Likeness {
        let fingerprints = self.fingerprint.as_ref().zip(other.fingerprint.as_ref());
        let by_profile = || Some(self.profile()?.same_data(other.profile()?));
        match fingerprints.map(|(own, other)| own == other).or_else(by_profile) {
            Some(true) => Likeness::Same,
            Some(false) => Likeness::Different,
            None => Likeness::Unknown,
        }
    }

    /// Whether a task of another history is to be taken for this one.
    pub(crate) fn is_copied_by(&self, other: &Self) -> bool {
        match self.likeness(other) {
            Likeness::Same => family(&self.name) == family(&other.name),
            Likeness::Different => false,
            Likeness::Unknown => {
                original(&self.name) == original(&other.name)
                    && self.features().zip(other.features()).is_none_or(|(a, b)| a == b)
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
