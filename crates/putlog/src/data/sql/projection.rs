/// The select list of a derived table. It grows as the statement around it asks for values.
///
/// Here and wherever a piece is written for each column, `concat` stands in for `format!`, which takes thrice as long.
#[derive(Clone)]
pub(super) struct Projection {
    pub alias: String,
    items: Vec<Item>,
}

#[derive(Clone)]
struct Item {
    value: String,
    is_wanted: bool,
}

impl Projection {
    pub fn new(alias: String) -> Self {
        Self { alias, items: Vec::with_capacity(16) }
    }

    /// Selects a value inside, and gives its name outside.
    pub fn lift(&mut self, value: &str) -> String {
        let at = self.place(value);
        [&self.alias, "._c", itoa::Buffer::new().format(at)].concat()
    }

    /// Selects a value, and gives its place in the list.
    pub fn place(&mut self, value: &str) -> usize {
        let at = self.items.iter().position(|item| item.value == value).unwrap_or_else(|| {
            self.items.push(Item { value: value.to_owned(), is_wanted: true });
            self.items.len() - 1
        });
        self.items[at].is_wanted = true;
        at
    }

    /// A value that is not wanted keeps its name, and is left out until it is asked for again.
    pub fn want_all(&mut self, is_wanted: bool) {
        self.items.iter_mut().for_each(|item| item.is_wanted = is_wanted);
    }

    /// A select list around this one, which passes on its values so far under the same names.
    pub fn around(&self) -> Self {
        let item = |at| Item { value: format!("{}._c{at}", self.alias), is_wanted: true };
        Self { alias: self.alias.clone(), items: (0..self.items.len()).map(item).collect() }
    }

    /// ` GROUP BY` all values so far, or nothing.
    pub fn group_by(&self) -> String {
        let places: Vec<String> = (1..=self.items.len()).map(|place| place.to_string()).collect();
        if places.is_empty() { String::new() } else { format!(" GROUP BY {}", places.join(", ")) }
    }

    pub fn select(&self) -> String {
        let mut sql = String::with_capacity(self.items.iter().map(|item| item.value.len() + 12).sum::<usize>() + 16);
        for (at, item) in self.items.iter().enumerate().filter(|(_, item)| item.is_wanted) {
            sql.push_str(if sql.is_empty() { SELECT } else { ", " });
            sql.extend([&item.value, " AS _c", itoa::Buffer::new().format(at)]);
        }
        if sql.is_empty() { "SELECT 1 AS _c0".to_owned() } else { sql }
    }
}

/// The conditions joined by `AND`.
pub(super) fn all(conditions: impl IntoIterator<Item = String>) -> String {
    joined(&mut conditions.into_iter().filter(|condition| condition != ALWAYS).collect::<Vec<_>>(), " AND ", ALWAYS)
}

/// The conditions joined by `OR`.
pub(super) fn any(conditions: impl IntoIterator<Item = String>) -> String {
    joined(&mut conditions.into_iter().collect::<Vec<_>>(), " OR ", NEVER)
}

/// Starts a query that reads a relation. The NULs mark the place of the planner's hint.
pub(super) const SELECT: &str = "SELECT \0\0";

// Not `TRUE` and `FALSE`, which SQLite reads as columns where a table has such.
pub(super) const ALWAYS: &str = "1 = 1";
pub(super) const NEVER: &str = "1 = 0";

fn joined(conditions: &mut [String], connective: &str, when_none: &str) -> String {
    match conditions {
        [] => when_none.to_owned(),
        [only] => std::mem::take(only),
        // Engines limit the depth of an expression, and a long chain is as deep as it is long.
        _ if conditions.len() > 32 => {
            let (left, right) = conditions.split_at_mut(conditions.len() / 2);
            format!("({}{connective}{})", joined(left, connective, when_none), joined(right, connective, when_none))
        }
        _ => ["(", &conditions.join(connective), ")"].concat(),
    }
}

/// ` WHERE condition`, or nothing when it always holds.
pub(super) fn filtered(condition: &str) -> String {
    if condition == ALWAYS { String::new() } else { [" WHERE ", condition].concat() }
}
