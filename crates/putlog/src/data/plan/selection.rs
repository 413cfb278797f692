use indexmap::IndexSet;

use super::Given;
use crate::{
    data::{
        resource::{Field, Parameter, Presenting, Resource, Tool, Viewer},
        settings::Presents,
    },
    tool::Error,
};

/// A list cuts longer text short.
pub(crate) const LIST_TEXT_CHARS: u64 = 500;
const MOST_DEFAULT_COLUMNS: usize = 24;

/// What each record of a result holds.
pub(crate) struct Selection<'a> {
    pub members: Members,
    pub presenters: Vec<&'a Presenting>,
}

/// What is read of each record.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Members {
    pub fields: Vec<Field>,
    /// Read for the presenters alone.
    pub needs: Vec<Field>,
    pub window: TextWindow,
}

/// The part of each long value that is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct TextWindow {
    pub offset: u64,
    pub chars: u64,
}

impl TextWindow {
    pub const LIST: Self = Self { offset: 0, chars: LIST_TEXT_CHARS };

    /// Values up to this length are given whole. While a caller reads on in a long one, the short ones stay as they are.
    pub fn whole_up_to(self) -> u64 {
        if self.offset == 0 { self.chars } else { self.offset.min(LIST_TEXT_CHARS).min(self.chars) }
    }
}

/// A tool's default columns for this caller, and whether there are more than that.
pub(crate) fn default_fields<'a>(viewer: Viewer<'a>, resource: &'a Resource, tool: &'a Tool) -> (Vec<Field>, bool) {
    let mut fields: Vec<Field> = viewer.among(resource, &tool.fields).collect();
    let is_cut = tool.infers_fields && fields.len() > MOST_DEFAULT_COLUMNS;
    if is_cut {
        fields.truncate(MOST_DEFAULT_COLUMNS.max(resource.key.len()));
    }
    (fields, is_cut)
}

impl<'a> Selection<'a> {
    /// `columns` beats the view's fields, which beat the tool's.
    pub(super) fn read(
        viewer: Viewer<'a>,
        resource: &'a Resource,
        tool: &'a Tool,
        view: Option<Vec<Field>>,
        given: &Given<'_>,
        window: TextWindow,
    ) -> Result<Self, Error> {
        let names = given.names(Parameter::Columns)?;
        let is_default = names.is_empty() && view.is_none();
        let fields = if is_default {
            default_fields(viewer, resource, tool).0
        } else {
            let added = tool.added_columns(resource);
            let pick = |name: &String| match viewer.field(resource, name) {
                None if added.contains(&name.as_str()) || (name == "id" && !resource.key.is_empty()) => None,
                None if name.contains('.') => Some(Err(Error::invalid("`columns` takes no paths.")
                    .hint("An association comes as its id and label. For its other columns, list that resource."))),
                found => Some(found.ok_or_else(|| {
                    Error::unknown("name in `columns`", name, viewer.field_names(resource).chain(added.iter().copied()))
                })),
            };
            let picked = if names.is_empty() {
                view.unwrap_or_default()
            } else {
                names.iter().filter_map(pick).collect::<Result<_, _>>()?
            };
            let mut fields: Vec<Field> = resource.key.iter().map(|&at| Field::Column(at)).collect();
            fields.extend(
                picked.into_iter().filter(|field| !matches!(field, Field::Column(at) if resource.key.contains(at))),
            );
            fields.retain(|&field| viewer.sees(resource, field));
            fields
        };
        let applies = |presenter: &&Presenting| match &presenter.presents {
            Presents::Records(_) => true,
            Presents::Column(name, _) => {
                resource.field_named(name).map_or(is_default || names.contains(name), |field| fields.contains(&field))
            }
        };
        let presenters: Vec<&Presenting> = tool.presenters.iter().filter(applies).collect();
        let needs = presenters.iter().flat_map(|presenter| viewer.among(resource, &presenter.needs));
        Ok(Self {
            members: Members { fields, needs: Vec::from_iter(IndexSet::<_>::from_iter(needs)), window },
            presenters,
        })
    }
}

impl Tool {
    /// The columns that only its presenters have.
    pub fn added_columns(&self, resource: &Resource) -> Vec<&str> {
        let named = self
            .presenters
            .iter()
            .filter_map(|it| if let Presents::Column(name, _) = &it.presents { Some(name.as_str()) } else { None });
        named.filter(|name| resource.field_named(name).is_none()).collect()
    }
}
