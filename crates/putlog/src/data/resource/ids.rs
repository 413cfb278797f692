//! The places of things in the model, each with a type of its own.

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) struct $name(usize);

        impl From<usize> for $name {
            fn from(place: usize) -> Self {
                Self(place)
            }
        }

        impl From<$name> for usize {
            fn from(id: $name) -> Self {
                id.0
            }
        }
    )*};
}

ids! {
    ResourceId,
    /// Stored columns come first, in their table's order, so one's id is also its place in the catalog.
    ColumnId,
    LinkId,
    FilterId,
}

impl ColumnId {
    pub fn all(places: &[usize]) -> Vec<Self> {
        places.iter().copied().map(Self).collect()
    }

    pub fn places(ids: &[Self]) -> Vec<usize> {
        ids.iter().map(|id| id.0).collect()
    }
}
