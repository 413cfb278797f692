use indexmap::IndexSet;

use super::{
    Given, Position, Selection, TextWindow,
    cursor::Walk,
    filtering::{Filtering, filtering},
};
use crate::{
    data::{
        resource::{Field, Order, Parameter, Resource, Tool, Viewer},
        settings::SavedView,
    },
    tool::{Argument, Code, Error},
};

pub(crate) struct ListPlan<'a> {
    pub resource: &'a Resource,
    pub selection: Selection<'a>,
    pub filtering: Filtering<'a>,
    /// A total order, as far as the caller can tell rows apart.
    pub order: Vec<Order>,
    /// Whether the order ends in the key, so that a row's sort values mark its place.
    pub is_keyed: bool,
    /// Whether the order has a column that is not exposed. A cursor then holds the key alone, and the row's sort
    /// values are looked up again.
    pub withholds_position: bool,
    pub limit: u64,
    pub start: Position,
    /// False on a walk by cursor, which has no page or totals.
    pub is_numbered: bool,
    pub walk: Walk,
}

impl ListPlan<'_> {
    /// Whether the order's term at this place is a column of the key.
    pub fn is_key(&self, place: usize) -> bool {
        matches!(self.order[place].field, Field::Column(at) if self.resource.key.contains(&at))
    }
}

/// Whether `list_view` names something other than a configured view.
pub(crate) fn needs_saved_views(resource: &Resource, given: &Given<'_>) -> bool {
    given.get(Parameter::ListView).is_some_and(|name| resource.views.iter().all(|view| *name.value != view.name))
}

pub(crate) fn list<'a>(
    viewer: Viewer<'a>,
    resource: &'a Resource,
    tool: &'a Tool,
    given: &Given<'_>,
    saved: &[SavedView],
) -> Result<ListPlan<'a>, Error> {
    let filtering = filtering(viewer, resource, given)?;
    let (view_fields, view_order) =
        given.get(Parameter::ListView).map(|name| view(viewer, resource, name, saved)).transpose()?.unwrap_or_default();
    let selection = Selection::read(viewer, resource, tool, view_fields, given, TextWindow::LIST)?;

    let descending = given.descending()?;
    let chosen = match given.get(Parameter::Sort) {
        Some(sort) => {
            vec![Order { field: sort_field(viewer, resource, sort)?, descending: descending.unwrap_or(false) }]
        }
        None if descending.is_some() => Vec::new(),
        None if !view_order.is_empty() => view_order,
        None => default_order(viewer, resource),
    };
    let order = total_order(
        viewer,
        resource,
        &chosen,
        chosen.last().map(|order| order.descending).or(descending).unwrap_or(false),
    );

    let (limit, page) = (given.limit(resource.listing.per_page)?, given.page()?);
    let (walk, is_keyed) = (Walk::new(resource, &order, given), viewer.sees_key(resource));
    let withholds_position = is_keyed && !order.iter().all(|order| resource.is_exposed(order.field));
    let marks = if withholds_position { resource.key.len() } else { order.len() };
    let cursor = given
        .get(Parameter::Cursor)
        .map(|cursor| walk.position(cursor, if is_keyed { marks } else { 0 }))
        .transpose()?;
    if cursor.as_ref().zip(page).is_some_and(|(cursor, page)| cursor.page != page) {
        return Err(Error::invalid("`page` and `cursor` both say where to start.").hint("Leave `page` out."));
    }
    let (is_numbered, page) = (cursor.is_none(), page.unwrap_or(1));
    let start = cursor.unwrap_or(Position { page, after: Vec::new(), skip: (page - 1) * limit });
    Ok(ListPlan {
        resource,
        selection,
        filtering,
        order,
        is_keyed,
        withholds_position,
        limit,
        start,
        is_numbered,
        walk,
    })
}

/// The configured order, less the columns that the caller may not read.
pub(crate) fn default_order(viewer: Viewer<'_>, resource: &Resource) -> Vec<Order> {
    readable(viewer, resource, &resource.listing.order)
}

