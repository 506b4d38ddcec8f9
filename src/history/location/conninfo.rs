//! The options of a PostgreSQL connection, gathered in libpq's order: from the address, then from
//! its service, then from the environment.

use std::collections::BTreeMap;
use std::path::PathBuf;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::spelling::{self, KEYWORDS, Read};
use crate::error::{Error, Result};

/// Looks a variable up.
pub(in crate::history) type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(in crate::history) fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().into())
}

pub(in crate::history) struct Conninfo {
    /// A URL for the same database, with no password.
    pub url: String,
    /// Each keyword's value, and the name under which it was given.
    #[cfg_attr(not(feature = "postgres"), expect(dead_code, reason = "nothing connects"))]
    pub options: BTreeMap<&'static str, (String, &'static str)>,
}

/// One of libpq's files, by its name in the home directory or in Windows's `%APPDATA%\postgresql`.
pub(in crate::history) fn users_file(unix: &str, windows: &str) -> Option<PathBuf> {
    match cfg!(windows) {
        true => Some(dirs::config_dir()?.join("postgresql").join(windows)),
        false => Some(dirs::home_dir()?.join(unix)),
    }
}

impl Conninfo {
    pub fn read(address: &str, environment: Environment) -> Result<Self> {
        let given = spelling::pairs(address).map_err(|cause| {
            Error::argument(format!(
                "this is not the address of a PostgreSQL database ({cause}); write \
                 postgresql://USER@HOST:PORT/DATABASE or \"host=HOST dbname=DATABASE\""
            ))
        })?;
        let environment = |name: &str| environment(name).filter(|value| !value.is_empty());
        let mut shown: BTreeMap<_, _> = given.into_iter().collect();
        let service = match shown.get("service").cloned().or_else(|| environment("PGSERVICE")) {
            Some(name) => service(&name, &environment).map_err(Error::argument)?,
            None => Vec::new(),
        };
        let mut options = BTreeMap::new();
        for &(keyword, name) in KEYWORDS {
            let of_service = service.iter().find(|own| own.0 == keyword).map(|own| &own.1);
            let named = shown.get(keyword).or(of_service).map(|value| (value.clone(), keyword));
            let found = named.or_else(|| Some((environment(name)?, name)));
            options.extend(found.map(|found| (keyword, found)));
        }
        if let Some(numeric) = options.get("hostaddr").cloned() {
            options.entry("host").or_insert(numeric);
        }
        // The URL names the database that is meant, whatever the environment of its reader.
        for keyword in ["host", "hostaddr", "port", "user", "dbname"] {
            shown.extend(options.get(keyword).map(|(value, _)| (keyword, value.clone())));
        }
        shown.retain(|keyword, _| !spelling::is_secret(keyword));
        if shown.values().any(|value| spelling::may_hold_password(value)) {
            return Err(Error::argument(
                "a PG* variable or the service holds a whole address; give that as the history",
            ));
        }
        Ok(Self { url: url(spelling::scheme(address).unwrap_or("postgresql"), shown), options })
    }
}

/// A service's section, in the first file that has one.
fn service(name: &str, environment: Environment) -> Read<spelling::Pairs> {
    let own = environment("PGSERVICEFILE").map(PathBuf::from);
    let own = own.or_else(|| users_file(".pg_service.conf", ".pg_service.conf"));
    let shared = environment("PGSYSCONFDIR").unwrap_or("/etc/postgresql-common".into());
    for file in own.into_iter().chain([PathBuf::from(shared).join("pg_service.conf")]) {
        let text = match std::fs::read(&file) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => continue,
            read => read.map_err(|cause| format!("cannot read {}: {cause}", file.display()))?,
        };
        let text = String::from_utf8_lossy(&text).replace("\r\n", "\n").replace('\r', "\n");
        let heading = format!("[{name}]");
        let mut lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
        if lines.any(|(_, line)| line.starts_with(&heading)) {
            let section = lines.take_while(|(_, line)| !line.starts_with('['));
            let section = section.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
            return section
                .map(|(number, line)| {
                    let (word, value) = line.split_once('=').unwrap_or_default();
                    let keyword = spelling::keyword(word).filter(|own| *own != "service");
                    keyword.map(|keyword| (keyword, value.to_owned())).ok_or_else(|| {
                        format!("line {number} of {} is not a known option=value", file.display())
                    })
                })
                .collect();
        }
    }
    Err(format!(
        "the service `{name}` is not defined; add it to ~/.pg_service.conf or PGSERVICEFILE"
    ))
}

fn url(scheme: &str, mut options: BTreeMap<&str, String>) -> String {
    const PART: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    const VALUE: &AsciiSet = &PART.remove(b'/').remove(b',').remove(b':');
    let part = |text: &str| utf8_percent_encode(text, PART).to_string();
    let hosts = options.remove("host").unwrap_or_default();
    // One port for several hosts stays an option.
    let ports =
        options.get("port").filter(|own| own.split(',').count() == hosts.split(',').count());
    let ports = ports.is_some().then(|| options.remove("port")).flatten().unwrap_or_default();
    let servers = hosts.split(',').zip(ports.split(',').chain(std::iter::repeat("")));
    let servers = servers.map(|(host, port)| {
        let host = if host.parse::<std::net::Ipv6Addr>().is_ok() {
            format!("[{host}]")
        } else {
            part(host)
        };
        if port.is_empty() { host } else { format!("{host}:{}", port.trim()) }
    });
    let mut servers = servers.collect::<Vec<_>>().join(",");
    if let Some(user) = options.remove("user") {
        servers = format!("{}@{servers}", part(&user));
    }
    let mut url = format!("{scheme}://{servers}");
    url.extend(options.remove("dbname").map(|name| format!("/{}", part(&name))));
    for (index, (keyword, value)) in options.iter().enumerate() {
        let joint = if index == 0 { '?' } else { '&' };
        url += &format!("{joint}{keyword}={}", utf8_percent_encode(value, VALUE));
    }
    url
}
