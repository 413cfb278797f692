//! What a call asks of the database, as a typed tree that names only what the caller may read.
//!
//! A column gets into an expression through a [`Scan`] and an association through a [`Traversal`], and both take their
//! handles from the [`Viewer`](super::resource::Viewer). Row rules and `visible_when` are not here: `sql` adds them to
//! every query alike.
//!
//! ```text
//! {"where": [{"column": "customer.city", "op": "equal", "value": "Porto"}], "columns": ["subject"]}
//!
//! Select { from: [t: tickets], outputs: [t.id, t.subject], order: [t.id], limit: 15, filter:
//!     Exists(Select { from: [c: customers], filter: key(c.id) = key(t.customer_id) AND c.city IN ["Porto"] }) }
//! ```

mod layout;
mod outputs;
mod scan;
mod secrets;
mod traversal;

pub(crate) use layout::{CellId, Layout, Member, PageLayout, Part, References, Scalar, TextWindow};
pub(crate) use outputs::Outputs;
pub(crate) use scan::{LABEL_CHARS, Leaf, Reads, Scan, sort_value};
pub(crate) use secrets::Unredacted;
pub(crate) use traversal::{Traversal, Traversals, join_condition};

use super::{
    resource::Resource,
    tree::{self, Ids},
};

pub(crate) type Expr<'a> = tree::Expr<Leaf<'a>, &'a Resource>;
pub(crate) type Select<'a> = tree::Select<Leaf<'a>, &'a Resource>;
pub(crate) type Source<'a> = tree::Source<Leaf<'a>, &'a Resource>;
pub(crate) type Sort<'a> = tree::Sort<Leaf<'a>, &'a Resource>;

pub(crate) struct Query<'a> {
    pub select: Select<'a>,
    /// Where its ids have got to.
    pub ids: Ids,
}

impl<'a> Query<'a> {
    /// The resources that it reads, each once.
    pub fn resources(&self) -> Vec<&'a Resource> {
        let mut found: Vec<&Resource> = Vec::new();
        self.select.each_select(&mut |select| found.extend(select.from.iter().filter_map(Source::table)));
        found.sort_by_key(|resource| resource.id);
        found.dedup();
        found
    }
}
