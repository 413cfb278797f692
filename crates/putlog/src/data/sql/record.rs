//! The select list that gives a record's members.

use super::{
    Layout, Member, Part, References, Scalar, Writer,
    projection::{Projection, all},
    related::{Related, label_of},
    relation::{Relation, Term},
};
use crate::{
    data::{
        plan::{Members, TextWindow},
        resource::{Collection, Column, Field, Hop, Link, Resource, Shape},
        value::{Cell, Kind},
    },
    tool::Error,
};

/// No reference takes fewer bytes of a result than this.
const SHORTEST_REFERENCE: u64 = 12;
/// Further into a text column than this, reading from the start would cost too much.
const LONGEST_JSON_IN_TEXT: u64 = 1_000_000;

/// The outermost select list of a statement.
#[derive(Clone)]
pub(super) struct Select {
    pub cells: Projection,
    /// The derived table of a page. Related records are read outside it, and so only for the rows that it keeps.
    pub page: Option<Projection>,
}

impl Select {
    pub fn new(page: Option<Projection>) -> Self {
        Self { cells: Projection::new(String::new()), page }
    }

    pub fn outside<'a>(&mut self, term: &Term<'a>) -> Term<'a> {
        self.page.as_mut().map_or_else(|| term.clone(), |page| term.lifted(page))
    }

    pub fn lift(&mut self, value: &str) -> String {
        self.page.as_mut().map_or_else(|| value.to_owned(), |page| page.lift(value))
    }

    /// Selects a value of the page's own rows.
    pub fn inner(&mut self, value: &str) -> usize {
        let value = self.lift(value);
        self.cells.place(&value)
    }

    /// Selects something made from a value, on the side of the page where that costs least.
    pub fn made_from(&mut self, writer: &Writer<'_>, value: &str, make: impl FnOnce(&str) -> String) -> usize {
        if writer.dialect.planner().copies_pages {
            return self.inner(&make(value));
        }
        let value = make(&self.lift(value));
        self.cells.place(&value)
    }

    pub fn record<'a>(
        &mut self,
        writer: &mut Writer<'a>,
        relation: &mut Relation<'a>,
        wanted: &Members,
    ) -> Result<Layout<'a>, Error> {
        let whole = TextWindow { offset: 0, chars: writer.viewer.model.limits.result_bytes.into() };
        let mut members = |fields: &[Field], window| {
            fields.iter().map(|&field| self.member(writer, relation, field, window)).collect::<Result<Vec<_>, _>>()
        };
        Ok(Layout { members: members(&wanted.fields, wanted.window)?, needs: members(&wanted.needs, whole)? })
    }

    fn member<'a>(
        &mut self,
        writer: &mut Writer<'a>,
        relation: &mut Relation<'a>,
        field: Field,
        window: TextWindow,
    ) -> Result<Member<'a>, Error> {
        let resource = relation.resource;
        let (part, conditions): (_, Vec<String>) = match field {
            Field::Column(at) => {
                let term = relation.term(writer, &resource.columns[at])?;
                (self.scalar(writer, &term, window), term.visible().map(str::to_owned).into_iter().collect())
            }
            Field::Link(at) => {
                let link = &resource.links[at];
                let own = link.own_columns();
                let near = relation.join_terms(writer, if own.is_empty() { &link.hops()[0].near } else { &own })?;
                let own_rules = near.iter().filter_map(|term| term.visible().map(str::to_owned));
                let conditions = own_rules.chain(relation.holds(writer, &link.visible_when)?).collect();
                let near: Vec<Term<'a>> = near.iter().map(|term| self.outside(term)).collect();
                (self.link(writer, resource, link, &near)?, conditions)
            }
        };
        let visible =
            (!conditions.is_empty()).then(|| self.inner(&format!("CASE WHEN {} THEN 1 END", all(conditions))));
        Ok(Member { name: resource.name_of(field), visible, part })
    }

    /// A column's value. A long one is cut in the database, so that it is never sent whole.
    pub fn scalar<'a>(&mut self, writer: &mut Writer<'a>, term: &Term<'a>, window: TextWindow) -> Part<'a> {
        let (dialect, column, value) = (writer.dialect, term.column, term.value());
        let kind = column.kind.stored();
        let is_short = column.max_length.is_some_and(|most| u64::from(most) <= window.whole_up_to());
        if !kind.is_unbounded() || column.is_identifier || is_short {
            let value = self.made_from(writer, &value, |value| dialect.read(value, kind));
            return Part::Value(Scalar { column, value, length: None, window, is_prefix: false });
        }
        let is_binary = *kind == Kind::Binary;
        let prefix = prefix(column, window);
        let (offset, chars, whole_up_to) = match prefix {
            Some(prefix) => (None, prefix, prefix),
            None => (
                (window.offset > 0).then(|| {
                    dialect.operand(&mut writer.bindings, &Kind::INTEGER, Cell::Integer(window.offset as i64))
                }),
                window.chars,
                window.whole_up_to(),
            ),
        };
        let cut = |value: &str| {
            let value = dialect.read(value, kind);
            let slice = dialect.slice(&value, is_binary, offset.as_deref().unwrap_or("0"), chars);
            if offset.is_some() {
                format!("CASE WHEN {} > {whole_up_to} THEN {slice} ELSE {value} END", dialect.length(&value))
            } else {
                slice
            }
        };
        let length = |value: &str| {
            let value = dialect.read(value, kind);
            let bytes = ["octet_length(", &value, ")"].concat();
            let length = if is_binary { &bytes } else { &dialect.length(&value) };
            ["CASE WHEN ", &bytes, " > ", itoa::Buffer::new().format(whole_up_to), " THEN ", length, " END"].concat()
        };
        Part::Value(Scalar {
            column,
            value: self.made_from(writer, &value, cut),
            length: Some(self.made_from(writer, &value, length)),
            window,
            is_prefix: prefix.is_some(),
        })
    }

    /// An association, from the `near` values that the outermost query has.
    pub fn link<'a>(
        &mut self,
        writer: &mut Writer<'a>,
        resource: &'a Resource,
        link: &'a Link,
        near: &[Term<'a>],
    ) -> Result<Part<'a>, Error> {
        let follows = writer.viewer.follows(resource, link);
        Ok(match &link.shape {
            Shape::BelongsTo(hop) => self.belongs_to(writer, hop, near, follows)?,
            Shape::HasOne(_) => {
                Part::Found { set: None, found: Some(self.references(writer, link.hops(), near, false, 1)?) }
            }
            Shape::Many(collection) => self.collection(writer, collection, near)?,
            Shape::Polymorphic(polymorphic) => {
                let (id, stored_type) = (self.id(writer, &near[0]), self.id(writer, &near[1]));
                let readable = writer.viewer.reads(near[0].column).then_some((near[0].column, id));
                Part::Polymorphic { link: polymorphic, stored_type, id: readable, set: id }
            }
        })
    }

    fn id(&mut self, writer: &Writer<'_>, term: &Term<'_>) -> usize {
        self.cells.place(&writer.dialect.read(&term.value(), term.column.kind.stored()))
    }

    fn belongs_to<'a>(
        &mut self,
        writer: &mut Writer<'a>,
        hop: &'a Hop,
        near: &[Term<'a>],
        follows: bool,
    ) -> Result<Part<'a>, Error> {
        let (viewer, hops) = (writer.viewer, std::slice::from_ref(hop));
        let target = viewer.model.target(hop);
        let key = || target.key.iter().map(|at| (&target.columns[*at], hop.far.iter().position(|far| far == at)));
        if target.key.is_empty() || key().any(|(column, place)| place.is_none() || !column.visible_when.is_empty()) {
            let is_set = all(near.iter().map(|term| term.test(|value| format!("{value} IS NOT NULL"))));
            let set = Some(self.cells.place(&format!("CASE WHEN {is_set} THEN 1 END")));
            return Ok(Part::Found {
                set,
                found: follows.then(|| self.references(writer, hops, near, false, 1)).transpose()?,
            });
        }
        let set: Vec<usize> = near.iter().map(|term| self.id(writer, term)).collect();
        let ids: Vec<(&Column, usize)> = key()
            .filter(|(column, _)| viewer.reads(column))
            .filter_map(|(column, place)| Some((column, set[place?])))
            .collect();
        let label = follows.then(|| label_of(writer, hop, near)).transpose()?.map(|label| self.cells.place(&label));
        Ok(Part::BelongsTo { target, set, ids, label })
    }

    fn collection<'a>(
        &mut self,
        writer: &mut Writer<'a>,
        collection: &'a Collection,
        near: &[Term<'a>],
    ) -> Result<Part<'a>, Error> {
        let (hops, can_repeat) = (&collection.hops, collection.can_repeat);
        // Without a count, one more record tells whether there are more.
        let wanted = collection
            .limit
            .get()
            .map_or(u64::MAX, |limit| u64::from(limit) + u64::from(limit > 0 && !collection.is_counted));
        let first = (wanted > 0).then(|| self.references(writer, hops, near, can_repeat, wanted)).transpose()?;
        let count = (collection.is_counted && collection.limit.get().is_some())
            .then(|| Related::open(writer, hops, near, can_repeat).map(|related| related.count(writer)))
            .transpose()?;
        Ok(Part::Many { collection, first, count: count.map(|count| self.cells.place(&count)) })
    }

    fn references<'a>(
        &mut self,
        writer: &mut Writer<'a>,
        hops: &'a [Hop],
        near: &[Term<'a>],
        can_repeat: bool,
        limit: u64,
    ) -> Result<References<'a>, Error> {
        let related = Related::open(writer, hops, near, can_repeat)?;
        self.gathered(writer, related, limit)
    }

    pub fn gathered<'a>(
        &mut self,
        writer: &mut Writer<'a>,
        related: Related<'a>,
        limit: u64,
    ) -> Result<References<'a>, Error> {
        let (target, overflow) =
            (related.target.resource, u64::from(writer.viewer.model.limits.result_bytes) / SHORTEST_REFERENCE);
        let (cell, ids) = related.gather(writer, limit.min(overflow))?;
        Ok(References { target, ids, cell: self.cells.place(&cell), overflow })
    }
}

/// How much is read from the start, for values that only Putlog can cut: JSON, whose secrets must be replaced first,
/// and bytes, which may turn out to be text.
fn prefix(column: &Column, window: TextWindow) -> Option<u64> {
    let wanted = (window.offset + window.chars).next_power_of_two();
    // Text may be JSON too, which only its start can tell.
    let may_be_json = column.hides_members_of_text && (1..LONGEST_JSON_IN_TEXT).contains(&window.offset);
    let is_prefix = may_be_json || matches!(column.kind, Kind::Json | Kind::Array(_) | Kind::Binary);
    is_prefix.then_some((wanted * 4).min(i32::MAX as u64))
}
