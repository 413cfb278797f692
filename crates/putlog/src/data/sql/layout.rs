//! Where a statement's rows hold what. Each `usize` is the place of a cell in a row.

use crate::data::{
    plan::TextWindow,
    resource::{Collection, Column, Polymorphic, Resource},
    value::{Kind, Period},
};

/// The members of a record or a group.
#[derive(Default)]
pub(crate) struct Layout<'a> {
    pub members: Vec<Member<'a>>,
    /// The members that only presenters get.
    pub needs: Vec<Member<'a>>,
}

/// The rows of a page. `R` has the [`Layout`] of each.
pub(crate) struct ListLayout<R> {
    pub record: R,
    pub total: Option<usize>,
    /// The sort values, which mark the row's place.
    pub position: Vec<usize>,
}

pub(crate) struct Member<'a> {
    pub name: &'a str,
    /// Where this condition is not true, the member is absent.
    pub visible: Option<usize>,
    pub part: Part<'a>,
}

pub(crate) enum Part<'a> {
    Value(Scalar<'a>),
    /// A value of its own kind, such as a count.
    Plain(usize, Kind),
    Period(usize, Period),
    Average {
        sum: usize,
        count: usize,
        scale: Option<u32>,
    },
    /// A belongs-to whose foreign key is the target's key. It is null unless all cells of `set` are not.
    BelongsTo {
        target: &'a Resource,
        set: Vec<usize>,
        ids: Vec<(&'a Column, usize)>,
        label: Option<usize>,
    },
    /// A has-one, or a belongs-to whose id must come from its target.
    Found {
        set: Option<usize>,
        found: Option<References<'a>>,
    },
    Polymorphic {
        link: &'a Polymorphic,
        stored_type: usize,
        id: Option<(&'a Column, usize)>,
        set: usize,
    },
    Many {
        collection: &'a Collection,
        first: Option<References<'a>>,
        count: Option<usize>,
    },
}

pub(crate) struct Scalar<'a> {
    pub column: &'a Column,
    pub value: usize,
    /// The whole length, which is null for a value that is short for sure.
    pub length: Option<usize>,
    pub window: TextWindow,
    /// Whether the value was read from its start, whatever the window.
    pub is_prefix: bool,
}

/// A cell that holds the `ids` and then the label of each of several records.
pub(crate) struct References<'a> {
    pub target: &'a Resource,
    pub ids: Vec<&'a Column>,
    pub cell: usize,
    /// So many of them can't fit into a result, and more were not read.
    pub overflow: u64,
}
