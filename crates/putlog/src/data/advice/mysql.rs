use super::{Engine, Logins, Warning, some_of};
use crate::data::{
    Database,
    catalog::{Column, Table},
    driver::Row,
    value::Kind,
};

pub(super) struct MySql;

/// Privileges that start with one of these change data, tables or files.
const WRITES: [&str; 9] = ["ALL", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER", "FILE", "SUPER"];
/// The characters of four bytes that fit an InnoDB index.
const LONGEST_INDEXED: u32 = 768;

impl Engine for MySql {
    fn logins(&self) -> Option<&dyn Logins> {
        Some(self)
    }

    fn index_prefix(&self, column: &Column) -> &'static str {
        let is_long = column.kind == Kind::Text && column.max_length.is_none_or(|length| length > LONGEST_INDEXED);
        if is_long { "(191)" } else { "" }
    }
}

impl Logins for MySql {
    /// Unlike `information_schema`, this follows the active roles.
    fn privileges(&self) -> &'static str {
        "SHOW GRANTS"
    }

    fn judge(&self, _: &Database, privileges: &[Row]) -> Vec<Warning> {
        let writes: Vec<String> = privileges.iter().filter_map(|row| write_in(&row[0].text())).collect();
        let warning = || Warning::can_write(&format!("it has {}", some_of(&writes)));
        (!writes.is_empty()).then(warning).into_iter().collect()
    }

    fn create(&self, _: &Database, _: &[&Table]) -> Vec<String> {
        vec![format!("CREATE USER {} IDENTIFIED BY 'CHOOSE-A-PASSWORD';", self.grantee())]
    }

    fn grantee(&self) -> &'static str {
        "'putlog'@'%'"
    }
}

/// The first privilege to write in a line of `SHOW GRANTS`, and on what. What follows `TO` can hold a password's hash.
fn write_in(grant: &str) -> Option<String> {
    let (privileges, rest) = grant.strip_prefix("GRANT ")?.split_once(" ON ")?;
    let (object, _) = rest.split_once(" TO ")?;
    let mut names = privileges.split(", ").filter_map(|privilege| privilege.split(" (").next());
    let write = names.find(|name| name.split(' ').next().is_some_and(|word| WRITES.contains(&word)))?;
    Some(format!("{write} on {object}"))
}
