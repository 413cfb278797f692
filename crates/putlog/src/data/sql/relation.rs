//! The caller's relation: a resource as one caller may see it, as a derived table.
//!
//! This is the only code that names a table or a stored column. Every other part of a statement reads through it, and
//! so has no authorization to remember.

use super::{
    Writer,
    projection::{ALWAYS, NEVER, Projection, all, any, filtered},
};
use crate::{
    data::{
        resource::{Column, Fragment, Hop, Link, Origin, Resource, RowPolicy, Shape},
        value::Kind,
    },
    tool::Error,
};

pub(super) struct Relation<'a> {
    pub resource: &'a Resource,
    table: String,
    /// The row rule, in the table's own names.
    rule: String,
    projection: Projection,
    joins: Vec<(&'a Link, Relation<'a>, String)>,
}

/// A column as the caller sees it. Its stored value can be reached only together with its rule.
#[derive(Clone)]
pub(super) struct Term<'a> {
    pub column: &'a Column,
    stored: String,
    visible: Option<String>,
}

impl<'a> Term<'a> {
    /// The value, which is null where the caller may not see it.
    pub fn value(&self) -> String {
        self.collated(self.visible.as_ref().map(|visible| format!("CASE WHEN {visible} THEN {} END", self.stored)))
    }

    /// A condition that null does not meet. It is put beside the rule and not around it, so that an index can serve it.
    pub fn test(&self, test: impl FnOnce(&str) -> String) -> String {
        all(self.visible.iter().cloned().chain([test(&self.stored)]))
    }

    /// The condition under which the caller sees it, if there is one.
    pub fn visible(&self) -> Option<&str> {
        self.visible.as_deref()
    }

    /// The same, outside a derived table.
    pub fn lifted(&self, projection: &mut Projection) -> Self {
        Self {
            column: self.column,
            stored: projection.lift(&self.stored),
            visible: self.visible.as_ref().map(|it| projection.lift(it)),
        }
    }

    /// A value made from a column's visible values alone, such as a group's.
    pub fn derived(column: &'a Column, value: String) -> Self {
        Self { column, stored: value, visible: None }
    }

    fn collated(&self, masked: Option<String>) -> String {
        match (masked, &self.column.origin) {
            (Some(masked), Origin::Stored { collation: Some(collation), .. }) => {
                format!("({masked} COLLATE {collation})")
            }
            (masked, _) => masked.unwrap_or_else(|| self.stored.clone()),
        }
    }
}

impl<'a> Relation<'a> {
    pub fn open(writer: &mut Writer<'a>, resource: &'a Resource) -> Result<Self, Error> {
        let mut relation = Self::bare(writer, resource);
        relation.rule = if writer.viewer.enters(resource) { relation.row_rule(writer)? } else { NEVER.to_owned() };
        Ok(relation)
    }

    fn bare(writer: &mut Writer<'a>, resource: &'a Resource) -> Self {
        let table = writer.dialect.quote(&resource.table_name);
        Self {
            resource,
            table,
            rule: ALWAYS.to_owned(),
            projection: Projection::new(writer.alias()),
            joins: Vec::new(),
        }
    }

