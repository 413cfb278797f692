use serde_json::Value;

use super::Dialect;
use crate::{
    data::{
        resource::{Fragment, Part, Viewer},
        settings::Type,
        value::Cell,
    },
    tool::{Argument, Code, Error},
};

/// SQL that is ready to run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Statement {
    pub sql: String,
    pub values: Vec<Cell>,
    /// PostgreSQL's settings for this statement's transaction alone.
    #[cfg_attr(not(feature = "postgres"), allow(dead_code))]
    pub settings: Vec<(String, String)>,
}

impl From<&str> for Statement {
    fn from(sql: &str) -> Self {
        Self { sql: sql.to_owned(), ..Self::default() }
    }
}

/// The values of a statement in the making.
///
/// Each stands in the text as its number between NULs, which no name or fragment can hold. Pieces of SQL can thus be
/// written in any order, and repeated.
#[derive(Clone, Default)]
pub(crate) struct Bindings(Vec<Cell>);

impl Bindings {
    pub fn bind(&mut self, value: Cell) -> String {
        self.0.push(value);
        ["\0", itoa::Buffer::new().format(self.0.len() - 1), "\0"].concat()
    }

    fn into_statement(self, text: &str, dialect: &dyn Dialect) -> Statement {
        let mut statement = Statement { sql: String::with_capacity(text.len()), ..Statement::default() };
        let mut numbers = vec![None; self.0.len()];
        for (position, piece) in text.split('\0').enumerate() {
            let Some(at) = piece.parse::<usize>().ok().filter(|_| position % 2 == 1) else {
                statement.sql.push_str(if position % 2 == 1 { dialect.planner().hint } else { piece });
                continue;
            };
            let mut append = || {
                statement.values.push(self.0[at].clone());
                statement.values.len()
            };
            if let Some(sign) = dialect.numbered_placeholder() {
                let number = *numbers[at].get_or_insert_with(append);
                statement.sql.push(sign);
                statement.sql.push_str(itoa::Buffer::new().format(number));
            } else {
                append();
                statement.sql.push('?');
            }
        }
        statement
    }
}

/// Writes one statement for one caller.
pub(crate) struct Writer<'a> {
    pub viewer: Viewer<'a>,
    pub dialect: &'a dyn Dialect,
    pub bindings: Bindings,
    /// What the row rules that are functions gave for this caller, by resource.
    pub rules: Vec<(usize, Fragment)>,
    /// A resource whose function has yet to run. If there is one, the statement must be written again.
    pub unresolved: Option<usize>,
    /// Binds null for each attribute, to check SQL without a caller.
    pub is_checking: bool,
    aliases: usize,
}

/// How far a writer has got.
pub(super) struct Progress {
    bindings: Bindings,
    aliases: usize,
    pub unresolved: Option<usize>,
}

impl<'a> Writer<'a> {
    pub fn new(viewer: Viewer<'a>, dialect: &'a dyn Dialect, rules: Vec<(usize, Fragment)>) -> Self {
        Self { viewer, dialect, bindings: Bindings::default(), rules, unresolved: None, is_checking: false, aliases: 0 }
    }

    pub(super) fn progress(&self) -> Progress {
        Progress { bindings: self.bindings.clone(), aliases: self.aliases, unresolved: self.unresolved }
    }

    pub(super) fn resume(&mut self, from: &Progress) {
        (self.bindings, self.aliases, self.unresolved) = (from.bindings.clone(), from.aliases, from.unresolved);
    }

    pub fn finish(&mut self, sql: &str) -> Result<Statement, Error> {
        let mut statement = std::mem::take(&mut self.bindings).into_statement(sql, self.dialect);
        for (setting, attribute) in self.viewer.model.row_security.iter().filter(|_| !self.is_checking) {
            let kind = self.viewer.model.attributes[attribute];
            let cells = self.attribute(attribute, kind)?;
            let quoted = |cell: &Cell| format!("\"{}\"", cell.text().replace('\\', "\\\\").replace('"', "\\\""));
            let value = match &cells[..] {
                [cell] if !kind.is_list() => cell.text(),
                cells => format!("{{{}}}", cells.iter().map(quoted).collect::<Vec<_>>().join(",")),
            };
            statement.settings.push((setting.clone(), value));
        }
        Ok(statement)
    }

    /// A name for a derived table. The operator's SQL has no reason to use one like it.
    pub(super) fn alias(&mut self) -> String {
        self.aliases += 1;
        ["_t", itoa::Buffer::new().format(self.aliases)].concat()
    }

    /// A bound number of rows, for `LIMIT` or `OFFSET`.
    pub(super) fn row_count(&mut self, count: u64) -> String {
        self.dialect.row_count(self.bindings.bind(Cell::Integer(count.try_into().unwrap_or(i64::MAX))))
    }

    /// The operator's SQL in parentheses, with its values bound.
    pub(super) fn fragment(&mut self, fragment: &Fragment) -> Result<String, Error> {
        let mut sql = String::from("(");
        for part in &fragment.parts {
            let (cells, kind) = match part {
                Part::Sql(text) => {
                    sql.push_str(text);
                    continue;
                }
                Part::Attribute(name, kind) => (self.attribute(name, *kind)?, kind),
                Part::Bound(value, kind) => {
                    (cells(value, *kind).ok_or_else(|| Error::internal("a row rule's value is not of its type"))?, kind)
                }
            };
            let mut bind = |cell| self.dialect.operand(&mut self.bindings, &kind.kind(), cell);
            sql.push_str(&match (kind.is_list(), cells.is_empty()) {
                (false, _) => cells.into_iter().map(bind).collect(),
                (true, false) => format!("({})", cells.into_iter().map(bind).collect::<Vec<_>>().join(", ")),
                (true, true) => format!("(SELECT {} FROM (SELECT 1) _none WHERE 1 = 0)", bind(Cell::Null)),
            });
        }
        Ok(sql + ")")
    }

    fn attribute(&self, name: &str, kind: Type) -> Result<Vec<Cell>, Error> {
        if self.is_checking {
            return Ok(vec![Cell::Null]);
        }
        self.viewer.caller.get(name).and_then(|value| cells(value, kind)).ok_or_else(|| {
            tracing::warn!("a rule needs the caller's `{name}`, which is missing or not of its type in [caller]");
            Error::new(Code::Forbidden, "This call needs a fact about the caller that is missing or unreadable.")
                .hint("No argument can supply it. The person who runs this server can, in the caller's attributes.")
        })
    }
}

/// The application's own value as cells: one, or any number for a list.
fn cells(value: &Value, kind: Type) -> Option<Vec<Cell>> {
    let read = |value: &Value| {
        // No JSON parser has rounded it, so a number of any size will do.
        let spelled = if value.is_i64() || value.is_u64() { &Value::String(value.to_string()) } else { value };
        kind.kind().operand(Argument { name: "", value: spelled }).ok()
    };
    match value {
        Value::Array(values) if kind.is_list() => values.iter().map(read).collect(),
        single => read(single).map(|cell| vec![cell]),
    }
}
