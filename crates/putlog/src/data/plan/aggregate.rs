use serde_json::Value;

use super::{
    Given, Path,
    filtering::{Filtering, filtering},
};
use crate::{
    data::{
        resource::{Column, Field, Link, Parameter, Resource, Shape, Viewer},
        value::{Kind, Period},
    },
    tool::{Argument, Error},
};

/// With three joins each, these stay inside every engine's limit on joins.
const MOST_GROUPS: usize = 8;
const MOST_MEASURES: usize = 12;
const GROUPS_PER_PAGE: u32 = 15;

pub(crate) struct AggregatePlan<'a> {
    pub resource: &'a Resource,
    pub filtering: Filtering<'a>,
    pub groups: Vec<Group<'a>>,
    pub measures: Vec<Measure<'a>>,
    /// The place among groups and then measures of what sorts first.
    pub sort: Option<usize>,
    pub descending: bool,
    pub limit: u64,
    pub page: u64,
}

pub(crate) struct Group<'a> {
    pub name: String,
    pub path: Path<'a>,
    pub period: Option<Period>,
}

pub(crate) struct Measure<'a> {
    pub name: String,
    /// `None` counts rows.
    pub of: Option<(Function, Vec<&'a Link>, &'a Column)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Function {
    Sum,
    Avg,
    Min,
    Max,
    Distinct,
}

pub(crate) fn aggregate<'a>(
    viewer: Viewer<'a>,
    resource: &'a Resource,
    given: &Given<'_>,
) -> Result<AggregatePlan<'a>, Error> {
    let filtering = filtering(viewer, resource, given)?;
    let (group_names, mut measure_names) = (given.names(Parameter::GroupBy)?, given.names(Parameter::Measures)?);
    if group_names.len() > MOST_GROUPS || measure_names.len() > MOST_MEASURES {
        return Err(Error::invalid(format!(
            "`group_by` takes at most {MOST_GROUPS} names, and `measures` {MOST_MEASURES}."
        )));
    }
    if measure_names.is_empty() {
        measure_names.push("count".to_owned());
    }
    let groups = group_names.iter().map(|name| group(viewer, resource, name)).collect::<Result<_, _>>()?;
    let measures = measure_names.iter().map(|name| measure(viewer, resource, name)).collect::<Result<_, _>>()?;
    if let Some(name) = group_names.iter().find(|name| measure_names.contains(name)) {
        return Err(Error::invalid(format!("`{name}` is in both `group_by` and `measures`."))
            .hint("Measure `distinct:` of the key instead."));
    }
    let names = [group_names, measure_names].concat();
    let sort = given.get(Parameter::Sort).map(|sort| {
        sort.choice(&names).map_err(|_| {
            sort.must_be("one of `group_by` or `measures`").hint(format!("Choose from: {}.", names.join(", ")))
        })
    });
    Ok(AggregatePlan {
        resource,
        filtering,
        groups,
        measures,
        sort: sort.transpose()?,
        descending: given.descending()?.unwrap_or(false),
        limit: given.limit(GROUPS_PER_PAGE)?,
        page: given.page()?.unwrap_or(1),
    })
}

fn group<'a>(viewer: Viewer<'a>, root: &'a Resource, name: &str) -> Result<Group<'a>, Error> {
    let (text, period) = name.split_once(':').map_or((name, None), |(text, period)| (text, Some(period)));
    let period = period
        .map(|period| Argument { name: "group_by", value: &Value::from(period) }.choice(&Period::NAMES))
        .transpose();
    let period = period.map_err(|_| {
        Error::invalid("A period in `group_by` is unknown.")
            .hint("Write DATE_COLUMN:day, week, month, quarter or year.")
    })?;
    let mut path = Path::read(viewer, root, "group_by", text)?;
    let refuse = |why: &str, hint: &str| Err(Error::invalid(format!("In `group_by`, `{text}` {why}.")).hint(hint));
    match path.field {
        Field::Column(at) if period.is_some() && !path.resource.columns[at].kind.is_dated() => {
            return refuse("is not a date", "Leave the period out.");
        }
        Field::Column(at) if !path.resource.columns[at].kind.has_equality() => {
            return refuse("holds values that can't be compared", "Choose another column.");
        }
        Field::Column(_) => {}
        Field::Link(_) if period.is_some() => return refuse("is not a date", "Leave the period out."),
        Field::Link(at) => {
            let link = &path.resource.links[at];
            let columns = link.own_columns();
            if link.is_collection() {
                path.links.push(link);
            } else if matches!(link.shape, Shape::HasOne(_))
                || !columns.iter().all(|&at| viewer.reads(&path.resource.columns[at]))
            {
                return refuse("has no id to group by", &format!("Name one of its columns, as `{text}.COLUMN`."));
            }
        }
    }
    through_belongs_tos(viewer, &path.links, "group_by")?;
    Ok(Group { name: name.to_owned(), path, period: period.map(|at| Period::ALL[at]) })
}

fn measure<'a>(viewer: Viewer<'a>, root: &'a Resource, name: &str) -> Result<Measure<'a>, Error> {
    let (function, text) = match name.split_once(':') {
        None if name == "count" => return Ok(Measure { name: name.to_owned(), of: None }),
        Some(("sum", text)) => (Function::Sum, text),
        Some(("avg", text)) => (Function::Avg, text),
        Some(("min", text)) => (Function::Min, text),
        Some(("max", text)) => (Function::Max, text),
        Some(("distinct", text)) => (Function::Distinct, text),
        _ => {
            return Err(Error::invalid("A name in `measures` is unknown.")
                .hint("Write count, sum:COLUMN, avg:COLUMN, min:COLUMN, max:COLUMN or distinct:COLUMN."));
        }
    };
    let (links, column) = Path::read(viewer, root, "measures", text)?.into_column(viewer, "measures")?;
    through_belongs_tos(viewer, &links, "measures")?;
    let kind = &column.kind;
    let (suits, hint) = match function {
        Function::Sum | Function::Avg => (kind.is_number(), "sum and avg take numbers."),
        Function::Min | Function::Max => (
            kind.is_number() || kind.is_dated() || matches!(kind, Kind::Text | Kind::Time),
            "min and max take numbers, text, dates and times.",
        ),
        Function::Distinct => (kind.has_equality(), "Its values can't be compared."),
    };
    if !suits {
        return Err(Error::invalid(format!("In `measures`, `{name}` does not suit a column of type {}.", kind.name()))
            .hint(hint));
    }
    Ok(Measure { name: name.to_owned(), of: Some((function, links, column)) })
}

/// Through a collection a row would count once for each of its relatives.
fn through_belongs_tos(viewer: Viewer<'_>, links: &[&Link], argument: &str) -> Result<(), Error> {
    let Some(link) = links.iter().find(|link| link.to_one().is_none()) else { return Ok(()) };
    let hint = match link.hops() {
        [only] if viewer.aggregates(viewer.model.target(only)) => {
            format!("Aggregate `{}` instead, and group by its belongs-to.", viewer.model.target(only).name)
        }
        _ => "For counts, list the other resource with its collection in `columns`. For other measures, filter with \
              `where`, one call for each value."
            .to_owned(),
    };
    Err(Error::invalid(format!(
        "In `{argument}`, `{}` holds many records, and only belongs-tos can be followed.",
        link.name
    ))
    .hint(hint))
}
