//! SQLite stores whatever it is given, and reckons decimals as floats.

use serde_json::json;

use crate::support::{Databases, Engine, column};

#[test]
fn computed_decimals_are_exact() {
    let databases = Databases::on(
        &[Engine::Sqlite],
        "CREATE TABLE lines (id INTEGER PRIMARY KEY, price DECIMAL(6,2), units INTEGER);
         INSERT INTO lines VALUES (1, 19.90, 3), (2, 0.10, 3), (3, NULL, 1)",
    );
    let tools = databases
        .serve("[resources.lines]\nexpose = 'all'\ncolumns.total = { sql = 'price * units', type = 'decimal' }");
    assert_eq!(column(&tools.call("list_lines", json!({})), "total"), [json!("59.7"), json!("0.3"), json!(null)]);
    tools.check_ids("list_lines", json!({"where": [{"column": "total", "op": "equal", "value": "59.70"}]}), &[1]);
}

#[test]
fn empty_strings_and_spellings_of_booleans_are_read_for_what_they_mean() {
    let databases = Databases::on(
        &[Engine::Sqlite],
        "CREATE TABLE imports (id INTEGER PRIMARY KEY, amount DECIMAL, seen DATETIME, ok BOOLEAN);
         INSERT INTO imports VALUES (1, 5, '2026-01-01 00:00:00', 1), (2, '', '', 't'), (3, 7, NULL, 'false')",
    );
    let tools = databases.serve_everything();
    tools.check_ids("list_imports", json!({"where": [{"column": "amount", "op": "greater_than", "value": "6"}]}), &[3]);
    tools.check_ids("list_imports", json!({"seen_to": "2030-01-01"}), &[1]);
    tools.check_rows(
        "aggregate_records",
        json!({"resource": "imports", "group_by": ["ok"], "measures": ["count", "max:amount"]}),
        json!([{"ok": false, "count": 1, "max:amount": "7"}, {"ok": true, "count": 2, "max:amount": "5"}]),
    );
}

#[test]
fn binary_uuids_and_null_keys_can_be_walked_and_shown() {
    let databases = Databases::on(
        &[Engine::Sqlite],
        "CREATE TABLE things (id UUID PRIMARY KEY, n INTEGER);
         INSERT INTO things VALUES (x'000102030405060708090a0b0c0d0e0f', 1), (NULL, 2), (NULL, 3), (NULL, 4)",
    );
    let (tools, id) = (databases.serve_everything(), "0x000102030405060708090a0b0c0d0e0f");
    tools.check("show_thing", json!({"id": id}), json!({"record": {"id": id, "n": 1}}));
    let cursor = tools.call("list_things", json!({"limit": 2}))["next_cursor"].clone();
    assert_eq!(column(&tools.call("list_things", json!({"cursor": cursor})), "n").len(), 2);
}
