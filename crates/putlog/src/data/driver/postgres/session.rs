use std::num::NonZeroUsize;

use futures_util::{TryStreamExt, future::join4};
use lru::LruCache;
use tokio_postgres::{Client, Config, Error, RowStream, types::Type};

use super::{cancel, describe, tls::Tls};
use crate::{
    data::{
        driver::{Connection, Failure, Row},
        sql::Statement,
        value::Cell,
    },
    tool::BoxFuture,
};

const CACHED_STATEMENTS: NonZeroUsize = NonZeroUsize::new(64).unwrap();
/// Longer statements hold long lists of values, and are seldom seen twice.
const LONGEST_CACHED: usize = 16_384;

pub(super) struct Session {
    client: Client,
    tls: Tls,
    pooler: Option<Config>,
    /// `None` behind a pooler, where the next transaction may run in a session that has never seen the statement.
    prepared: Option<LruCache<String, tokio_postgres::Statement>>,
    /// What each transaction must set, since the session could not.
    settings: Vec<(String, String)>,
}

impl Session {
    pub fn direct(client: Client, tls: Tls) -> Self {
        Self { client, tls, pooler: None, prepared: Some(LruCache::new(CACHED_STATEMENTS)), settings: Vec::new() }
    }

    pub fn pooled(client: Client, tls: Tls, pooler: Config, settings: Vec<(String, String)>) -> Self {
        Self { client, tls, pooler: Some(pooler), prepared: None, settings }
    }

    async fn prepare(&mut self, sql: &str) -> Result<Option<tokio_postgres::Statement>, Error> {
        let Some(cache) = self.prepared.as_mut().filter(|_| sql.len() <= LONGEST_CACHED) else { return Ok(None) };
        if let Some(prepared) = cache.get(sql) {
            return Ok(Some(prepared.clone()));
        }
        let prepared = self.client.prepare(sql).await?;
        cache.put(sql.to_owned(), prepared.clone());
        Ok(Some(prepared))
    }

    async fn rows(
        &self,
        prepared: Option<&tokio_postgres::Statement>,
        sql: &str,
        values: &[Cell],
    ) -> Result<Vec<Row>, Error> {
        let stream: RowStream = match prepared {
            Some(prepared) => self.client.query_raw(prepared, values).await?,
            None => {
                self.client
                    .query_typed_raw(sql, values.iter().map(|value| (value, Type::UNKNOWN)).collect::<Vec<_>>())
                    .await?
            }
        };
        let cells = |row: tokio_postgres::Row| {
            let mut cells = Row::with_capacity(row.len());
            (0..row.len()).try_for_each(|at| row.try_get(at).map(|cell| cells.push(cell))).map(|()| cells)
        };
        stream.and_then(|row| std::future::ready(cells(row))).try_collect().await
    }

    async fn query(&mut self, statement: &Statement) -> Result<Vec<Row>, Error> {
        let settings: Vec<Cell> = self
            .settings
            .iter()
            .chain(&statement.settings)
            .flat_map(|(name, value)| [name, value])
            .map(|text| text.as_str().into())
            .collect();
        // A role among the settings may be what allows the statement, and the server checks that when it runs, not here.
        let prepared = self.prepare(&statement.sql).await?;
        if settings.is_empty() {
            return self.rows(prepared.as_ref(), &statement.sql, &statement.values).await;
        }
        let calls: Vec<String> =
            (1..settings.len()).step_by(2).map(|at| format!("set_config(${at}, ${}, true)", at + 1)).collect();
        let set_sql = format!("SELECT {}", calls.join(", "));
        let set_prepared = self.prepare(&set_sql).await?;
        // Each request is sent when it is first polled, so all four go out in order, in one round trip. A failure aborts the
        // transaction, and what follows it reads nothing.
        let (begun, set, rows, ended) = join4(
            self.client.batch_execute("BEGIN READ ONLY"),
            self.rows(set_prepared.as_ref(), &set_sql, &settings),
            self.rows(prepared.as_ref(), &statement.sql, &statement.values),
            self.client.batch_execute("ROLLBACK"),
        )
        .await;
        begun.and(set).and(rows).and_then(|rows| ended.map(|()| rows))
    }
}

impl Connection for Session {
    fn run<'a>(&'a mut self, statement: &'a Statement) -> BoxFuture<'a, Result<Vec<Row>, Failure>> {
        Box::pin(async move {
            let was_cached = self.prepared.as_ref().is_some_and(|cache| cache.contains(&statement.sql));
            let mut result = self.query(statement).await;
            // A migration may have changed a type under the prepared statement, which a new one will see.
            if let (Err(error), Some(cache)) = (&result, &mut self.prepared) {
                cache.pop(&statement.sql);
                if was_cached && matches!(failure(error, self.client.is_closed()), Failure::Sql(_)) {
                    result = self.query(statement).await;
                }
            }
            result.map_err(|error| failure(&error, self.client.is_closed()))
        })
    }

    fn is_closed(&self) -> bool {
        self.client.is_closed()
    }

    fn abandon(self: Box<Self>) {
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(cancel::stop(self.client, self.tls, self.pooler));
        }
    }
}

fn failure(error: &Error, is_closed: bool) -> Failure {
    let cause = describe(error);
    let Some(reported) = error.as_db_error() else {
        let is_io = std::error::Error::source(error).is_some_and(|source| source.is::<std::io::Error>());
        return if is_closed || is_io || error.is_closed() {
            Failure::Disconnected(cause)
        } else {
            Failure::Sql(cause)
        };
    };
    let is_binding = reported.where_().is_some_and(|context| context.contains("portal") && context.contains('$'));
    match reported.code().code() {
        "57014" | "55P03" => Failure::Timeout,
        _ if is_binding => Failure::BadValue,
        code if code.starts_with("57P") || code.starts_with("08") => Failure::Disconnected(cause),
        // Out of resources, or in conflict with a replica's recovery.
        code if code.starts_with("53") || code.starts_with("40") => Failure::Unavailable(cause),
        _ => Failure::Sql(cause),
    }
}