fn readable(viewer: Viewer<'_>, resource: &Resource, order: &[Order]) -> Vec<Order> {
    order.iter().copied().filter(|order| viewer.compares(resource, order.field)).collect()
}

fn sort_field<'a>(viewer: Viewer<'a>, resource: &'a Resource, sort: Argument<'_>) -> Result<Field, Error> {
    let fields: Vec<Field> = viewer.comparable(resource, &resource.listing.sortable).collect();
    let names: Vec<&str> = fields.iter().map(|&field| resource.name_of(field)).collect();
    sort.choice(&names).map(|at| fields[at]).map_err(|error| match sort.value.as_str() {
        Some(text) if text.starts_with('-') || text.contains(' ') => {
            error.hint("Name one column, and set `sort_direction` to asc or desc.")
        }
        _ => error,
    })
}

/// A view's fields, if it has its own, and its order.
fn view<'a>(
    viewer: Viewer<'a>,
    resource: &'a Resource,
    name: Argument<'_>,
    saved: &[SavedView],
) -> Result<(Option<Vec<Field>>, Vec<Order>), Error> {
    let saved_names = saved.iter().map(|view| view.name.as_str());
    let all: Vec<&str> = resource.views.iter().map(|view| view.name.as_str()).chain(saved_names.clone()).collect();
    let open: Vec<&str> = viewer.views(resource).map(|view| view.name.as_str()).chain(saved_names).collect();
    let at = name.choice(&all).map_err(|miss| name.choice(&open).err().unwrap_or(miss))?;
    if let Some(view) = resource.views.get(at) {
        if !view.access.admits(viewer.caller) {
            return Err(Error::new(Code::Forbidden, "You may not use that `list_view`."));
        }
        return Ok((view.fields.clone(), readable(viewer, resource, &view.order)));
    }
    let view = &saved[at - resource.views.len()];
    let fields: IndexSet<Field> = view.columns.iter().filter_map(|name| viewer.field(resource, name.trim())).collect();
    let order = view.sort.iter().map(|name| name.trim()).filter_map(|name| {
        let field = viewer
            .field(resource, name.trim_start_matches('-'))
            .filter(|field| resource.listing.sortable.contains(field))?;
        Some(Order { field, descending: name.starts_with('-') })
    });
    Ok((
        (!view.columns.is_empty()).then(|| Vec::from_iter(fields)),
        readable(viewer, resource, &order.collect::<Vec<_>>()),
    ))
}

/// Ties are broken by the key. Where the caller can't see it, its order would tell of it, so every column that they
/// can see takes its place.
fn total_order<'a>(viewer: Viewer<'a>, resource: &'a Resource, chosen: &[Order], descending: bool) -> Vec<Order> {
    let is_usable = |at: &usize| viewer.reads(&resource.columns[*at]) && resource.columns[*at].kind.is_ordered();
    let mut order: Vec<Order> = Vec::new();
    let mut add = |field, descending| {
        if order.iter().all(|order| order.field != field) {
            order.push(Order { field, descending });
        }
    };
    for &Order { field, descending } in chosen {
        match field {
            // Labels such as "Invoice 4" go by their ids.
            Field::Link(at)
                if resource.links[at].to_one().is_some_and(|hop| !has_label(viewer, viewer.model.target(hop))) =>
            {
                resource.links[at]
                    .own_columns()
                    .into_iter()
                    .filter(is_usable)
                    .for_each(|at| add(Field::Column(at), descending));
            }
            _ => add(field, descending),
        }
    }
    if viewer.sees_key(resource) {
        resource.key.iter().for_each(|&at| add(Field::Column(at), descending));
    } else {
        let exposed =
            resource.key.iter().copied().chain(0..resource.columns.len()).filter(|&at| resource.columns[at].is_exposed);
        exposed.filter(is_usable).for_each(|at| add(Field::Column(at), descending));
    }
    order
}

fn has_label<'a>(viewer: Viewer<'a>, resource: &'a Resource) -> bool {
    viewer.readable(resource, &resource.label).next().is_some()
}
