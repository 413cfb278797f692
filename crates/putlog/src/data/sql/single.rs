//! The statements that have no page.

use std::sync::Arc;

use super::{
    Reading, Readings, References, Writer, condition::condition, projection::filtered, record::Select,
    related::Related, relation::Relation,
};
use crate::{
    data::{
        plan::{Condition, ShowPlan, Test},
        resource::{Check, Fragment, Resource},
        value::{Cell, Kind},
    },
    tool::Error,
};

const MOST_SAVED_VIEWS: usize = 1_000;

/// Reads two rows at most, since the second tells that a lookup is ambiguous.
pub(crate) fn show<'a>(
    writer: &mut Writer<'a>,
    readings: &Readings,
    plan: &ShowPlan<'a>,
) -> Result<(String, Arc<Reading>), Error> {
    let (reading, mut relation, select) = readings.start(writer, plan.resource, &plan.selection.members, false)?;
    let filter = condition(writer, &mut relation, &plan.condition)?;
    Ok(([&select.cells.select(), " FROM ", &relation.from(writer), &filtered(&filter), " LIMIT 2"].concat(), reading))
}

/// One row that holds the labels of the records with these keys, for each resource.
pub(crate) fn labels<'a>(
    writer: &mut Writer<'a>,
    wanted: &[(&'a Resource, Vec<Cell>)],
) -> Result<(String, Vec<References<'a>>), Error> {
    let (mut select, mut found) = (Select::new(None), Vec::new());
    for (resource, keys) in wanted {
        let mut relation = Relation::open(writer, resource)?;
        let filter = condition(
            writer,
            &mut relation,
            &Condition::Test(&resource.columns[resource.key[0]], Test::OneOf(keys.clone())),
        )?;
        found.push(select.gathered(writer, Related::of(relation, filter), u64::MAX)?);
    }
    Ok((select.cells.select(), found))
}

/// Rows of a name, columns and a sort. They go by name, since an engine may drop the order of a derived table.
pub(crate) fn saved_views(writer: &mut Writer<'_>, query: &Fragment) -> Result<(String, ()), Error> {
    let text = |name: &str| {
        writer.dialect.text(&format!("_views.{}", writer.dialect.quote(name)), &Kind::Other { ordered: false })
    };
    let cells = ["name", "columns", "sort"].map(text).join(", ");
    Ok((
        format!("SELECT {cells} FROM {} _views ORDER BY 1, 2, 3 LIMIT {MOST_SAVED_VIEWS}", writer.fragment(query)?),
        (),
    ))
}

/// A statement that reads nothing, and that fails if the operator's SQL is wrong or is not of its declared type.
pub(crate) fn check<'a>(writer: &mut Writer<'a>, check: &Check) -> Result<String, Error> {
    let Some(kind) = &check.kind else {
        return Ok(format!("SELECT 1 FROM ({}) _checked LIMIT 0", saved_views(writer, &check.fragment)?.0));
    };
    let value = writer.fragment(&check.fragment)?;
    let condition = match kind {
        Kind::Boolean => value,
        Kind::Text | Kind::Json => format!("{value} IS NULL"),
        _ => format!("{value} = {}", writer.dialect.operand(&mut writer.bindings, kind, Cell::Null)),
    };
    Ok(Relation::alone(writer, &writer.viewer.model.resources[check.resource], &condition))
}
