//! Custom tools, actions and the server's side of page tools. `tests/browser` covers the browser's side.
#![cfg(feature = "page")]

mod custom;
mod declarations;
mod dispatch;
#[cfg(feature = "redis")]
mod failover;
mod footprint;
mod guard;
mod helper;
mod metadata;
mod relay;
mod replay;
mod support;
