use serde::Serialize;

use super::Object;

/// A tool as one caller sees it. It serializes as MCP's `tools/list` spells it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Definition {
    /// The name to call.
    pub name: String,
    /// A short name for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// What the tool does, for a model.
    pub description: String,
    /// The JSON Schema of the arguments.
    pub input_schema: Object,
    /// The JSON Schema of a successful result.
    pub output_schema: Object,
    /// Hints about the tool's effects.
    pub annotations: Annotations,
}

/// Hints for clients. They enforce nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Annotations {
    /// The tool changes nothing.
    pub read_only_hint: bool,
    /// The result may hold text that other people wrote.
    pub untrusted_content_hint: bool,
    /// The effect is significant or hard to undo.
    pub consequential_hint: bool,
}
