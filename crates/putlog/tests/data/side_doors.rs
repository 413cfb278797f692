//! Ways around a column's rules: cursors, foreign keys that repeat it, and filters that name it.

use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::json;

use crate::support::{Databases, column, config};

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

#[test]
fn what_only_some_roles_are_shown_is_theirs_alone() {
    let databases = Databases::new(STAFF);
    let tools = databases.serve(
        "[resources.profiles]\ntools = []\n[resources.users]\nexpose = ['name']\n\
         views.pay = { columns = ['name', 'salary', 'profile'], roles = ['hr'] }\n\
         show = { columns = ['salary', 'phone'], roles = ['admin'] }",
    );
    let first =
        |caller, expected| tools.caller(caller).check_rows("list_users", json!({"limit": 1}), json!([expected]));
    first(json!({}), json!({"id": 4711, "name": "Ada"}));
    first(json!({"roles": "admin"}), json!({"id": 4711, "name": "Ada", "salary": 91000, "phone": "1"}));
    let profile = json!({"id": 4711, "label": "Profile 4711"});
    first(json!({"roles": "hr"}), json!({"id": 4711, "name": "Ada", "salary": 91000, "profile": profile}));
    tools.check_error("list_users", json!({"sort": "salary"}), "invalid_argument", "sort");

    let (_databases, tools) = serve("views.raw = { columns = ['notes'], roles = ['admin'] }");
    assert_eq!(column(&tools.call("list_users", json!({})), "notes")[0], r#"{"api_key": "[hidden]", "n": 1}"#);
}

#[test]
fn a_through_takes_on_the_rules_of_its_steps() {
    let through = "columns.pictures = { through = 'profile.photos', associated_limit = 0 }\ncolumns.profile.";
    let counts = json!({"columns": ["pictures"], "limit": 2});
    let (_databases, tools) = serve(&format!("{through}roles = ['hr']"));
    tools.check_error("list_users", counts.clone(), "invalid_argument", "pictures");
    let all = json!([{"id": 4711, "pictures": 1}, {"id": 4712, "pictures": 0}]);
    tools.caller(json!({"roles": "hr"})).check_rows("list_users", counts.clone(), all);

    let (databases, tools) = serve(&format!("{through}visible_when = 'id = {{caller.id}}'"));
    let own = json!([{"id": 4711}, {"id": 4712, "pictures": 0}]);
    tools.caller(json!({"id": 4712})).check_rows("list_users", counts, own);

    let later = "defaults.expose = 'all'\n[resources.photos]\n[resources.profiles]\ncolumns.photos.visible_when = '1 = 0'\n\
                 [resources.users]\ncolumns.pictures.through = 'profile.photos'";
    let refusal = databases.try_build(config(later)).err().unwrap().to_string();
    assert!(refusal.contains("the `visible_when` of `photos`"), "{refusal}");
}
