//! One throwaway database, and its owner's connection.

use std::{
    io::Write,
    sync::{LazyLock, Mutex, PoisonError},
};

use mysql_async::prelude::Queryable;
use url::Url;

use super::block_on;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Sqlite,
    Postgres,
    MariaDb,
    MySql,
}

impl Engine {
    pub const ALL: &[Self] = &[Self::Sqlite, Self::Postgres, Self::MariaDb, Self::MySql];
    pub const MYSQL_FAMILY: &[Self] = &[Self::MariaDb, Self::MySql];
}

/// The servers at hand, with an administrator's URL for each.
static SERVERS: LazyLock<Vec<(Engine, Url)>> = LazyLock::new(|| {
    let urls = |name: &str| -> Vec<Url> {
        std::env::var(name).unwrap_or_default().split_whitespace().map(|url| url.parse().unwrap()).collect()
    };
    let mut servers: Vec<_> = urls("PUTLOG_TEST_POSTGRES").into_iter().map(|url| (Engine::Postgres, url)).collect();
    for url in urls("PUTLOG_TEST_MYSQL") {
        let version: Option<String> =
            block_on(async { mysql(&url).await.query_first("SELECT version()").await }).unwrap();
        servers.push((if version.unwrap().contains("MariaDB") { Engine::MariaDb } else { Engine::MySql }, url));
    }
    for engine in Engine::ALL[1..].iter().filter(|engine| servers.iter().all(|(found, _)| found != *engine)) {
        assert!(std::env::var_os("PUTLOG_TEST_EVERY_ENGINE").is_none(), "there is no {engine:?} server");
        let notice = format!("SKIPPED: the tests on {engine:?}, for want of a server. bin/test runs them.\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    servers
});

pub struct Database {
    pub engine: Engine,
    /// Its name on the server, and on PostgreSQL that of its login too.
    pub name: String,
    /// What Putlog connects to. On PostgreSQL the login can only read, and row-level security binds it.
    pub url: String,
    owner: Mutex<Owner>,
    place: Place,
}

enum Place {
    Folder(tempfile::TempDir),
    Server(Url),
}

impl Database {
    pub(super) fn create(engines: &[Engine]) -> Vec<Self> {
        let servers = SERVERS.iter().filter(|(engine, _)| engines.contains(engine));
        let file = engines.contains(&Engine::Sqlite).then(Self::in_file);
        file.into_iter().chain(servers.map(|(engine, server)| Self::on_server(*engine, server))).collect()
    }

    fn in_file() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let url = folder.path().join("test.sqlite").to_str().unwrap().to_owned();
        let owner = rusqlite::Connection::open(&url).unwrap();
        owner.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF").unwrap();
        let owner = Mutex::new(Owner::Sqlite(owner));
        Self { engine: Engine::Sqlite, name: "main".to_owned(), url, owner, place: Place::Folder(folder) }
    }

    fn on_server(engine: Engine, server: &Url) -> Self {
        let name = format!("putlog_{:016x}", rand::random::<u64>());
        let (mut administrator, mut url) = (Owner::connect(engine, server), server.clone());
        url.set_path(&name);
        // In the C locale, PostgreSQL's own functions fold the case of ASCII alone.
        let options = if engine == Engine::Postgres {
            "TEMPLATE template0 ENCODING UTF8 LC_COLLATE 'C' LC_CTYPE 'C'"
        } else {
            ""
        };
        administrator.run(&format!("CREATE DATABASE {name} {options}")).unwrap();
        let mut owner = Owner::connect(engine, &url);
        if engine == Engine::Postgres {
            let password = format!("{:016x}", rand::random::<u64>());
            let login = format!(
                "CREATE ROLE {name} LOGIN PASSWORD '{password}';
                 ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO {name};
                 ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {name}"
            );
            owner.run(&login).unwrap();
            url.set_username(&name).and(url.set_password(Some(&password))).unwrap();
        }
        Self { engine, name, url: url.into(), owner: Mutex::new(owner), place: Place::Server(server.clone()) }
    }

    /// Runs statements as the owner. `"names"`, `'strings'` and `||` are standard SQL on every engine, and
    /// `{timestamp}`, `{json}`, `{bytes}` and `{long_text}` stand for the engine's own types.
    pub fn run(&self, sql: &str) {
        let types = match self.engine {
            Engine::Sqlite => ["DATETIME", "JSON", "BLOB", "TEXT"],
            Engine::Postgres => ["TIMESTAMP", "JSONB", "BYTEA", "TEXT"],
            Engine::MariaDb | Engine::MySql => ["DATETIME(6)", "JSON", "LONGBLOB", "LONGTEXT"],
        };
        let marks = ["{timestamp}", "{json}", "{bytes}", "{long_text}"].into_iter().zip(types);
        let sql = marks.fold(sql.to_owned(), |sql, (mark, name)| sql.replace(mark, name));
        if !sql.trim().is_empty() {
            let outcome = self.owner.lock().unwrap().run(&sql);
            outcome.unwrap_or_else(|cause| panic!("{:?} refuses SQL: {cause:?}\n{sql:.2000}", self.engine));
        }
    }
}

impl Database {
    /// PostgreSQL's own text for each cell, or `None` if it refuses the query.
    pub fn rows(&self, sql: &str) -> Option<Vec<Vec<Option<String>>>> {
        let Owner::Postgres(client) = &*self.owner.lock().unwrap() else { panic!("only PostgreSQL is a reference") };
        let cells = |message| match message {
            tokio_postgres::SimpleQueryMessage::Row(row) => {
                Some((0..row.len()).map(|at| row.get(at).map(str::to_owned)).collect())
            }
            _ => None,
        };
        Some(block_on(client.simple_query(sql)).ok()?.into_iter().filter_map(cells).collect())
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let (Place::Server(server), name) = (&self.place, &self.name) else { return };
        // A test may have failed inside a transaction, whose locks would hold up the drop.
        self.owner.get_mut().unwrap_or_else(PoisonError::into_inner).run("ROLLBACK").ok();
        let statements = match self.engine {
            Engine::Postgres => vec![
                format!("ALTER DATABASE {name} ALLOW_CONNECTIONS false"),
                format!("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"),
                format!("DROP DATABASE {name}"),
                format!("DROP ROLE {name}"),
            ],
            _ => vec![format!("DROP DATABASE {name}")],
        };
        let mut administrator = Owner::connect(self.engine, server);
        let outcome = statements.iter().try_for_each(|sql| administrator.run(sql));
        assert!(outcome.is_ok() || std::thread::panicking(), "{name} is left behind: {outcome:?}");
    }
}

enum Owner {
    Sqlite(rusqlite::Connection),
    Postgres(tokio_postgres::Client),
    MySql(mysql_async::Conn),
}

impl Owner {
    fn connect(engine: Engine, url: &Url) -> Self {
        block_on(async {
            if engine != Engine::Postgres {
                return Self::MySql(mysql(url).await);
            }
            let (client, connection) = tokio_postgres::connect(url.as_str(), tokio_postgres::NoTls).await.unwrap();
            tokio::spawn(connection);
            Self::Postgres(client)
        })
    }

    fn run(&mut self, sql: &str) -> Result<(), Box<dyn std::error::Error>> {
        match self {
            Self::Sqlite(connection) => connection.execute_batch(sql)?,
            Self::Postgres(client) => block_on(client.batch_execute(sql))?,
            Self::MySql(connection) => block_on(connection.query_drop(sql))?,
        }
        Ok(())
    }
}

async fn mysql(url: &Url) -> mysql_async::Conn {
    let options = mysql_async::OptsBuilder::from_opts(mysql_async::Opts::from_url(url.as_str()).unwrap());
    let standard_sql =
        "SET sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES', time_zone = '+00:00'";
    mysql_async::Conn::new(options.prefer_socket(false).init(vec![standard_sql])).await.unwrap()
}
