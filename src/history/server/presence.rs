//! Telling a dead worker from one that is connecting again. Each holds an advisory lock.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use crate::history::fault::{Fault, Stored};
use crate::history::workers::HEARTBEAT;

/// A worker whose lock is missing has this long to connect again.
const GRACE: Duration = HEARTBEAT.saturating_mul(4);
/// After an outage all workers connect at once, and some are still waiting for a dead attempt.
const RECOVERY: Duration = Duration::from_secs(15);

/// The keys of the workers' locks.
pub(super) const HELD: &str = "SELECT (classid::bigint << 32) | objid::bigint FROM pg_locks
                               WHERE locktype = 'advisory' AND objsubid = 1";
/// The server's age in milliseconds.
pub(super) const UPTIME: &str =
    "SELECT (1000 * extract(epoch FROM now() - pg_postmaster_start_time()))::bigint";

/// A worker's name as the key of its advisory lock.
pub(super) fn lock_key(worker: &str) -> i64 {
    u64::from_str_radix(worker, 16).unwrap_or(0).cast_signed()
}

/// What one connection has seen of the other workers.
#[derive(Default)]
pub(super) struct Presence {
    /// When each worker was first found without its lock.
    missing: HashMap<String, Instant>,
    /// Until then a missing lock proves nothing.
    recovers_at: Option<Instant>,
}

impl Presence {
    /// Notes that the server has been within reach for only this long.
    pub fn is_up_for(&mut self, time: Duration) {
        self.recovers_at = Some(Instant::now() + RECOVERY.saturating_sub(time));
    }

    /// Those of some workers that have been without their locks for too long to come back.
    pub fn absent<'a>(
        &mut self,
        mut workers: HashSet<&'a str>,
        held: &[i64],
    ) -> Stored<HashSet<&'a str>> {
        let now = Instant::now();
        self.missing.retain(|worker, _| !held.contains(&lock_key(worker)));
        workers.retain(|worker| !held.contains(&lock_key(worker)));
        if workers.is_empty() {
            return Ok(workers);
        }
        for &worker in &workers {
            self.missing.entry(worker.to_owned()).or_insert(now);
        }
        workers.retain(|&worker| now >= self.missing[worker] + GRACE);
        match workers.is_empty() || self.recovers_at.is_some_and(|time| now < time) {
            true => Err(Fault::TooEarly),
            false => Ok(workers),
        }
    }
}
