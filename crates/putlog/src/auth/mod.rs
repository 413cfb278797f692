//! Tokens and OAuth: from a request to its caller.

/// The `[auth]` settings.
#[derive(Clone, Debug, Default, serde::Deserialize)]
pub struct Auth {}
