//! One condition of `where`.

use std::ops::Bound::{Excluded, Included, Unbounded};

use super::{Condition, Path, Pattern, Test};
use crate::{
    data::{
        resource::{Column, Field, Form, Resource, Shape, Viewer},
        value::Kind,
    },
    tool::{Argument, Error},
};

pub(crate) const OPS: [&str; 12] = [
    "equal",
    "not_equal",
    "in",
    "not_in",
    "greater_than",
    "at_least",
    "less_than",
    "at_most",
    "contains",
    "starts_with",
    "null",
    "not_null",
];

/// The ops that say no more than a flat argument of this form can.
pub(crate) fn ops_of(form: Form) -> &'static [&'static str] {
    match form {
        Form::Equal => &["equal"],
        Form::NotEqual => &["not_equal"],
        Form::In => &["equal", "in"],
        Form::NotIn => &["not_equal", "not_in"],
        Form::From => &["at_least"],
        Form::To => &["at_most"],
        Form::Null | Form::NotNull => &["null", "not_null"],
        Form::NotFrom | Form::NotTo => &[],
    }
}

pub(super) fn condition<'a>(
    viewer: Viewer<'a>,
    resource: &'a Resource,
    item: Argument<'_>,
) -> Result<Condition<'a>, Error> {
    let members = item.object(&["column", "op", "value", "values"])?;
    let member = |name: &str| members.get(name).filter(|value| !value.is_null());
    let required = |name: &'static str| {
        let missing = || {
            Error::invalid(format!("Each condition of `where` needs `{name}`."))
                .hint(r#"Such as {"column": "name", "op": "equal", "value": "x"}."#)
        };
        member(name).map(|value| Argument { name, value }).ok_or_else(missing)
    };
    let (name, op) = (required("column")?.text()?, OPS[required("op")?.choice(&OPS)?]);
    let path = if resource.listing.takes_where {
        Path::read(viewer, resource, "where", &name)?
    } else {
        configured(viewer, resource, name.trim(), op)?
    };

    // Some clients send both members, with the unused one empty.
    let value = match (member("value"), member("values")) {
        (Some(value), Some(values)) if values.as_array().is_some_and(Vec::is_empty) && !op.ends_with("in") => {
            Some(value)
        }
        (Some(value), Some(values)) if value == "" => Some(values),
        (Some(_), Some(_)) => {
            return Err(Error::invalid("A condition of `where` has both `value` and `values`.").hint("Give one."));
        }
        (value, values) => value.or(values),
    };
    let value = value.map(|value| Argument { name: name.trim(), value });
    if matches!(op, "null" | "not_null") {
        let stated =
            value.filter(|value| !value.is_omitted(false) && !value.value.as_array().is_some_and(Vec::is_empty));
        let holds = stated
            .map_or(Ok(true), |value| value.boolean().map_err(|error| error.hint(format!("`{op}` needs no value."))))?;
        return Ok(is_null(&path).negated_if((op == "null") != holds));
    }

    let named = if let Field::Link(_) = path.field { label_path(viewer, &path, name.trim()) } else { None };
    let (links, column) = path.into_column(viewer, "where")?;
    let value = value.filter(|value| !value.is_omitted(column.kind == Kind::Text)).ok_or_else(|| {
        Error::invalid(format!("In `where`, `{op}` on `{}` needs a value.", name.trim()))
            .hint("To find empty values, use the op `null`.")
    })?;
    let positive = compare(column, op, value).map_err(|error| {
        let error = Error { hint: named.or(error.hint), ..error };
        Error { message: format!("In `where`, {}", error.message), ..error }
    })?;
    Ok(links.into_iter().rev().fold(positive, Condition::through).negated_if(op.starts_with("not_")))
}

