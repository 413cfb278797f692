//! MySQL and MariaDB.

mod address;
mod admin;
mod catalog;
mod cells;
mod column;
mod server;
mod session;

use std::{sync::Arc, time::Duration};

use self::{address::Address, server::Server, session::Session};
use super::{Connection, Driver, Failure, Pool, admin::Admin};
use crate::{
    data::{catalog::Catalog, sql::Dialect},
    tool::{BoxFuture, Limits, Mistake},
};

/// A short timeout is meant for calls, and the catalog of a large database may take longer.
const CATALOG_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Mysql {
    server: Arc<Server>,
    timeout: Duration,
}

impl Mysql {
    pub fn new(url: &str, limits: &Limits) -> Result<Self, Mistake> {
        Ok(Self { server: Arc::new(Server::new(Address::parse(url)?)), timeout: limits.timeout() })
    }
}

impl Driver for Mysql {
    fn name(&self) -> String {
        self.server.name.clone()
    }

    fn admin(&self) -> Option<&dyn Admin> {
        Some(self)
    }

    fn connect(&self) -> BoxFuture<'_, Result<Box<dyn Connection>, Failure>> {
        Box::pin(async move { Ok(Box::new(Session::open(&self.server, self.timeout).await?) as Box<dyn Connection>) })
    }

    fn introspect<'a>(
        &'a self,
        _: &'a Pool,
        schemas: &'a [String],
    ) -> BoxFuture<'a, Result<(Catalog, Box<dyn Dialect>), Failure>> {
        let read = async move {
            if !schemas.is_empty() {
                return Err(Failure::Refused(
                    "`schemas` is for PostgreSQL, and a MySQL URL names its one database".to_owned(),
                ));
            }
            let mut session = Session::open(&self.server, CATALOG_TIMEOUT).await?;
            Ok((catalog::read(&mut session).await?, Box::new(session.dialect) as Box<dyn Dialect>))
        };
        Box::pin(async move { tokio::time::timeout(CATALOG_TIMEOUT, read).await.unwrap_or(Err(Failure::Timeout)) })
    }
}
