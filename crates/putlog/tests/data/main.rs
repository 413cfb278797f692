//! Data tools: call in, JSON out, on every engine.
#![cfg(all(feature = "sqlite", feature = "postgres", feature = "mysql"))]

mod lists;
#[path = "../support/mod.rs"]
mod support;
