//! Connecting a worker to its server, on a thread, so that a dead network holds up nobody.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use super::address::Address;
use super::presence::{UPTIME, lock_key};
use super::session::Session;
use crate::history::fault::{Fault, Stored};
use crate::history::workers::HEARTBEAT;

/// The server ends a session whose machine has gone within a minute. A lock is waited for in turns.
const SETTINGS: &str = "SET search_path = scot; SET lock_timeout = '1s'; SET statement_timeout = 0;
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
    SET client_min_messages = error";

pub(super) struct Connector {
    address: Arc<Address>,
    /// An attempt that is under way.
    attempt: Option<Receiver<Stored<Session>>>,
    /// Why the last attempt failed.
    failure: Option<String>,
    has_connected: bool,
}

/// Takes a worker's lock. If it has been there before, ends any session that it has left behind.
fn connect(address: &Address, worker: &str, is_back: bool, was_down: bool) -> Stored<Session> {
    let session = Session::connect(address, worker)?;
    session.run(&format!("{SETTINGS}; SELECT pg_advisory_lock_shared({})", lock_key(worker)))?;
    if is_back {
        let sql = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                   WHERE application_name = ? AND pid <> pg_backend_pid()";
        session.query(sql, &[format!("scot {worker}").as_str().into()])?;
    }
    let uptime = if was_down { None } else { session.numbers(UPTIME, &[])?.pop() };
    let uptime = Duration::from_millis(uptime.unwrap_or(0).try_into().unwrap_or(0));
    session.presence.borrow_mut().is_up_for(uptime);
    Ok(session)
}

impl Connector {
    pub fn new(address: Address) -> Self {
        Self { address: Arc::new(address), attempt: None, failure: None, has_connected: false }
    }

    pub fn has_connected(&self) -> bool {
        self.has_connected
    }

    /// Only the very first attempt is waited for to its end.
    pub fn connect(&mut self, worker: &str) -> Stored<Session> {
        let outcome = match self.has_connected || self.failure.is_some() {
            true => self.poll(worker),
            false => Some(connect(&self.address, worker, false, false)),
        };
        let Some(outcome) = outcome else {
            return Err(Fault::Lost(self.failure.clone().unwrap_or("no answer".into())));
        };
        self.has_connected |= outcome.is_ok();
        self.failure = outcome.as_ref().err().map(|fault| match fault {
            Fault::Lost(cause) => cause.clone(),
            _ => "it refused the connection".to_owned(),
        });
        outcome
    }

    fn poll(&mut self, worker: &str) -> Option<Stored<Session>> {
        let attempt = self.attempt.take().unwrap_or_else(|| {
            let (address, worker, was_down) =
                (self.address.clone(), worker.to_owned(), self.failure.is_some());
            let (sender, receiver) = channel();
            // With no thread the channel is closed, which counts as a failure.
            let _ = std::thread::Builder::new().spawn(move || {
                std::thread::sleep(if was_down { HEARTBEAT / 4 } else { Duration::ZERO });
                let _ = sender.send(connect(&address, &worker, true, was_down));
            });
            receiver
        });
        match attempt.recv_timeout(HEARTBEAT / 2) {
            Err(std::sync::mpsc::RecvTimeoutError::Timeout) => self.attempt = Some(attempt),
            outcome => return outcome.ok(),
        }
        None
    }

    /// The thread stays in the parent.
    pub fn leave_parent(&mut self) {
        std::mem::forget(self.attempt.take());
    }
}
