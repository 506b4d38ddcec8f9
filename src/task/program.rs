//! What computes a task's results, as far as scot can see it. Only digests are kept, since a
//! command may hold a secret.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Program {
    /// Of a command's text, or of an experiment's id.
    pub digest: String,
    /// By the digest of a file's name, that of its contents. `None` if the trials write it.
    pub files: BTreeMap<String, Option<String>>,
}

pub(crate) fn digest_of(bytes: impl AsRef<[u8]>) -> String {
    format!("{:016x}", xxh3_64(bytes.as_ref()))
}

impl Program {
    pub fn new(text: &str) -> Self {
        Self { digest: digest_of(text), files: BTreeMap::new() }
    }

    /// Whether some file that both read has other contents.
    pub fn contradicts(&self, other: &Self) -> bool {
        let differs = |(name, own): (&String, &Option<String>)| matches!((own, other.files.get(name)), (Some(own), Some(Some(its))) if own != its);
        self.files.iter().any(differs)
    }

    /// Whether nothing shows that this differs from a stored one.
    pub fn repeats(&self, stored: &Self) -> bool {
        self.digest == stored.digest && !self.contradicts(stored)
    }
}
