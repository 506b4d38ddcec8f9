//! Adding a file's trials to a task that may have some of them, or an earlier record of them.

use std::collections::HashMap;
use std::time::SystemTime;

use xxhash_rust::xxh3::xxh3_128;

use crate::history::{NOBODY, Store, Stored};
use crate::space::{Params, Value};
use crate::trial::{State, Trial};

/// Trials go from their compact form to the database this many at a time.
const CHUNK: usize = 1_000;

/// A trial whose record may still change: it is running, or waits for a check of its objective.
fn is_open(trial: &Trial) -> bool {
    trial.state == State::Running || trial.check.is_some()
}

/// What two records of one trial share, although its setting may have been amended since, it may
/// have been started again, or it may have moved to a new version.
#[derive(Clone, Copy)]
struct Marks {
    is_here: bool,
    number: usize,
    setting: u128,
    started: Option<SystemTime>,
}

impl Marks {
    fn of(trial: &Trial, is_here: bool) -> Self {
        let setting = setting_digest(&trial.params);
        Self { is_here, number: trial.number, setting, started: trial.started }
    }

    fn agree(&self, other: &Self) -> bool {
        let shared = [
            self.is_here && self.number == other.number,
            self.setting == other.setting,
            self.started.is_some() && self.started == other.started,
        ];
        shared.into_iter().filter(|is_shared| *is_shared).count() > 1
    }
}

/// Adds the `trials` that a task lacks. `kin` are its other versions, if the file may have moved a
/// trial between them, and `inspect` sees each trial that is stored. Gives how many were there already.
pub(super) fn merge(
    store: &Store,
    task: i64,
    kin: &[i64],
    trials: impl Iterator<Item = Trial>,
    mut inspect: impl FnMut(&Trial),
) -> Stored<usize> {
    let (mut known, mut marks, mut open) = (HashMap::<_, usize>::new(), Vec::new(), Vec::new());
    for &version in kin.iter().chain([&task]) {
        let abandoned = store.abandoned(version)?;
        store.each_trial(version, |trial| {
            let own = Marks::of(&trial, version == task);
            *known.entry(digest(&trial)).or_default() += usize::from(own.is_here);
            marks.push(own);
            // A trial that somebody is running here stays theirs.
            let is_free =
                trial.state != State::Running || abandoned.iter().any(|one| one.id == trial.id);
            open.extend((is_open(&trial) && is_free).then_some((own, version, trial)));
            Ok(())
        })?;
    }
    let (mut skipped, mut chunk) = (0, Vec::new());
    for trial in trials {
        // Each stored trial stands for one in the file, so the file's own repeats are kept.
        if let Some(left) = known.get_mut(&digest(&trial)).filter(|left| **left > 0) {
            *left -= 1;
            skipped += 1;
            continue;
        }
        let own = (is_open(&trial) || !open.is_empty()).then(|| Marks::of(&trial, true));
        let is_same = |marks: &Marks| own.is_some_and(|own| marks.agree(&own));
        let earlier = open.iter().position(|(marks, ..)| is_same(marks));
        let earlier =
            earlier.filter(|_| trial.state != State::Running).map(|at| open.swap_remove(at));
        if earlier.is_none() && is_open(&trial) && marks.iter().any(is_same) {
            skipped += 1;
            continue;
        }
        inspect(&trial);
        match earlier {
            Some((_, version, old)) if version == task => store.replace_trial(task, &old, trial)?,
            moved => {
                moved.map(|(_, version, old)| store.delete_trial(old.id, version)).transpose()?;
                chunk.push(trial);
            }
        }
        if chunk.len() == CHUNK {
            store.add_trials(task, &mut std::mem::take(&mut chunk), Some(NOBODY))?;
        }
    }
    if !chunk.is_empty() {
        store.add_trials(task, &mut chunk, Some(NOBODY))?;
    }
    Ok(skipped)
}

/// Identifies a trial by its setting and result. Times do not count.
fn digest(trial: &Trial) -> (u128, State, u64, bool) {
    (
        setting_digest(&trial.params),
        trial.state,
        bits(trial.value.unwrap_or(0.0)),
        trial.check.is_some(),
    )
}

/// The same from every format: 2 is 2.0, and a null is a blank or `None`.
pub(super) fn setting_digest(params: &Params) -> u128 {
    let is_null = |value: &Value| {
        matches!(value, Value::Null) || matches!(value, Value::Text(text) if text == "None")
    };
    let mut bytes = Vec::new();
    for (name, value) in params.iter().filter(|(_, value)| !is_null(value)) {
        // 0xfe and 0xff occur in no UTF-8.
        bytes.extend(name.bytes());
        match value.as_f64() {
            Some(value) => bytes.extend([0xfe].into_iter().chain(bits(value).to_le_bytes())),
            None => {
                bytes.extend([0xff].into_iter().chain(value.clone().respelt().quoted().bytes()))
            }
        }
    }
    xxh3_128(&bytes)
}

/// The same for both zeros.
pub(super) fn bits(number: f64) -> u64 {
    (number + 0.0).to_bits()
}
