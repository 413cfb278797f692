//! Cursors, and the rows that come after one.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD as BASE64};
use sha2::{Digest, Sha256};

use super::Given;
use crate::{
    data::{
        query::{Expr, Sort},
        resource::{Model, Order, Parameter, Resource},
        tree::{Comparison, Function, Nulls},
        value::{Cell, Kind},
    },
    tool::{Argument, Error},
};

const CHECK_BYTES: usize = 6;

/// Where a page starts. It holds only sort values, which are values that the caller may read.
#[derive(Clone, Default)]
pub(crate) struct Position {
    /// The page on which the walk began.
    pub page: u64,
    /// The sort values of the row before, or none for the start of the list.
    pub after: Vec<Cell>,
    /// Rows to pass over, where the row before has no values that could mark the place.
    pub skip: u64,
}

/// The cursors of one list: one resource, filtered and sorted in one way.
pub(super) struct Cursors(Sha256);

impl Cursors {
    pub fn new(resource: &Resource, order: &[Order], given: &Given<'_>) -> Self {
        use Parameter::{Column, Filters, Named, Search, Where};
        let mut filters: Vec<Argument<'_>> = given
            .iter()
            .filter(|(parameter, _)| matches!(parameter, Column(..) | Named(_) | Filters | Where | Search))
            .map(|(_, it)| it)
            .collect();
        filters.sort_by_key(|argument| argument.name);
        let mut digest = Sha256::new_with_prefix(&resource.name);
        for order in order {
            digest.update([resource.name_of(order.field), if order.descending { "-" } else { "+" }].concat());
        }
        for argument in filters {
            let mut value = argument.value.clone();
            value.sort_all_objects();
            digest.update(format!("{}={value}", argument.name));
        }
        Self(digest)
    }

    /// The check tells a cursor of another list, or a damaged one. It is no secret, since a forged cursor gains nothing.
    fn check(&self, body: &[u8]) -> Vec<u8> {
        self.0.clone().chain_update(body).finalize()[..CHECK_BYTES].to_vec()
    }

    pub fn write(&self, position: &Position) -> String {
        let spell = |cell: &Cell| match cell {
            Cell::Integer(number) => format!("i{number}"),
            Cell::Float(number) => format!("f{number:e}"),
            Cell::Text(text) => format!("t{text}"),
            Cell::Bytes(bytes) => format!("b{}", hex::encode(bytes)),
            Cell::Null | Cell::List(_) => String::new(),
        };
        let after: Vec<String> = position.after.iter().map(spell).collect();
        let body = serde_json::to_vec(&(position.page, position.skip, after)).unwrap_or_default();
        BASE64.encode([self.check(&body), body].concat())
    }

    /// `kinds` are those of the sort values that a cursor of this list holds.
    pub fn read(&self, cursor: Argument<'_>, kinds: &[&Kind], model: &Model) -> Result<Position, Error> {
        let read = |text: &str| {
            let bytes = BASE64.decode(text.trim()).ok()?;
            let (_, body) = bytes.split_at_checked(CHECK_BYTES).filter(|(check, body)| *check == self.check(body))?;
            let (page, skip, after): (u64, u64, Vec<String>) = serde_json::from_slice(body).ok()?;
            let after: Vec<Cell> = after.iter().map(|text| cell(text)).collect::<Option<_>>()?;
            let is_typed = model.has_loose_types || after.iter().zip(kinds).all(|(cell, kind)| kind.holds(cell));
            ([0, kinds.len()].contains(&after.len()) && is_typed && skip < 1 << 60).then_some(Position {
                page,
                after,
                skip,
            })
        };
        read(&cursor.text()?).ok_or_else(|| {
            Error::invalid("`cursor` does not belong to this list.")
                .hint("Pass a `next_cursor` unchanged, with the same filters and sort as the call that gave it.")
        })
    }
}

fn cell(text: &str) -> Option<Cell> {
    let Some((tag, value)) = text.split_at_checked(1) else { return Some(Cell::Null) };
    match tag {
        "i" => value.parse().ok().map(Cell::Integer),
        "f" => value.parse().ok().map(Cell::Float),
        "t" => Some(value.into()),
        "b" => hex::decode(value).ok().map(Cell::Bytes),
        _ => None,
    }
}

/// The rows that sort after the one with these values. With no values, that is all of them.
pub(super) fn after<'a>(order: &[Sort<'a>], values: &[Cell]) -> Expr<'a> {
    if values.is_empty() { Expr::TRUE } else { Expr::condition(Function::AnyRange, ranges(order, values)) }
}

/// The later rows that tie on the first value, those with a later one, and those with none.
fn ranges<'a>(order: &[Sort<'a>], values: &[Cell]) -> Vec<Expr<'a>> {
    let (Some((sort, later_sorts)), Some((cell, later_cells))) = (order.split_first(), values.split_first()) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    if !later_sorts.is_empty() {
        found.push(Expr::and([ties(sort, cell), Expr::or(ranges(later_sorts, later_cells))]));
    }
    if !cell.is_null() {
        found.push(compare(sort, if sort.descending { Comparison::Less } else { Comparison::Greater }, cell));
        found.extend((sort.nulls == Nulls::Last).then(|| sort.value.clone().is_null()));
    }
    found
}

/// The rows that have this sort value.
pub(super) fn ties<'a>(sort: &Sort<'a>, cell: &Cell) -> Expr<'a> {
    if cell.is_null() { sort.value.clone().is_null() } else { compare(sort, Comparison::Equal, cell) }
}

fn compare<'a>(sort: &Sort<'a>, comparison: Comparison, cell: &Cell) -> Expr<'a> {
    let value = Expr::value(cell.clone(), sort.value.kind.clone()).apply(Function::AsRead);
    Expr::condition(Function::Compare(comparison), [sort.value.clone(), value])
}
