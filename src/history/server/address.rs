//! A server's URL, with its password kept apart from all that is ever shown.

use std::borrow::Cow;
use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;

use crate::error::{Error, Result};
use crate::history::location::split_password;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub(in crate::history) struct Address {
    /// With no password.
    pub url: String,
    pub(super) config: Config,
    /// Whose certificates are trusted, or `None` if any is.
    pub(super) roots: Option<Roots>,
}

pub(super) enum Roots {
    System,
    File(PathBuf),
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl Address {
    /// What the URL leaves out comes from libpq's environment variables.
    pub fn of(given: &str) -> Result<Self> {
        let (url, password) = split_password(given);
        let refuse = |cause: &dyn std::fmt::Display| {
            Error::argument(format!(
                "this is not the URL of a PostgreSQL database ({cause}); write postgresql://USER@HOST:PORT/DATABASE"
            ))
        };
        let (_, rest) = url.split_once("://").ok_or_else(|| refuse(&"it has no `://`"))?;
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut options: Vec<&str> = query.split('&').filter(|option| !option.is_empty()).collect();
        // The client crate knows neither of these in full.
        let [mode, root] =
            [("sslmode=", "PGSSLMODE"), ("sslrootcert=", "PGSSLROOTCERT")].map(|(key, name)| {
                let given = options.extract_if(.., |option| option.starts_with(key)).last();
                given
                    .map(|option| {
                        percent_decode_str(&option[key.len()..]).decode_utf8_lossy().into()
                    })
                    .or_else(|| variable(name))
            });
        let plain = format!("postgresql://{place}?{}", options.join("&"));
        let mut config: Config = plain.parse().map_err(|cause| refuse(&super::cause_of(&cause)))?;

        let (mode, verifies) = match mode.as_deref().unwrap_or("prefer") {
            "disable" => (SslMode::Disable, false),
            "allow" | "prefer" => (SslMode::Prefer, false),
            "require" => (SslMode::Require, root.is_some()),
            "verify-ca" | "verify-full" => (SslMode::Require, true),
            _ => {
                return Err(refuse(
                    &"sslmode is disable, prefer, require, verify-ca or verify-full",
                ));
            }
        };
        config.ssl_mode(mode);
        let password = password.map(|own| Cow::from(percent_decode_str(own)).into_owned());
        if let Some(password) = password.or_else(|| variable("PGPASSWORD").map(String::into_bytes))
        {
            config.password(password);
        }
        if config.get_hosts().is_empty() {
            config.host(variable("PGHOST").unwrap_or("localhost".into()));
        }
        if let (None, Some(user)) =
            (config.get_user(), ["PGUSER", "USER", "USERNAME"].into_iter().find_map(variable))
        {
            config.user(user);
        }
        if let (None, Some(database)) = (config.get_dbname(), variable("PGDATABASE")) {
            config.dbname(database);
        }
        if let ([], Some(port)) =
            (config.get_ports(), variable("PGPORT").and_then(|port| port.parse().ok()))
        {
            config.port(port);
        }
        let roots = root
            .filter(|root| root != "system")
            .map_or(Roots::System, |file| Roots::File(file.into()));
        Ok(Self { url, config, roots: verifies.then_some(roots) })
    }

    pub(super) fn timeout(&self) -> Duration {
        self.config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT)
    }
}
