//! Passes that let an index give a page in its order.

use super::{Context, each_page, first_resource, page::is_costly};
use crate::data::{
    resource::Column,
    sql::{Expr, Select, Sort, Source},
    tree::{AggregateFunction, Comparison, Compound, Function, Ids, Join, Nulls, Rows, Subquery},
    value::Kind,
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
    if select.limit.is_none()
        || indexed_key(select).is_none()
        || select.has_aggregate()
        || select.is_grouped()
        || select.is_correlated()
    {
        return;
    }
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

    select.filter = Expr::and(rest.into_iter().cloned());
    merge_ranges(select, ranges, is_masked, context);
}

/// Reads each range of the first sort value on its own. They come in the select's order, so that of nulls is the last.
/// Where nulls `are_far_to_seek`, they are looked for only if the others don't fill the page.
fn merge_ranges<'a>(select: &mut Select<'a>, ranges: Vec<Expr<'a>>, are_far_to_seek: bool, context: &mut Context<'_>) {
    let (id, outputs, stops_early) = (context.ids.next(), select.outputs.len(), context.planner.reads_unions_in_turn);
    let enough = select.offset + select.limit.unwrap_or_default();
    let (key, order) = (select.order[0].value.clone(), select.export_order(id));
    let mut parts: Vec<Select<'_>> = Vec::new();
    for range in ranges {
        let mut part = Select { with: Vec::new(), limit: Some(enough), offset: 0, ..select.clone() };
        let start = &range.conjuncts()[0];
        let is_null = start.arguments_of(&Function::IsNull).is_some();
        if is_null || start.arguments_of(&Function::Compare(Comparison::Equal)).is_some() {
            part.order.remove(0);
        } else {
            part.order[0].nulls = Nulls::Absent;
        }
        // A parent's value is there only if the parent is, so the engine may start from that side.
        for parent in part.from.iter_mut().filter(|it| !is_null && key.reads(&|id| id == it.id)) {
            parent.join = Join::Inner;
        }
        part.restrict(range);
        if let Some(others) = parts.last().filter(|_| is_null && are_far_to_seek && !stops_early) {
            let others = Select { outputs: Vec::new(), ..others.clone() };
            let found = summary(others, context.ids, |_| Expr::count_rows());
            part.restrict(found.compare(Comparison::Less, Expr::integer(enough)));
        }
        parts.push(part);
    }
    let (mut merged, all) = (Source::new(id, Rows::Compound(Compound::UnionAll, parts)), select.outputs_as(id));
    if stops_early {
        merged = Select { limit: Some(enough), ..Select::of(merged, Expr::TRUE).with_outputs(all.clone()) }.named(id);
    }
    let outputs = all.into_iter().take(outputs).collect();
    let with = std::mem::take(&mut select.with);
    *select =
        Select { with, outputs, order, limit: select.limit, offset: select.offset, ..Select::of(merged, Expr::TRUE) };
}

/// A page of n rows, sorted by a parent's text, lies under the first n parents that have any row. An index leads back from
/// those, so the rest of a large table is never joined.
///
/// ```text
/// … FROM tickets LEFT JOIN customers c ON … ORDER BY c.name LIMIT 15
/// ─►  (… JOIN customers c … WHERE c.name <= <the 15th name with a ticket>) UNION ALL (… WHERE c.name IS NULL) …
/// ```
pub(super) fn bound_page_by_parent(statement: &mut Select<'_>, context: &mut Context<'_>) {
    statement.each_select_mut(&mut |select| {
        let ([child, parent], Some(limit), Some(sort)) = (&select.from[..], select.limit, select.order.first()) else {
            return;
        };
        let is_indexed =
            |key: &Expr<'_>| key.source() == Some(child.id) && key.column().is_some_and(|it| it.is_indexed);
        let keys = parent.on.arguments_of(&Function::Compare(Comparison::Equal));
        let leads_back = parent.join == Join::Left && keys.is_some_and(|keys| keys.iter().any(is_indexed));
        let is_whole = select.filter.is_true()
            && first_resource(select).is_some_and(|it| context.is_large(it) && !it.hides_rows());
        let text = sort.value.clone();
        let is_of_parent =
            text.kind == Kind::Text && text.reads(&|id| id == parent.id) && !text.reads(&|id| id != parent.id);
        if !leads_back || !is_whole || !is_of_parent || select.has_aggregate() || select.is_correlated() {
            return;
        }
        let children = Select::of(child.clone(), parent.on.clone()).bounded();
        let counts = Expr::and([text.clone().is_not_null(), Expr::subquery(Subquery::Exists, children, Kind::Boolean)]);
        let first = Select {
            outputs: vec![text.clone()],
            order: vec![Sort { nulls: Nulls::Absent, ..sort.clone() }],
            limit: Some(select.offset + limit),
            ..Select::of(parent.clone().joined(Join::Inner, Expr::TRUE), counts)
        };
        let up_to = if sort.descending { Comparison::AtLeast } else { Comparison::AtMost };
        let is_early = Expr::condition(Function::Compare(up_to), [text.clone(), last_of(first, context.ids)]);
        merge_ranges(select, vec![is_early, text.is_null()], true, context);
    });
}

/// The only output of the row that comes last in a select's order.
fn last_of<'a>(rows: Select<'a>, ids: &mut Ids) -> Expr<'a> {
    let last = if rows.order[0].descending { AggregateFunction::Min } else { AggregateFunction::Max };
    let kind = rows.outputs[0].kind.clone();
    summary(rows, ids, |values| Expr::aggregate(last, values, kind))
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
        if sort.nulls != Nulls::Absent || stored.column().is_none() || select.has_aggregate() || select.is_grouped() {
            return;
        }
        let (outputs, order) = (vec![sort.value.clone()], vec![sort.with(stored.clone())]);
        let first = Select {
            with: Vec::new(),
            outputs,
            order,
            limit: Some(select.offset + limit),
            offset: 0,
            ..select.clone()
        };
        let edge = last_of(first, context.ids);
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
