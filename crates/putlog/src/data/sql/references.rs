//! Reading related records: their labels, the first few, and their number.

use super::{
    Gather, Writer,
    condition::among,
    order::{SortKey, order_by},
    projection::all,
    relation::{Relation, Term, beside},
};
use crate::{
    data::{
        resource::{Column, Hop},
        value::{Cell, Kind},
    },
    tool::Error,
};

/// A longer label is cut, and ends in an ellipsis.
pub(crate) const LABEL_CHARS: u64 = 200;

/// The label's text, which is null when it is empty. `None` where the caller may read no part of it.
pub(super) fn label<'a>(writer: &mut Writer<'a>, relation: &mut Relation<'a>) -> Result<Option<String>, Error> {
    let (mut parts, mut first) = (Vec::new(), None);
    for column in writer.viewer.readable(relation.resource, &relation.resource.label) {
        let value = relation.term(writer, column)?.value();
        let value = beside(writer, value, column, first.get_or_insert(column));
        parts.push(match &column.kind {
            Kind::Enum(choices) if let Some(codes) = &choices.codes => {
                let mut bind = |kind: &Kind, cell: Cell| writer.dialect.operand(&mut writer.bindings, kind, cell);
                let cases = codes.iter().zip(&choices.names).map(|(code, name)| {
                    format!(
                        " WHEN {} THEN {}",
                        bind(column.kind.stored(), code.clone()),
                        bind(&Kind::Text, name.as_str().into())
                    )
                });
                format!("CASE {value}{} END", cases.collect::<String>())
            }
            kind => writer.dialect.text(&value, kind),
        });
    }
    Ok(match &parts[..] {
        [] => None,
        [only] => Some(only.clone()),
        several => Some(format!("nullif(concat_ws(' ', {}), '')", several.join(", "))),
    })
}

/// The label as a result needs it: cut short, and `''` where the record has none.
pub(super) fn short_label<'a>(writer: &mut Writer<'a>, relation: &mut Relation<'a>) -> Result<String, Error> {
    let resource = relation.resource;
    let longest: Option<u32> = resource.label.iter().map(|&at| resource.columns[at].max_length).sum();
    Ok(match label(writer, relation)? {
        None => "''".to_owned(),
        Some(label) if longest.is_some_and(|longest| longest <= 1_000) => format!("coalesce({label}, '')"),
        Some(label) => format!("coalesce({}, '')", writer.dialect.slice(&label, false, "0", LABEL_CHARS + 1)),
    })
}

/// The rows at the end of some hops from one row.
pub(super) struct Related<'a> {
    /// The relations on the way, each with the condition that ties it to the one before.
    before: Vec<(Relation<'a>, String)>,
    pub target: Relation<'a>,
    condition: String,
    /// The foreign key that leads to the target, where it has the order of the target's key and an index to match.
    leading: Option<Vec<Term<'a>>>,
}

impl<'a> Related<'a> {
    pub fn of(target: Relation<'a>, condition: String) -> Self {
        Self { before: Vec::new(), target, condition, leading: None }
    }

    pub fn open(writer: &mut Writer<'a>, hops: &'a [Hop], near: &[Term<'a>], can_repeat: bool) -> Result<Self, Error> {
        let (hop, earlier) = hops.split_last().ok_or_else(|| Error::internal("an association has no join"))?;
        let mut target = Relation::open(writer, writer.viewer.model.target(hop))?;
        if earlier.is_empty() {
            let condition = target.reached(writer, hop, near)?;
            return Ok(Self::of(target, condition));
        }
        let mut way = Self::open(writer, earlier, near, false)?;
        let leading = way.target.join_terms(writer, &hop.near)?;
        if can_repeat {
            let is_reached = among(&target.join_terms(writer, &hop.far)?, &leading, &way.from(writer));
            let condition = all([is_reached, target.is_of_type(writer, hop)?]);
            return Ok(Self::of(target, condition));
        }
        let condition = target.reached(writer, hop, &leading)?;
        let is_key = hop.far == target.resource.key
            && leading.iter().all(|term| matches!(term.column.kind, Kind::Integer { .. } | Kind::Uuid));
        way.before.push((way.target, way.condition));
        Ok(Self { before: way.before, target, condition, leading: is_key.then_some(leading) })
    }

    /// What follows `FROM`, with its `WHERE`.
    pub fn from(&self, writer: &Writer<'a>) -> String {
        let relations = self.before.iter().map(|(relation, _)| relation).chain([&self.target]);
        let conditions = self.before.iter().map(|(_, condition)| condition).chain([&self.condition]);
        format!(
            "{} WHERE {}",
            relations.map(|relation| relation.from(writer)).collect::<Vec<_>>().join(", "),
            all(conditions.cloned())
        )
    }

    /// The ids and labels of the first `limit` rows in key order, as one cell, and the columns of those ids.
    pub fn gather(mut self, writer: &mut Writer<'a>, limit: u64) -> Result<(String, Vec<&'a Column>), Error> {
        let (viewer, resource) = (writer.viewer, self.target.resource);
        let ids: Vec<&Column> = viewer.readable(resource, &resource.key).collect();
        let terms = ids.iter().map(|column| self.target.term(writer, column)).collect::<Result<Vec<_>, _>>()?;
        let mut items: Vec<String> =
            terms.iter().map(|term| writer.dialect.spelled(&term.value(), &term.column.kind)).collect();
        let label = short_label(writer, &mut self.target)?;

        let sees_key = viewer.sees_key(resource);
        let sorted = self.leading.as_ref().filter(|_| sees_key).unwrap_or(&terms);
        let mut order: Vec<SortKey<'_>> =
            sorted.iter().map(|term| SortKey { can_be_null: !sees_key, ..SortKey::of(writer, term, false) }).collect();
        if !sees_key && label != "''" {
            order.push(SortKey { value: label.clone(), kind: &Kind::Text, descending: false, can_be_null: false });
        }
        items.push(label);
        let rows = Gather { items, from: self.from(writer), order: order_by(writer, &order), limit };
        Ok((writer.dialect.gather(rows), ids))
    }
}

/// The number of rows at the end of the hops.
pub(super) fn count<'a>(
    writer: &mut Writer<'a>,
    hops: &'a [Hop],
    near: &[Term<'a>],
    can_repeat: bool,
) -> Result<String, Error> {
    // Where every row of a junction is sure to lead to a visible record, counting the junction is enough.
    let counted = match hops {
        [earlier @ .., junction, last] if !can_repeat && last.is_enforced => {
            let (junction, target) = (writer.viewer.model.target(junction), writer.viewer.model.target(last));
            let is_sure = !target.hides_rows()
                && last.near.iter().all(|&at| !junction.columns[at].can_be_null())
                && last.far.iter().all(|&at| target.columns[at].visible_when.is_empty());
            if is_sure { &hops[..=earlier.len()] } else { hops }
        }
        _ => hops,
    };
    let related = Related::open(writer, counted, near, can_repeat)?;
    Ok(format!("(SELECT count(*) FROM {})", related.from(writer)))
}
