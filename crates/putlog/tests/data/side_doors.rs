//! Ways around a column's rules: cursors, foreign keys that repeat it, and filters that name it.

use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::json;

use crate::support::{Databases, column};

const STAFF: &str = "
    CREATE TABLE users (id INTEGER PRIMARY KEY, name VARCHAR(20), salary INTEGER, phone VARCHAR(20), notes VARCHAR(99));
    CREATE TABLE profiles (user_id INTEGER PRIMARY KEY, FOREIGN KEY (user_id) REFERENCES users (id));
    CREATE TABLE photos (
        id INTEGER PRIMARY KEY, author INTEGER, profile_id INTEGER, FOREIGN KEY (profile_id) REFERENCES profiles (user_id));
    INSERT INTO users VALUES (4711, 'Ada', 91000, '1', '{\"api_key\": \"sk\", \"n\": 1}'), (4712, 'Bo', 52000, '2', 'plain'),
        (4713, 'Cy', 73000, NULL, NULL);
    INSERT INTO profiles VALUES (4711);
    INSERT INTO photos VALUES (1, 4711, 4711), (2, NULL, NULL);";

fn serve(users: &str) -> (Databases, crate::support::Tools) {
    let databases = Databases::new(STAFF);
    let tools = databases.serve(&format!(
        "defaults.expose = 'all'\ncaller.id = 'integer'\n[resources.profiles]\n[resources.photos]\n[resources.users]\n{users}"
    ));
    (databases, tools)
}

#[test]
fn a_cursor_holds_no_value_that_is_not_exposed() {
    let (databases, tools) = serve("hide = ['salary']\nlist.sort = ['-salary']");
    let cursor = tools.call("list_users", json!({"limit": 1}))["next_cursor"].clone();
    let inside = URL_SAFE_NO_PAD.decode(cursor.as_str().unwrap()).unwrap();
    assert!(!String::from_utf8_lossy(&inside).contains("91000"));

    databases.run("INSERT INTO users (id, salary) VALUES (1, 99000)");
    tools.check_ids("list_users", json!({"cursor": cursor}), &[4713, 4712]);
    databases.run("DELETE FROM photos; DELETE FROM profiles; DELETE FROM users WHERE id = 4711");
    tools.check_error("list_users", json!({"cursor": cursor}), "invalid_argument", "is gone");
}

#[test]
fn a_closed_key_is_closed_wherever_it_is_repeated() {
    let (_databases, tools) =
        serve("columns.id.roles = ['admin']\ncolumns.taken = { has_many = 'photos', foreign_key = 'author' }");
    tools.check_rows(
        "list_photos",
        json!({}),
        json!([{"id": 1, "profile": {"label": "Profile"}}, {"id": 2, "profile": null}]),
    );
    tools.check_error("list_photos", json!({"profile_id": 4711}), "invalid_argument", "profile_id");
    tools.check_ids("list_photos", json!({"where": [{"column": "profile", "op": "null"}]}), &[2]);
}

#[test]
fn a_collection_is_absent_where_its_owners_key_is() {
    let (_databases, tools) = serve(
        "columns.id.visible_when = 'id = {caller.id}'\n\
         columns.taken = { has_many = 'photos', foreign_key = 'author', associated_limit = 0 }",
    );
    let expected = json!([{"name": "Ada"}, {"id": 4712, "name": "Bo", "taken": 0}, {"name": "Cy"}]);
    tools.caller(json!({"id": 4712})).check_rows(
        "list_users",
        json!({"columns": ["name", "taken"], "sort": "name"}),
        expected,
    );
}

#[test]
fn a_named_filter_obeys_the_columns_that_it_names() {
    let (_databases, tools) = serve(
        "columns.salary.roles = ['hr']\ncolumns.phone.visible_when = 'id = {caller.id}'\nlist.filters = 'all'\n\
         filters.rich.where = 'salary > 60000'\nfilters.reachable.where = 'phone IS NOT NULL'",
    );
    let bo = tools.caller(json!({"id": 4712}));
    bo.check_error("list_users", json!({"rich": true}), "forbidden", "rich");
    bo.check_ids("list_users", json!({"reachable": true}), &[4712]);
    bo.check_ids("list_users", json!({"reachable": false}), &[4711, 4713]);
    tools.caller(json!({"id": 1, "roles": ["hr"]})).check_ids("list_users", json!({"rich": true}), &[4711, 4713]);
}

#[test]
fn json_in_a_text_column_hides_its_secrets() {
    let (_databases, tools) = serve("");
    let notes = column(&tools.call("list_users", json!({})), "notes");
    assert_eq!(notes, [json!(r#"{"api_key": "[hidden]", "n": 1}"#), json!("plain"), json!(null)]);
    let rest = json!({"first_text": r#""api_key": "[hidden]", "n": 1}"#, "length": 31});
    tools.check_rows(
        "show_user",
        json!({"id": 4711, "columns": ["notes"], "text_offset": 1}),
        json!({"id": 4711, "notes": rest}),
    );
}
