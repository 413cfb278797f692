//! The `putlog` binary, run as its users run it.

mod commands;
mod console;
mod demo;
mod logs;
mod manual;
#[cfg(unix)]
mod operations;
mod setup;
mod start;
mod support;
