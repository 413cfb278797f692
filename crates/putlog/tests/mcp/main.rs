//! The MCP surface and its gate, over real sockets and pipes, with tools that need no database.
#![cfg(feature = "mcp")]

mod cancellation;
mod gate;
#[cfg(feature = "oauth")]
mod oauth;
mod protocol;
mod stdio;
mod support;
