//! The statement of a list: a page, its related records and the total, from one snapshot.

use std::sync::Arc;

use super::{
    ListLayout, Reading, Readings, Writer,
    condition::condition,
    label::label,
    order::{SortKey, order_by},
    page::Page,
    projection::{Projection, SELECT, all, filtered},
    record::Select,
    relation::Relation,
};
use crate::{
    data::{
        plan::{LIST_TEXT_CHARS, ListPlan},
        resource::{Field, Order},
        value::Kind,
    },
    tool::Error,
};

/// Reads `rows` rows, after passing over `skip`.
pub(crate) fn list<'a>(
    writer: &mut Writer<'a>,
    readings: &Readings,
    plan: &ListPlan<'a>,
    rows: u64,
    skip: u64,
) -> Result<(String, ListLayout<Arc<Reading>>), Error> {
    let (record, mut relation, mut select) = readings.start(writer, plan.resource, &plan.selection.members, true)?;
    let (matches, filter) = relation.narrowly(|relation| {
        let filter = condition(writer, relation, &plan.filtering.condition)?;
        Ok::<_, Error>((relation.from(writer) + &filtered(&filter), filter))
    })?;
    let keys = plan.order.iter().map(|order| sort_key(writer, &mut relation, *order)).collect::<Result<Vec<_>, _>>()?;
    let outer_keys: Vec<SortKey<'_>> =
        keys.iter().map(|key| SortKey { value: select.lift(&key.value), ..key.clone() }).collect();
    let position = keys.iter().filter(|_| plan.is_keyed).map(|key| sort_value(writer, &mut select, key)).collect();
    let total = plan.is_numbered.then(|| select.cells.place(&total(writer, plan, &matches, rows, skip)));

    let page = select.page.unwrap_or_else(|| Projection::new(String::new()));
    let inner = Page { plan, filter, keys: &keys, rows, skip }.select(writer, &mut relation, &page, &outer_keys)?;
    let order = order_by(writer, &outer_keys);
    let sql = [&select.cells.select(), " FROM (", &inner, ") ", &page.alias, &order].concat();
    Ok((sql, ListLayout { record, total, position }))
}

/// The sort values of the row whose key is the plan's start.
pub(crate) fn position<'a>(writer: &mut Writer<'a>, plan: &ListPlan<'a>) -> Result<(String, Vec<usize>), Error> {
    let mut relation = Relation::open(writer, plan.resource)?;
    let keys = plan.order.iter().map(|order| sort_key(writer, &mut relation, *order)).collect::<Result<Vec<_>, _>>()?;
    let mut select = Select::new(None);
    let cells = keys.iter().map(|key| sort_value(writer, &mut select, key)).collect();
    let key = keys.iter().enumerate().filter(|(place, _)| plan.is_key(*place)).zip(&plan.start.after);
    let is_row = all(key.map(|((_, key), cell)| {
        format!("{} = {}", key.value, writer.dialect.sort_operand(&mut writer.bindings, key.kind, cell.clone()))
    }));
    Ok((format!("{} FROM {} WHERE {is_row} LIMIT 1", select.cells.select(), relation.from(writer)), cells))
}

fn sort_key<'a>(writer: &mut Writer<'a>, relation: &mut Relation<'a>, order: Order) -> Result<SortKey<'a>, Error> {
    let resource = relation.resource;
    match order.field {
        Field::Column(at) => {
            let term = relation.term(writer, &resource.columns[at])?;
            Ok(SortKey::of(writer, &term, order.descending))
        }
        Field::Link(at) => {
            let target = relation.join(writer, &[&resource.links[at]])?;
            let value = label(writer, target)?
                .ok_or_else(|| Error::internal("a plan sorts by a label that the caller may not read"))?;
            Ok(SortKey { value, kind: &Kind::Text, descending: order.descending, can_be_null: true })
        }
    }
}

/// A sort value for the cursor. Of a long one, just enough is read to tell that it is too long for that.
fn sort_value(writer: &Writer<'_>, select: &mut Select, key: &SortKey<'_>) -> usize {
    select.made_from(writer, &key.value, |value| {
        let value = writer.dialect.read(value, key.kind);
        if key.kind.is_unbounded() { writer.dialect.slice(&value, false, "0", LIST_TEXT_CHARS + 1) } else { value }
    })
}

/// The number of matches, up to one more than the limit on counting.
fn total(writer: &mut Writer<'_>, plan: &ListPlan<'_>, matches: &str, rows: u64, skip: u64) -> String {
    let count = match writer.viewer.model.limits.count.get() {
        Some(most) => format!(
            "(SELECT count(*) FROM ({SELECT}1 AS _c0 FROM {matches} LIMIT {}) {})",
            u64::from(most) + 1,
            writer.alias()
        ),
        None => format!("({SELECT}count(*) FROM {matches})"),
    };
    if !plan.filtering.condition.is_costly() {
        return count;
    }
    // A page that is not full has been through all matches, and a second pass would double the cost of a rare word.
    let mut number = |count: u64| {
        writer.dialect.operand(&mut writer.bindings, &Kind::INTEGER, crate::data::value::Cell::Integer(count as i64))
    };
    format!("CASE WHEN count(*) OVER () < {} THEN {} + count(*) OVER () ELSE {count} END", number(rows), number(skip))
}
