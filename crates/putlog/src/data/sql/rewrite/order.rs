//! Passes that let an index give a page in its order.

use super::{
    Context, each_page,
    page::{export_order, is_costly},
};
use crate::data::{
    resource::Column,
    sql::{Expr, Select, Source},
    tree::{AggregateFunction, Comparison, Function, Ids, Nulls, Rows},
};

/// The column under a select's first sort value, if an index of its first table starts with it.
pub(super) fn indexed_key<'a>(select: &Select<'a>) -> Option<&'a Column> {
    let stored = select.order.first()?.value.bare();
    stored.column().filter(|column| column.is_indexed && stored.source() == Some(select.from[0].id))
}

/// No engine reads an index for `a > ? OR a IS NULL`, or for nulls last in both directions. Each range is read from the
/// index on its own, and the few rows are merged.
///
/// ```text
/// … ORDER BY due NULLS LAST, id LIMIT 15
/// ─►  (… WHERE due IS NOT NULL ORDER BY due, id LIMIT 15) UNION ALL (… WHERE due IS NULL ORDER BY id LIMIT 15)
///     ORDER BY due NULLS LAST, id LIMIT 15
/// ```
pub(super) fn split_ranges(statement: &mut Select<'_>, context: &mut Context<'_>) {
    statement.each_select_mut(&mut |select| split_select(select, context));
}

fn split_select(select: &mut Select<'_>, context: &mut Context<'_>) {
    let Some(limit) =
        select.limit.filter(|_| indexed_key(select).is_some() && !select.has_aggregate() && !select.is_correlated())
    else {
        return;
    };
    let (key, can_be_null) = (select.order[0].value.clone(), select.order[0].nulls == Nulls::Last);
    let (after, rest): (Vec<&Expr<'_>>, Vec<_>) =
        select.filter.conjuncts().iter().partition(|it| it.arguments_of(&Function::AnyRange).is_some());
    let ranges = match after.first().and_then(|after| after.arguments_of(&Function::AnyRange)) {
        Some(ranges) => ranges.to_vec(),
        None if can_be_null => vec![key.clone().is_not_null(), key.clone().is_null()],
        None => return,
    };
    // The index does not lead to the rows that a mask makes null.
    let is_masked = key.has(&|part| part.arguments_of(&Function::Mask).is_some());
    let is_one_range = ranges.len() < 2 || (context.planner.joins_ranges && !can_be_null);
    if is_one_range || (is_masked && rest.iter().copied().any(is_costly)) {
        return;
    }

    let (id, enough, outputs) = (context.ids.next(), select.offset + limit, select.outputs.len());
    select.filter = Expr::and(rest.into_iter().cloned());
    let order = export_order(select, id);
    let mut parts: Vec<Select<'_>> = Vec::new();
    for range in ranges {
        let mut part = Select { limit: Some(enough), offset: 0, ..select.clone() };
        let start = &range.conjuncts()[0];
        let is_null = start.arguments_of(&Function::IsNull).is_some();
        if is_null || start.arguments_of(&Function::Compare(Comparison::Equal)).is_some() {
            part.order.remove(0);
        } else {
            part.order[0].nulls = Nulls::Absent;
        }
        part.restrict(range);
        // So those are looked for only when the others don't fill the page.
        if let Some(others) = parts.last().filter(|_| is_null && is_masked) {
            let others = Select { outputs: Vec::new(), ..others.clone() };
            part.restrict(
                summary(others, context.ids, |_| Expr::count_rows()).compare(Comparison::Less, Expr::integer(enough)),
            );
        }
        parts.push(part);
    }
    let outputs = select.outputs_as(id).into_iter().take(outputs).collect();
    let merged = Select::of(Source::new(id, Rows::UnionAll(parts)), Expr::TRUE);
    *select = Select { outputs, order, limit: select.limit, offset: select.offset, ..merged };
}

/// One value made from the outputs of all rows of a select.
fn summary<'a>(rows: Select<'a>, ids: &mut Ids, of: impl FnOnce(Vec<Expr<'a>>) -> Expr<'a>) -> Expr<'a> {
    let id = ids.next();
    let summary = of(rows.outputs_as(id));
    Expr::scalar(Select::of(rows.named(id), Expr::TRUE).with_outputs(vec![summary]).bounded())
}

/// Where a date has several spellings, its index is in only roughly the right order. It can still bound the page: no row
/// of the page sorts later than the last of the rows that the index gives first.
pub(super) fn bound_page_by_date(statement: &mut Select<'_>, context: &mut Context<'_>) {
    each_page(statement, &mut |select| {
        let Some(limit) = select.limit.filter(|_| indexed_key(select).is_some_and(|it| it.kind.is_dated())) else {
            return;
        };
        let sort = select.order[0].clone();
        let Some([stored]) = sort.value.arguments_of(&Function::Comparable) else { return };
        if sort.nulls != Nulls::Absent || stored.column().is_none() || select.is_grouped() {
            return;
        }
        let (outputs, order) = (vec![sort.value.clone()], vec![sort.with(stored.clone())]);
        let first = Select { outputs, order, limit: Some(select.offset + limit), offset: 0, ..select.clone() };
        let last = if sort.descending { AggregateFunction::Min } else { AggregateFunction::Max };
        let edge = summary(first, context.ids, |dates| Expr::aggregate(last, dates, stored.kind.clone()));
        let (stored, open) = (stored.clone(), Expr::null(stored.kind.clone()));
        let range = if sort.descending { [stored, edge, open] } else { [stored, open, edge] };
        select.restrict(Expr::condition(Function::StoredBetween, range));
    });
}

/// Some engines give up a unique index for an order that goes on after that index's column.
pub(super) fn shorten_order(statement: &mut Select<'_>, context: &mut Context<'_>) {
    if !context.planner.wants_shortest_order {
        return;
    }
    statement.each_select_mut(&mut |select| {
        let is_total = indexed_key(select).is_some_and(|column| column.is_unique)
            && select.order[0].value.column().is_some()
            && select.order[0].nulls == Nulls::Absent;
        if is_total && select.from.len() == 1 {
            select.order.truncate(1);
        }
    });
}
