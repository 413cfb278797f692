use super::{Column, Field, Hop, Link, Model, Parameter, Resource, Shape, Tool, View};
use crate::tool::Caller;

/// The model as one caller may know it. Plans, schemas and hints take their names from here alone.
#[derive(Clone, Copy)]
pub(crate) struct Viewer<'a> {
    pub model: &'a Model,
    pub caller: &'a Caller,
}

impl<'a> Viewer<'a> {
    pub fn enters(self, resource: &Resource) -> bool {
        resource.access.admits(self.caller)
    }

    /// The tool, if there is one and the caller may use it.
    pub fn tool(self, resource: &Resource, tool: &'a Option<Tool>) -> Option<&'a Tool> {
        tool.as_ref().filter(|tool| self.enters(resource) && tool.access.admits(self.caller))
    }

    pub fn list_tool(self, resource: &'a Resource) -> Option<&'a Tool> {
        self.tool(resource, &resource.listing.tool)
    }

    pub fn show_tool(self, resource: &'a Resource) -> Option<&'a Tool> {
        let mut identifiers = resource.key.iter().chain(&resource.showing.lookups);
        self.tool(resource, &resource.showing.tool).filter(|_| identifiers.any(|&at| self.reads(&resource.columns[at])))
    }

    /// An aggregate can tell what a list can, so it is closed to whoever the list is closed to.
    pub fn aggregates(self, resource: &'a Resource) -> bool {
        let list_admits = resource.listing.tool.as_ref().is_none_or(|list| list.access.admits(self.caller));
        resource.can_aggregate && self.enters(resource) && list_admits
    }

    pub fn has_tool(self, resource: &'a Resource) -> bool {
        self.list_tool(resource).is_some() || self.show_tool(resource).is_some() || self.aggregates(resource)
    }

    pub fn reads(self, column: &Column) -> bool {
        column.access.admits(self.caller) && column.key_access.admits(self.caller)
    }

    /// Whether the association exists for the caller.
    pub fn knows(self, resource: &Resource, link: &Link) -> bool {
        match link.shape {
            Shape::BelongsTo(_) | Shape::Polymorphic(_) => {
                link.own_columns().iter().all(|&at| resource.columns[at].access.admits(self.caller))
            }
            Shape::HasOne(_) | Shape::Many(_) => self.follows(resource, link),
        }
    }

    /// Whether the caller can reach the association's target through it.
    pub fn follows(self, resource: &Resource, link: &Link) -> bool {
        let mut near = resource;
        let mut is_open = |hop: &Hop| {
            let far = self.model.target(hop);
            let (holder, foreign_key) = if hop.is_belongs_to { (near, &hop.near) } else { (far, &hop.far) };
            near = far;
            let mut columns =
                foreign_key.iter().chain(hop.far_type.iter().map(|(at, _)| at)).map(|&at| &holder.columns[at]);
            self.enters(far) && columns.all(|column| !column.is_hidden && column.access.admits(self.caller))
        };
        link.access.admits(self.caller) && !link.hops().is_empty() && link.hops().iter().all(&mut is_open)
    }

    pub fn sees(self, resource: &Resource, field: Field) -> bool {
        match field {
            Field::Column(at) => self.reads(&resource.columns[at]),
            Field::Link(at) => self.knows(resource, &resource.links[at]),
        }
    }

    /// Those of `fields` that exist for the caller.
    pub fn among(self, resource: &'a Resource, fields: &'a [Field]) -> impl Iterator<Item = Field> + 'a {
        fields.iter().copied().filter(move |&field| self.sees(resource, field))
    }

    /// Whether the caller can sort or search by a field, which for an association takes its label.
    pub fn compares(self, resource: &Resource, field: Field) -> bool {
        match field {
            Field::Link(at) if !resource.links[at].hops().is_empty() => self.follows(resource, &resource.links[at]),
            _ => self.sees(resource, field),
        }
    }

    /// Those of `fields` that the caller can sort or search by.
    pub fn comparable(self, resource: &'a Resource, fields: &'a [Field]) -> impl Iterator<Item = Field> + 'a {
        fields.iter().copied().filter(move |&field| self.compares(resource, field))
    }

    /// The exposed field of this name, if it exists for the caller.
    pub fn field(self, resource: &Resource, name: &str) -> Option<Field> {
        resource.field_named(name).filter(|&field| resource.is_exposed(field) && self.sees(resource, field))
    }

    pub fn field_names(self, resource: &'a Resource) -> impl Iterator<Item = &'a str> + 'a {
        self.among(resource, &resource.fields).map(|field| resource.name_of(field))
    }

    /// Those of `columns` that the caller may read.
    pub fn readable(self, resource: &'a Resource, columns: &'a [usize]) -> impl Iterator<Item = &'a Column> + 'a {
        columns.iter().map(|&at| &resource.columns[at]).filter(move |column| self.reads(column))
    }

    /// Whether the caller sees the whole key of every row, so that it can break ties and stand in a cursor.
    pub fn sees_key(self, resource: &Resource) -> bool {
        let mut key = resource.key.iter().map(|&at| &resource.columns[at]);
        !resource.key.is_empty() && key.all(|column| self.reads(column) && column.visible_when.is_empty())
    }

    pub fn views(self, resource: &'a Resource) -> impl Iterator<Item = &'a View> + 'a {
        resource.views.iter().filter(move |view| view.access.admits(self.caller))
    }

    /// Whether an argument is in the caller's schema.
    pub fn takes(self, resource: &'a Resource, parameter: Parameter) -> bool {
        match parameter {
            Parameter::Column(at, _) | Parameter::Key(at) | Parameter::Lookup(at) => self.reads(&resource.columns[at]),
            Parameter::Named(at) => {
                let filter = &resource.filters[at];
                let mut options = filter.options.iter();
                let has_choice = filter.condition.is_some() || options.any(|option| option.access.admits(self.caller));
                filter.is_offered && filter.access.admits(self.caller) && has_choice
            }
            Parameter::Search => self.comparable(resource, &resource.listing.search).next().is_some(),
            Parameter::Sort => self.comparable(resource, &resource.listing.sortable).next().is_some(),
            Parameter::ListView => resource.saved_views.is_some() || self.views(resource).next().is_some(),
            _ => true,
        }
    }
}
