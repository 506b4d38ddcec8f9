//! Finding, among an address's hosts, a server on which a history can be kept.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio_postgres::Config;
use tokio_postgres::config::SslMode;

use super::faults::{RIGHTS, fault};
use super::link::{Endpoint, Link, Route, endpoints, first_row};
use crate::history::fault::{Fault, Stored};
use crate::history::server::address::Address;

/// As libpq does, goes on past a host that is down or of the wrong kind, but not past a refusal.
pub(super) fn connect(address: &Address, name: &str) -> Stored<Link> {
    let mut causes = Vec::new();
    for host in in_order(address, address.hosts.iter().collect()) {
        let mut config = address.login_at(host);
        config.application_name(name);
        let found = match endpoints(host, address.timeout) {
            Err(Fault::Lost(cause)) => {
                causes.push(cause);
                continue;
            }
            found => found?,
        };
        for endpoint in in_order(address, found) {
            match connect_at(Route { address, host, endpoint, tls: None }, config.clone()) {
                Err(Fault::Lost(cause)) => causes.push(cause),
                outcome => return outcome,
            }
        }
    }
    causes.dedup();
    Err(Fault::Lost(causes.join("; ")))
}

fn in_order<T>(address: &Address, mut items: Vec<T>) -> Vec<T> {
    if address.is_shuffled {
        items.sort_by_cached_key(|_| RandomState::new().hash_one(0));
    }
    items
}

fn connect_at(mut route: Route, mut config: Config) -> Stored<Link> {
    let is_tcp = matches!(route.endpoint, Endpoint::Tcp(_));
    let attempts = if is_tcp { route.address.attempts } else { &[SslMode::Disable] };
    // A fault in the user's own files is no reason to go without TLS.
    if attempts != [SslMode::Disable] {
        route.tls = Some(route.address.tls.connector()?);
    }
    let mut refusals = Vec::new();
    for &mode in attempts {
        match Link::open(&route, config.ssl_mode(mode)) {
            Ok(link) => return examine(&link, &route, &config).map(|()| link),
            Err(Fault::Unusable(refusal)) => refusals.push(refusal),
            Err(fault) => return Err(fault),
        }
        if !refusals.iter().all(|refusal| may_try_another_way(refusal, route.address)) {
            break;
        }
    }
    refusals.dedup();
    let joint = if attempts[0] == SslMode::Disable { ". With TLS, " } else { ". Without TLS, " };
    Err(Fault::Unusable(refusals.join(joint)))
}

/// The next attempt may be in the clear. So a wrong password is not sent again, and a handshake
/// that libpq might have completed is not given up.
fn may_try_another_way(refusal: &str, address: &Address) -> bool {
    let is_untrusted = address.tls.roots.is_some()
        && refusal.contains("invalid peer certificate")
        && !refusal.contains("Unsupported");
    !refusal.contains("password authentication failed")
        && (is_untrusted || !refusal.contains("TLS handshake"))
}

/// Sets nothing and prepares nothing, since the session may yet turn out to be shared.
fn examine(link: &Link, route: &Route, config: &Config) -> Stored<()> {
    let sql = format!(
        "SELECT {}, (SELECT has_schema_privilege(oid, 'USAGE') FROM pg_namespace WHERE nspname = 'scot'),
         (SELECT reset_val FROM pg_settings WHERE name = 'application_name')",
        route.address.target
    );
    let row = first_row(&link.wait(route.address.timeout, link.client.simple_query(&sql))?);
    let cell = |column: usize| row.get(column).and_then(Option::as_deref);
    if cell(0) != Some("t") {
        return Err(Fault::Lost("it is not what target_session_attrs asks for".into()));
    }
    // Otherwise the server would skip the schema, and say that its tables do not exist.
    if cell(1) == Some("f") {
        let user = config.get_user().unwrap_or_default();
        return Err(Fault::Unusable(format!(
            "the role `{user}` may not use this history; {RIGHTS}"
        )));
    }
    // A session that began under another name was not begun by this client.
    if cell(2) != config.get_application_name() && !route.host.keeps_sessions.load(Relaxed) {
        if !keeps_sessions(link, &Link::open(route, config)?, route.address.timeout)? {
            return Err(Fault::Unusable(
                "this is a pooler in transaction or statement mode, where a worker cannot hold the \
                 lock that shows it to be alive; connect to the server itself, or use pool_mode = session"
                    .into(),
            ));
        }
        route.host.keeps_sessions.store(true, Relaxed);
    }
    Ok(())
}

/// Whether a pooler keeps one server process for each of two clients. One that does not will soon
/// move a client to another process, or lend the first client's to the second.
fn keeps_sessions(first: &Link, second: &Link, limit: Duration) -> Stored<bool> {
    const PROCESS: &str = "SELECT pg_backend_pid()";
    const ROUNDS: usize = 8;
    const QUEUED: Duration = Duration::from_millis(500);
    let process =
        || Ok::<_, Fault>(first_row(&first.wait(limit, first.client.simple_query(PROCESS))?));
    let (own, mut others) = (process()?, None);
    for _ in 0..ROUNDS {
        let mut question = std::pin::pin!(second.client.simple_query(PROCESS));
        let answer = second.within(QUEUED, &mut question);
        if process()? != own || process()? != own {
            return Ok(false);
        }
        // The pool is full, and yet the first client has overtaken the second.
        let Some(answer) = answer.or_else(|| second.within(QUEUED, &mut question)) else { break };
        let other = first_row(&answer.map_err(fault)?);
        if other == own || *others.get_or_insert_with(|| other.clone()) != other {
            return Ok(false);
        }
    }
    Ok(true)
}
