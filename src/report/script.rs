//! The pages' one script, and the policy that lets no other run.

use std::sync::LazyLock;

use base64::Engine;
use sha2::{Digest, Sha256};

pub(super) const SCRIPT: &str = include_str!("../../templates/page.js");

/// Only the dashboard's pages may fetch anything, and only themselves.
pub(crate) fn policy(is_live: bool) -> String {
    // A browser hashes the script with its line ends made plain.
    static HASH: LazyLock<String> = LazyLock::new(|| {
        base64::prelude::BASE64_STANDARD.encode(Sha256::digest(SCRIPT.replace("\r\n", "\n")))
    });
    let fetching = if is_live { "; connect-src 'self'" } else { "" };
    format!(
        "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{}'{fetching}",
        *HASH
    )
}
