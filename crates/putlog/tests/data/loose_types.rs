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

#[test]
fn a_word_in_a_column_of_numbers_is_no_number() {
    let databases = Databases::on(
        &[Engine::Sqlite],
        "CREATE TABLE imports (id INTEGER PRIMARY KEY, units INTEGER, weight REAL);
         INSERT INTO imports VALUES (1, 10, 1.5), (2, '', 'n/a'), (3, 20, 2.5), (4, 'n/a', '')",
    );
    let tools = databases.serve_everything();
    tools.check_ids("list_imports", json!({"where": [{"column": "units", "op": "greater_than", "value": "15"}]}), &[3]);
    tools.check_rows(
        "aggregate_records",
        json!({"resource": "imports", "measures": ["avg:units", "avg:weight", "max:units", "distinct:units"]}),
        json!([{"avg:units": "15.0000", "avg:weight": 2, "max:units": 20, "distinct:units": 2}]),
    );
}

#[test]
fn long_text_goes_on_past_a_nul() {
    let databases = Databases::on(
        &[Engine::Sqlite],
        "CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT);
         INSERT INTO notes VALUES (1, 'é' || char(0) || printf('%.600c', 'x'))",
    );
    let tools = databases.serve_everything();
    let part = |text: String| json!({"id": 1, "body": {"first_text": text, "length": 602}});
    tools.check_rows("list_notes", json!({}), json!([part(format!("é\0{}", "x".repeat(498)))]));
    tools.check_rows("show_note", json!({"id": 1, "text_offset": 500}), part("x".repeat(102)));
}

#[test]
fn one_moment_in_two_spellings_is_a_tie_between_groups() {
    let databases = Databases::on(
        &[Engine::Sqlite],
        "CREATE TABLE visits (id INTEGER PRIMARY KEY, room TEXT, seen DATETIME);
         INSERT INTO visits VALUES (1, 'a', '2026-01-01T09:00:00Z'), (2, 'b', '2026-01-01 09:00:00')",
    );
    let arguments = json!({"resource": "visits", "group_by": ["room"], "measures": ["max:seen"], "sort": "max:seen"});
    databases.serve_everything().check_rows(
        "aggregate_records",
        arguments,
        json!([{"room": "a", "max:seen": "2026-01-01T09:00:00Z"}, {"room": "b", "max:seen": "2026-01-01T09:00:00"}]),
    );
}
