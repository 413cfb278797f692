//! The statement of a list: a page, its related records and the total, from one snapshot.

use std::sync::Arc;

use super::{
    ListLayout, Reading, Readings, Writer,
    condition::condition,
    label::label,
    order::{SortKey, Stretch, order_by, stretches},
    projection::{Projection, all, any, filtered},
    record::Select,
    relation::{Relation, Term},
};
use crate::{
    data::{
        plan::{LIST_TEXT_CHARS, ListPlan},
        resource::{Column, Field, Order},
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
    let source = Source { plan, filter, keys: &keys, rows, skip };
    let inner = if source.sorts_keys_alone(writer) {
        source.page_by_keys(writer, &mut relation, &page)?
    } else {
        source.page(writer, &mut relation, &page, &outer_keys)?
    };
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
            "(SELECT count(*) FROM (SELECT 1 AS _c0 FROM {matches} LIMIT {}) {})",
            u64::from(most) + 1,
            writer.alias()
        ),
        None => format!("(SELECT count(*) FROM {matches})"),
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

/// The rows of a page.
struct Source<'p, 'a> {
    plan: &'p ListPlan<'a>,
    filter: String,
    keys: &'p [SortKey<'a>],
    rows: u64,
    skip: u64,
}

impl<'a> Source<'_, 'a> {
    /// The first sort key's column, if an index gives the rows in its order.
    fn indexed(&self) -> Option<&'a Column> {
        let Field::Column(at) = self.plan.order.first()?.field else { return None };
        Some(&self.plan.resource.columns[at]).filter(|column| column.is_indexed && column.visible_when.is_empty())
    }

    fn sorts_keys_alone(&self, writer: &Writer<'_>) -> bool {
        let resource = self.plan.resource;
        let is_long_sort = resource.is_large && self.indexed().is_none();
        writer.dialect.sorts_whole_rows() && is_long_sort && self.plan.is_keyed && resource.has_unique_key
    }

    /// Finds the page's keys first, and then reads just their rows.
    fn page_by_keys(
        &self,
        writer: &mut Writer<'a>,
        relation: &mut Relation<'a>,
        page: &Projection,
    ) -> Result<String, Error> {
        let mut sorted = Projection::new(writer.alias());
        let sorted_keys: Vec<SortKey<'_>> = self.keys.iter().map(|key| key.lifted(&mut sorted)).collect();
        let key: Vec<String> = relation.join_terms(writer, &self.plan.resource.key)?.iter().map(Term::value).collect();
        let sorted_key: Vec<String> = key.iter().map(|value| sorted.lift(value)).collect();
        let keys = self.page(writer, relation, &sorted, &sorted_keys)?;
        let (key, sorted_key, from) = (key.join(", "), sorted_key.join(", "), relation.from(writer));
        Ok(format!(
            "{} FROM {from} WHERE ({key}) IN (SELECT {sorted_key} FROM ({keys}) {})",
            page.select(),
            sorted.alias
        ))
    }

    fn page(
        &self,
        writer: &mut Writer<'a>,
        relation: &mut Relation<'a>,
        page: &Projection,
        outer_keys: &[SortKey<'_>],
    ) -> Result<String, Error> {
        let after = &self.plan.start.after;
        let indexed = self.indexed().map(|column| relation.term(writer, column)).transpose()?.map(|term| term.value());
        let from = relation.from(writer);
        let select = |condition: String| {
            format!("{} FROM {from}{}", page.select(), filtered(&all([self.filter.clone(), condition])))
        };
        let window = format!(" LIMIT {} OFFSET {}", writer.row_count(self.rows), writer.row_count(self.skip));

        let has_stretches = !after.is_empty() || (indexed.is_some() && self.keys[0].can_be_null);
        let mut stretches = if has_stretches { stretches(writer, self.keys, after) } else { Vec::new() };
        match indexed {
            Some(stored) if stored != self.keys[0].value => {
                stretches = self.narrowed(writer, &from, &stored, has_stretches.then_some(stretches));
            }
            Some(_) if stretches.len() > 1 => {}
            _ if has_stretches => {
                stretches =
                    vec![Stretch { condition: any(stretches.into_iter().map(|it| it.condition)), is_tie: false }]
            }
            _ => {}
        }
        if stretches.len() <= 1 {
            let condition = all(stretches.pop().map(|stretch| stretch.condition));
            return Ok(format!("{}{}{window}", select(condition), order_by(writer, self.keys)));
        }

        // No engine reads an index for `a > ? OR a IS NULL`, or for nulls last in both directions. Each stretch is read
        // from it on its own, and the few rows are merged.
        let enough = writer.row_count(self.skip + self.rows);
        let mut parts = Vec::new();
        for Stretch { condition, is_tie } in stretches {
            let first = SortKey { can_be_null: false, ..self.keys[0].clone() };
            let keys: Vec<SortKey<'_>> =
                (!is_tie).then_some(first).into_iter().chain(self.keys[1..].iter().cloned()).collect();
            parts.push(format!(
                "SELECT * FROM ({}{} LIMIT {enough}) {}",
                select(condition),
                order_by(writer, &keys),
                writer.alias()
            ));
        }
        Ok(format!(
            "SELECT * FROM ({}) {}{}{window}",
            parts.join(" UNION ALL "),
            page.alias,
            order_by(writer, outer_keys)
        ))
    }

    /// Where the first key sorts by something other than its `stored` value, the index can still bound the page: no row of
    /// it sorts later than the last of the rows that the index gives first.
    fn narrowed(
        &self,
        writer: &mut Writer<'a>,
        from: &str,
        stored: &str,
        stretches: Option<Vec<Stretch>>,
    ) -> Vec<Stretch> {
        let (key, after) = (&self.keys[0], self.plan.start.after.first());
        let rest = stretches.map(|stretches| any(stretches.into_iter().map(|stretch| stretch.condition)));
        let start = after.filter(|cell| !cell.is_null()).and_then(|cell| {
            let operand = writer.dialect.sort_operand(&mut writer.bindings, key.kind, cell.clone());
            writer.dialect.up_to(stored, key.kind, &operand, !key.descending)
        });
        let present = all([format!("{stored} IS NOT NULL")].into_iter().chain(start).chain(rest.clone()));
        let by_index = order_by(writer, &[SortKey { value: stored.to_owned(), can_be_null: false, ..key.clone() }]);
        let enough = writer.row_count(self.skip + self.rows);
        let first = format!(
            "SELECT {} AS _c0 FROM {from} WHERE {}{by_index} LIMIT {enough}",
            key.value,
            all([self.filter.clone(), present.clone()])
        );
        let edge =
            format!("(SELECT {}(_c0) FROM ({first}) {})", if key.descending { "min" } else { "max" }, writer.alias());
        let Some(bound) = writer.dialect.up_to(stored, key.kind, &edge, key.descending) else {
            return rest.map(|condition| Stretch { condition, is_tie: false }).into_iter().collect();
        };
        let nulls = key
            .can_be_null
            .then(|| Stretch { condition: all([format!("{stored} IS NULL")].into_iter().chain(rest)), is_tie: true });
        [Stretch { condition: all([bound, present]), is_tie: false }].into_iter().chain(nulls).collect()
    }
}
