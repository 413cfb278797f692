use super::{Condition, Given, Selection, TextWindow};
use crate::{
    data::resource::{Parameter, Resource, Tool, Viewer},
    tool::{Argument, Error},
};

pub(crate) struct ShowPlan<'a> {
    pub resource: &'a Resource,
    pub selection: Selection<'a>,
    pub condition: Condition<'a>,
}

pub(crate) fn show<'a>(
    viewer: Viewer<'a>,
    resource: &'a Resource,
    tool: &'a Tool,
    given: &Given<'_>,
) -> Result<ShowPlan<'a>, Error> {
    let condition = match given.get(Parameter::Id) {
        Some(id) => by_generic_id(viewer, resource, id, given.get(Parameter::By))?,
        None if given.get(Parameter::Resource).is_some() => return Err(Error::invalid("`id` is required.")),
        None => by_own_arguments(viewer, resource, tool, given)?,
    };
    let offset = given.get(Parameter::TextOffset).map_or(Ok(0), |offset| offset.within(0, 1_000_000_000))?;
    let window = TextWindow { offset, chars: viewer.model.limits.result_bytes.into() };
    Ok(ShowPlan { resource, selection: Selection::read(viewer, resource, tool, None, given, window)?, condition })
}

/// The whole key, or one lookup column.
fn by_own_arguments<'a>(
    viewer: Viewer<'a>,
    resource: &'a Resource,
    tool: &Tool,
    given: &Given<'_>,
) -> Result<Condition<'a>, Error> {
    let (mut keys, mut lookups) = (Vec::new(), Vec::new());
    for (parameter, argument) in given.iter() {
        match parameter {
            Parameter::Key(at) => keys.push(Condition::equal(&resource.columns[at], argument)?),
            Parameter::Lookup(at) => lookups.push(Condition::equal(&resource.columns[at], argument)?),
            _ => {}
        }
    }
    match (keys.len(), lookups.len()) {
        (0, 1) => return Ok(Condition::All(lookups)),
        (count @ 1.., 0) if count == viewer.readable(resource, &resource.key).count() => {
            return Ok(Condition::All(keys));
        }
        _ => {}
    }
    let names = |is_key: bool| {
        let wanted = move |parameter: &Parameter| {
            if is_key { matches!(parameter, Parameter::Key(_)) } else { matches!(parameter, Parameter::Lookup(_)) }
        };
        tool.parameters
            .iter()
            .filter(move |(_, it)| wanted(it) && viewer.takes(resource, **it))
            .map(|(name, _)| format!("`{name}`"))
    };
    let key = names(true).reduce(|names, name| format!("{names} and {name}"));
    Err(Error::invalid(match &key.into_iter().chain(names(false)).collect::<Vec<_>>()[..] {
        [only] => format!("Give {only}."),
        several => format!("Give exactly one of: {}.", several.join("; ")),
    }))
}

/// `show_record` takes a composite key as JSON text, and a lookup column's name in `by`.
fn by_generic_id<'a>(
    viewer: Viewer<'a>,
    resource: &'a Resource,
    id: Argument<'_>,
    by: Option<Argument<'_>>,
) -> Result<Condition<'a>, Error> {
    if let Some(by) = by {
        let lookups: Vec<_> = viewer.readable(resource, &resource.showing.lookups).collect();
        let names: Vec<&str> = lookups.iter().map(|column| column.name.as_str()).collect();
        return Condition::equal(lookups[by.choice(&names)?], id);
    }
    let key: Vec<_> = viewer.readable(resource, &resource.key).collect();
    match key[..] {
        [] => {
            return Err(Error::invalid("`by` is required for this resource.")
                .hint("describe_resources names its lookup columns."));
        }
        [only] if resource.key.len() == 1 => return Condition::equal(only, id),
        _ => {}
    }
    let names: Vec<&str> = key.iter().map(|column| column.name.as_str()).collect();
    let members = id.object(&names)?;
    let part = |column: &&'a crate::data::resource::Column| {
        let value =
            members.get(&column.name).ok_or_else(|| id.must_be(&format!("an object with {}", names.join(", "))))?;
        Condition::equal(column, Argument { name: &column.name, value })
    };
    key.iter().map(part).collect::<Result<_, _>>().map(Condition::All)
}
