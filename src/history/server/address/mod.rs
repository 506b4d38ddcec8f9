//! What libpq's options mean for a connection. Each is honoured, or refused by name.
//!
//! The client crate's own parser is not used: it reads no variable or file, knows half of the
//! options, and differs from libpq on ports and on an `@` in the query.

mod options;
mod passfile;
#[cfg(test)]
mod tests;

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use rustls::ProtocolVersion::{TLSv1_0, TLSv1_1, TLSv1_2, TLSv1_3};
use socket2::TcpKeepalive;
use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, SslMode, SslNegotiation};

use super::tls::{Check, Tls, is_private};
use crate::error::{Error, Result};
use crate::history::location::conninfo::{Conninfo, Environment, users_file, variable};

const CONNECT_TIMEOUT: u32 = 10;
const PORT: u16 = 5432;
/// Where Linux distributions, and PostgreSQL itself, keep the socket.
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];
const SWITCH: &[(&str, bool)] = &[("0", false), ("1", true)];

/// For each `target_session_attrs`, what must be true on the server.
const TARGETS: &[(&str, &str)] = &[
    ("any", "true"),
    ("read-write", "current_setting('transaction_read_only') = 'off'"),
    ("read-only", "current_setting('transaction_read_only') = 'on'"),
    ("primary", "NOT pg_is_in_recovery()"),
    ("standby", "pg_is_in_recovery()"),
];

pub(in crate::history) struct Address {
    /// With no password.
    pub url: String,
    pub(super) hosts: Vec<Host>,
    pub(super) is_shuffled: bool,
    /// A condition in SQL that the server must meet.
    pub(super) target: &'static str,
    /// For each address of each host.
    pub(super) timeout: Duration,
    pub(super) keepalive: Option<TcpKeepalive>,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "as in libpq"))]
    pub(super) tcp_user_timeout: Option<Duration>,
    /// The ways to log in over TCP, in order.
    pub(super) attempts: &'static [SslMode],
    pub(super) tls: Tls,
    config: Config,
    passfile: Option<PathBuf>,
}

pub(super) struct Host {
    /// A name, or the folder of a socket. It is empty for the default.
    name: String,
    /// Where to connect, in place of looking the name up.
    numeric: Option<IpAddr>,
    pub port: u16,
    /// Set once a pooler here has shown that it gives each client a session of its own.
    pub keeps_sessions: AtomicBool,
}

impl Host {
    pub fn name(&self) -> &str {
        if self.name.is_empty() { "localhost" } else { &self.name }
    }

    pub fn reached_at(&self) -> String {
        self.numeric.map_or_else(|| self.name().to_owned(), |numeric| numeric.to_string())
    }

    /// Its Unix socket, if it is not reached by TCP.
    pub fn socket(&self) -> Option<PathBuf> {
        let within = |folder: &str| Path::new(folder).join(format!(".s.PGSQL.{}", self.port));
        match self.name.as_str() {
            _ if self.numeric.is_some() || cfg!(not(unix)) => None,
            "" => SOCKET_FOLDERS.into_iter().map(within).find(|socket| socket.exists()),
            name => name.starts_with('/').then(|| within(name)),
        }
    }
}

impl Address {
    pub fn of(given: &str) -> Result<Self> {
        Self::read(given, &variable)
    }

    fn read(given: &str, environment: Environment) -> Result<Self> {
        let mut info = Conninfo::read(given, environment)?;
        let mut config = login(&mut info)?;
        let (attempts, tls) = encryption(&mut info, &mut config)?;
        let timeout = info.number("connect_timeout")?.unwrap_or(CONNECT_TIMEOUT);
        let user_timeout = info.number("tcp_user_timeout")?;
        let orders = [("disable", false), ("random", true)];
        let address = Self {
            url: std::mem::take(&mut info.url),
            hosts: hosts(&mut info)?,
            is_shuffled: info.choice("load_balance_hosts", &orders)? == Some(true),
            target: info.choice("target_session_attrs", TARGETS)?.unwrap_or("true"),
            timeout: Duration::from_secs(if timeout == 0 { u32::MAX } else { timeout }.into()),
            keepalive: keepalive(&mut info)?,
            tcp_user_timeout: user_timeout.map(|own| Duration::from_millis(own.into())),
            attempts,
            tls,
            config,
            passfile: info.file("passfile").or_else(|| users_file(".pgpass", "pgpass.conf")),
        };
        info.choice("gssencmode", &[("disable", ()), ("prefer", ())])?;
        info.choice("min_protocol_version", &[("3.0", ())])?;
        // The service has been read. The others change neither where nor how safely scot connects.
        #[rustfmt::skip]
        let harmless = [
            "service", "application_name", "fallback_application_name", "client_encoding",
            "sslcompression", "max_protocol_version", "krbsrvname", "gsslib", "gssdelegation",
        ];
        info.options.retain(|keyword, _| !harmless.contains(keyword));
        info.refuse_the_rest().map(|()| address)
    }

    /// Tells this database from any other, whoever logs in and however.
    pub fn database(&self) -> String {
        let hosts = self.hosts.iter().map(|host| format!("{}:{},", host.reached_at(), host.port));
        hosts.chain(self.config.get_dbname().map(Into::into)).collect()
    }

    /// Who logs in at a host. The password file is read each time, since its tokens may expire.
    pub(super) fn login_at(&self, host: &Host) -> Config {
        let mut config = self.config.clone();
        let file = self.passfile.as_deref().filter(|file| is_private(file, 0o077));
        if let (None, Some(file)) = (config.get_password(), file) {
            let name =
                if SOCKET_FOLDERS.contains(&host.name()) { "localhost" } else { host.name() };
            let [database, user] =
                [self.config.get_dbname(), self.config.get_user()].map(Option::unwrap_or_default);
            if let Some(found) =
                passfile::password(file, [name, &host.port.to_string(), database, user])
            {
                config.password(found);
            }
        }
        config
    }
}

