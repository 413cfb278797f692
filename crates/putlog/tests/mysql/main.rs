//! What is particular to MySQL and MariaDB, on both.
#![cfg(all(feature = "sqlite", feature = "postgres", feature = "mysql"))]

mod catalog;
mod collations;
mod connections;
mod server;
mod sessions;
#[path = "../support/mod.rs"]
mod support;
mod values;
