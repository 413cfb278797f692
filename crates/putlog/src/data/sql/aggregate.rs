//! The statement of an aggregate: the groups, a page of them, and then the labels of that page.

use super::{
    Layout, ListLayout, Member, Part, Writer,
    condition::condition,
    order::{SortKey, order_by},
    projection::{Projection, filtered},
    record::Select,
    related::label_of,
    relation::{Relation, Term},
};
use crate::{
    data::{
        plan::{AggregatePlan, Function, Group, Measure, TextWindow},
        resource::{Field, Shape},
        value::Kind,
    },
    tool::Error,
};

const DECIMAL: Kind = Kind::Decimal { scale: None };

/// Reads `rows` groups, after passing over `skip`.
pub(crate) fn aggregate<'a>(
    writer: &mut Writer<'a>,
    plan: &'a AggregatePlan<'a>,
    rows: u64,
    skip: u64,
) -> Result<(String, ListLayout<Layout<'a>>), Error> {
    let mut relation = Relation::open(writer, plan.resource)?;
    let mut levels = Levels {
        only_counts: plan.measures.iter().all(|measure| measure.of.is_none()),
        grouped: Projection::new(writer.alias()),
        select: Select::new(Some(Projection::new(writer.alias()))),
    };

    let (mut members, mut keys) = (Vec::new(), Vec::new());
    for (at, group) in plan.groups.iter().enumerate() {
        // Labels are looked up for every group only when they decide the order.
        let sorts_by_label = plan.sort.is_none_or(|first| first == at);
        let (part, own_keys) = levels.group(writer, &mut relation, group, sorts_by_label)?;
        members.push(Member { name: &group.name, visible: None, part });
        keys.push(own_keys);
    }
    let group_by = levels.grouped.group_by();
    let filter =
        |writer: &mut Writer<'a>, relation: &mut Relation<'a>| condition(writer, relation, &plan.filtering.condition);
    let merged =
        (levels.only_counts && groups_by_parents(plan)).then(|| relation.merged(writer, filter)).transpose()?;
    for measure in &plan.measures {
        let (part, key) = match &merged {
            Some((_, rows)) => levels.count_merged(writer, rows),
            None => levels.measure(writer, &mut relation, measure)?,
        };
        members.push(Member { name: &measure.name, visible: None, part });
        keys.push(vec![key]);
    }
    let order = plan.sort.into_iter().chain((0..plan.groups.len()).filter(|at| plan.sort != Some(*at)));
    // Ties go by the groups in ascending order, and references by id, which needs no label.
    let direction = |at: usize| plan.descending && plan.sort.is_none_or(|first| first == at);
    let keys: Vec<SortKey<'_>> = order
        .flat_map(|at| keys[at].iter().map(move |key| SortKey { descending: direction(at), ..key.clone() }))
        .collect();

    let Levels { grouped, mut select, .. } = levels;
    let total = Some(select.inner("count(*) OVER ()"));
    let mut page = select.page.unwrap_or_else(|| Projection::new(String::new()));
    let outer_keys: Vec<SortKey<'_>> = keys.iter().map(|key| key.lifted(&mut page)).collect();
    let from = match merged {
        Some((from, _)) => from,
        None => filter(writer, &mut relation).map(|filter| relation.from(writer) + &filtered(&filter))?,
    };
    let groups = format!("({} FROM {from}{group_by}) {}", grouped.select(), grouped.alias);
    let window =
        format!("{} LIMIT {} OFFSET {}", order_by(writer, &keys), writer.row_count(rows), writer.row_count(skip));
    let sql = format!(
        "{} FROM ({} FROM {groups}{window}) {}{}",
        select.cells.select(),
        page.select(),
        page.alias,
        order_by(writer, &outer_keys)
    );
    Ok((sql, ListLayout { record: Layout { members, needs: Vec::new() }, total, position: Vec::new() }))
}

/// Whether each group of a large table lies behind a foreign key. Keys of text are left out, since two that their own
/// collation takes for one can lead to different records.
fn groups_by_parents(plan: &AggregatePlan<'_>) -> bool {
    let is_plain = |&at: &usize| matches!(plan.resource.columns[at].kind, Kind::Integer { .. } | Kind::Uuid);
    let is_behind_key =
        |group: &Group<'_>| group.path.links.first().is_some_and(|link| link.hops()[0].near.iter().all(is_plain));
    plan.resource.is_large && !plan.groups.is_empty() && plan.groups.iter().all(is_behind_key)
}

struct Levels {
    only_counts: bool,
    grouped: Projection,
    select: Select,
}

