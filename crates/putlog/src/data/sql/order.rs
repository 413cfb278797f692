//! Sorting, and the rows that come after a cursor.

use super::{
    Writer,
    projection::{Projection, all, any},
    relation::Term,
};
use crate::data::value::{Cell, Kind};

#[derive(Clone)]
pub(super) struct SortKey<'a> {
    pub value: String,
    pub kind: &'a Kind,
    pub descending: bool,
    pub can_be_null: bool,
}

impl<'a> SortKey<'a> {
    pub fn of(writer: &Writer<'_>, term: &Term<'a>, descending: bool) -> Self {
        let kind = term.column.kind.stored();
        Self {
            value: writer.dialect.sortable(&term.value(), kind),
            kind,
            descending,
            can_be_null: term.column.can_be_null(),
        }
    }

    /// The same, outside a derived table.
    pub fn lifted(&self, projection: &mut Projection) -> Self {
        Self { value: projection.lift(&self.value), ..self.clone() }
    }
}

/// ` ORDER BY …`, or nothing.
pub(super) fn order_by(writer: &Writer<'_>, keys: &[SortKey<'_>]) -> String {
    let terms: Vec<String> =
        keys.iter().map(|key| writer.dialect.order(&key.value, key.descending, key.can_be_null)).collect();
    if terms.is_empty() { String::new() } else { format!(" ORDER BY {}", terms.join(", ")) }
}

/// Rows that lie side by side in an index on the first sort key.
pub(super) struct Stretch {
    pub condition: String,
    /// Whether they all have the same first sort value.
    pub is_tie: bool,
}

/// The rows after the one with the sort values `after`, or all rows when there are none, as disjoint stretches.
pub(super) fn stretches(writer: &mut Writer<'_>, keys: &[SortKey<'_>], after: &[Cell]) -> Vec<Stretch> {
    let Some((key, later_keys)) = keys.split_first() else { return Vec::new() };
    let nulls = Stretch { condition: format!("{} IS NULL", key.value), is_tie: true };
    let Some((cell, later_cells)) = after.split_first() else {
        return vec![Stretch { condition: format!("{} IS NOT NULL", key.value), is_tie: false }, nulls];
    };
    let operand = (!cell.is_null()).then(|| writer.dialect.sort_operand(&mut writer.bindings, key.kind, cell.clone()));
    let mut found = Vec::new();
    if !later_keys.is_empty() {
        let ties =
            operand.as_ref().map_or_else(|| nulls.condition.clone(), |operand| format!("{} = {operand}", key.value));
        let later = any(stretches(writer, later_keys, later_cells).into_iter().map(|stretch| stretch.condition));
        found.push(Stretch { condition: all([ties, later]), is_tie: true });
    }
    if let Some(operand) = operand {
        found.push(Stretch {
            condition: format!("{} {} {operand}", key.value, if key.descending { '<' } else { '>' }),
            is_tie: false,
        });
        found.extend(key.can_be_null.then_some(nulls));
    }
    found
}
