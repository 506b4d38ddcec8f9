//! The two spellings of a PostgreSQL address: a URL, and `host=db dbname=tuning`.
//!
//! Any part of a malformed address may be part of a password, so no error here quotes a value.

use percent_encoding::percent_decode_str;

/// Each keyword of libpq, and the environment variable that stands in for it.
#[rustfmt::skip]
pub(super) const KEYWORDS: &[(&str, &str)] = &[
    ("host", "PGHOST"), ("hostaddr", "PGHOSTADDR"), ("port", "PGPORT"), ("dbname", "PGDATABASE"),
    ("user", "PGUSER"), ("password", "PGPASSWORD"), ("passfile", "PGPASSFILE"),
    ("service", "PGSERVICE"), ("options", "PGOPTIONS"), ("client_encoding", "PGCLIENTENCODING"),
    ("application_name", "PGAPPNAME"), ("fallback_application_name", ""), ("replication", ""),
    ("connect_timeout", "PGCONNECT_TIMEOUT"), ("tcp_user_timeout", ""), ("keepalives", ""),
    ("keepalives_idle", ""), ("keepalives_interval", ""), ("keepalives_count", ""),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"), ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("sslmode", "PGSSLMODE"), ("requiressl", "PGREQUIRESSL"), ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"), ("sslcrl", "PGSSLCRL"), ("sslcrldir", "PGSSLCRLDIR"),
    ("sslcert", "PGSSLCERT"), ("sslkey", "PGSSLKEY"), ("sslcertmode", "PGSSLCERTMODE"),
    ("sslpassword", ""), ("sslsni", "PGSSLSNI"), ("sslcompression", "PGSSLCOMPRESSION"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"), ("sslkeylogfile", ""),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION"), ("requirepeer", "PGREQUIREPEER"),
    ("channel_binding", "PGCHANNELBINDING"), ("require_auth", "PGREQUIREAUTH"),
    ("min_protocol_version", "PGMINPROTOCOLVERSION"), ("max_protocol_version", "PGMAXPROTOCOLVERSION"),
    ("gssencmode", "PGGSSENCMODE"), ("krbsrvname", "PGKRBSRVNAME"), ("gsslib", "PGGSSLIB"),
    ("gssdelegation", "PGGSSDELEGATION"),
];

pub(super) type Pairs = Vec<(&'static str, String)>;
pub(super) type Read<T> = Result<T, String>;

pub(super) fn keyword(word: &str) -> Option<&'static str> {
    KEYWORDS.iter().map(|(keyword, _)| *keyword).find(|keyword| *keyword == word)
}

pub(super) fn is_secret(keyword: &str) -> bool {
    keyword.ends_with("password")
}

/// The scheme of a text that is meant for a PostgreSQL URL. SQLAlchemy names a driver after a `+`.
pub(super) fn scheme(text: &str) -> Option<&str> {
    let scheme = text.split_once(':')?.0.trim_start();
    let database = scheme.split('+').next()?.to_lowercase();
    ["postgres", "postgresql"].contains(&database.as_str()).then_some(scheme)
}

/// Whether a text is meant for keywords and values. `user=ann/history.db` alone is a path.
pub(super) fn has_keywords(text: &str) -> bool {
    text.split_once('=').is_some_and(|(first, rest)| {
        ["host", "hostaddr", "dbname", "service"].contains(&first.trim())
            || keyword(first.trim()).is_some() && rest.contains(' ') && rest.contains('=')
    })
}

/// Whether a text holds a URL or a password, as some program spells them.
pub(super) fn may_hold_password(text: &str) -> bool {
    let packed = text.to_lowercase().replace(' ', "");
    // One letter before the colon is a Windows drive.
    let after_colon = packed.split_once(':').filter(|(before, _)| before.len() != 1);
    after_colon.is_some_and(|(_, after)| after.contains("//") || after.contains('@'))
        || ["password=", "pwd="].iter().any(|word| packed.contains(word))
}