impl Levels {
    fn group<'a>(
        &mut self,
        writer: &mut Writer<'a>,
        root: &mut Relation<'a>,
        group: &Group<'a>,
        sorts_by_label: bool,
    ) -> Result<(Part<'a>, Vec<SortKey<'a>>), Error> {
        let (dialect, resource) = (writer.dialect, group.path.resource);
        let relation = root.join(writer, &group.path.links)?;
        let columns = match group.path.field {
            Field::Column(at) => vec![at],
            Field::Link(at) => resource.links[at].own_columns(),
        };
        let mut terms = Vec::new();
        for column in columns.into_iter().map(|at| &resource.columns[at]) {
            let value = relation.term(writer, column)?.value();
            if let Some(period) = group.period {
                let start = self.grouped.lift(&dialect.period(&value, &column.kind, period));
                let cell = self.select.made_from(writer, &start, |start| dialect.read(start, &Kind::Date));
                return Ok((Part::Period(cell, period), vec![key(start, &Kind::Date)]));
            }
            let value = match group.path.field {
                Field::Column(_) => dialect.comparable(&value, column.kind.stored()),
                Field::Link(_) if self.only_counts => value,
                Field::Link(_) => dialect.unindexed(value),
            };
            terms.push(Term::derived(column, self.grouped.lift(&value)));
        }
        let mut keys: Vec<SortKey<'a>> =
            terms.iter().map(|term| SortKey { can_be_null: true, ..SortKey::of(writer, term, false) }).collect();
        let Field::Link(at) = group.path.field else {
            return Ok((self.select.scalar(writer, &terms[0], TextWindow::LIST), keys));
        };

        let link = &resource.links[at];
        if let Shape::BelongsTo(hop) = &link.shape
            && sorts_by_label
            && writer.viewer.follows(resource, link)
        {
            keys.insert(0, key(format!("nullif({}, '')", label_of(writer, hop, &terms)?), &Kind::Text));
        }
        let near: Vec<Term<'a>> = terms.iter().map(|term| self.select.outside(term)).collect();
        Ok((self.select.link(writer, resource, link, &near)?, keys))
    }

    fn measure<'a>(
        &mut self,
        writer: &mut Writer<'a>,
        root: &mut Relation<'a>,
        measure: &Measure<'a>,
    ) -> Result<(Part<'a>, SortKey<'a>), Error> {
        let dialect = writer.dialect;
        let Some((function, links, column)) = &measure.of else { return Ok(self.count("count(*)")) };
        let kind = column.kind.stored();
        let value = dialect.measured(root.join(writer, links)?.term(writer, column)?.value(), kind);
        let is_float = matches!(kind, Kind::Float { .. });
        Ok(match function {
            Function::Distinct => self.count(&format!("count(DISTINCT {})", dialect.comparable(&value, kind))),
            Function::Min | Function::Max => {
                let extreme = self.grouped.lift(&dialect.extreme(
                    if *function == Function::Min { "min" } else { "max" },
                    &value,
                    kind,
                ));
                (
                    self.select.scalar(writer, &Term::derived(column, extreme.clone()), TextWindow::LIST),
                    key(dialect.comparable(&extreme, kind), kind),
                )
            }
            Function::Avg if is_float => {
                let average = self.grouped.lift(&format!("avg({value})"));
                (Part::Plain(self.select.inner(&average), Kind::Float { single: false }), key(average, kind))
            }
            Function::Sum | Function::Avg => {
                let sum = self.grouped.lift(&dialect.sum(&value, kind));
                let total_kind = match kind {
                    Kind::Float { .. } => Kind::Float { single: false },
                    Kind::Integer { .. } => Kind::INTEGER,
                    other => other.clone(),
                };
                let cell = self
                    .select
                    .made_from(writer, &sum, |sum| dialect.read(sum, if is_float { &total_kind } else { &DECIMAL }));
                if *function == Function::Sum {
                    return Ok((Part::Plain(cell, total_kind), key(dialect.sum_as_number(&sum), &DECIMAL)));
                }
                let count = self.grouped.lift(&format!("count({value})"));
                let scale = if let Kind::Decimal { scale } = kind { *scale } else { Some(0) };
                let average = format!("{} * 1.000000000000 / nullif({count}, 0)", dialect.sum_as_number(&sum));
                (Part::Average { sum: cell, count: self.select.inner(&count), scale }, key(average, &DECIMAL))
            }
        })
    }

    fn count_merged<'a>(&mut self, writer: &Writer<'_>, rows: &str) -> (Part<'a>, SortKey<'a>) {
        let count = self.grouped.lift(&format!("sum({rows})"));
        let cell = self.select.made_from(writer, &count, |count| writer.dialect.read(count, &DECIMAL));
        (Part::Plain(cell, Kind::INTEGER), key(count, &DECIMAL))
    }

    fn count<'a>(&mut self, sql: &str) -> (Part<'a>, SortKey<'a>) {
        let count = self.grouped.lift(sql);
        (
            Part::Plain(self.select.inner(&count), Kind::INTEGER),
            SortKey { can_be_null: false, ..key(count, &Kind::INTEGER) },
        )
    }
}

fn key(value: String, kind: &Kind) -> SortKey<'_> {
    SortKey { value, kind, descending: false, can_be_null: true }
}
