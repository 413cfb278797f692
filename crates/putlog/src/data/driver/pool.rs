use std::{sync::Arc, time::Duration};

use deadpool::managed::{self, Metrics, Object, PoolError, QueueMode, RecycleError, RecycleResult};

use super::{Connection, Driver, Failure, Row};
use crate::{data::sql::Statement, tool::Limits};

/// A call that can't get a connection within this time is refused, and does not wait for its timeout.
const LONGEST_WAIT: Duration = Duration::from_secs(3);
/// More calls than this for each connection are refused at once.
const WAITERS_PER_CONNECTION: usize = 64;

/// The connections to one database.
pub(crate) struct Pool {
    connections: managed::Pool<Manager>,
    timeout: Duration,
}

struct Manager(Arc<dyn Driver>);

impl managed::Manager for Manager {
    type Type = Box<dyn Connection>;
    type Error = Failure;

    async fn create(&self) -> Result<Self::Type, Failure> {
        self.0.connect().await
    }

    async fn recycle(&self, connection: &mut Self::Type, _: &Metrics) -> RecycleResult<Failure> {
        if connection.is_closed() { Err(RecycleError::message("closed")) } else { Ok(()) }
    }
}

impl Pool {
    pub fn new(driver: Arc<dyn Driver>, limits: &Limits) -> Self {
        // The connection used last has the warmest caches.
        let builder = managed::Pool::builder(Manager(driver))
            .max_size(limits.connections.max(1) as usize)
            .queue_mode(QueueMode::Lifo);
        Self {
            connections: builder.build().expect("a pool without timeouts needs no runtime"),
            timeout: limits.timeout(),
        }
    }

    /// Runs a statement. Dropping the future stops it in the database.
    pub async fn run(&self, statement: &Statement) -> Result<Vec<Row>, Failure> {
        // Reading twice does no harm, so connections that died while idle are passed over, each of them at most once.
        let mut retries = 0..self.connections.status().max_size;
        loop {
            let mut lease = Lease(Some(self.connection().await?));
            let was_idle = lease.0.as_ref().is_some_and(|connection| Object::metrics(connection).recycle_count > 0);
            match lease.run(statement).await {
                Err(Failure::Disconnected(_)) if was_idle && retries.next().is_some() => {}
                result => return result,
            }
        }
    }

    /// Runs a statement outside any call, and so with a deadline of its own.
    pub async fn run_for_setup(&self, statement: &Statement) -> Result<Vec<Row>, Failure> {
        let deadline = self.timeout.max(Duration::from_secs(30));
        tokio::time::timeout(deadline, self.run(statement)).await.unwrap_or(Err(Failure::Timeout))
    }

    async fn connection(&self) -> Result<Object<Manager>, Failure> {
        let status = self.connections.status();
        if status.waiting >= status.max_size * WAITERS_PER_CONNECTION {
            return Err(Failure::Unavailable("too many calls are waiting for a connection".to_owned()));
        }
        match tokio::time::timeout(LONGEST_WAIT, self.connections.get()).await {
            Ok(Ok(connection)) => Ok(connection),
            Ok(Err(PoolError::Backend(failure))) => Err(failure),
            _ => Err(Failure::Unavailable(format!(
                "no connection could be had within {} seconds",
                LONGEST_WAIT.as_secs()
            ))),
        }
    }
}

/// A connection in use. Unless its statement ends, it does not go back to the pool, so no later call can be held up
/// by that statement or hit by its cancellation.
struct Lease(Option<Object<Manager>>);

impl Lease {
    async fn run(&mut self, statement: &Statement) -> Result<Vec<Row>, Failure> {
        let Some(connection) = &mut self.0 else {
            return Err(Failure::Disconnected("the connection was given back".to_owned()));
        };
        let result = connection.run(statement).await;
        if let (Some(connection), Err(Failure::Disconnected(_))) = (self.0.take(), &result) {
            drop(Object::take(connection));
        }
        result
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(connection) = self.0.take() {
            Object::take(connection).abandon();
        }
    }
}