fn hosts(info: &mut Conninfo) -> Result<Vec<Host>> {
    let mut names = info.list("host", "a name, or the folder of a socket", |name| {
        (!name.starts_with('@')).then(|| name.to_owned())
    })?;
    names.resize(names.len().max(1), String::new());
    let numerics = info.list("hostaddr", "an IP address", |own| match own {
        "" => Some(None),
        _ => own.parse().ok().map(Some),
    })?;
    let ports = info.list("port", "a number from 1 to 65535", |own| match own {
        "" => Some(PORT),
        _ => own.parse().ok().filter(|port| *port > 0),
    })?;
    if ![0, names.len()].contains(&numerics.len()) || ![0, 1, names.len()].contains(&ports.len()) {
        return Err(Error::argument(
            "`host`, `hostaddr` and `port` differ in length; give one for each host",
        ));
    }
    let host = |(index, name)| Host {
        name,
        numeric: numerics.get(index).copied().flatten(),
        port: ports.get(index).or(ports.first()).copied().unwrap_or(PORT),
        keeps_sessions: false.into(),
    };
    Ok(names.into_iter().enumerate().map(host).collect())
}

fn login(info: &mut Conninfo) -> Result<Config> {
    let user = info.text("user").or_else(|| whoami::username().ok());
    let user = user.ok_or_else(|| Error::argument("this account has no name; set PGUSER"))?;
    let mut config = Config::new();
    config.dbname(info.text("dbname").unwrap_or(user.clone())).user(user);
    if let Some(password) = info.text("password") {
        config.password(password);
    }
    if let Some(options) = info.text("options") {
        config.options(options);
    }
    use ChannelBinding::{Disable, Prefer, Require};
    let bindings = [("disable", Disable), ("prefer", Prefer), ("require", Require)];
    config.channel_binding(info.choice("channel_binding", &bindings)?.unwrap_or(Prefer));
    Ok(config)
}

fn keepalive(info: &mut Conninfo) -> Result<Option<TcpKeepalive>> {
    let mut keepalive = TcpKeepalive::new();
    if let Some(seconds @ 1..) = info.number("keepalives_idle")? {
        keepalive = keepalive.with_time(Duration::from_secs(seconds.into()));
    }
    if let Some(seconds @ 1..) = info.number("keepalives_interval")? {
        keepalive = keepalive.with_interval(Duration::from_secs(seconds.into()));
    }
    if let Some(count @ 1..) = info.number("keepalives_count")? {
        keepalive = keepalive.with_retries(count);
    }
    Ok((info.number("keepalives")? != Some(0)).then_some(keepalive))
}

fn encryption(info: &mut Conninfo, config: &mut Config) -> Result<(&'static [SslMode], Tls)> {
    use SslMode::{Disable, Prefer, Require};
    let modes: [(_, (&[SslMode], _)); 6] = [
        ("disable", (&[Disable], Check::IfRoots)),
        ("allow", (&[Disable, Require], Check::IfRoots)),
        ("prefer", (&[Prefer, Disable], Check::IfRoots)),
        ("require", (&[Require], Check::IfRoots)),
        ("verify-ca", (&[Require], Check::Authority)),
        ("verify-full", (&[Require], Check::AuthorityAndName)),
    ];
    let [_, _, prefer, require, _, verify_full] = modes.map(|(_, mode)| mode);
    let is_system = info.options.get("sslrootcert").is_some_and(|(value, _)| value == "system");
    let required = info.choice("requiressl", SWITCH)?.filter(|own| *own).map(|_| require);
    let default = if is_system { verify_full } else { prefer };
    let (attempts, check) = info.choice("sslmode", &modes)?.or(required).unwrap_or(default);
    // Anybody can get a certificate for some name from the system's authorities.
    if is_system && check != Check::AuthorityAndName {
        return Err(Error::argument("`sslrootcert=system` needs `sslmode=verify-full`; set that"));
    }
    let negotiations = [("postgres", false), ("direct", true)];
    if info.choice("sslnegotiation", &negotiations)? == Some(true) {
        if attempts != [Require] {
            return Err(Error::argument("`sslnegotiation=direct` needs `sslmode=require` or more"));
        }
        config.ssl_negotiation(SslNegotiation::Direct);
    }

    let usual =
        |name: &str| users_file(&format!(".postgresql/{name}"), name).filter(|own| own.exists());
    let roots = info.file("sslrootcert").or_else(|| usual("root.crt")).filter(|_| !is_system);
    if let Some(list) = usual("root.crl").filter(|_| roots.is_some() && attempts != [Disable]) {
        let list = list.display();
        return Err(Error::argument(format!(
            "scot cannot check the revocation list {list}; remove it"
        )));
    }
    let sends = info.choice("sslcertmode", &[("disable", false), ("allow", true)])? != Some(false);
    let versions =
        [("TLSv1", TLSv1_0), ("TLSv1.1", TLSv1_1), ("TLSv1.2", TLSv1_2), ("TLSv1.3", TLSv1_3)];
    let least = info.choice("ssl_min_protocol_version", &versions)?.unwrap_or(TLSv1_2);
    let most = info.choice("ssl_max_protocol_version", &versions[2..])?.unwrap_or(TLSv1_3);
    let tls = Tls {
        check,
        roots,
        certificate: info.file("sslcert").or_else(|| usual("postgresql.crt")).filter(|_| sends),
        key: info.file("sslkey").or_else(|| usual("postgresql.key")),
        versions: least.into()..=most.into(),
        names_host: info.choice("sslsni", SWITCH)? != Some(false),
    };
    Ok((attempts, tls))
}
