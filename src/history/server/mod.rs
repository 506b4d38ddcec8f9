//! A history on a PostgreSQL server: transactions, and commits that a lost connection left in doubt.

mod address;
mod connector;
mod dialect;
mod presence;
mod schema;
mod session;
mod tls;

use std::time::{Duration, Instant};

use rusqlite::types::ValueRef;

pub(super) use address::Address;

use super::fault::{Fault, Stored};
use super::formats::BLANK;
use super::receipt::{Fate, Receipt};
use super::sql::Connection;
use super::store::Store;
use super::waiting::is_impatient;
use super::workers::Workers;
use connector::Connector;
use session::{SILENCE, Session};

/// A server that leaves a small statement unanswered for this long is taken to be gone. It outlasts
/// two `lock_timeout`s.
const BRIEF_SILENCE: Duration = Duration::from_secs(4);
/// The first key of the advisory locks on writing; the second is a study's id, or 0 for all.
const LOCKS: i32 = 0x7363_6f74;

const BEGIN_WRITING: &str =
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = on;
    SET LOCAL idle_in_transaction_session_timeout = '60s'";

pub(super) struct Server {
    connector: Connector,
    /// Until the tables have been checked, whether to create them.
    may_create: Option<bool>,
    /// Whether the address is known to be right, so that no answer means an outage.
    is_known: bool,
    pub upgraded_from: Option<u32>,
    session: Option<Session>,
    /// One that has gone silent, which may still hold this worker's lock.
    silent: Option<Session>,
    /// How long a statement may take while somebody's training waits for it.
    patience: Duration,
    workers: Workers,
    /// Counts this worker's writes.
    serial: i64,
    in_doubt: Option<(i64, Receipt)>,
}

fn begin_writing(study: Option<i64>) -> String {
    match study {
        None => format!("{BEGIN_WRITING}; SELECT pg_advisory_xact_lock({LOCKS}, 0)"),
        Some(study) => format!(
            "{BEGIN_WRITING}; SELECT pg_advisory_xact_lock_shared({LOCKS}, 0); SELECT pg_advisory_xact_lock({LOCKS}, {})",
            study % i64::from(i32::MAX) + 1
        ),
    }
}

impl Server {
    /// It connects at its first use.
    pub fn new(address: Address, may_create: bool, is_known: bool) -> Self {
        Self {
            connector: Connector::new(address),
            may_create: Some(may_create),
            is_known,
            upgraded_from: None,
            session: None,
            silent: None,
            patience: BRIEF_SILENCE,
            workers: Workers::new(None),
            serial: 0,
            in_doubt: None,
        }
    }

    fn connect(&mut self) -> Stored<Session> {
        let outcome = self.connector.connect(&self.workers.name);
        // Once the server answers, the old session is of no use, and may be taking the last place.
        self.silent.take_if(
            |_| !matches!(&outcome, Err(Fault::Lost(cause)) if cause.starts_with("no answer")),
        );
        let is_known = self.connector.has_connected() || self.is_known;
        outcome.map_err(|fault| match fault {
            Fault::Lost(cause) if !is_known && cause.contains("refuses") => {
                Fault::Unusable(format!("the server is up, but {cause}; raise max_connections"))
            }
            Fault::Lost(cause) if !is_known => Fault::Unusable(format!(
                "the server is down or cannot be reached ({cause}); check that it runs, and its host and port"
            )),
            other => other,
        })
    }

    /// Runs `begin`, at which a dead network nearly always shows, and then `work`.
    fn attempt<T>(
        &mut self,
        begin: &str,
        work: impl FnOnce(&mut Self, &Session) -> Stored<T>,
    ) -> Stored<T> {
        let session = self.session.take().map_or_else(|| self.connect(), Ok)?;
        let prepare = |may_create| {
            schema::prepare(&session, may_create, || session.run(&begin_writing(None)))
        };
        let outcome = self.may_create.map(prepare).transpose().and_then(|found| {
            self.upgraded_from = self.upgraded_from.or(found.filter(|&found| found != BLANK));
            self.may_create = None;
            session.set_silence(BRIEF_SILENCE);
            session.run(begin)?;
            session.set_silence(if is_impatient() { self.patience } else { SILENCE });
            let began = Instant::now();
            work(self, &session).inspect_err(|fault| {
                // The statement may just have been a long one.
                if matches!(fault, Fault::Lost(_)) && began.elapsed() >= self.patience {
                    self.patience = SILENCE.min(2 * self.patience);
                }
            })
        });
        let outcome = outcome.map_err(|fault| match fault {
            // A primary that has become a standby may be replaced.
            Fault::ReadOnly if self.serial > 0 => Fault::Lost("it has become read-only".into()),
            Fault::ReadOnly => Fault::Unusable(
                "the server is read-only; name the primary server, or add target_session_attrs=read-write".into(),
            ),
            other => other,
        });
        let is_sound = outcome.is_ok()
            || !matches!(outcome, Err(Fault::Lost(_))) && session.run("ROLLBACK").is_ok();
        *(if is_sound { &mut self.session } else { &mut self.silent }) = Some(session);
        outcome
    }

    pub fn read<T>(&mut self, work: impl FnOnce(&mut Store) -> Stored<T>) -> Stored<T> {
        self.attempt("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", |server, session| {
            let connection = Connection::Server(session);
            let outcome = work(&mut Store::new(connection, &mut server.workers))?;
            session.set_silence(BRIEF_SILENCE);
            // If the connection has gone by now, the next transaction finds out.
            let _ = session.run("COMMIT");
            Ok(outcome)
        })
    }

    pub fn write(
        &mut self,
        study: Option<i64>,
        receipt: &Receipt,
        work: &mut dyn FnMut(&mut Store) -> Stored<()>,
    ) -> Stored<()> {
        // The lock on all studies also waits for the end of a transaction that is in doubt.
        let begin = begin_writing(study.filter(|_| self.in_doubt.is_none()));
        self.attempt(&begin, |Self { workers, serial, in_doubt, .. }, session| {
            if let Some((doubted, receipt)) = in_doubt {
                let sql = "SELECT serial FROM commits WHERE worker = ?";
                let last = session.numbers(sql, &[workers.name.as_str().into()])?;
                receipt.set(if last == [*doubted] { Fate::Committed } else { Fate::Undone });
                *in_doubt = None;
            }
            work(&mut Store::new(Connection::Server(session), workers))?;
            let sql = "INSERT INTO commits (worker, serial) VALUES (?, ?)
                       ON CONFLICT (worker) DO UPDATE SET serial = excluded.serial, at = now()";
            session
                .execute(sql, &[workers.name.as_str().into(), ValueRef::Integer(*serial + 1)])?;
            *serial += 1;
            if *serial == 1 && study.is_none() {
                session.run("DELETE FROM commits WHERE at < now() - interval '7 days'")?;
            }
            session.run("COMMIT").inspect_err(|fault| {
                if matches!(fault, Fault::Lost(_)) {
                    receipt.set(Fate::InDoubt);
                    *in_doubt = Some((*serial, receipt.clone()));
                }
            })
        })
    }

    /// Takes the lock again if the connection is lost while trials train, so that they stay this worker's.
    pub fn keep_alive(&mut self) {
        if self.session.as_ref().is_none_or(Session::is_closed) && self.workers.has_tuners() {
            self.session = self.connect().ok();
        }
    }

    pub fn leave_parent(&mut self) {
        self.session.take().into_iter().chain(self.silent.take()).for_each(Session::disown);
        self.connector.leave_parent();
        self.workers.leave_parent();
        self.in_doubt = None;
    }
}
