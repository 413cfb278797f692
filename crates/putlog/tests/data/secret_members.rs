//! JSON that is kept in a text column: its hidden members can't be read by way of a search, a label or a cursor.

use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::{Value, json};

use crate::support::{Databases, Tools, column};

fn serve(names: &[Value]) -> Tools {
    let rows = names.iter().zip(1..).map(|(name, id)| format!("({id}, '{}')", name.as_str().unwrap()));
    let databases = Databases::new(&format!(
        "CREATE TABLE hooks (id INTEGER PRIMARY KEY, name TEXT);
        CREATE TABLE runs (id INTEGER PRIMARY KEY, hook_id INTEGER, FOREIGN KEY (hook_id) REFERENCES hooks (id));
        INSERT INTO hooks VALUES {};
        INSERT INTO runs VALUES (1, 1)",
        rows.collect::<Vec<_>>().join(", ")
    ));
    databases.serve_everything()
}

fn name(op: &str, value: &str) -> Value {
    json!({"where": [{"column": "name", "op": op, "value": value}], "limit": 100})
}

#[test]
fn a_match_lies_outside_the_hidden_members() {
    let tools = serve(&[
        json!(r#"{"api_key": "zq\"zé", "city": "Köln", "pin": 7719, "size": 42}"#),
        json!("\n [{\"city\": \"Köln\", \"secrets\":\n{\"a\": [\"zq\"]}}]"),
        json!(r#"Not JSON: {"password": "zq"}"#),
        json!(r#"{"author": "zq", "shipping": "zq", "zip_code": 7719}"#),
    ]);
    for (word, ids) in
        [("zq", &[3, 4][..]), ("zé", &[]), ("7719", &[4]), ("köln", &[1, 2]), ("42", &[1]), ("api_", &[1])]
    {
        tools.check_ids("list_hooks", json!({"search": word}), ids);
        tools.check_ids("list_hooks", name("contains", word), ids);
    }
    tools.check_ids("list_hooks", name("starts_with", r#"{"api_key": "z"#), &[]);
    for op in ["equal", "not_equal", "at_least", "less_than"] {
        tools.check_error("list_hooks", name(op, r#"{"api_key": "z"#), "invalid_argument", "hidden");
    }
    tools.check_ids("list_hooks", name("equal", r#"Not JSON: {"password": "zq"}"#), &[3]);
}

#[test]
fn no_name_that_is_hidden_can_be_searched_under() {
    let names = "password_digest pass_crypt api_key APIKey apiKeys auth_psk resetPasswordToken user_pass otp_secret pwHash \
                 accesstoken hmac_key remember_digest two_factor_recovery_codes SecurityStamp password2 pin2 basic_auth \
                 snmp_community code_verifier mot_de_passe Contraseña connectionString database_url X-Auth-Header 2fa-code";
    let values: Vec<Value> = names.split_whitespace().map(|name| json!({ name: "zq" }).to_string().into()).collect();
    let tools = serve(&values);
    let shown = column(&tools.call("list_hooks", json!({"limit": 100})), "name");
    assert_eq!(shown.iter().filter(|name| name.to_string().contains("[hidden]")).count(), values.len());
    tools.check_ids("list_hooks", json!({"search": "zq"}), &[]);
}

#[test]
fn labels_and_cursors_hold_no_hidden_member() {
    let tools = serve(&[json!(r#"{"token": "zq1"}"#), json!(r#"{"token": "zq2"}"#)]);
    tools.check_rows(
        "show_run",
        json!({"id": 1}),
        json!({"id": 1, "hook": {"id": 1, "label": r#"{"token": "[hidden]"}"#}}),
    );
    let by_label = |word| json!({"where": [{"column": "hook.name", "op": "contains", "value": word}]});
    tools.check_ids("list_runs", by_label("zq"), &[]);
    tools.check_ids("list_runs", by_label("token"), &[1]);

    let cursor = tools.call("list_hooks", json!({"sort": "name", "limit": 1}))["next_cursor"].take();
    assert!(!String::from_utf8_lossy(&URL_SAFE_NO_PAD.decode(cursor.as_str().unwrap()).unwrap()).contains("zq1"));
    tools.check_ids("list_hooks", json!({"sort": "name", "cursor": cursor}), &[2]);
}
