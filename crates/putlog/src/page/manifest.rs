//! The JSON that tells the runtime of a page's tools. `docs/page-tools.md` describes the format.

use serde::Serialize;
use serde_json::{Value, json};

use super::site::RELAY_PATH;
use crate::{
    action::{Place, Route},
    tool::{Definition, Limits, Object, schema::Kind},
};

const RELAY_EXTRA_MS: u32 = 120_000;
/// Room for the envelope around a result.
const RELAY_EXTRA_BYTES: u32 = 10_000;

#[derive(Clone, Serialize)]
pub(super) struct Csrf {
    pub meta: String,
    pub header: String,
}

pub(super) fn action_entry(route: &Route, prefix: &str) -> Value {
    let mut entry = entry(route.signature.definition(&route.parameters));
    entry["request"] = json!({
        "method": route.method.as_str(),
        "path": format!("{prefix}{}", route.path.as_str()),
        "query": Vec::from_iter(route.names_in(Place::Query)),
        "body": route.body,
    });
    entry["timeoutMs"] = route.timeout_ms.into();
    entry["resultBytes"] = route.result_bytes.into();
    // The schema has string enums only, and the runtime checks the others too.
    let enums = route.parameters.iter().filter_map(|(name, schema)| {
        let value = if let Kind::Array(items) = &schema.kind { items } else { schema };
        (!matches!(value.kind, Kind::String) && !value.choices.is_empty()).then(|| (name.clone(), json!(value.choices)))
    });
    entry["enums"] = Object::from_iter(enums).into();
    entry
}

pub(super) fn relayed_entry(definition: Definition, limits: &Limits, prefix: &str) -> Value {
    let path = format!("{prefix}{RELAY_PATH}{}", definition.name);
    let mut entry = entry(definition);
    entry["request"] = json!({ "method": "POST", "path": path, "relay": true });
    // The server times the tool, and answers. This only ends the wait for a server that has gone silent.
    entry["timeoutMs"] = limits.timeout_ms.saturating_add(RELAY_EXTRA_MS).into();
    entry["resultBytes"] = limits.result_bytes.saturating_add(RELAY_EXTRA_BYTES).into();
    entry
}

fn entry(definition: Definition) -> Value {
    let Definition { name, title, description, input_schema, annotations, .. } = definition;
    json!({
        "name": name,
        "title": title,
        "description": description,
        "inputSchema": input_schema,
        "annotations": annotations,
    })
}

/// An inert element. Without a literal `<`, no text can close it or open a comment.
pub(super) fn element(entries: Vec<Value>, csrf: Option<&Csrf>) -> String {
    let manifest = json!({ "version": 1, "csrf": csrf.map_or(json!(false), |csrf| json!(csrf)), "tools": entries });
    let text = manifest.to_string().replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026");
    format!(r#"<script type="application/json" data-putlog>{text}</script>"#)
}