    /// A copy of one that has no joins, for another statement of the same caller.
    pub fn resumed<'b>(&self, resource: &'b Resource) -> Relation<'b> {
        let (table, rule, projection) = (self.table.clone(), self.rule.clone(), self.projection.clone());
        Relation { resource, table, rule, projection, joins: Vec::new() }
    }

    /// What `write` makes of the relation as if no value had been asked of it so far.
    pub fn narrowly<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.projection.want_all(false);
        let written = write(self);
        self.projection.want_all(true);
        written
    }

    /// A statement that reads no row, in which the operator's `condition` can name its own table and nothing else.
    pub fn alone(writer: &mut Writer<'a>, resource: &'a Resource, condition: &str) -> String {
        format!("SELECT 1 FROM {} WHERE {condition} LIMIT 0", Self::bare(writer, resource).source(writer))
    }

    fn row_rule(&self, writer: &mut Writer<'a>) -> Result<String, Error> {
        let resource = self.resource;
        let rows = match &resource.rows {
            RowPolicy::All => ALWAYS.to_owned(),
            RowPolicy::Sql(rule) => writer.fragment(rule)?,
            RowPolicy::ByRole(rules) => {
                let held =
                    rules.iter().filter(|(role, _)| writer.viewer.caller.has_role(role)).map(|(_, rule)| rule.as_ref());
                match held.collect::<Option<Vec<_>>>() {
                    Some(rules) => {
                        any(rules.into_iter().map(|rule| writer.fragment(rule)).collect::<Result<Vec<_>, _>>()?)
                    }
                    None => ALWAYS.to_owned(),
                }
            }
            RowPolicy::Function(_) => match writer.rules.iter().find(|(index, _)| *index == resource.index) {
                Some((_, rule)) => writer.fragment(&rule.clone())?,
                None => {
                    writer.unresolved = Some(resource.index);
                    NEVER.to_owned()
                }
            },
        };
        let scope = resource.scope.as_ref().map(|scope| writer.fragment(scope)).transpose()?;
        let via = resource.rows_via.map(|at| self.parent_is_seen(writer, &resource.links[at])).transpose()?;
        Ok(all(scope.into_iter().chain([rows]).chain(via)))
    }

    /// `rows_via`. It is the operator's rule, so it reads the stored keys, whoever may see them.
    fn parent_is_seen(&self, writer: &mut Writer<'a>, link: &'a Link) -> Result<String, Error> {
        let parents: Vec<(Option<(usize, &String)>, &Hop)> = match &link.shape {
            Shape::Polymorphic(link) => {
                link.targets.iter().map(|(stored, hop)| (Some((link.type_column, stored)), hop)).collect()
            }
            _ => link.hops().iter().map(|hop| (None, hop)).collect(),
        };
        let mut alternatives = Vec::new();
        for (of_type, hop) in parents {
            let mut parent = Self::open(writer, writer.viewer.model.target(hop))?;
            let mut conditions = Vec::new();
            for (&near, &far) in hop.near.iter().zip(&hop.far) {
                let (near, far) = (&self.resource.columns[near], &parent.resource.columns[far]);
                let far_value = parent.stored(writer, far, ALWAYS)?;
                let far = Term::derived(far, parent.projection.lift(&far_value));
                let near = Term::derived(near, self.stored(writer, near, ALWAYS)?);
                conditions.push(equal(writer, &far, &near));
            }
            let mut seen = vec![format!("EXISTS (SELECT 1 FROM {} WHERE {})", parent.from(writer), all(conditions))];
            if let Some((at, stored)) = of_type {
                let column = &self.resource.columns[at];
                let value = self.stored(writer, column, ALWAYS)?;
                seen.insert(
                    0,
                    writer.dialect.one_of(&mut writer.bindings, &value, &column.kind, &[stored.as_str().into()]),
                );
            }
            alternatives.push(all(seen));
        }
        Ok(any(alternatives))
    }

    /// A column's value inside the derived table.
    fn stored(&self, writer: &mut Writer<'a>, column: &Column, visible: &str) -> Result<String, Error> {
        Ok(match &column.origin {
            Origin::Stored { name, cast: None, .. } => [&self.table, ".", &writer.dialect.quote(name)].concat(),
            Origin::Stored { name, cast: Some(cast), .. } => {
                writer.dialect.cast(&format!("{}.{}", self.table, writer.dialect.quote(name)), cast)
            }
            Origin::Computed(sql) => {
                let value = self.guarded(writer, sql, visible)?;
                writer.dialect.computed(value, &column.kind)
            }
        })
    }

    /// An engine may evaluate an expression on a row before it applies the rule, and an error would give that row away.
    fn guarded(&self, writer: &mut Writer<'a>, fragment: &Fragment, visible: &str) -> Result<String, Error> {
        let guards = [visible, &self.rule].into_iter().filter(|guard| fragment.can_fail && *guard != ALWAYS);
        Ok(guards.fold(writer.fragment(fragment)?, |sql, guard| format!("CASE WHEN {guard} THEN {sql} END")))
    }

    fn all_hold(&self, writer: &mut Writer<'a>, conditions: &[Fragment]) -> Result<String, Error> {
        Ok(all(conditions.iter().map(|sql| self.guarded(writer, sql, ALWAYS)).collect::<Result<Vec<_>, _>>()?))
    }

    /// Whether all of the operator's conditions hold for a row. `None` when there are none.
    pub fn holds(&mut self, writer: &mut Writer<'a>, conditions: &[Fragment]) -> Result<Option<String>, Error> {
        let condition = (!conditions.is_empty()).then(|| self.all_hold(writer, conditions)).transpose()?;
        Ok(condition.map(|condition| self.projection.lift(&condition)))
    }

    /// A column to show, compare or sort by. Plans name only what the caller may read, and this makes sure of it.
    pub fn term(&mut self, writer: &mut Writer<'a>, column: &'a Column) -> Result<Term<'a>, Error> {
        if !writer.viewer.reads(column) {
            return Err(Error::internal(format!("a plan names `{}`, which the caller may not read", column.name)));
        }
        self.join_term(writer, column)
    }

    /// A column to join by. A key that is closed to the caller still ties together the rows that they may see.
    pub fn join_term(&mut self, writer: &mut Writer<'a>, column: &'a Column) -> Result<Term<'a>, Error> {
        let visible =
            (!column.visible_when.is_empty()).then(|| self.all_hold(writer, &column.visible_when)).transpose()?;
        let stored = self.stored(writer, column, visible.as_deref().unwrap_or(ALWAYS))?;
        Ok(Term { column, stored, visible }.lifted(&mut self.projection))
    }

    pub fn join_terms(&mut self, writer: &mut Writer<'a>, columns: &[usize]) -> Result<Vec<Term<'a>>, Error> {
        let resource = self.resource;
        columns.iter().map(|&at| self.join_term(writer, &resource.columns[at])).collect()
    }

    /// The condition under which this relation's row is at the far end of `hop` from the `near` values.
    pub fn reached(&mut self, writer: &mut Writer<'a>, hop: &'a Hop, near: &[Term<'a>]) -> Result<String, Error> {
        let far = self.join_terms(writer, &hop.far)?;
        let pairs: Vec<String> = far.iter().zip(near).map(|(far, near)| equal(writer, far, near)).collect();
        Ok(all(pairs.into_iter().chain([self.is_of_type(writer, hop)?])))
    }

    /// The condition on the type column of a polymorphic key at the far end of `hop`.
    pub fn is_of_type(&mut self, writer: &mut Writer<'a>, hop: &'a Hop) -> Result<String, Error> {
        let Some((at, stored)) = &hop.far_type else { return Ok(ALWAYS.to_owned()) };
        let term = self.join_term(writer, &self.resource.columns[*at])?;
        Ok(term.test(|value| {
            writer.dialect.one_of(&mut writer.bindings, value, &term.column.kind, &[stored.as_str().into()])
        }))
    }

    /// The relation at the end of associations that each lead to at most one row. Its values are null where there is none.
    pub fn join(&mut self, writer: &mut Writer<'a>, links: &[&'a Link]) -> Result<&mut Self, Error> {
        let Some((&link, rest)) = links.split_first() else { return Ok(self) };
        let at = match self.joins.iter().position(|(joined, ..)| std::ptr::eq(*joined, link)) {
            Some(at) => at,
            None => {
                let hop = link.to_one().ok_or_else(|| Error::internal("a plan joins a collection"))?;
                let near = self.join_terms(writer, &hop.near)?;
                let mut far = Self::open(writer, writer.viewer.model.target(hop))?;
                let on =
                    all(self.holds(writer, &link.visible_when)?.into_iter().chain([far.reached(writer, hop, &near)?]));
                self.joins.push((link, far, on));
                self.joins.len() - 1
            }
        };
        self.joins[at].1.join(writer, rest)
    }

    fn source(&self, writer: &Writer<'a>) -> String {
        self.resource
            .schema
            .as_ref()
            .map_or_else(|| self.table.clone(), |schema| [&writer.dialect.quote(schema), ".", &self.table].concat())
    }

    /// What follows `FROM`. Write it last, since it projects only the values that have been asked for.
    pub fn from(&self, writer: &Writer<'a>) -> String {
        self.derived_table(writer) + &self.joined(writer)
    }

    /// What follows `FROM` with the rows merged that agree in all values asked for so far, so that each join is made once
    /// for them, and the number of rows that each stands for. Rows must meet `filter` first.
    pub fn merged(
        &mut self,
        writer: &mut Writer<'a>,
        filter: impl FnOnce(&mut Writer<'a>, &mut Self) -> Result<String, Error>,
    ) -> Result<(String, String), Error> {
        let mut merged = self.projection.around();
        let (group_by, rows, filter) = (merged.group_by(), merged.lift("count(*)"), filtered(&filter(writer, self)?));
        let table =
            format!("({} FROM {}{filter}{group_by}) {}", merged.select(), self.derived_table(writer), merged.alias);
        Ok((table + &self.joined(writer), rows))
    }

    fn derived_table(&self, writer: &Writer<'a>) -> String {
        let (select, rule) = (self.projection.select(), filtered(&self.rule));
        ["(", &select, " FROM ", &self.source(writer), &rule, ") ", &self.projection.alias].concat()
    }

    fn joined(&self, writer: &Writer<'a>) -> String {
        self.joins
            .iter()
            .map(|(_, far, on)| format!(" LEFT JOIN {} ON {on}{}", far.derived_table(writer), far.joined(writer)))
            .collect()
    }
}

/// Where a text column holds the ids of any kind of key, the key is spelled out, since that can't fail.
fn equal(writer: &Writer<'_>, far: &Term<'_>, near: &Term<'_>) -> String {
    let side = |own: &Term<'_>, other: &Term<'_>| match (&own.column.kind, &other.column.kind) {
        (kind @ (Kind::Integer { .. } | Kind::Uuid), Kind::Text)
        | (kind @ Kind::Uuid, Kind::Integer { .. })
        | (kind @ Kind::Integer { .. }, Kind::Uuid) => writer.dialect.text(&own.stored, kind),
        _ => own.stored.clone(),
    };
    let test = [&side(far, near), " = ", &beside(writer, side(near, far), near.column, far.column)].concat();
    all(far.visible.iter().chain(&near.visible).cloned().chain([test]))
}

/// A value of the column `own`, fit to be compared or joined with one of `other`.
pub(super) fn beside(writer: &Writer<'_>, value: String, own: &Column, other: &Column) -> String {
    match (&own.origin, &other.origin) {
        (Origin::Stored { collation: Some(own), .. }, Origin::Stored { collation: Some(wanted), .. })
            if own != wanted =>
        {
            writer.dialect.recollated(&value, own, wanted)
        }
        _ => value,
    }
}