/// The path of a resource that takes only its configured filters.
fn configured<'a>(viewer: Viewer<'a>, resource: &'a Resource, name: &str, op: &str) -> Result<Path<'a>, Error> {
    let filters = || resource.listing.column_filters.iter().filter(|(_, at, _)| viewer.reads(&resource.columns[*at]));
    let named = viewer.field(resource, name).and_then(|field| match field {
        Field::Link(at) if let [column] = resource.links[at].own_columns()[..] => Some(column),
        _ => None,
    });
    let at =
        resource.column_named(name).or(named).filter(|at| filters().any(|(_, own, _)| own == at)).ok_or_else(|| {
            let names: indexmap::IndexSet<&str> =
                filters().map(|(_, at, _)| resource.columns[*at].name.as_str()).collect();
            Error::unknown(&format!("column to filter `{}` by in `where`", resource.name), name, names)
        })?;
    let ops: indexmap::IndexSet<&str> =
        filters().filter(|(_, own, _)| *own == at).flat_map(|(_, _, form)| ops_of(*form)).copied().collect();
    if !ops.contains(op) {
        let ops = ops.into_iter().collect::<Vec<_>>().join(", ");
        return Err(
            Error::invalid(format!("In `where`, `{name}` does not take `{op}`.")).hint(format!("It takes: {ops}."))
        );
    }
    Ok(Path { links: Vec::new(), resource, field: Field::Column(at) })
}

/// A hint for whoever compares an association with a name and not an id.
fn label_path<'a>(viewer: Viewer<'a>, path: &Path<'a>, name: &str) -> Option<String> {
    let Field::Link(at) = path.field else { return None };
    let link = Some(&path.resource.links[at]).filter(|link| viewer.follows(path.resource, link))?;
    let target = viewer.model.target(link.hops().last()?);
    let label = viewer.readable(target, &target.label).filter(|column| column.is_exposed).last()?;
    if path.links.len() == super::path::MOST_LINKS {
        return Some(format!(
            "`{name}` compares the id, and no path goes further. Find the id in `{}` first.",
            target.name
        ));
    }
    Some(format!("`{name}` compares the id. To match by name, use `{name}.{}`.", label.name))
}

/// The positive of a comparison.
fn compare<'a>(column: &'a Column, op: &str, value: Argument<'_>) -> Result<Condition<'a>, Error> {
    let unsuited = |hint: &str| {
        Err(Error::invalid(format!("`{}`, of type {}, does not take `{op}`.", value.name, column.kind.name()))
            .hint(hint))
    };
    if op.ends_with("in") {
        return Condition::one_of(column, value, &value.list()?);
    }
    let value = match value.value.as_array().map(Vec::as_slice) {
        Some([only]) => value.with(only),
        Some(_) => return Err(value.must_be("a single value").hint("For several, use `in` or `not_in`.")),
        None => value,
    };
    match op {
        "equal" | "not_equal" => Condition::equal(column, value),
        "contains" | "starts_with" => match column.kind {
            _ if column.hides_members => unsuited("It takes null and not_null."),
            Kind::Text | Kind::Enum(_) | Kind::Uuid | Kind::Json | Kind::Array(_) | Kind::Other { .. } => {
                Ok(Condition::matching(column, Pattern::new(value, &value.text()?, op == "starts_with")?))
            }
            _ => unsuited("Use equal, or at_least and at_most."),
        },
        _ if !column.kind.is_ordered() => unsuited("Its values have no order."),
        "greater_than" => Condition::range(column, Excluded(value), Unbounded),
        "at_least" => Condition::range(column, Included(value), Unbounded),
        "less_than" => Condition::range(column, Unbounded, Excluded(value)),
        _ => Condition::range(column, Unbounded, Included(value)),
    }
}

/// A value behind belongs-tos is null when any of them leads nowhere. Through a collection, it is null for some row.
fn is_null<'a>(path: &Path<'a>) -> Condition<'a> {
    let present = |at: usize| Condition::Test(&path.resource.columns[at], Test::Present);
    let is_present = match path.field {
        Field::Column(at) => present(at),
        Field::Link(at) => match &path.resource.links[at].shape {
            Shape::BelongsTo(hop) => Condition::All(hop.near.iter().copied().map(present).collect()),
            Shape::Polymorphic(link) => present(link.id_column),
            Shape::HasOne(_) | Shape::Many(_) => Condition::ALWAYS.through(&path.resource.links[at]),
        },
    };
    let (some, each) =
        path.links.split_at(path.links.iter().rposition(|link| link.is_collection()).map_or(0, |at| at + 1));
    let is_missing = each.iter().rev().copied().fold(is_present, Condition::through).negated_if(true);
    some.iter().rev().copied().fold(is_missing, Condition::through)
}
