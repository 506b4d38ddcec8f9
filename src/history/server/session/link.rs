//! A socket on which a client has logged in, with the runtime that drives it.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::runtime::Runtime;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, Config, NoTls, SimpleQueryMessage};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::faults::fault;
use crate::history::fault::{Fault, Stored};
use crate::history::server::address::{Address, Host};

pub(super) enum Endpoint {
    Tcp(SocketAddr),
    #[cfg_attr(not(unix), allow(dead_code, reason = "such an address is only refused there"))]
    Unix(PathBuf),
}

/// One way to reach an address.
pub(super) struct Route<'a> {
    pub address: &'a Address,
    pub host: &'a Host,
    pub endpoint: Endpoint,
    pub tls: Option<MakeRustlsConnect>,
}

pub(super) struct Link {
    pub client: Client,
    runtime: Runtime,
    /// The client crate's own `connect` hides this, and a forked child must close it.
    #[cfg(unix)]
    socket: std::os::fd::RawFd,
}

fn lost(cause: io::Error) -> Fault {
    Fault::Lost(cause.to_string())
}

fn runtime() -> Stored<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(lost)
}

/// Every wait for the network goes through here. `None` if the time runs out.
fn within<T>(runtime: &Runtime, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    runtime.block_on(async { tokio::time::timeout(limit, work).await.ok() })
}

fn silent(limit: Duration) -> Fault {
    Fault::Lost(format!("no answer in {} s", limit.as_secs()))
}

pub(super) fn endpoints(host: &Host, limit: Duration) -> Stored<Vec<Endpoint>> {
    if let Some(socket) = host.socket() {
        return Ok(vec![Endpoint::Unix(socket)]);
    }
    let runtime = runtime()?;
    let found = within(&runtime, limit, tokio::net::lookup_host((host.reached_at(), host.port)));
    // A look-up cannot be cancelled, and must not be waited for.
    runtime.shutdown_background();
    Ok(found.ok_or_else(|| silent(limit))?.map_err(lost)?.map(Endpoint::Tcp).collect())
}

/// The first row of an answer in text, with `None` for a null.
pub(super) fn first_row(answer: &[SimpleQueryMessage]) -> Vec<Option<String>> {
    let row = answer.iter().find_map(|message| match message {
        SimpleQueryMessage::Row(row) => Some(row),
        _ => None,
    });
    let cells = row.into_iter().flat_map(|row| (0..row.len()).map(|column| row.get(column)));
    cells.map(|cell| cell.map(str::to_owned)).collect()
}

impl Link {
    pub fn open(route: &Route, config: &Config) -> Stored<Self> {
        let address = route.address;
        let login = async {
            match &route.endpoint {
                Endpoint::Tcp(at) => {
                    let stream = tokio::net::TcpStream::connect(at).await.map_err(lost)?;
                    tune(socket2::SockRef::from(&stream), address).map_err(lost)?;
                    log_in(stream, route, config).await
                }
                #[cfg(unix)]
                Endpoint::Unix(path) => {
                    let stream = tokio::net::UnixStream::connect(path).await.map_err(lost)?;
                    log_in(stream, route, config).await
                }
                #[cfg(not(unix))]
                Endpoint::Unix(_) => Err(lost(io::ErrorKind::Unsupported.into())),
            }
        };
        let runtime = runtime()?;
        let (client, _socket) =
            within(&runtime, address.timeout, login).ok_or_else(|| silent(address.timeout))??;
        Ok(Self {
            client,
            runtime,
            #[cfg(unix)]
            socket: _socket,
        })
    }

    pub fn within<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        within(&self.runtime, limit, work)
    }

    pub fn wait<T>(
        &self,
        limit: Duration,
        answer: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Stored<T> {
        self.within(limit, answer).ok_or_else(|| silent(limit))?.map_err(fault)
    }

    pub fn disown(self) {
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

fn tune(socket: socket2::SockRef, address: &Address) -> io::Result<()> {
    socket.set_tcp_nodelay(true)?;
    #[cfg(target_os = "linux")]
    if address.tcp_user_timeout.is_some() {
        socket.set_tcp_user_timeout(address.tcp_user_timeout)?;
    }
    address.keepalive.iter().try_for_each(|keepalive| socket.set_tcp_keepalive(keepalive))
}

#[cfg(not(unix))]
use std::any::Any as Socket;
#[cfg(unix)]
use std::os::fd::AsRawFd as Socket;

/// Gives the client and, on Unix, the number of its socket.
async fn log_in<S>(stream: S, route: &Route<'_>, config: &Config) -> Stored<(Client, i32)>
where
    S: AsyncRead + AsyncWrite + Socket + Unpin + Send + 'static,
{
    #[cfg(unix)]
    let socket = stream.as_raw_fd();
    #[cfg(not(unix))]
    let socket = 0;
    let Some(mut tls) = route.tls.clone() else {
        let (client, connection) = config.connect_raw(stream, NoTls).await.map_err(fault)?;
        tokio::spawn(connection);
        return Ok((client, socket));
    };
    let Ok(tls) = MakeTlsConnect::<S>::make_tls_connect(&mut tls, route.host.name());
    let (client, connection) = config.connect_raw(stream, tls).await.map_err(fault)?;
    tokio::spawn(connection);
    Ok((client, socket))
}
