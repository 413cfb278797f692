//! A `postgres:` URL, read as libpq reads it.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use tokio_postgres::{Config, config::SslMode};

use crate::tool::Mistake;

pub(super) struct Address {
    pub config: Config,
    /// The host and database, for messages.
    pub name: String,
    pub search_path: Option<String>,
    pub checks: Checks,
    pub root_certificate: Option<String>,
    /// The client's certificate and key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

/// What is checked of the server's certificate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Checks {
    Nothing,
    Issuer,
    IssuerAndName,
}

type Parameters = IndexMap<String, String>;

/// The variable that stands in for each parameter.
const VARIABLES: &[(&str, &str)] = &[
    ("host", "PGHOST"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];
/// Parameters that other clients put into the same URL, and that change nothing for a reader.
const IGNORED: &str = "charset client_encoding connection_limit encoding pgbouncer pool pool_max_conns pool_size \
    pool_timeout prepared_statements reconnect serverVersion socket_timeout statement_cache_size supa timeout";

impl Address {
    pub fn parse(url: &str) -> Result<Self, Mistake> {
        let mut parameters = written(url)?;
        add_defaults(&mut parameters);
        let name = name(&parameters);
        // A Unix socket never leaves the machine, and the server offers no TLS on it.
        let is_local = parameters.get("host").is_some_and(|hosts| hosts.split(',').all(|host| host.starts_with('/')));

        let mut take = |key: &str| parameters.shift_remove(key);
        let search_path = ["schema", "currentSchema", "search_path"].into_iter().filter_map(&mut take).last();
        let [ssl, mode, root_certificate, certificate, key, _] =
            ["ssl", "sslmode", "sslrootcert", "sslcert", "sslkey", "passfile"].map(take);
        let (mode, checks) = tls_mode(mode.or(ssl).as_deref(), root_certificate.as_deref())?;

        let pairs = parameters
            .iter()
            .map(|(key, value)| format!("{key}='{}'", value.replace('\\', r"\\").replace('\'', r"\'")));
        let mut config = pairs.collect::<Vec<_>>().join(" ").parse::<Config>().map_err(|error| {
            unreadable(&std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string))
        })?;
        config.ssl_mode(if is_local { SslMode::Disable } else { mode });
        // A firewall may drop a connection without a word to either end.
        config.keepalives_idle(config.get_keepalives_idle().min(Duration::from_secs(60)));
        config.tcp_user_timeout(config.get_tcp_user_timeout().copied().unwrap_or(Duration::from_secs(5)));
        let identity = certificate.zip(key).map(|(certificate, key)| (certificate.into(), key.into()));
        Ok(Self { config, name, search_path, checks, root_certificate, identity })
    }
}

fn unreadable(why: &str) -> Mistake {
    Mistake::new(format!("the PostgreSQL URL can't be read: {why}")).hint(
        "It looks like postgres://user:password@host:5432/database. \
         Write `?` and `%` in a password as %3F and %25, or set PGPASSWORD.",
    )
}

/// What the URL itself says. A parameter after `?` beats the same before it.
fn written(url: &str) -> Result<Parameters, Mistake> {
    let (_, rest) = url.split_once("://").ok_or_else(|| unreadable("it has no `//`"))?;
    let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
    // The last `@` ends the credentials, so a password may hold one.
    let (credentials, place) = location.rsplit_once('@').unwrap_or(("", location));
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (servers, database) = place.split_once('/').unwrap_or((place, ""));
    let servers = servers.split(',').map(|server| {
        let (host, port) = server.rsplit_once(':').filter(|_| !server.ends_with(']')).unwrap_or((server, ""));
        (host.trim_matches(['[', ']']), port)
    });
    let (hosts, ports): (Vec<&str>, Vec<&str>) = servers.unzip();
    // Where a `?` has cut a password in two, its halves must reach no message.
    if !ports.iter().all(|port| port.is_empty() || port.parse::<u16>().is_ok()) {
        return Err(unreadable("its port is no number"));
    }
    let (hosts, ports) = (hosts.join(","), ports.join(","));
    let mut pairs =
        vec![("user", user), ("password", password), ("host", &hosts), ("port", &ports), ("dbname", database)];
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let is_key = |key: &str| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
        let pair = pair.split_once('=').filter(|(key, _)| is_key(key));
        pairs.push(pair.ok_or_else(|| unreadable("what follows `?` is no list of parameters"))?);
    }
    let is_ignored = |key: &str, value: &str| {
        IGNORED.split(' ').any(|ignored| ignored == key) || (key == "gssencmode" && value != "require")
    };
    let counted = pairs.into_iter().filter(|(key, value)| !value.is_empty() && !is_ignored(key, value));
    Ok(counted
        .map(|(key, value)| (key.to_owned(), percent_decode_str(value).decode_utf8_lossy().into_owned()))
        .collect())
}

