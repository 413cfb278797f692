/// The select list of a derived table. It grows as the statement around it asks for values.
pub(super) struct Projection {
    pub alias: String,
    items: Vec<String>,
}

impl Projection {
    pub fn new(alias: String) -> Self {
        Self { alias, items: Vec::new() }
    }

    /// Selects a value inside, and gives its name outside.
    pub fn lift(&mut self, value: &str) -> String {
        let at = self.place(value);
        format!("{}._c{at}", self.alias)
    }

    /// Selects a value, and gives its place in the list.
    pub fn place(&mut self, value: &str) -> usize {
        self.items.iter().position(|item| item == value).unwrap_or_else(|| {
            self.items.push(value.to_owned());
            self.items.len() - 1
        })
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn select(&self) -> String {
        use std::fmt::Write;

        let mut sql = String::from(if self.items.is_empty() { "SELECT 1 AS _c0" } else { "SELECT " });
        for (at, item) in self.items.iter().enumerate() {
            // Writing to a string can't fail.
            let _ = write!(sql, "{}{item} AS _c{at}", if at == 0 { "" } else { ", " });
        }
        sql
    }
}

/// The conditions joined by `AND`.
pub(super) fn all(conditions: impl IntoIterator<Item = String>) -> String {
    joined(&conditions.into_iter().filter(|condition| condition != ALWAYS).collect::<Vec<_>>(), " AND ", ALWAYS)
}

/// The conditions joined by `OR`.
pub(super) fn any(conditions: impl IntoIterator<Item = String>) -> String {
    joined(&conditions.into_iter().collect::<Vec<_>>(), " OR ", NEVER)
}

// Not `TRUE` and `FALSE`, which SQLite reads as columns where a table has such.
pub(super) const ALWAYS: &str = "1 = 1";
pub(super) const NEVER: &str = "1 = 0";

fn joined(conditions: &[String], connective: &str, when_none: &str) -> String {
    match conditions {
        [] => when_none.to_owned(),
        [only] => only.clone(),
        // Engines limit the depth of an expression, and a long chain is as deep as it is long.
        _ if conditions.len() > 32 => {
            let (left, right) = conditions.split_at(conditions.len() / 2);
            format!("({}{connective}{})", joined(left, connective, when_none), joined(right, connective, when_none))
        }
        _ => format!("({})", conditions.join(connective)),
    }
}

/// ` WHERE condition`, or nothing when it always holds.
pub(super) fn filtered(condition: &str) -> String {
    if condition == ALWAYS { String::new() } else { format!(" WHERE {condition}") }
}
