//! Keeps fits for as long as their inputs stay the same. Caches change speed, never a suggestion.
//!
//! A [`Cache`] holds one tuner's last fit. [`memoised`] fits are shared by the whole process, so a
//! new result on one past task costs one fit, however many tuners draw on that task.

use std::any::Any;
use std::hash::Hash;
use std::sync::{Arc, LazyLock, Mutex};

use quick_cache::{Weighter, unsync};
use xxhash_rust::xxh3::Xxh3Default;

use super::trials::observations::Observations;
use crate::error::Result;

const MOST_BYTES: u64 = 16 << 20;
/// About how many fits that holds.
const USUAL_FITS: usize = 2_048;

/// A fit and its size in bytes.
type Entry = (Arc<dyn Any + Send + Sync>, usize);

#[derive(Clone)]
struct BySize;

impl Weighter<u128, Entry> for BySize {
    fn weight(&self, _: &u128, entry: &Entry) -> u64 {
        entry.1 as u64
    }
}

/// What `fit` makes, with about how many numbers it holds. `inputs` must determine the fit.
pub(super) fn memoised<T: Any + Send + Sync>(
    inputs: impl Hash,
    fit: impl FnOnce() -> Result<(T, usize)>,
) -> Result<Arc<T>> {
    // Nobody waits for this lock: a miss costs only time, and a fork may leave it locked for ever.
    static FITS: LazyLock<Mutex<unsync::Cache<u128, Entry, BySize>>> =
        LazyLock::new(|| Mutex::new(unsync::Cache::with_weighter(USUAL_FITS, MOST_BYTES, BySize)));
    let key = digest((std::any::TypeId::of::<T>(), inputs));
    let known = FITS.try_lock().ok().and_then(|fits| fits.get(&key).cloned());
    if let Some(Ok(known)) = known.map(|(known, _)| known.downcast()) {
        return Ok(known);
    }
    let (fitted, numbers) = fit()?;
    let fitted = Arc::new(fitted);
    if let Ok(mut fits) = FITS.try_lock() {
        fits.insert(key, (fitted.clone(), 256 + numbers * size_of::<f64>()));
    }
    Ok(fitted)
}

/// A hash that is wide enough to stand for its value.
pub(super) fn digest(value: impl Hash) -> u128 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest128()
}

/// The past tasks that a fit was made from, and a digest of its other inputs.
type Inputs = (Vec<Arc<Observations>>, u128);

pub(super) struct Cache<T>(Option<(Inputs, T)>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Cache<T> {
    /// What `fit` makes of these past tasks and whatever else it depends on.
    pub fn get(
        &mut self,
        past: &[Arc<Observations>],
        others: impl Hash,
        fit: impl FnOnce() -> Result<T>,
    ) -> Result<&T> {
        let others = digest(others);
        let fresh = self.0.take().filter(|(inputs, _)| {
            inputs.1 == others && inputs.0.iter().map(Arc::as_ptr).eq(past.iter().map(Arc::as_ptr))
        });
        let entry = match fresh {
            Some(entry) => entry,
            None => ((past.to_vec(), others), fit()?),
        };
        Ok(&self.0.insert(entry).1)
    }
}
