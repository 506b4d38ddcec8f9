//! Fits that every tuner of the process shares, found by a hash of all that they were made from.
//! A new result on one past task so costs one fit, however many tuners draw on that task.

use std::any::Any;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock, Mutex};

use xxhash_rust::xxh3::Xxh3Default;

use crate::error::Result;

/// A generation is closed at this size. What is then not used during the next one is dropped.
const GENERATION_BYTES: usize = 8 << 20;

type Entry = (Arc<dyn Any + Send + Sync>, usize);

#[derive(Default)]
struct Generations {
    newer: HashMap<u128, Entry>,
    older: HashMap<u128, Entry>,
    newer_bytes: usize,
}

impl Generations {
    fn get(&mut self, key: u128) -> Option<Entry> {
        self.newer.get(&key).cloned().or_else(|| {
            let entry = self.older.remove(&key)?;
            self.insert(key, entry.clone());
            Some(entry)
        })
    }

    fn insert(&mut self, key: u128, entry: Entry) {
        if self.newer_bytes > GENERATION_BYTES {
            (self.older, self.newer_bytes) = (std::mem::take(&mut self.newer), 0);
        }
        self.newer_bytes += entry.1;
        self.newer.insert(key, entry);
    }
}

/// What `fit` makes, with about how many numbers it holds. `inputs` must determine the fit.
pub(super) fn memoised<T: Any + Send + Sync>(
    inputs: impl Hash,
    fit: impl FnOnce() -> Result<(T, usize)>,
) -> Result<Arc<T>> {
    // Nobody waits for this lock: a miss costs only time, and a fork may leave it locked for ever.
    static FITS: LazyLock<Mutex<Generations>> = LazyLock::new(Mutex::default);
    let key = digest((std::any::TypeId::of::<T>(), inputs));
    let known = FITS.try_lock().ok().and_then(|mut fits| fits.get(key));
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
    struct Wide(Xxh3Default);
    impl Hasher for Wide {
        fn write(&mut self, bytes: &[u8]) {
            self.0.update(bytes);
        }
        fn finish(&self) -> u64 {
            self.0.digest()
        }
    }
    let mut hasher = Wide(Xxh3Default::new());
    value.hash(&mut hasher);
    hasher.0.digest128()
}
