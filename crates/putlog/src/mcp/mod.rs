//! The registry's tools over MCP.

/// The `[http]` settings.
#[derive(Clone, Debug, Default, serde::Deserialize)]
pub struct Http {}
