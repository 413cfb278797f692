//! Settings that hold, but are unlikely to mean what they say.

use serde_json::json;

use super::Warning;
use crate::{
    data::{Settings, driver::admin::some_of, resource::Model},
    tool::suggest,
};

pub(in crate::data) fn of_settings(settings: &Settings<'_>, model: &Model) -> Vec<Warning> {
    unprotected(settings, model).into_iter().chain(undeclared(settings)).collect()
}

/// With row-level security as with `rows`, a forgotten table is the usual leak.
fn unprotected(settings: &Settings<'_>, model: &Model) -> Option<Warning> {
    // The model starts with the configured resources, in their order.
    let states_rule = |at| settings.resources.get_index(at).is_some_and(|(_, resource)| resource.rows.is_some());
    let open = model.listed().filter(|it| !it.has_row_security && it.rows_via.is_none() && !states_rule(it.index));
    let names: Vec<String> = open.map(|resource| format!("`{}`", resource.name)).collect();
    (!settings.row_security.is_empty() && !names.is_empty()).then(|| {
        Warning::new(
            format!("[row_security] is set, but there is no row-level security on {}", some_of(&names)),
            "Run ALTER TABLE … ENABLE ROW LEVEL SECURITY and add policies, or give each `rows`. If every caller may \
             see every row, or a view has `security_invoker`, say `rows = \"all\"`.",
        )
    })
}

/// Attributes that no rule can read, such as `role` for `roles`.
fn undeclared(settings: &Settings<'_>) -> Vec<Warning> {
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
