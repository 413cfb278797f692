use std::collections::BTreeSet;

use super::{Engine, Logins, Warning, some_of};
use crate::data::{Database, catalog::Table, driver::Row};

pub(super) struct Postgres;

/// Rows of a finding, a schema and a name.
const PRIVILEGES: &str = "
    WITH tables AS (
      SELECT c.oid, c.relrowsecurity, n.nspname::text, c.relname::text
      FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE c.relkind IN ('r', 'p', 'v', 'f') AND NOT c.relispartition
        AND n.nspname NOT IN ('pg_catalog', 'information_schema') AND has_schema_privilege(n.oid, 'USAGE'))
    SELECT 'superuser', '', rolname::text FROM pg_roles WHERE rolname = current_user AND rolsuper
    UNION ALL SELECT 'writes', nspname, relname FROM tables
      WHERE has_table_privilege(oid, 'DELETE, TRUNCATE') OR has_any_column_privilege(oid, 'INSERT, UPDATE')
    UNION ALL SELECT 'bypasses', nspname, relname FROM tables WHERE relrowsecurity AND NOT row_security_active(oid)
    ORDER BY 2, 3";

impl Engine for Postgres {
    fn logins(&self) -> Option<&dyn Logins> {
        Some(self)
    }
}

impl Logins for Postgres {
    fn privileges(&self) -> &'static str {
        PRIVILEGES
    }

    fn judge(&self, database: &Database, privileges: &[Row]) -> Vec<Warning> {
        let found = |finding: &'static str| privileges.iter().filter(move |row| row[0].as_str() == Some(finding));
        let names = |finding| found(finding).map(|row| row[2].text()).collect::<Vec<_>>();
        let served = || database.model.resources.iter().map(|resource| &database.catalog.tables[resource.table]);
        let is_bypassed = |table: &&Table| {
            found("bypasses").any(|row| row[1].as_str() == table.schema.as_deref() && row[2].text() == table.name)
        };

        let mut warnings = Vec::new();
        match (&names("superuser")[..], &names("writes")[..]) {
            ([login], _) => warnings.push(Warning::can_write(&format!("{login} is a superuser"))),
            (_, []) => {}
            (_, tables) => warnings.push(Warning::can_write(&format!("it may change {}", some_of(tables)))),
        }
        let bypassed: Vec<String> = served().filter(is_bypassed).map(Table::full_name).collect();
        if !bypassed.is_empty() {
            warnings.push(Warning::new(
                format!("the login bypasses row-level security on {}", some_of(&bypassed)),
                "Use a login that is no superuser, has no BYPASSRLS, and does not own these tables.",
            ));
        }
        if !database.model.row_security.is_empty() && !served().any(|table| table.has_row_security) {
            warnings.push(Warning::new(
                "[row_security] is set, but no resource's table has row-level security",
                "Run ALTER TABLE … ENABLE ROW LEVEL SECURITY and add policies, or give the resources `rows`.",
            ));
        }
        warnings
    }

    fn create(&self, database: &Database, tables: &[&Table]) -> Vec<String> {
        let schemas: BTreeSet<&str> = tables.iter().filter_map(|table| table.schema.as_deref()).collect();
        let usage = |schema| format!("GRANT USAGE ON SCHEMA {} TO putlog;", database.dialect.quote(schema));
        let role = "CREATE ROLE putlog LOGIN PASSWORD 'CHOOSE-A-PASSWORD';".to_owned();
        [role].into_iter().chain(schemas.into_iter().map(usage)).collect()
    }

    fn grantee(&self) -> &'static str {
        "putlog"
    }
}
