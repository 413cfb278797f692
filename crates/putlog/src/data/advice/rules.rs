//! Settings that hold, but are unlikely to mean what they say.

use serde_json::json;

use super::Warning;
use crate::{data::Settings, tool::suggest};

/// Attributes that no rule can read, such as `role` for `roles`.
pub(in crate::data) fn of_settings(settings: &Settings<'_>) -> Vec<Warning> {
    let known = || settings.caller.keys().map(String::as_str).chain(["id", "roles"]);
    let mut warnings = Vec::new();
    for (number, caller) in (1..).zip(&settings.token_holders) {
        let members = json!(caller);
        let names = members.as_object().into_iter().flat_map(|members| members.keys());
        warnings.extend(names.filter(|name| known().all(|known| known != *name)).map(|name| {
            let message = format!("the caller of token {number} has `{name}`, which [caller] does not declare");
            Warning::new(message, suggest(name, known()))
        }));
    }
    warnings
}
