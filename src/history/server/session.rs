//! One connection to the server, used without `async`.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use rusqlite::types::ValueRef;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::runtime::Runtime;
use tokio_postgres::config::Host;
use tokio_postgres::error::SqlState;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, Config, Row, Statement};

use super::address::Address;
use super::dialect::{Argument, translated};
use super::{HEARTBEAT, cause_of, tls};
use crate::history::fault::{Fault, Stored};

/// A server that says nothing for this long is taken to be gone. It outlasts `lock_timeout`.
const SILENCE: Duration = Duration::from_secs(130);
/// A worker whose lock is missing has this long to connect again before it counts as dead.
pub(super) const GRACE: Duration = HEARTBEAT.saturating_mul(4);

pub(in crate::history) struct Session {
    client: Client,
    runtime: Runtime,
    #[cfg(unix)]
    socket: std::os::fd::RawFd,
    statements: RefCell<HashMap<String, Statement>>,
    /// When each worker was first found without its lock.
    missing: RefCell<HashMap<String, Instant>>,
}

/// A worker's name as the key of its advisory lock.
pub(super) fn lock_key(worker: &str) -> i64 {
    u64::from_str_radix(worker, 16).unwrap_or(0).cast_signed()
}

/// `Lost` if trying again may help.
fn fault(error: tokio_postgres::Error) -> Fault {
    let cause = cause_of(&error);
    let is_broken = |source: &(dyn std::error::Error + 'static)| {
        source
            .downcast_ref::<std::io::Error>()
            .is_some_and(|own| own.kind() != std::io::ErrorKind::InvalidData)
    };
    let way_out = match error.code() {
        // Connection exceptions, a rollback, a shutdown or a start-up, or a session that timed out.
        Some(code)
            if ["08", "40", "57P", "25P03"].iter().any(|class| code.code().starts_with(class)) =>
        {
            return Fault::Lost(cause);
        }
        Some(&SqlState::TOO_MANY_CONNECTIONS) => {
            return Fault::Lost(format!("it refuses more workers: {cause}"));
        }
        None if error.is_closed() || std::error::Error::source(&error).is_some_and(is_broken) => {
            return Fault::Lost(cause);
        }
        Some(&SqlState::INVALID_CATALOG_NAME) => "create the database, or correct its name",
        Some(&SqlState::INSUFFICIENT_PRIVILEGE) => "ask for rights to the schema `scot`",
        Some(&SqlState::LOCK_NOT_AVAILABLE) => {
            "another worker keeps the history locked, so try again"
        }
        Some(code) if code.code().starts_with("28") => {
            "check the user, and the password in PGPASSWORD"
        }
        None if cause.contains("password") => "give the password in PGPASSWORD",
        None if cause.contains("TLS") => "check sslmode and sslrootcert",
        _ => "nothing was changed",
    };
    Fault::Unusable(format!("the server refused ({cause}); {way_out}"))
}

impl Session {
    pub(super) fn connect(address: &Address, worker: &str) -> Stored<Self> {
        let lost = |cause: std::io::Error| Fault::Lost(cause.to_string());
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(lost)?;
        let (mut config, mut outcome) =
            (address.config.clone(), Err(Fault::Lost("it has no host".into())));
        config.application_name(format!("scot {worker}"));
        for (index, host) in config.get_hosts().iter().enumerate() {
            let ports = config.get_ports();
            let port = ports.get(index).or(ports.first()).copied().unwrap_or(5432);
            let attempt = async {
                match host {
                    Host::Tcp(name) => {
                        let stream = tokio::net::TcpStream::connect((name.as_str(), port))
                            .await
                            .map_err(lost)?;
                        stream.set_nodelay(true).map_err(lost)?;
                        greet(&config, address, name, stream).await
                    }
                    #[cfg(unix)]
                    Host::Unix(folder) => {
                        let stream = tokio::net::UnixStream::connect(
                            folder.join(format!(".s.PGSQL.{port}")),
                        )
                        .await;
                        greet(&config, address, "localhost", stream.map_err(lost)?).await
                    }
                }
            };
            outcome = within(&runtime, address.timeout(), attempt);
            if !matches!(outcome, Err(Fault::Lost(_))) {
                break;
            }
        }
        let ((client, _socket), (statements, missing)) = (outcome?, Default::default());
        Ok(Self {
            client,
            runtime,
            #[cfg(unix)]
            socket: _socket,
            statements,
            missing,
        })
    }

