//! From a plan to one statement and its bound values. Engines differ only in their [`Dialect`].

mod aggregate;
mod condition;
mod dialect;
mod label;
mod layout;
mod list;
#[cfg(feature = "mysql")]
pub(crate) mod mysql;
mod order;
mod page;
#[cfg(feature = "postgres")]
pub(crate) mod postgres;
mod projection;
mod reading;
mod record;
mod related;
mod relation;
mod single;
#[cfg(feature = "sqlite")]
pub(crate) mod sqlite;
mod writer;

pub(crate) use aggregate::aggregate;
pub(crate) use dialect::{Dialect, Gather, Planner};
pub(crate) use label::LABEL_CHARS;
pub(crate) use layout::{Layout, ListLayout, Member, Part, References, Scalar};
pub(crate) use list::{list, position};
pub(crate) use reading::{Reading, Readings};
pub(crate) use single::{check, labels, saved_views, show};
pub(crate) use writer::{Bindings, Statement, Writer};
