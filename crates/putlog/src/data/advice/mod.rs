//! What the operator is told about a database: a first configuration, and what is amiss with the present one.

mod draft;
mod exposure;
mod indexes;
mod mysql;
mod postgres;
mod sqlite;

pub use draft::Draft;

use super::{
    Data, Database, LeftOut,
    catalog::{Column, Table},
    driver::Row,
};
use crate::tool::SetupError;

/// What deserves the operator's attention, from [`Data::advise`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Advice {
    /// What works, but is unsafe or slow.
    pub warnings: Vec<Warning>,
    /// Every table and column that agents don't get, but for those in `hide`.
    pub left_out: Vec<LeftOut>,
}

/// Something that works, but is unsafe or slow.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// What is amiss.
    pub message: String,
    /// How to mend it, in words or in SQL.
    pub hint: String,
}

impl Warning {
    fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { message: message.into(), hint: hint.into() }
    }

    fn can_write(evidence: &str) -> Self {
        let hint = "Putlog's sessions are read-only, but a login that can only read is a second line of defence. \
                    `putlog init`, run in an empty folder, prints the statements that make one.";
        Self::new(format!("the login can write: {evidence}"), hint)
    }
}

impl Data {
    /// Looks for missing indexes, a login with too much power, and columns that the configuration does not mention.
    pub async fn advise(&self) -> Result<Advice, SetupError> {
        let database = &*self.database;
        let mut warnings = Vec::new();
        if let Some(logins) = database.engine().logins() {
            let privileges = database.pool.run_for_setup(&logins.privileges().into()).await?;
            warnings = logins.judge(database, &privileges);
        }
        warnings.extend(exposure::secrets(database));
        warnings.extend(indexes::missing(database));
        Ok(Advice { warnings, left_out: exposure::left_out(database) })
    }
}

/// Where one engine's advice differs from another's.
trait Engine: Sync {
    fn logins(&self) -> Option<&dyn Logins>;

    /// What follows a column's name in `CREATE INDEX`.
    fn index_prefix(&self, _: &Column) -> &'static str {
        ""
    }
}

/// An engine's logins and their privileges.
trait Logins: Sync {
    /// A query for what the present login may do.
    fn privileges(&self) -> &'static str;

    fn judge(&self, database: &Database, privileges: &[Row]) -> Vec<Warning>;

    /// The statements that make a login, and let it reach these tables.
    fn create(&self, database: &Database, tables: &[&Table]) -> Vec<String>;

    /// That login, after `GRANT … TO`.
    fn grantee(&self) -> &'static str;
}

impl Database {
    fn engine(&self) -> &'static dyn Engine {
        match self.name.split(' ').next() {
            Some("SQLite") => &sqlite::Sqlite,
            Some("PostgreSQL") => &postgres::Postgres,
            _ => &mysql::MySql,
        }
    }

    fn quoted(&self, table: &Table) -> String {
        let parts = table.schema.iter().chain([&table.name]);
        parts.map(|part| self.dialect.quote(part)).collect::<Vec<_>>().join(".")
    }
}

/// The first few names, and the number of the rest.
fn some_of(names: &[String]) -> String {
    match names.split_at_checked(3) {
        Some((first, rest)) if rest.len() > 1 => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