fn add_defaults(parameters: &mut Parameters) {
    fn or(parameters: &mut Parameters, key: &str, value: Option<String>) {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            parameters.entry(key.to_owned()).or_insert(value);
        }
    }
    VARIABLES.iter().for_each(|(key, variable)| or(parameters, key, std::env::var(variable).ok()));
    let socket = ["/var/run/postgresql", "/tmp"].into_iter().find(|folder| cfg!(unix) && Path::new(folder).is_dir());
    let host = parameters.get("hostaddr").map_or(socket.unwrap_or("localhost"), String::as_str).to_owned();
    or(parameters, "host", Some(host));
    or(parameters, "port", Some("5432".to_owned()));
    or(parameters, "user", whoami::username().ok());
    or(parameters, "dbname", parameters.get("user").cloned());
    or(parameters, "application_name", Some("putlog".to_owned()));
    or(parameters, "password", filed_password(parameters));
}

/// The password on the first line of the password file that names this server, database and user.
fn filed_password(parameters: &Parameters) -> Option<String> {
    let file = parameters.get("passfile").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".pgpass")))?;
    let wanted = ["host", "port", "dbname", "user"].map(|key| first(parameters, key));
    std::fs::read_to_string(file).ok()?.lines().find_map(|line| {
        let (mut fields, mut letters) = (vec![String::new()], line.chars());
        while let Some(letter) = letters.next() {
            match letter {
                ':' => fields.push(String::new()),
                '\\' => fields.last_mut()?.extend(letters.next()),
                _ => fields.last_mut()?.push(letter),
            }
        }
        let names = |(field, wanted): (&String, &str)| {
            field == "*" || field == wanted || (field == "localhost" && wanted.starts_with('/'))
        };
        fields.iter().zip(wanted).all(names).then(|| fields.get(4).cloned())?
    })
}

/// A parameter's value for the first of the servers.
fn first<'a>(parameters: &'a Parameters, key: &str) -> &'a str {
    parameters.get(key).and_then(|value| value.split(',').next()).unwrap_or_default()
}

fn name(parameters: &Parameters) -> String {
    match ["host", "port", "dbname"].map(|key| first(parameters, key)) {
        [host, _, database] if host.starts_with('/') => format!("local/{database}"),
        [host, port, database] => format!("{host}:{port}/{database}"),
    }
}

fn tls_mode(mode: Option<&str>, root_certificate: Option<&str>) -> Result<(SslMode, Checks), Mistake> {
    let unstated = if root_certificate == Some("system") { "verify-full" } else { "prefer" };
    Ok(match mode.unwrap_or(unstated) {
        "disable" | "false" => (SslMode::Disable, Checks::Nothing),
        "allow" | "prefer" => (SslMode::Prefer, Checks::Nothing),
        "require" | "true" if root_certificate.is_none() => (SslMode::Require, Checks::Nothing),
        "require" | "true" | "verify-ca" => (SslMode::Require, Checks::Issuer),
        "verify-full" => (SslMode::Require, Checks::IssuerAndName),
        _ => {
            let hint = "Choose from: disable, prefer, require, verify-ca, verify-full.";
            return Err(Mistake::new("`sslmode` is unknown").hint(hint));
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_read_as_libpq_reads_them() {
        let cases = [
            (
                "postgres://ann:p@ss/w:rd@db:6432/org.uat",
                "user=ann password=p@ss/w:rd host=db port=6432 dbname=org.uat",
            ),
            ("postgres://[::1]/a%20b", "host=::1 dbname=a b"),
            ("postgres://a:1,[::1]:2/shop", "host=a,::1 port=1,2 dbname=shop"),
            ("postgres://%2Frun%2Fpg/shop", "host=/run/pg dbname=shop"),
            ("postgres://localhost:7/shop?host=/run/pg&pool=5&gssencmode=disable", "host=/run/pg port=7 dbname=shop"),
            ("postgres://:5433?user=a@b", "port=5433 user=a@b"),
        ];
        for (url, expected) in cases {
            let pairs: Vec<_> = written(url).unwrap().iter().map(|(key, value)| format!("{key}={value}")).collect();
            assert_eq!(pairs.join(" "), expected);
        }
    }
}
