//! PostgreSQL, directly or behind a pooler.

mod address;
mod admin;
mod cancel;
mod catalog;
mod cells;
mod session;
mod tls;

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use tokio_postgres::{Client, Config, config::SslMode, error::SqlState};

use self::{address::Address, session::Session, tls::Tls};
use super::{Connection, Driver, Failure, Pool, admin::Admin};
use crate::{
    data::{catalog::Catalog, sql::Dialect},
    tool::{BoxFuture, Limits, Mistake},
};

/// A locked table gives up its connection after this long, so that the other resources go on working.
const LONGEST_LOCK_WAIT: Duration = Duration::from_secs(2);

pub(super) struct Postgres {
    address: Address,
    tls: Tls,
    /// What every statement runs under.
    settings: Vec<(String, String)>,
    /// Whether a pooler stands between, which shares sessions, so that nothing may outlive a transaction.
    is_pooled: AtomicBool,
}

impl Postgres {
    pub fn new(url: &str, limits: &Limits) -> Result<Self, Mistake> {
        let address = Address::parse(url)?;
        let settings = [
            ("statement_timeout", limits.timeout_ms.min(i32::MAX as u32).to_string()),
            ("lock_timeout", LONGEST_LOCK_WAIT.as_millis().to_string()),
            ("TimeZone", "UTC".to_owned()),
            ("DateStyle", "ISO".to_owned()),
            ("IntervalStyle", "postgres".to_owned()),
            ("bytea_output", "hex".to_owned()),
            ("extra_float_digits", "3".to_owned()),
            ("standard_conforming_strings", "on".to_owned()),
            // Compiling a statement takes longer than most calls do.
            ("jit", "off".to_owned()),
        ];
        let search_path = address.search_path.clone().map(|path| ("search_path", path));
        let settings = settings.into_iter().chain(search_path).map(|(name, value)| (name.to_owned(), value)).collect();
        Ok(Self { tls: Tls::new(&address)?, address, settings, is_pooled: AtomicBool::new(false) })
    }

    async fn client(&self, config: &Config) -> Result<Client, tokio_postgres::Error> {
        let (client, connection) = config.connect(self.tls.connector()).await?;
        let holds_any_bytes = connection.parameter("server_encoding") == Some("SQL_ASCII");
        tokio::spawn(connection);
        // Otherwise one byte that is not UTF-8 fails its whole page. A pooler keeps this setting for each client apart.
        if holds_any_bytes {
            client.batch_execute("SET client_encoding = 'SQL_ASCII'").await?;
        }
        Ok(client)
    }

    /// A session that has the settings from its start, or `None` when a pooler refuses or drops them.
    async fn direct(&self) -> Result<Option<Client>, tokio_postgres::Error> {
        let mut config = self.address.config.clone();
        let escaped = |value: &str| value.replace('\\', r"\\").replace(' ', r"\ ");
        let ours: String = self.settings.iter().map(|(name, value)| format!(" -c {name}={}", escaped(value))).collect();
        config.options(format!(
            "{}{ours} -c default_transaction_read_only=on -c putlog.session=own",
            config.get_options().unwrap_or_default()
        ));
        let client = match self.client(&config).await {
            Err(error)
                if error.as_db_error().is_some_and(|error| {
                    error.message().contains("startup parameter") || error.code() == &SqlState::FEATURE_NOT_SUPPORTED
                }) =>
            {
                return Ok(None);
            }
            other => other?,
        };
        let is_own = client
            .query_typed_one("SELECT coalesce(current_setting('putlog.session', true) = 'own', false)", &[])
            .await?
            .try_get(0)?;
        Ok(Some(client).filter(|_| is_own))
    }

    async fn session(&self) -> Result<Session, tokio_postgres::Error> {
        if !self.is_pooled.load(Ordering::Relaxed) {
            match self.direct().await? {
                Some(client) => return Ok(Session::direct(client, self.tls.clone())),
                None => self.is_pooled.store(true, Ordering::Relaxed),
            }
        }
        let pooler = self.address.config.clone();
        Ok(Session::pooled(self.client(&pooler).await?, self.tls.clone(), pooler, self.settings.clone()))
    }
}

impl Driver for Postgres {
    fn name(&self) -> String {
        format!("PostgreSQL {}", self.address.name)
    }

    fn admin(&self) -> Option<&dyn Admin> {
        Some(self)
    }

    fn connect(&self) -> BoxFuture<'_, Result<Box<dyn Connection>, Failure>> {
        Box::pin(async move {
            let error = match self.session().await {
                Ok(session) => return Ok(Box::new(session) as Box<dyn Connection>),
                Err(error) => error,
            };
            let cause = format!("{}: {}", self.name(), describe(&error));
            let is_refusal = match error.code().map(SqlState::code) {
                Some(code) => ["28", "3D", "42", "22"].contains(&&code[..2]) || cause.contains("authentication failed"),
                None => {
                    let is_tls = self.address.config.get_ssl_mode() == SslMode::Require
                        && ["certificate", "does not support TLS"].iter().any(|mark| cause.contains(mark));
                    is_tls || ["invalid configuration", "authentication error"].iter().any(|mark| cause.contains(mark))
                }
            };
            Err(if is_refusal { Failure::Refused(cause) } else { Failure::Unavailable(cause) })
        })
    }

    fn introspect<'a>(
        &'a self,
        pool: &'a Pool,
        schemas: &'a [String],
    ) -> BoxFuture<'a, Result<(Catalog, Box<dyn Dialect>), Failure>> {
        Box::pin(async move {
            let (catalog, dialect) = catalog::read(pool, schemas).await?;
            Ok((catalog, Box::new(dialect) as Box<dyn Dialect>))
        })
    }
}

/// The server's message alone, without the detail, which can quote values.
fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(error), _) => error.message().to_owned(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    }
}
