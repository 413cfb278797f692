//! Ways through a tree. None of them enters a table.

use super::{Expr, Node, Rows, Select, SourceId};

/// A leaf, which may read from a source.
pub(crate) trait Refers {
    fn source(&self) -> Option<SourceId>;
}

/// Writes a method twice, for `&self` and for `&mut self`.
macro_rules! parts {
    ($children:ident, $exprs:ident, $selects:ident, $iter:ident, $as_slice:ident, $from_ref:ident $(, $mut:tt)?) => {
        impl<L, T> Expr<L, T> {
            /// Its arguments, but not what is inside a subquery.
            pub fn $children(&$($mut)? self) -> impl Iterator<Item = &$($mut)? Self> {
                let (arguments, order, window) = match &$($mut)? self.node {
                    Node::Call(_, arguments) | Node::Subquery(_, arguments, _) => (arguments.$as_slice(), Default::default(), None),
                    Node::Aggregate(aggregate) => {
                        let super::Aggregate { arguments, order, window, .. } = &$($mut)? **aggregate;
                        (arguments.$as_slice(), order.$as_slice(), window.$iter().next())
                    }
                    Node::Leaf(_) | Node::Output(..) | Node::Value(_) | Node::Literal(_) => (Default::default(), Default::default(), None),
                };
                let of_window = window.into_iter().flat_map(|window| {
                    window.partition.$iter().chain(window.order.$iter().map(|sort| &$($mut)? sort.value))
                });
                arguments.$iter().chain(order.$iter().map(|sort| &$($mut)? sort.value)).chain(of_window)
            }
        }

        impl<L, T> Select<L, T> {
            /// Its own outputs, conditions and sort values.
            pub fn $exprs(&$($mut)? self) -> impl Iterator<Item = &$($mut)? Expr<L, T>> {
                let joins = self.from.$iter().map(|source| &$($mut)? source.on);
                let order = self.order.$iter().map(|sort| &$($mut)? sort.value);
                self.outputs.$iter().chain(joins).chain([&$($mut)? self.filter]).chain(order)
            }
        }

        impl<L, T> Rows<L, T> {
            /// The selects that give these rows.
            pub fn $selects(&$($mut)? self) -> &$($mut)? [Select<L, T>] {
                match self {
                    Self::Table(_) | Self::Named(_) => Default::default(),
                    Self::Select(select) => std::slice::$from_ref(select),
                    Self::Compound(_, selects) => selects,
                }
            }
        }
    };
}

parts!(children, exprs, selects, iter, as_slice, from_ref);
parts!(children_mut, exprs_mut, selects_mut, iter_mut, as_mut_slice, from_mut, mut);

impl<L, T> Expr<L, T> {
    /// Whether it or any part of it passes the test. The inside of a subquery is no such part.
    pub fn has(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().any(|child| child.has(test))
    }

    /// Calls `visit` on it and on each such part.
    pub fn each<'t>(&'t self, visit: &mut impl FnMut(&'t Self)) {
        visit(self);
        self.children().for_each(|child| child.each(visit));
    }

    pub fn has_subquery(&self) -> bool {
        self.has(&|expr| matches!(expr.node, Node::Subquery(..)))
    }

    /// Calls `visit` on its subqueries, but not on those inside them.
    pub fn each_subquery<'t>(&'t self, visit: &mut impl FnMut(&'t Select<L, T>)) {
        self.each(&mut |part| {
            if let Node::Subquery(.., select) = &part.node {
                visit(select);
            }
        });
    }

    pub fn each_subquery_mut(&mut self, visit: &mut impl FnMut(&mut Select<L, T>)) {
        if let Node::Subquery(.., select) = &mut self.node {
            visit(select);
        }
        self.children_mut().for_each(|child| child.each_subquery_mut(visit));
    }
}

impl<L, T> Select<L, T> {
    /// Calls `visit` on this select and on each one in it, at any depth.
    pub fn each_select<'t>(&'t self, visit: &mut dyn FnMut(&'t Self)) {
        visit(self);
        let sources = self.with.iter().chain(&self.from);
        sources.flat_map(|source| source.rows.selects()).for_each(|inner| inner.each_select(visit));
        self.exprs().for_each(|expr| expr.each_subquery(&mut |inner| inner.each_select(visit)));
    }

    /// The inner ones come first, so that `visit` never meets what it has added.
    pub fn each_select_mut(&mut self, visit: &mut dyn FnMut(&mut Self)) {
        let sources = self.with.iter_mut().chain(&mut self.from).flat_map(|source| source.rows.selects_mut());
        sources.for_each(|inner| inner.each_select_mut(visit));
        self.exprs_mut().for_each(|expr| expr.each_subquery_mut(&mut |inner| inner.each_select_mut(visit)));
        visit(self);
    }
}

impl<L: Refers, T> Expr<L, T> {
    /// The source that this is a column of.
    pub fn source(&self) -> Option<SourceId> {
        match &self.node {
            Node::Leaf(leaf) => leaf.source(),
            Node::Output(source, _) => Some(*source),
            _ => None,
        }
    }

    /// Whether it reads a column of a source that `is_wanted`, here or in a subquery. A subquery's own sources don't count.
    pub fn reads(&self, is_wanted: &dyn Fn(SourceId) -> bool) -> bool {
        self.source().is_some_and(is_wanted)
            || matches!(&self.node, Node::Subquery(.., select) if select.reads(is_wanted))
            || self.children().any(|child| child.reads(is_wanted))
    }

    /// Calls `change` on each column that [`Self::reads`] would find.
    pub fn each_column_mut(&mut self, is_wanted: &dyn Fn(SourceId) -> bool, change: &mut dyn FnMut(&mut Self)) {
        if self.source().is_some_and(is_wanted) {
            return change(self);
        }
        if let Node::Subquery(.., select) = &mut self.node {
            select.each_outer_column_mut(is_wanted, change);
        }
        self.children_mut().for_each(|child| child.each_column_mut(is_wanted, change));
    }
}

impl<L: Refers, T> Select<L, T> {
    /// Whether it reads a column of a source around it that `is_wanted`.
    pub fn reads(&self, is_wanted: &dyn Fn(SourceId) -> bool) -> bool {
        self.from.iter().flat_map(|source| source.rows.selects()).any(|inner| inner.reads(is_wanted))
            || self.exprs().any(|expr| expr.reads(&|id| is_wanted(id) && !self.defines(id)))
    }

    /// Whether it reads any source around it.
    pub fn is_correlated(&self) -> bool {
        self.reads(&|_| true)
    }

    fn each_outer_column_mut(&mut self, is_wanted: &dyn Fn(SourceId) -> bool, change: &mut dyn FnMut(&mut Expr<L, T>)) {
        let sources = self.from.iter_mut().flat_map(|source| source.rows.selects_mut());
        sources.for_each(|inner| inner.each_outer_column_mut(is_wanted, change));
        let own = self.ids();
        self.exprs_mut().for_each(|expr| expr.each_column_mut(&|id| is_wanted(id) && !own.contains(&id), change));
    }

    pub fn ids(&self) -> Vec<SourceId> {
        self.from.iter().map(|source| source.id).collect()
    }
}