/// Later pairs override earlier ones.
pub(super) fn pairs(text: &str) -> Read<Pairs> {
    let pairs = if scheme(text).is_some() { of_url(text.trim()) } else { of_keywords(text) }?;
    for (keyword, value) in &pairs {
        let is_sound = match *keyword {
            "port" => value.chars().all(|letter| letter.is_ascii_digit() || ", ".contains(letter)),
            _ => is_secret(keyword) || !may_hold_password(value),
        };
        if !is_sound {
            return Err(format!("its `{keyword}` is malformed"));
        }
    }
    Ok(pairs)
}

/// A word that is no keyword is named, unless it may be the rest of a password.
fn next_keyword(word: &str, rest: &str, earlier: &Pairs) -> Read<&'static str> {
    let follows_secret = earlier.last().is_some_and(|(keyword, _)| is_secret(keyword));
    let is_word = word.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    keyword(word).ok_or_else(|| match is_word && !follows_secret && !rest.contains('@') {
        true => format!("scot has no option `{word}`"),
        false => "it has an unknown option, or a password that needs escaping".into(),
    })
}

fn of_keywords(text: &str) -> Read<Pairs> {
    let (mut pairs, mut rest) = (Pairs::new(), text.trim_start());
    while !rest.is_empty() {
        let (word, value) = rest.split_once('=').ok_or("a word in it has no `=`")?;
        let (keyword, value) = (next_keyword(word.trim_end(), "", &pairs)?, value.trim_start());
        let is_quoted = value.starts_with('\'');
        let (mut letters, mut value) = (value[usize::from(is_quoted)..].chars(), String::new());
        loop {
            match letters.next() {
                None if is_quoted => return Err("a quote in it is not closed".into()),
                Some('\\') => value.extend(letters.next()),
                Some('\'') if is_quoted => break,
                Some(letter) if is_quoted || !letter.is_ascii_whitespace() => value.push(letter),
                _ => break,
            }
        }
        pairs.push((keyword, value));
        rest = letters.as_str().trim_start();
    }
    Ok(pairs)
}

fn decoded(text: &str) -> Read<String> {
    Ok(percent_decode_str(text).decode_utf8().map_err(|_| "a `%` in it is not UTF-8")?.into())
}

fn of_url(text: &str) -> Read<Pairs> {
    let rest = text.split_once(':').and_then(|(_, rest)| rest.strip_prefix("//"));
    let rest = rest.ok_or("it has no `://`")?;
    // A `?` may also be in a password, before the `@` and any `/`.
    let begins_query = |&(at, _): &(usize, &str)| {
        let first = rest[at + 1..].split('=').next().and_then(keyword);
        let credentials_end = rest[at..].split('/').next().is_some_and(|own| own.contains('@'));
        first.is_some() || rest[..at].contains(['/', '@']) || !credentials_end
    };
    let (head, query) = (rest.match_indices('?').find(begins_query))
        .map_or((rest, ""), |(at, _)| (&rest[..at], &rest[at + 1..]));
    let (credentials, place) = head.rsplit_once('@').unwrap_or(("", head));
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    if user.contains('/') || password.contains('/') && !place.contains('/') {
        return Err("write `/` in a password as %2F, and `@` in a database's name as %40".into());
    }
    let (servers, database) = place.split_once('/').unwrap_or((place, ""));
    let (hosts, ports): (Vec<_>, Vec<_>) = (servers.split(','))
        .map(|server| match server.strip_prefix('[').and_then(|own| own.split_once(']')) {
            Some((host, port)) => (host, port.strip_prefix(':').unwrap_or(port)),
            None => server.split_once(':').unwrap_or((server, "")),
        })
        .unzip();
    let (hosts, ports, mut pairs) = (hosts.join(","), ports.join(","), Pairs::new());
    let parts = ["user", "password", "host", "port", "dbname"];
    for (keyword, part) in parts.into_iter().zip([user, password, &hosts, &ports, database]) {
        if !part.is_empty() {
            pairs.push((keyword, decoded(part)?));
        }
    }
    for option in query.split('&').filter(|option| !option.is_empty()) {
        // libpq takes this from JDBC.
        let option = if option == "ssl=true" { "sslmode=require" } else { option };
        let (word, value) = option.split_once('=').ok_or("an option in it has no `=`")?;
        pairs.push((next_keyword(word, query, &pairs)?, decoded(value)?));
    }
    Ok(pairs)
}