    fn wait<T>(&self, answer: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Stored<T> {
        within(&self.runtime, SILENCE, async { answer.await.map_err(fault) })
    }

    /// Runs statements that have no arguments.
    pub(super) fn run(&self, sql: &str) -> Stored<()> {
        self.wait(self.client.batch_execute(sql))
    }

    fn prepare<'a>(
        &self,
        sql: &str,
        values: &[ValueRef<'a>],
    ) -> Stored<(Statement, Vec<Argument<'a>>)> {
        let arguments = values.iter().copied().map(Argument).collect();
        let mut statements = self.statements.borrow_mut();
        if !statements.contains_key(sql) {
            statements.insert(sql.to_owned(), self.wait(self.client.prepare(&translated(sql)))?);
        }
        Ok((statements[sql].clone(), arguments))
    }

    pub fn execute(&self, sql: &str, values: &[ValueRef]) -> Stored<usize> {
        let (statement, arguments) = self.prepare(sql, values)?;
        Ok(self.wait(self.client.execute_raw(&statement, &arguments))? as usize)
    }

    pub fn query(&self, sql: &str, values: &[ValueRef]) -> Stored<Vec<Row>> {
        let (statement, arguments) = self.prepare(sql, values)?;
        self.wait(
            self.client
                .query(&statement, &arguments.iter().map(|own| own as _).collect::<Vec<_>>()),
        )
    }

    /// The first column of a statement that gives whole numbers.
    pub(super) fn numbers(&self, sql: &str, values: &[ValueRef]) -> Stored<Vec<i64>> {
        self.query(sql, values)?.iter().map(|row| row.try_get(0).map_err(fault)).collect()
    }

    /// Those of some workers that have been without their locks for too long to come back.
    pub fn absent<'a>(&self, mut workers: HashSet<&'a str>) -> Stored<HashSet<&'a str>> {
        if workers.is_empty() {
            return Ok(workers);
        }
        let sql = "SELECT (classid::bigint << 32) | objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1";
        let (held, mut missing) = (self.numbers(sql, &[])?, self.missing.borrow_mut());
        missing.retain(|worker, _| !held.contains(&lock_key(worker)));
        workers.retain(|worker| !held.contains(&lock_key(worker)));
        let waited = workers
            .iter()
            .map(|&worker| missing.entry(worker.to_owned()).or_insert_with(Instant::now).elapsed());
        match waited.max() {
            Some(longest) if longest < GRACE => Err(Fault::TooEarly),
            _ => Ok(workers
                .into_iter()
                .filter(|&worker| missing[worker].elapsed() >= GRACE)
                .collect()),
        }
    }

    /// Takes in what the server has sent, and says whether it has hung up.
    pub(super) fn is_closed(&self) -> bool {
        self.runtime.block_on(async { tokio::time::sleep(Duration::from_millis(1)).await });
        self.client.is_closed()
    }

    /// In a forked child: lets go of the parent's connection without a word to the server.
    pub(super) fn disown(self) {
        #[cfg(unix)]
        #[expect(
            unsafe_code,
            reason = "dropping the socket would also take it off the parent's poll"
        )]
        if !self.client.is_closed() {
            // SAFETY: the socket is open while the client is, and its owner is forgotten below.
            unsafe { libc::close(self.socket) };
        }
        std::mem::forget(self);
    }
}

fn within<T>(
    runtime: &Runtime,
    limit: Duration,
    work: impl Future<Output = Stored<T>>,
) -> Stored<T> {
    let outcome = runtime.block_on(async { tokio::time::timeout(limit, work).await });
    outcome.unwrap_or_else(|_| Err(Fault::Lost(format!("no answer in {} s", limit.as_secs()))))
}

#[cfg(not(unix))]
use std::any::Any as Socket;
#[cfg(unix)]
use std::os::fd::AsRawFd as Socket;

/// Logs in. Gives the client and, on Unix, the number of its socket.
async fn greet<S>(
    config: &Config,
    address: &Address,
    host: &str,
    stream: S,
) -> Stored<(Client, i32)>
where
    S: AsyncRead + AsyncWrite + Socket + Unpin + Send + 'static,
{
    #[cfg(unix)]
    let socket = stream.as_raw_fd();
    #[cfg(not(unix))]
    let socket = 0;
    let tls =
        MakeTlsConnect::<S>::make_tls_connect(&mut tls::connector(address.roots.as_ref())?, host);
    let tls = tls
        .map_err(|cause| Fault::Unusable(format!("cannot set up TLS ({cause}); check the host")))?;
    let (client, connection) = config.connect_raw(stream, tls).await.map_err(fault)?;
    tokio::spawn(connection);
    Ok((client, socket))
}
