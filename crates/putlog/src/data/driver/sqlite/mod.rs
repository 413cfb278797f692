//! SQLite, embedded, on blocking threads.

mod catalog;
mod functions;

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use rusqlite::{
    ErrorCode, OpenFlags,
    config::DbConfig,
    types::{Value, ValueRef},
};

use super::{Connection, Driver, Failure, Pool, Row};
use crate::{
    data::{
        catalog::Catalog,
        sql::{self, Dialect, Statement},
        value::Cell,
    },
    tool::{BoxFuture, Limits, Mistake},
};

const CACHED_STATEMENTS: usize = 64;
/// How long a reader waits for a writer that has locked the file.
const LONGEST_LOCK_WAIT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) struct Sqlite {
    path: PathBuf,
    lock_wait: Duration,
}

impl Sqlite {
    pub fn new(database: &str, folder: &Path, limits: &Limits) -> Result<Self, Mistake> {
        let url = ["sqlite:", "sqlite3:", "file:"].iter().find_map(|scheme| database.strip_prefix(scheme));
        let written = url.map_or(database.into(), |url| {
            let path = url.strip_prefix("//").unwrap_or(url);
            percent_encoding::percent_decode_str(path.split_once('?').map_or(path, |(path, _)| path))
                .decode_utf8_lossy()
        });
        let path = match (written.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => folder.join(&*written),
        };
        if !path.is_file() {
            return Err(Mistake::new(format!("there is no SQLite file at {}", path.display()))
                .hint("Check the path. Putlog never creates a database."));
        }
        let path = std::path::absolute(&path).unwrap_or(path);
        Ok(Self { path, lock_wait: limits.timeout().min(LONGEST_LOCK_WAIT) })
    }

    fn open(&self) -> rusqlite::Result<Session> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let file = File::at(&self.path);
        match self.prepare(rusqlite::Connection::open_with_flags(&self.path, flags)?, file) {
            // A file in WAL mode needs its `-shm` file, which can't be made in a read-only folder. While there is no
            // `-wal` file either, nobody is writing, and it can be read as it stands, for one statement.
            Err(error) if matches!(error.sqlite_error_code(), Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly)) => {
                let mut log = self.path.clone().into_os_string();
                log.push("-wal");
                let (false, Ok(url)) = (Path::new(&log).exists(), url::Url::from_file_path(&self.path)) else {
                    return Err(error);
                };
                let (url, flags) = (format!("{url}?immutable=1"), flags | OpenFlags::SQLITE_OPEN_URI);
                self.prepare(rusqlite::Connection::open_with_flags(url, flags)?, None)
            }
            session => session,
        }
    }

    #[allow(unused_mut, reason = "only newer versions of rusqlite need it")]
    fn prepare(&self, mut connection: rusqlite::Connection, file: Option<File>) -> rusqlite::Result<Session> {
        // Otherwise a dropped column's quoted name reads as a string.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
        // Otherwise a cached statement is compiled again for each bound value.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.busy_timeout(self.lock_wait)?;
        connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        connection.execute_batch(
            "PRAGMA query_only = ON; PRAGMA mmap_size = 2147418112; SELECT 1 FROM sqlite_schema LIMIT 0",
        )?;
        functions::register(&connection)?;
        // A flag and not `sqlite3_interrupt`, which does nothing when it comes just before the statement starts.
        let is_abandoned = Arc::new(AtomicBool::new(false));
        let flag = is_abandoned.clone();
        connection.progress_handler(10_000, Some(move || flag.load(Ordering::Relaxed)))?;
        Ok(Session { connection: Some(connection), is_abandoned, file })
    }
}

impl Driver for Sqlite {
    fn name(&self) -> String {
        format!("SQLite {}", self.path.display())
    }

