//! One record, by its key or by a lookup column.

use super::{Given, condition::Test, selection::Selection};
use crate::{
    data::{
        query::{Expr, Layout, Outputs, Query, Scan, Select, TextWindow},
        resource::{Parameter, Presenting, Readable, Resource, Tool, Viewer},
        tree::Ids,
    },
    tool::{Argument, Error},
};

pub(crate) struct Show<'a> {
    /// It reads two rows at most, since the second tells that a lookup is ambiguous.
    pub query: Query<'a>,
    pub layout: Layout<'a>,
    pub presenters: Vec<&'a Presenting>,
    pub notes: Vec<String>,
}

pub(crate) fn show<'a>(
    viewer: Viewer<'a>,
    resource: &'a Resource,
    tool: &'a Tool,
    given: &Given<'_>,
) -> Result<Show<'a>, Error> {
    let mut ids = Ids::default();
    let scan = Scan::new(viewer, resource, &mut ids);
    let filter = match given.get(Parameter::Id) {
        Some(id) => by_generic_id(scan, id, given.get(Parameter::By))?,
        None if given.get(Parameter::Resource).is_some() => return Err(Error::invalid("`id` is required.")),
        None => by_own_arguments(scan, tool, given)?,
    };
    let offset = given.get(Parameter::TextOffset).map_or(Ok(0), |offset| offset.within(0, 1_000_000_000))?;
    let window = TextWindow { offset, chars: viewer.model.limits.result_bytes.into() };
    let (selection, mut outputs) =
        (Selection::read(viewer, resource, tool, None, given)?, Outputs::new(viewer, ids, 1));
    let layout = selection.layout(&mut outputs, scan, window)?;
    let query = outputs.finish(Select { limit: Some(2), ..scan.select(filter) });
    Ok(Show { query, layout, presenters: selection.presenters, notes: selection.notes })
}

/// The whole key, or one lookup column.
fn by_own_arguments<'a>(scan: Scan<'a>, tool: &Tool, given: &Given<'_>) -> Result<Expr<'a>, Error> {
    let Scan { viewer, resource, .. } = scan;
    let (mut keys, mut lookups) = (Vec::new(), Vec::new());
    for (parameter, argument) in given.iter() {
        match parameter {
            Parameter::Key(at) => keys.push(Test::Equal.on(scan.viewer.model, scan.column(at)?, argument)?),
            Parameter::Lookup(at) => lookups.push(Test::Equal.on(scan.viewer.model, scan.column(at)?, argument)?),
            _ => {}
        }
    }
    match (keys.len(), lookups.len()) {
        (0, 1) => return Ok(Expr::and(lookups)),
        (count @ 1.., 0) if count == viewer.columns(resource, &resource.key).count() => {
            return Ok(Expr::and(keys));
        }
        _ => {}
    }
    let names = |is_key: bool| {
        let wanted = move |parameter: &Parameter| {
            if is_key { matches!(parameter, Parameter::Key(_)) } else { matches!(parameter, Parameter::Lookup(_)) }
        };
        tool.parameters
            .iter()
            .filter(move |(_, it)| wanted(it) && viewer.may_pass(resource, **it))
            .map(|(name, _)| format!("`{name}`"))
    };
    let key = names(true).reduce(|names, name| format!("{names} and {name}"));
    Err(Error::invalid(match &key.into_iter().chain(names(false)).collect::<Vec<_>>()[..] {
        [only] => format!("Give {only}."),
        several => format!("Give exactly one of: {}.", several.join("; ")),
    }))
}

/// `show_record` takes a composite key as JSON text, and a lookup column's name in `by`.
fn by_generic_id<'a>(scan: Scan<'a>, id: Argument<'_>, by: Option<Argument<'_>>) -> Result<Expr<'a>, Error> {
    let Scan { viewer, resource, .. } = scan;
    if let Some(by) = by {
        let lookups: Vec<_> = viewer.columns(resource, &resource.showing.lookups).collect();
        let names: Vec<&str> = lookups.iter().map(|column| column.name.as_str()).collect();
        return Test::Equal.on(scan.viewer.model, scan.read(lookups[by.choice(&names)?]), id);
    }
    let key: Vec<_> = viewer.columns(resource, &resource.key).collect();
    match key[..] {
        [] => {
            return Err(Error::invalid("`by` is required for this resource.")
                .hint("describe_resources names its lookup columns."));
        }
        [only] if resource.key.len() == 1 => return Test::Equal.on(scan.viewer.model, scan.read(only), id),
        _ => {}
    }
    let names: Vec<&str> = key.iter().map(|column| column.name.as_str()).collect();
    let members = id.object(&names)?;
    let part = |column: &Readable<'a>| {
        let value =
            members.get(&column.name).ok_or_else(|| id.must_be(&format!("an object with {}", names.join(", "))))?;
        Test::Equal.on(scan.viewer.model, scan.read(*column), Argument { name: &column.name, value })
    };
    key.iter().map(part).collect::<Result<Vec<_>, _>>().map(Expr::and)
}
