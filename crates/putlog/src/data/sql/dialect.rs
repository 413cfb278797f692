use std::ops::Bound;

use super::Bindings;
use crate::data::{
    plan::Pattern,
    resource::Lexicon,
    value::{Cell, Kind, Period},
};

/// The first rows of a correlated query, to be packed into one cell.
pub(crate) struct Gather {
    /// Each is an expression that [`Dialect::spelled`] has written.
    pub items: Vec<String>,
    /// What follows `FROM`, with its `WHERE`.
    pub from: String,
    /// Empty, or ` ORDER BY …`.
    pub order: String,
    pub limit: u64,
}

/// How an engine's planner behaves, where that decides the shape of a statement.
#[derive(Default)]
pub(crate) struct Planner {
    /// It chooses well by itself which side of an `EXISTS` to start from.
    pub turns_exists: bool,
    /// A page's rows are copied whole, so that long values must be cut before they get there.
    pub copies_pages: bool,
    /// It does much work for each column of the rows that a page sorts out or passes over.
    pub carries_whole_rows: bool,
    /// It reads `a = ? AND b > ? OR a > ?` as one range of an index.
    pub joins_ranges: bool,
    /// It gives up a unique index for an order that goes on after that index's column.
    pub wants_shortest_order: bool,
    /// What it needs after `SELECT` to flatten a relation that has a subquery among its columns.
    pub hint: &'static str,
}

/// Everything in which one engine's SQL differs from another's. Arguments called `value` are SQL expressions.
pub(crate) trait Dialect: Send + Sync {
    fn lexicon(&self) -> Lexicon {
        Lexicon::default()
    }

    fn planner(&self) -> Planner;

    fn quote(&self, name: &str) -> String {
        if name.contains('"') { ["\"", &name.replace('"', "\"\""), "\""].concat() } else { ["\"", name, "\""].concat() }
    }

    /// The sign before a placeholder's number, or `None` where each is a bare `?`.
    fn numbered_placeholder(&self) -> Option<char>;

    /// A placeholder in `LIMIT` or `OFFSET`.
    fn row_count(&self, placeholder: String) -> String {
        placeholder
    }

    /// A stored value as the type that the catalog says to read it as.
    fn cast(&self, value: &str, to: &str) -> String {
        format!("CAST({value} AS {to})")
    }

    /// Text of its `own` collation, made fit to stand in one expression with text of another.
    fn recollated(&self, value: &str, _own: &str, _wanted: &str) -> String {
        value.to_owned()
    }

    fn is_null(&self, value: &str) -> String {
        format!("{value} IS NULL")
    }

    /// Whether a correlated `SELECT` has no row.
    fn not_exists(&self, select: &str) -> String {
        format!("NOT EXISTS ({select})")
    }

    /// A value to group by, kept from its index, which would lead all over the table for the other columns.
    fn unindexed(&self, value: String) -> String {
        format!("COALESCE({value})")
    }

    /// Binds a value that [`Kind::operand`] read, to be compared with [`Self::comparable`].
    fn operand(&self, bindings: &mut Bindings, kind: &Kind, operand: Cell) -> String;

    /// Binds a cell that was read from [`Self::sortable`], to be compared with it again.
    fn sort_operand(&self, bindings: &mut Bindings, kind: &Kind, cell: Cell) -> String {
        self.operand(bindings, kind, cell)
    }

    /// The operator's expression, as a value of its declared kind.
    fn computed(&self, value: String, kind: &Kind) -> String {
        if *kind == Kind::Text { self.text(&value, &Kind::Other { ordered: false }) } else { value }
    }

    /// The form in which equal values are equal.
    fn comparable(&self, value: &str, _: &Kind) -> String {
        value.to_owned()
    }

    /// The form in which values sort in their order.
    fn sortable(&self, value: &str, kind: &Kind) -> String {
        self.comparable(value, kind)
    }

    /// `operands` is not empty.
    fn one_of(&self, bindings: &mut Bindings, value: &str, kind: &Kind, operands: &[Cell]) -> String {
        one_of(
            &self.comparable(value, kind),
            operands.iter().map(|operand| self.operand(bindings, kind, operand.clone())),
        )
    }

