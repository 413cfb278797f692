//! Noticing a join that repeats the rows under a sum, an average or a count. It is the commonest way to be wrong in SQL.

use super::{Reader, grouping::column};
use crate::data::{
    query::{Expr, Select, Source},
    resource::{ColumnId, Resource},
    tree::{AggregateFunction, Comparison, Function, Node, SourceId},
};

type Place = (SourceId, ColumnId);

impl<'a> Reader<'a> {
    pub fn note_repeats(&mut self, rows: &Select<'a>, keys: &[Expr<'a>], measures: &[Expr<'a>]) {
        let joins = Joins::of(rows, keys);
        for measure in measures {
            let Node::Aggregate(aggregate) = &measure.node else { continue };
            let adds_up = !aggregate.is_distinct
                && matches!(aggregate.function, AggregateFunction::Sum | AggregateFunction::Count);
            // A condition in it, such as that of `FILTER`, picks rows and is not what is added up.
            let mut read: Vec<SourceId> = Vec::new();
            aggregate.arguments.iter().for_each(|argument| sources_of_value(argument, &mut read));
            if let Some((repeated, by)) = joins.repeats(read).filter(|_| adds_up) {
                let (one, many) = (repeated.singular.replace('_', " "), &by.name);
                self.note(format!(
                    "The join to `{many}` repeats a {one} for each of its rows there, so this sum, average or count takes it that \
                     often. To take each {one} once, test `{many}` with EXISTS, or group it in a subquery before joining."
                ));
            }
        }
    }
}

fn sources_of_value(value: &Expr<'_>, found: &mut Vec<SourceId>) {
    found.extend(value.source());
    let is_choice = matches!(value.node, Node::Call(Function::Mask | Function::Case, _));
    let count = value.children().count();
    let values = value.children().enumerate().filter(|(place, _)| !is_choice || place % 2 == 1 || place + 1 == count);
    values.for_each(|(_, child)| sources_of_value(child, found));
}

/// What a select's conditions say about its resources.
struct Joins<'a> {
    resources: Vec<(SourceId, &'a Resource)>,
    /// Columns that are equal, in both orders.
    pairs: Vec<(Place, Place)>,
    /// Columns that have one value in a group.
    fixed: Vec<Place>,
}

impl<'a> Joins<'a> {
    fn of(rows: &Select<'a>, keys: &[Expr<'a>]) -> Self {
        let place = |value: &Expr<'a>| column(value).map(|(source, column)| (source, column.id));
        let resources =
            rows.from.iter().filter_map(|source: &Source<'a>| Some((source.id, *source.table()?))).collect();
        let mut joins = Self { resources, pairs: Vec::new(), fixed: keys.iter().filter_map(place).collect() };
        for condition in rows.from.iter().map(|source| &source.on).chain([&rows.filter]).flat_map(Expr::conjuncts) {
            let sides =
                condition.arguments_of(&Function::Compare(Comparison::Equal)).or(condition.arguments_of(&Function::In));
            match sides
                .and_then(|sides| sides.as_array())
                .map(|[left, right]| (place(left), place(right), right.cell()))
            {
                Some((Some(left), Some(right), _)) => joins.pairs.extend([(left, right), (right, left)]),
                Some((Some(column), None, Some(_))) => joins.fixed.push(column),
                _ => {}
            }
        }
        joins
    }

    /// Given one row of each of some sources: a resource among those, and one that has many rows for it.
    fn repeats(&self, mut known: Vec<SourceId>) -> Option<(&'a Resource, &'a Resource)> {
        let read = self.resource(*known.first()?)?;
        // First the sources that follow from the measured rows alone, and then those that the group pins down.
        self.extend(&mut known, &[]);
        let reached = known.clone();
        self.extend(&mut known, &self.fixed);
        let (_, (many, _)) = self.pairs.iter().find(|((one, column), (many, _))| {
            reached.contains(one)
                && !known.contains(many)
                && self.resource(*one).is_some_and(|it| is_unique(it, &[*column]))
        })?;
        Some((read, self.resource(*many)?))
    }

    /// Adds each source of which the known ones and the fixed columns leave one row.
    fn extend(&self, known: &mut Vec<SourceId>, fixed: &[Place]) {
        let is_pinned = |source: SourceId, resource: &Resource, known: &[SourceId]| {
            let joined = self
                .pairs
                .iter()
                .filter(|(_, other)| known.contains(&other.0) || fixed.contains(other))
                .map(|(own, _)| own);
            let columns: Vec<ColumnId> =
                joined.chain(fixed).filter(|(own, _)| *own == source).map(|(_, column)| *column).collect();
            is_unique(resource, &columns)
        };
        while let Some((next, _)) =
            self.resources.iter().find(|(id, resource)| !known.contains(id) && is_pinned(*id, resource, known))
        {
            known.push(*next);
        }
    }

    fn resource(&self, source: SourceId) -> Option<&'a Resource> {
        self.resources.iter().find(|(id, _)| *id == source).map(|(_, resource)| *resource)
    }
}

fn is_unique(resource: &Resource, columns: &[ColumnId]) -> bool {
    let has_key = resource.has_distinct_key && resource.key.iter().all(|id| columns.contains(id));
    has_key || columns.iter().any(|&id| resource.columns[id].is_unique)
}
