//! Every argument that narrows a list or an aggregate, as one condition.

use std::ops::Bound;

use serde_json::Value;

use super::{Condition, Given, Test, search, wheres};
use crate::{
    data::resource::{Filter, Form, Parameter, Resource, Viewer},
    tool::{Argument, Code, Error},
};

const MOST_CONDITIONS: usize = 32;
/// Past this, a statement would outgrow what the engines can bind.
const MOST_VALUES: usize = 10_000;

pub(crate) struct Filtering<'a> {
    pub condition: Condition<'a>,
    /// What counted, for the result's `filtered_by`.
    pub applied: Vec<String>,
}

pub(super) fn filtering<'a>(
    viewer: Viewer<'a>,
    resource: &'a Resource,
    given: &Given<'_>,
) -> Result<Filtering<'a>, Error> {
    let (mut conditions, mut applied) = (Vec::new(), Vec::new());
    for (parameter, argument) in given.iter() {
        let before = conditions.len();
        match parameter {
            Parameter::Column(at, form) => conditions.extend(flat(resource, at, form, argument, given)?),
            Parameter::Where => {
                let items = argument.list()?;
                if items.len() > MOST_CONDITIONS {
                    return Err(too_many());
                }
                for item in items.iter() {
                    conditions.push(wheres::condition(viewer, resource, argument.with(item))?);
                }
            }
            _ => continue,
        }
        if conditions.len() > before || parameter != Parameter::Where {
            applied.push(argument.name.to_owned());
        }
    }
    if conditions.len() > MOST_CONDITIONS {
        return Err(too_many());
    }
    if let Some(search) =
        given.get(Parameter::Search).map(|text| search::condition(viewer, resource, text)).transpose()?.flatten()
    {
        conditions.push(search);
        applied.push("search".to_owned());
    }
    let chosen = chosen_filters(viewer, resource, given)?;
    for (at, filter) in resource.filters.iter().enumerate() {
        let choice = chosen.iter().find(|(own, _)| *own == at).map(|(_, value)| Argument { name: &filter.name, value });
        let (condition, label) = named(viewer, filter, choice)?;
        conditions.extend(condition);
        applied.extend(label.filter(|_| viewer.takes(resource, Parameter::Named(at))));
    }
    let condition = Condition::All(conditions);
    if condition.size() > MOST_VALUES {
        return Err(Error::invalid("The conditions hold too many values in all.").hint("Split the call into several."));
    }
    applied.sort();
    Ok(Filtering { condition, applied })
}

fn too_many() -> Error {
    Error::invalid(format!(
        "A call takes at most {MOST_CONDITIONS} conditions, in `where` and filter arguments together."
    ))
    .hint("`in` takes many values in one condition.")
}

/// A flat argument's condition. The two ends of a range make one, which comes with the first end that was given.
fn flat<'a>(
    resource: &'a Resource,
    at: usize,
    form: Form,
    argument: Argument<'_>,
    given: &Given<'_>,
) -> Result<Option<Condition<'a>>, Error> {
    let column = &resource.columns[at];
    let end = |form| given.get(Parameter::Column(at, form)).map_or(Bound::Unbounded, Bound::Included);
    let is_given = |form| given.get(Parameter::Column(at, form)).is_some();
    let positive = match form {
        Form::Equal | Form::NotEqual => Condition::equal(column, argument)?,
        Form::In | Form::NotIn => Condition::one_of(column, argument, &argument.list()?)?,
        Form::To if is_given(Form::From) => return Ok(None),
        Form::NotTo if is_given(Form::NotFrom) => return Ok(None),
        Form::From | Form::To => Condition::range(column, end(Form::From), end(Form::To))?,
        Form::NotFrom | Form::NotTo => Condition::range(column, end(Form::NotFrom), end(Form::NotTo))?,
        Form::Null | Form::NotNull => Condition::Test(column, Test::Present).negated_if(argument.boolean()?),
    };
    Ok(Some(
        positive.negated_if(matches!(form, Form::NotEqual | Form::NotIn | Form::NotFrom | Form::NotTo | Form::NotNull)),
    ))
}

/// The named filters that were asked for, by an argument of their own or in `filters`.
fn chosen_filters<'a>(
    viewer: Viewer<'a>,
    resource: &'a Resource,
    given: &Given<'_>,
) -> Result<Vec<(usize, Value)>, Error> {
    let own = |(parameter, argument): (Parameter, Argument<'_>)| {
        if let Parameter::Named(at) = parameter { Some((at, argument.value.clone())) } else { None }
    };
    let mut chosen: Vec<(usize, Value)> = given.iter().filter_map(own).collect();
    let Some(argument) = given.get(Parameter::Filters) else { return Ok(chosen) };
    for item in argument.list()?.iter() {
        let item = argument.with(item).object(&["name", "option"])?;
        let name = argument
            .with(item.get("name").unwrap_or_default())
            .text()
            .map_err(|_| argument.must_be("a list of {\"name\", \"option\"}"))?;
        let offered = resource.filters.iter().position(|filter| filter.is_offered && filter.name == name.trim());
        let usable = (0..resource.filters.len()).filter(|&at| viewer.takes(resource, Parameter::Named(at)));
        let at = offered
            .ok_or_else(|| Error::unknown("filter in `filters`", &name, usable.map(|at| &resource.filters[at].name)))?;
        if chosen.iter().any(|(other, _)| *other == at) {
            return Err(argument.must_be("a list that names each filter once"));
        }
        let option = item.get("option").filter(|option| !argument.with(option).is_omitted(false));
        chosen.push((at, option.cloned().unwrap_or(Value::Bool(true))));
    }
    Ok(chosen)
}

/// A named filter's condition, and how `filtered_by` tells of it.
fn named<'a>(
    viewer: Viewer<'a>,
    filter: &'a Filter,
    choice: Option<Argument<'_>>,
) -> Result<(Option<Condition<'a>>, Option<String>), Error> {
    let forbidden = |what: &str| Error::new(Code::Forbidden, format!("You may not use {what} `{}`.", filter.name));
    let option = match (choice, &filter.condition) {
        (None, _) => filter.default.map(|at| &filter.options[at]),
        (Some(_), _) if !filter.access.admits(viewer.caller) => return Err(forbidden("the filter")),
        (Some(choice), Some(sql)) => {
            return Ok((Some(Condition::Sql(sql).negated_if(!choice.boolean()?)), Some(filter.name.clone())));
        }
        (Some(choice), None) => {
            let all: Vec<&str> = filter.options.iter().map(|option| option.name.as_str()).collect();
            let open: Vec<&str> =
                filter.options.iter().filter(|it| it.access.admits(viewer.caller)).map(|it| it.name.as_str()).collect();
            // The hint of a miss comes from the options that the caller has.
            let option =
                &filter.options[choice.choice(&all).map_err(|miss| choice.choice(&open).err().unwrap_or(miss))?];
            if !option.access.admits(viewer.caller) {
                return Err(forbidden("that option of").hint(format!("Choose from: {}.", open.join(", "))));
            }
            Some(option)
        }
    };
    Ok((
        option.and_then(|option| option.condition.as_ref()).map(Condition::Sql),
        option.map(|option| format!("{}={}", filter.name, option.name)),
    ))
}