    fn connect(&self) -> BoxFuture<'_, Result<Box<dyn Connection>, Failure>> {
        let driver = self.clone();
        Box::pin(async move {
            Ok(Box::new(blocking(move || driver.open()).await?.map_err(failure)?) as Box<dyn Connection>)
        })
    }

    fn introspect<'a>(
        &'a self,
        _: &'a Pool,
        _: &'a [String],
    ) -> BoxFuture<'a, Result<(Catalog, Box<dyn Dialect>), Failure>> {
        let driver = self.clone();
        Box::pin(async move {
            let read =
                move || driver.open()?.connection.as_ref().map_or(Err(rusqlite::Error::InvalidQuery), catalog::read);
            Ok((blocking(read).await?.map_err(failure)?, Box::new(sql::sqlite::Sqlite) as Box<dyn Dialect>))
        })
    }
}

struct Session {
    /// `None` while a blocking thread has it.
    connection: Option<rusqlite::Connection>,
    is_abandoned: Arc<AtomicBool>,
    /// `None` when the session must not outlive its statement.
    file: Option<File>,
}

/// A file, as distinct from the next to bear its name. A session on one that was replaced would read old rows for ever.
#[derive(PartialEq)]
struct File {
    path: PathBuf,
    inode: u64,
}

impl File {
    fn at(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(&path.metadata().ok()?);
        // Elsewhere an open file can't be replaced.
        #[cfg(not(unix))]
        let inode = 0;
        Some(Self { path: path.to_owned(), inode })
    }
}

impl Connection for Session {
    fn run<'a>(&'a mut self, statement: &'a Statement) -> BoxFuture<'a, Result<Vec<Row>, Failure>> {
        Box::pin(async move {
            let connection =
                self.connection.take().ok_or_else(|| Failure::Disconnected("the session has ended".to_owned()))?;
            let statement = statement.clone();
            let (rows, connection) = blocking(move || (query(&connection, statement), connection)).await?;
            self.connection = Some(connection);
            rows.map_err(failure)
        })
    }

    fn is_closed(&self) -> bool {
        self.connection.is_none() || self.file.as_ref().is_none_or(|file| File::at(&file.path).as_ref() != Some(file))
    }

    fn abandon(self: Box<Self>) {
        self.is_abandoned.store(true, Ordering::Relaxed);
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.map_err(|cause| Failure::Sql(cause.to_string()))
}

fn query(connection: &rusqlite::Connection, statement: Statement) -> rusqlite::Result<Vec<Row>> {
    let mut prepared = connection.prepare_cached(&statement.sql)?;
    let width = prepared.column_count();
    let rows = prepared.query_map(rusqlite::params_from_iter(statement.values.into_iter().map(value)), |row| {
        Ok((0..width).map(|at| cell(row.get_ref_unwrap(at))).collect())
    })?;
    rows.collect()
}

fn cell(value: ValueRef<'_>) -> Cell {
    match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(number) => Cell::Integer(number),
        ValueRef::Real(number) => Cell::Float(number),
        ValueRef::Text(text) => Cell::Text(String::from_utf8_lossy(text).into_owned()),
        ValueRef::Blob(bytes) => Cell::Bytes(bytes.to_vec()),
    }
}

fn value(cell: Cell) -> Value {
    match cell {
        Cell::Null | Cell::List(_) => Value::Null,
        Cell::Integer(number) => Value::Integer(number),
        Cell::Float(number) => Value::Real(number),
        Cell::Text(text) => Value::Text(text),
        Cell::Bytes(bytes) => Value::Blob(bytes),
    }
}

fn failure(error: rusqlite::Error) -> Failure {
    match (error.sqlite_error_code(), error) {
        (Some(ErrorCode::OperationInterrupted), _) => Failure::Timeout,
        (Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked), error) => Failure::Unavailable(error.to_string()),
        (Some(ErrorCode::NotADatabase | ErrorCode::CannotOpen | ErrorCode::PermissionDenied), error) => {
            Failure::Refused(error.to_string())
        }
        (Some(ErrorCode::SystemIoFailure | ErrorCode::FileLockingProtocolFailed), error) => {
            Failure::Disconnected(error.to_string())
        }
        (_, rusqlite::Error::SqlInputError { msg, .. }) => Failure::Sql(msg),
        (_, error) => Failure::Sql(error.to_string()),
    }
}
