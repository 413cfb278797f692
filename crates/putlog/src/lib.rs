//! Typed, authorized tools for AI agents, from a database and from an axum application's routes.

#[cfg(feature = "page")]
pub mod action;
#[cfg(feature = "mcp")]
pub mod auth;
mod builder;
mod config;
pub mod custom;
#[cfg(feature = "data")]
pub mod data;
#[cfg(feature = "mcp")]
pub mod mcp;
#[cfg(feature = "page")]
pub mod page;
pub mod tool;

pub use builder::Putlog;
pub use config::{List, Secret};
pub use tool::{Access, Call, Caller, Code, Error, Limit, Limits, Mistake, Registry, SetupError, Surface};