    /// At least one end is bounded.
    fn range(&self, bindings: &mut Bindings, value: &str, kind: &Kind, from: Bound<&Cell>, to: Bound<&Cell>) -> String {
        let mut bind = |bound: Bound<&Cell>| bound.map(|operand| self.operand(bindings, kind, operand.clone()));
        range(&self.comparable(value, kind), bind(from), bind(to))
    }

    /// A condition that an index can serve, and that holds for every row which sorts at or before `edge`, a subquery
    /// for a [`Self::sortable`] value. Only a dialect whose sortable form defeats indexes has one.
    fn up_to(&self, _value: &str, _: &Kind, _edge: &str, _descending: bool) -> Option<String> {
        None
    }

    /// Whether `text` holds the pattern, whatever the case and the database's locale.
    fn matches(&self, bindings: &mut Bindings, text: &str, pattern: &Pattern) -> String;

    /// Text in which, if it is JSON, a control character stands for the value of each `SECRET_MEMBER`.
    fn without_secrets(&self, bindings: &mut Bindings, text: &str) -> String;

    /// A term of `ORDER BY`, with nulls last.
    fn order(&self, value: &str, descending: bool, can_be_null: bool) -> String {
        format!("{value}{}{}", if descending { " DESC" } else { "" }, if can_be_null { " NULLS LAST" } else { "" })
    }

    /// The form in which the driver reads a value. JSON and arrays come as JSON text.
    fn read(&self, value: &str, kind: &Kind) -> String;

    /// The database's own text for a value.
    fn text(&self, value: &str, kind: &Kind) -> String;

    /// A key or label in [`Self::gather`]. A binary key is its hex digits.
    fn spelled(&self, value: &str, kind: &Kind) -> String;

    /// `length` characters of text, or bytes of binary, after the first `offset`, which is SQL. Short values stay as they are.
    fn slice(&self, value: &str, is_binary: bool, offset: &str, length: u64) -> String;

    /// The length of text in characters.
    fn length(&self, text: &str) -> String {
        ["length(", text, ")"].concat()
    }

    /// One cell that holds the items of each row in turn: a [`Cell::List`], or the JSON text of one.
    fn gather(&self, rows: Gather) -> String;

    /// The first day of the period that holds a date or timestamp.
    fn period(&self, value: &str, kind: &Kind, period: Period) -> String;

    /// A value as measures take it: null, where what is stored stands for none.
    fn measured(&self, value: String, _: &Kind) -> String {
        value
    }

    /// The exact sum, for [`Self::read`] as a decimal, or as a float if `kind` is one.
    fn sum(&self, value: &str, _: &Kind) -> String {
        format!("sum({value})")
    }

    /// A [`Self::sum`] as a number to sort or divide.
    fn sum_as_number(&self, sum: &str) -> String {
        sum.to_owned()
    }

    /// `function` is `min` or `max`.
    fn extreme(&self, function: &str, value: &str, kind: &Kind) -> String {
        format!("{function}({})", self.comparable(value, kind))
    }

    /// Whether a statement's `settings` reach policies in the database.
    fn has_row_security(&self) -> bool {
        false
    }

    /// What makes a statement give its plan, as rows of text.
    fn explain(&self) -> &'static str {
        "EXPLAIN"
    }
}

pub(super) fn one_of(value: &str, operands: impl Iterator<Item = String>) -> String {
    match &operands.collect::<Vec<_>>()[..] {
        [only] => [value, " = ", only].concat(),
        several => format!("{value} IN ({})", several.join(", ")),
    }
}

pub(super) fn range(value: &str, from: Bound<String>, to: Bound<String>) -> String {
    let end = |bound, sign| match bound {
        Bound::Included(operand) => Some(format!("{value} {sign}= {operand}")),
        Bound::Excluded(operand) => Some(format!("{value} {sign} {operand}")),
        Bound::Unbounded => None,
    };
    [end(from, '>'), end(to, '<')].into_iter().flatten().collect::<Vec<_>>().join(" AND ")
}

/// A `LIKE` pattern, for `ESCAPE '!'`, in which all of `text` is plain.
pub(super) fn like(text: &str, at_start: bool) -> Cell {
    let plain = text.replace('!', "!!").replace('%', "!%").replace('_', "!_");
    Cell::Text(format!("{}{plain}%", if at_start { "" } else { "%" }))
}
