//! The client's errors: which may pass, and the way out of the others.

use std::error::Error as _;
use std::io::{self, ErrorKind};

use tokio_postgres::error::SqlState;

use crate::history::fault::Fault;

pub(super) const RIGHTS: &str = "ask for USAGE on the schema `scot` and for rights to its tables, \
    or, for a new history, for CREATE on the database";
const PASSWORD: &str =
    "check the user, and give the password in PGPASSWORD or in ~/.pgpass of mode 0600";
const DATABASE: &str = "create the database, or correct its name";

/// PgBouncer has one code for all of its errors. These are the ones that waiting does not cure.
const POOLERS_REFUSALS: [(&str, &str); 7] = [
    ("authentication failed", PASSWORD),
    ("no such user", PASSWORD),
    ("no such database", DATABASE),
    ("not allowed", "check the user and the database"),
    ("login rejected", "check the user and the database"),
    ("SSL required", "check sslmode"),
    ("unsupported startup parameter", "remove `options` and PGOPTIONS"),
];

/// `Lost` if trying again may help. No cause holds the password.
pub(super) fn fault(error: tokio_postgres::Error) -> Fault {
    let cause = match (error.as_db_error(), error.source()) {
        (Some(said), _) => said.message().to_owned(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    };
    let broken = error.source().and_then(|source| source.downcast_ref::<io::Error>());
    // TLS reports what it rejects as invalid data.
    let is_broken = broken.is_some_and(|own| {
        ![ErrorKind::InvalidData, ErrorKind::InvalidInput].contains(&own.kind())
    });
    let way_out = match error.code() {
        Some(&SqlState::PROTOCOL_VIOLATION) => {
            match POOLERS_REFUSALS.iter().find(|(words, _)| cause.contains(words)) {
                Some((_, way_out)) => way_out,
                None => return Fault::Lost(cause),
            }
        }
        // Connection exceptions, a rollback, a shutdown or a start-up, or a session that timed out.
        Some(code)
            if ["08", "40", "57P", "25P03"].iter().any(|class| code.code().starts_with(class)) =>
        {
            return Fault::Lost(cause);
        }
        Some(&SqlState::TOO_MANY_CONNECTIONS) => {
            return Fault::Lost(format!("it refuses more workers: {cause}"));
        }
        None if error.is_closed() || is_broken => return Fault::Lost(cause),
        Some(&SqlState::INVALID_CATALOG_NAME) => DATABASE,
        Some(&SqlState::INSUFFICIENT_PRIVILEGE) => RIGHTS,
        Some(&SqlState::READ_ONLY_SQL_TRANSACTION) => return Fault::ReadOnly,
        Some(&SqlState::LOCK_NOT_AVAILABLE) => return Fault::Locked,
        Some(&SqlState::INVALID_PASSWORD) => PASSWORD,
        Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION) => {
            "check the user, sslmode and sslcert"
        }
        None if cause.contains("password") => PASSWORD,
        None if cause.contains("channel binding") => "check channel_binding and sslmode",
        None if cause.contains("authentication method") => {
            "log in with a password or a certificate"
        }
        None if cause.contains("UnknownIssuer") => {
            "sslrootcert must hold the unexpired certificate of the authority that signed the server's"
        }
        None if cause.contains("TLS") => "check the host, sslmode and sslrootcert",
        None if cause.contains("alert") => "check sslcert and sslkey",
        _ => "nothing was changed",
    };
    Fault::Unusable(format!("the server refused ({cause}); {way_out}"))
}
