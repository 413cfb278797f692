//! From a caller's arguments to a plan, or to a refusal. Nothing here does I/O or writes SQL.

mod aggregate;
mod condition;
mod cursor;
mod filtering;
mod given;
mod list;
mod path;
mod search;
mod selection;
mod show;
mod wheres;

pub(crate) use aggregate::{AggregatePlan, Function, Group, Measure, aggregate};
pub(crate) use condition::{Condition, Pattern, Test};
pub(crate) use cursor::Position;
pub(crate) use given::Given;
pub(crate) use list::{ListPlan, default_order, list, needs_saved_views};
pub(crate) use path::Path;
pub(crate) use selection::{LIST_TEXT_CHARS, Members, Selection, TextWindow, default_fields};
pub(crate) use show::{ShowPlan, show};
pub(crate) use wheres::{OPS, ops_of};

/// The most records or groups in a page.
pub(crate) const MOST_PER_PAGE: u64 = 100;
