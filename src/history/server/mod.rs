//! A history on a PostgreSQL server: transactions that outlive a lost connection.

mod address;
mod dialect;
mod schema;
mod session;
mod tls;

use std::time::{Duration, Instant};

use rusqlite::types::ValueRef;

pub(super) use address::Address;

use super::Writing;
use super::fault::{Fault, Stored};
use super::sql::Connection;
use super::store::Store;
use super::workers::Workers;
use session::{GRACE, Session, lock_key};

/// How often an idle worker looks whether it is still connected.
pub(super) const HEARTBEAT: Duration = Duration::from_millis(400);
/// How long a worker waits for a server that it has lost, as during a restart.
const PATIENCE: Duration = Duration::from_secs(30);
const MOST_REPEATS: usize = 200;
/// The first key of the advisory locks on writing; the second is a study's id, or 0 for all.
const LOCKS: i32 = 0x7363_6f74;

/// The server ends a session whose machine has gone, or that sits on a lock, within a minute or two.
const SETTINGS: &str =
    "SET search_path = scot; SET lock_timeout = '120s'; SET statement_timeout = 0;
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
    SET client_min_messages = error";
const BEGIN_WRITING: &str =
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = on;
    SET LOCAL idle_in_transaction_session_timeout = '60s'";

pub(super) struct Server {
    address: Address,
    session: Option<Session>,
    workers: Workers,
    /// Counts this worker's writes.
    serial: i64,
    has_connected: bool,
    /// Since when this worker has waited for the server in vain.
    down_since: Option<Instant>,
}

fn begin_writing(session: &Session, study: Option<i64>) -> Stored<()> {
    session.run(&match study {
        None => format!("{BEGIN_WRITING}; SELECT pg_advisory_xact_lock({LOCKS}, 0)"),
        Some(study) => format!(
            "{BEGIN_WRITING}; SELECT pg_advisory_xact_lock_shared({LOCKS}, 0); SELECT pg_advisory_xact_lock({LOCKS}, {})",
            study % i64::from(i32::MAX) + 1
        ),
    })
}

impl Server {
    /// With `may_create`, lays the tables out if they are not there.
    pub fn open(address: Address, may_create: bool) -> Stored<Self> {
        let workers = Workers::new(None);
        let mut server = Self {
            address,
            session: None,
            workers,
            serial: 0,
            has_connected: false,
            down_since: None,
        };
        server.repeat(|session, _, _| {
            schema::prepare(session, may_create, || begin_writing(session, None))
        })?;
        Ok(server)
    }

    /// Takes this worker's lock, and ends any session that it has left behind.
    fn connect(&self) -> Stored<Session> {
        let (session, worker) =
            (Session::connect(&self.address, &self.workers.name)?, &self.workers.name);
        session
            .run(&format!("{SETTINGS}; SELECT pg_advisory_lock_shared({})", lock_key(worker)))?;
        if self.has_connected {
            let sql = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                       WHERE application_name = ? AND pid <> pg_backend_pid()";
            session.query(sql, &[format!("scot {worker}").as_str().into()])?;
        }
        Ok(session)
    }

    /// A first connection fails at once. One that was lost is waited for.
    fn reconnect(&mut self) -> Stored<Session> {
        loop {
            let since = *self.down_since.get_or_insert_with(Instant::now);
            match self.connect() {
                Err(Fault::Lost(_)) if self.has_connected && since.elapsed() < PATIENCE => {
                    std::thread::sleep(HEARTBEAT / 2)
                }
                Err(Fault::Lost(cause)) if cause.contains("refuses") => {
                    return Err(Fault::Unusable(format!(
                        "the server is up, but {cause}; raise max_connections"
                    )));
                }
                Err(Fault::Lost(cause)) => {
                    return Err(Fault::Unusable(format!(
                        "the server is down or cannot be reached ({cause}); check that it runs, and its host and port"
                    )));
                }
                outcome => {
                    (self.has_connected, self.down_since) =
                        (self.has_connected || outcome.is_ok(), None);
                    return outcome;
                }
            }
        }
    }

    /// Runs `work` until no connection is lost during it. It is told whether it has run before.
    fn repeat<T>(
        &mut self,
        mut work: impl FnMut(&Session, &mut Workers, bool) -> Stored<T>,
    ) -> Stored<T> {
        let mut repeats = 0;
        loop {
            let session = self.session.take().map_or_else(|| self.reconnect(), Ok)?;
            let outcome = work(&session, &mut self.workers, repeats > 0);
            let is_sound = outcome.is_ok()
                || !matches!(outcome, Err(Fault::Lost(_))) && session.run("ROLLBACK").is_ok();
            self.session = is_sound.then_some(session);
            match outcome {
                Err(Fault::TooEarly) if repeats < MOST_REPEATS => std::thread::sleep(GRACE / 8),
                Err(Fault::Lost(_)) if repeats < MOST_REPEATS => {}
                outcome => return outcome,
            }
            repeats += 1;
        }
    }

    pub fn read<T>(&mut self, mut work: impl FnMut(&mut Store) -> Stored<T>) -> Stored<T> {
        self.repeat(|session, workers, is_repeat| {
            session.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")?;
            let outcome = work(&mut Store::new(Connection::Server(session), workers, is_repeat))?;
            // If the connection has gone by now, the next transaction finds out.
            let _ = session.run("COMMIT");
            Ok(outcome)
        })
    }

    pub fn write<T>(
        &mut self,
        writing: Writing,
        mut work: impl FnMut(&mut Store) -> Stored<T>,
    ) -> Stored<T> {
        self.serial += 1;
        // What the work gave, while it is unknown whether its commit went through.
        let (serial, mut in_doubt) = (self.serial, None);
        let outcome = self.repeat(|session, workers, is_repeat| {
            // The lock also waits for the end of a transaction that a lost connection left.
            begin_writing(session, writing.study)?;
            if in_doubt.is_some() {
                let sql = "SELECT serial FROM commits WHERE worker = ?";
                let was_committed =
                    session.numbers(sql, &[workers.name.as_str().into()])? == [serial];
                if let Some(outcome) = in_doubt.take().filter(|_| was_committed) {
                    let _ = session.run("COMMIT");
                    return Ok(Some(outcome));
                }
            }
            let outcome = work(&mut Store::new(Connection::Server(session), workers, is_repeat))?;
            let sql = "INSERT INTO commits (worker, serial) VALUES (?, ?)
                       ON CONFLICT (worker) DO UPDATE SET serial = excluded.serial, at = now()";
            session.execute(sql, &[workers.name.as_str().into(), ValueRef::Integer(serial)])?;
            if serial == 1 && writing.study.is_none() {
                session.run("DELETE FROM commits WHERE at < now() - interval '7 days'")?;
            }
            in_doubt = Some(outcome);
            session.run("COMMIT").map(|()| in_doubt.take())
        });
        match outcome {
            Ok(Some(outcome)) => Ok(outcome),
            Err(fault) if in_doubt.is_none() => Err(fault),
            _ => Err(Fault::Unusable(
                "the server went down during a commit, and has not come back; look whether the change was stored before you make it again".into(),
            )),
        }
    }

    /// Takes the lock again if the connection is lost while trials train, so that they stay this worker's.
    pub fn keep_alive(&mut self) {
        if self.session.as_ref().is_none_or(Session::is_closed) && self.workers.has_tuners() {
            self.session = self.connect().ok();
            self.down_since = self.down_since.filter(|_| self.session.is_none());
        }
    }

    pub fn leave_parent(&mut self) {
        self.session.take().into_iter().for_each(Session::disown);
        self.workers.leave_parent();
    }
}
