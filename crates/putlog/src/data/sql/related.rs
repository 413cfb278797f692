//! Reading related records: the first few, their number, and the label of one.

use super::{
    Gather, Writer,
    condition::among,
    label::short_label,
    order::{SortKey, order_by},
    projection::{SELECT, all},
    relation::{Relation, Term},
};
use crate::{
    data::{
        resource::{Column, Hop},
        value::Kind,
    },
    tool::Error,
};

/// The rows at the end of some hops from one row.
pub(super) struct Related<'a> {
    /// The relations on the way, each with the condition that ties it to the one before.
    before: Vec<(Relation<'a>, String)>,
    pub target: Relation<'a>,
    condition: String,
    /// The junction's foreign key, where it has the values and the order of the target's key, and an index to match.
    leading: Option<Vec<Term<'a>>>,
    /// Whether each row of the junction is sure to lead to a visible record, so that only labels need the target.
    is_sure: bool,
}

impl<'a> Related<'a> {
    pub fn of(target: Relation<'a>, condition: String) -> Self {
        Self { before: Vec::new(), target, condition, leading: None, is_sure: false }
    }

    pub fn open(writer: &mut Writer<'a>, hops: &'a [Hop], near: &[Term<'a>], can_repeat: bool) -> Result<Self, Error> {
        let (hop, earlier) = hops.split_last().ok_or_else(|| Error::internal("an association has no join"))?;
        let resource = writer.viewer.model.target(hop);
        let mut target = Relation::open(writer, resource)?;
        if earlier.is_empty() {
            let condition = target.reached(writer, hop, near)?;
            return Ok(Self::of(target, condition));
        }
        let mut way = Self::open(writer, earlier, near, false)?;
        let leading = way.target.join_terms(writer, &hop.near)?;
        if can_repeat {
            let (far, from) = (target.join_terms(writer, &hop.far)?, way.source(writer, true));
            let is_reached = among(writer, &far, &leading, &from);
            let condition = all([is_reached, target.is_of_type(writer, hop)?]);
            return Ok(Self::of(target, condition));
        }
        let condition = target.reached(writer, hop, &leading)?;
        let is_key = hop.far == resource.key
            && writer.viewer.sees_key(resource)
            && leading.iter().all(|term| matches!(term.column.kind, Kind::Integer { .. } | Kind::Uuid));
        let is_sure = is_key
            && hop.is_enforced
            && !resource.hides_rows()
            && leading.iter().all(|term| !term.column.can_be_null());
        way.before.push((way.target, way.condition));
        Ok(Self { before: way.before, target, condition, leading: is_key.then_some(leading), is_sure })
    }

    /// What follows `FROM`, with its `WHERE`.
    fn source(&self, writer: &Writer<'a>, with_target: bool) -> String {
        let steps = self.before.iter().map(|(relation, condition)| (relation, condition));
        let (relations, conditions): (Vec<String>, Vec<String>) = steps
            .chain(with_target.then_some((&self.target, &self.condition)))
            .map(|(relation, condition)| (relation.from(writer), condition.clone()))
            .unzip();
        [&relations.join(", "), " WHERE ", &all(conditions)].concat()
    }

    /// The label of the target, which is null where the caller sees no such record.
    pub fn label(&mut self, writer: &mut Writer<'a>) -> Result<String, Error> {
        let label = short_label(writer, &mut self.target)?;
        Ok(["(", SELECT, &label, " FROM ", &self.target.from(writer), " WHERE ", &self.condition, " LIMIT 1)"].concat())
    }

    pub fn count(&self, writer: &Writer<'a>) -> String {
        ["(", SELECT, "count(*) FROM ", &self.source(writer, !self.is_sure), ")"].concat()
    }

    /// The ids and labels of the first `limit` rows in key order, as one cell, and the columns of those ids.
    pub fn gather(mut self, writer: &mut Writer<'a>, limit: u64) -> Result<(String, Vec<&'a Column>), Error> {
        let (viewer, resource) = (writer.viewer, self.target.resource);
        let ids: Vec<&Column> = viewer.readable(resource, &resource.key).collect();
        let terms = match self.leading.take() {
            Some(leading) => leading,
            None => ids.iter().map(|column| self.target.term(writer, column)).collect::<Result<_, _>>()?,
        };
        let mut items: Vec<String> =
            terms.iter().map(|term| writer.dialect.spelled(&term.value(), &term.column.kind)).collect();
        let label = if self.is_sure { self.label(writer)? } else { short_label(writer, &mut self.target)? };

        let sees_key = viewer.sees_key(resource);
        let mut order: Vec<SortKey<'_>> =
            terms.iter().map(|term| SortKey { can_be_null: !sees_key, ..SortKey::of(writer, term, false) }).collect();
        if !sees_key && label != "''" {
            order.push(SortKey { value: label.clone(), kind: &Kind::Text, descending: false, can_be_null: false });
        }
        items.push(label);
        let rows = Gather { items, from: self.source(writer, !self.is_sure), order: order_by(writer, &order), limit };
        Ok((writer.dialect.gather(rows), ids))
    }
}

/// The label of a belongs-to's target, which is null where the caller sees no such record.
pub(super) fn label_of<'a>(writer: &mut Writer<'a>, hop: &'a Hop, near: &[Term<'a>]) -> Result<String, Error> {
    Related::open(writer, std::slice::from_ref(hop), near, false)?.label(writer)
}
