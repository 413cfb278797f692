//! A `postgres:` URL, read as libpq reads it.

use std::{path::PathBuf, time::Duration};

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use tokio_postgres::{
    Config,
    config::{Host, SslMode},
};

use crate::tool::Mistake;

pub(super) struct Address {
    pub config: Config,
    /// The host and database, for messages.
    pub name: String,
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

/// The parameters that are read here, and the variable that stands in for each.
const OWN: [(&str, &str); 4] =
    [("sslmode", "PGSSLMODE"), ("sslrootcert", "PGSSLROOTCERT"), ("sslcert", "PGSSLCERT"), ("sslkey", "PGSSLKEY")];
/// Parameters that other clients put into the same URL, and that change nothing for a reader.
const IGNORED: [&str; 7] =
    ["pool", "pool_timeout", "pool_max_conns", "connection_limit", "pgbouncer", "encoding", "client_encoding"];

impl Address {
    pub fn parse(url: &str) -> Result<Self, Mistake> {
        let unreadable = |why: &str| {
            Mistake::new(format!("the PostgreSQL URL can't be read: {why}"))
            .hint("It looks like postgres://user:password@host:5432/database. Write `/`, `?` and `%` in a password as %2F, %3F and %25, or set PGPASSWORD.")
        };
        let (_, rest) = url.split_once("://").ok_or_else(|| unreadable("it has no `//`"))?;
        let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
        // The last `@` ends the credentials, so a password may hold one. They never reach a parser whose errors could quote them.
        let (credentials, place) = location.rsplit_once('@').unwrap_or(("", location));
        if query.split('&').any(|pair| {
            !pair.is_empty() && pair.split('=').next().is_some_and(|key| key.contains('@') || key.len() == pair.len())
        }) {
            return Err(unreadable("what follows `?` is no list of parameters"));
        }
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());

        let (mut own, mut passed) = (OWN.map(|(_, name)| variable(name)), Vec::new());
        for (key, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            match OWN.iter().position(|(name, _)| *name == key) {
                Some(at) => own[at] = Some(decoded(value)),
                None if key == "schema" => passed.push(format!(
                    "options={}",
                    utf8_percent_encode(&format!("-c search_path={}", decoded(value)), NON_ALPHANUMERIC)
                )),
                None if IGNORED.contains(&key) => {}
                None => passed.push(format!("{key}={value}")),
            }
        }
        let config = format!("postgres://@{place}?{}", passed.join("&")).parse::<Config>();
        let mut config = config.map_err(|error| {
            unreadable(&std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string))
        })?;

        let (user, password) =
            credentials.split_once(':').map_or((credentials, None), |(user, password)| (user, Some(decoded(password))));
        let user = [
            Some(decoded(user)),
            config.get_user().map(str::to_owned),
            variable("PGUSER"),
            variable("USER"),
            whoami::username().ok(),
        ];
        config.user(user.into_iter().flatten().find(|user| !user.is_empty()).unwrap_or_default());
        if let Some(password) = password.or_else(|| variable("PGPASSWORD").filter(|_| config.get_password().is_none()))
        {
            config.password(password);
        }
        if let (None, Some(database)) = (config.get_dbname(), variable("PGDATABASE")) {
            config.dbname(database);
        }
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            let socket = ["/var/run/postgresql", "/tmp"]
                .into_iter()
                .find(|folder| cfg!(unix) && std::path::Path::new(folder).is_dir());
            config.host(variable("PGHOST").unwrap_or_else(|| socket.unwrap_or("localhost").to_owned()));
        }
        if let ([], Some(port)) = (config.get_ports(), variable("PGPORT").and_then(|port| port.parse().ok())) {
            config.port(port);
        }
        if config.get_application_name().is_none() {
            config.application_name("putlog");
        }
        config.keepalives_idle(Duration::from_secs(60));

        let [mode, root_certificate, certificate, key] = own;
        let (mode, checks) = match mode.as_deref().unwrap_or(if root_certificate.as_deref() == Some("system") {
            "verify-full"
        } else {
            "prefer"
        }) {
            "disable" => (SslMode::Disable, Checks::Nothing),
            "allow" | "prefer" => (SslMode::Prefer, Checks::Nothing),
            "require" if root_certificate.is_none() => (SslMode::Require, Checks::Nothing),
            "require" | "verify-ca" => (SslMode::Require, Checks::Issuer),
            "verify-full" => (SslMode::Require, Checks::IssuerAndName),
            _ => {
                return Err(Mistake::new("`sslmode` is unknown")
                    .hint("Choose from: disable, prefer, require, verify-ca, verify-full."));
            }
        };
        let host = match config.get_hosts().first() {
            Some(Host::Tcp(host)) => Some(format!("{host}:{}", config.get_ports().first().unwrap_or(&5432))),
            _ => None,
        };
        // A Unix socket never leaves the machine, and the server offers no TLS on it.
        config.ssl_mode(if host.is_none() && config.get_hostaddrs().is_empty() { SslMode::Disable } else { mode });
        let name = format!(
            "{}/{}",
            host.as_deref().unwrap_or("local"),
            config.get_dbname().or(config.get_user()).unwrap_or_default()
        );
        Ok(Self {
            config,
            name,
            checks,
            root_certificate,
            identity: certificate.zip(key).map(|(certificate, key)| (certificate.into(), key.into())),
        })
    }
}
