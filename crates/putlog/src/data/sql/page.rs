//! The rows of a list's page, found in the way that an index serves best.

use super::{
    Writer,
    label::label,
    order::{SortKey, Stretch, order_by, stretches},
    projection::{ALWAYS, Projection, SELECT, all, any, filtered},
    relation::{Relation, Term},
};
use crate::{
    data::{
        plan::ListPlan,
        resource::{Column, Field, Hop},
    },
    tool::Error,
};

/// From this many rows on, passing over them costs more than reading the page twice.
const FAR: u64 = 1_000;

pub(super) struct Page<'p, 'a> {
    pub plan: &'p ListPlan<'a>,
    pub filter: String,
    pub keys: &'p [SortKey<'a>],
    pub rows: u64,
    pub skip: u64,
}

impl<'a> Page<'_, 'a> {
    /// The `SELECT` of the values in `page`, of which `outer_keys` are the sort keys.
    pub fn select(
        &self,
        writer: &mut Writer<'a>,
        relation: &mut Relation<'a>,
        page: &Projection,
        outer_keys: &[SortKey<'_>],
    ) -> Result<String, Error> {
        if self.sorts_keys_alone(writer) {
            self.by_keys(writer, relation, page)
        } else {
            self.sorted(writer, relation, page, outer_keys)
        }
    }

    /// The first sort key's column, if an index gives the rows in its order.
    fn indexed(&self) -> Option<&'a Column> {
        let Field::Column(at) = self.plan.order.first()?.field else { return None };
        Some(&self.plan.resource.columns[at]).filter(|column| column.is_indexed && column.visible_when.is_empty())
    }

    fn sorts_keys_alone(&self, writer: &Writer<'_>) -> bool {
        let resource = self.plan.resource;
        let drops_many = resource.is_large && (self.indexed().is_none() || self.skip >= FAR);
        writer.dialect.planner().carries_whole_rows && drops_many && self.plan.is_keyed && resource.has_unique_key
    }

    /// Finds the page's keys first, and then reads just their rows.
    fn by_keys(
        &self,
        writer: &mut Writer<'a>,
        relation: &mut Relation<'a>,
        page: &Projection,
    ) -> Result<String, Error> {
        let mut sorted = Projection::new(writer.alias());
        let sorted_keys: Vec<SortKey<'_>> = self.keys.iter().map(|key| key.lifted(&mut sorted)).collect();
        let key: Vec<String> = relation.join_terms(writer, &self.plan.resource.key)?.iter().map(Term::value).collect();
        let sorted_key: Vec<String> = key.iter().map(|value| sorted.lift(value)).collect();
        let keys = self.sorted(writer, relation, &sorted, &sorted_keys)?;
        // MariaDB takes the rows that were passed over for rows of the page, unless there is a second limit.
        let keys = format!("SELECT * FROM ({keys}) {} LIMIT {}", writer.alias(), writer.row_count(self.rows));
        let (key, sorted_key, from) = (key.join(", "), sorted_key.join(", "), relation.from(writer));
        Ok(format!(
            "{} FROM {from} WHERE ({key}) IN (SELECT {sorted_key} FROM ({keys}) {})",
            page.select(),
            sorted.alias
        ))
    }

    fn sorted(
        &self,
        writer: &mut Writer<'a>,
        relation: &mut Relation<'a>,
        page: &Projection,
        outer_keys: &[SortKey<'_>],
    ) -> Result<String, Error> {
        let (after, planner) = (&self.plan.start.after, writer.dialect.planner());
        let indexed = self.indexed().map(|column| relation.term(writer, column)).transpose()?.map(|term| term.value());
        let from = relation.from(writer);
        let select = |condition: String| {
            format!("{} FROM {from}{}", page.select(), filtered(&all([self.filter.clone(), condition])))
        };
        // PostgreSQL takes a bound limit for a tenth of the table, and so would plan a cursor's page anew for each call.
        let mut count = |count: u64| if after.is_empty() { writer.row_count(count) } else { count.to_string() };
        let window = format!(" LIMIT {} OFFSET {}", count(self.rows), count(self.skip));
        let enough = count(self.skip + self.rows);

        let has_stretches = !after.is_empty() || (indexed.is_some() && self.keys[0].can_be_null);
        let mut stretches = if has_stretches { stretches(writer, self.keys, after) } else { Vec::new() };
        let is_stored_order = indexed.as_ref().is_some_and(|stored| *stored == self.keys[0].value);
        match indexed {
            Some(stored) if !is_stored_order => {
                stretches = self.narrowed(writer, &from, &stored, has_stretches.then_some(stretches));
            }
            Some(_) if stretches.len() > 1 && (self.keys[0].can_be_null || !planner.joins_ranges) => {}
            _ if has_stretches => {
                stretches =
                    vec![Stretch { condition: any(stretches.into_iter().map(|it| it.condition)), is_tie: false }]
            }
            _ if let Some(hop) = self.sorting_parent() => stretches = self.under_first_labels(writer, hop)?,
            _ => {}
        }
        if stretches.len() <= 1 {
            let condition = all(stretches.pop().map(|stretch| stretch.condition));
            let is_total = self.indexed().is_some_and(|column| column.is_unique && !column.can_be_null());
            let keys =
                if is_total && is_stored_order && planner.wants_shortest_order { &self.keys[..1] } else { self.keys };
            return Ok(format!("{}{}{window}", select(condition), order_by(writer, keys)));
        }

        // No engine reads an index for `a > ? OR a IS NULL`, or for nulls last in both directions. Each stretch is read
        // from it on its own, and the few rows are merged.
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

    /// The way to the records whose label sorts the whole of a large table, if an index leads back from them.
    fn sorting_parent(&self) -> Option<&'a Hop> {
        let resource = self.plan.resource;
        let Field::Link(at) = self.plan.order.first()?.field else { return None };
        let is_whole = self.filter == ALWAYS && !resource.hides_rows() && resource.links[at].visible_when.is_empty();
        let leads_back = |hop: &&Hop| hop.is_belongs_to && resource.columns[hop.near[0]].is_indexed;
        resource.links[at].to_one().filter(leads_back).filter(|_| is_whole && resource.is_large)
    }

    /// A page of n rows lies under the first n labels that have any row. Rows without a label follow only if there are fewer.
    fn under_first_labels(&self, writer: &mut Writer<'a>, hop: &'a Hop) -> Result<Vec<Stretch>, Error> {
        let (key, enough) = (&self.keys[0], self.skip + self.rows);
        let mut parent = Relation::open(writer, writer.viewer.model.target(hop))?;
        let Some(value) = label(writer, &mut parent)? else { return Ok(Vec::new()) };
        let mut child = Relation::open(writer, self.plan.resource)?;
        let near = child.join_terms(writer, &hop.near)?;
        let is_child = parent.reached(writer, hop, &near)?;
        let first = format!(
            "({SELECT}{value} AS _c0 FROM {} WHERE {value} IS NOT NULL AND EXISTS (SELECT 1 FROM {} WHERE {is_child}){} LIMIT {enough}) {}",
            parent.from(writer),
            child.from(writer),
            order_by(writer, &[SortKey { value: value.clone(), can_be_null: false, ..key.clone() }]),
            writer.alias()
        );
        let (sign, last) = if key.descending { (">=", "min") } else { ("<=", "max") };
        Ok(vec![
            Stretch { condition: format!("{} {sign} (SELECT {last}(_c0) FROM {first})", key.value), is_tie: false },
            Stretch {
                condition: format!("{} IS NULL AND (SELECT count(*) FROM {first}) < {enough}", key.value),
                is_tie: true,
            },
        ])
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
            "{SELECT}{} AS _c0 FROM {from} WHERE {}{by_index} LIMIT {enough}",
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
