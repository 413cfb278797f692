//! A schema that changes under a running server.

use putlog::data::{RowRule, Rows};
use serde_json::json;

use crate::{
    eventually,
    support::{Databases, block_on, config},
};

const TABLES: &str = "CREATE TABLE things (id INTEGER PRIMARY KEY, old VARCHAR(9), name VARCHAR(9));
    CREATE TABLE others (id INTEGER PRIMARY KEY, owner INTEGER);
    INSERT INTO things VALUES (1, 'x', 'a'); INSERT INTO others VALUES (1, 7)";

#[test]
fn the_call_after_a_column_is_dropped_or_renamed_works() {
    let database = Databases::new(TABLES);
    let (tools, before) = (database.serve_everything(), json!([{ "id": 1, "old": "x", "name": "a" }]));
    tools.check_rows("list_things", json!({}), before.clone());
    database.run("ALTER TABLE things ADD COLUMN fresh INTEGER; CREATE TABLE news (id INTEGER PRIMARY KEY)");
    tools.check_rows("list_things", json!({}), before);
    database.run("ALTER TABLE things DROP COLUMN old");
    tools.check_rows("list_things", json!({}), json!([{ "id": 1, "name": "a", "fresh": null }]));
    database.run("ALTER TABLE things RENAME COLUMN name TO title");
    tools.check_rows("show_thing", json!({"id": 1}), json!({ "id": 1, "title": "a", "fresh": null }));
    let definition = tools.definition("list_things").to_string();
    assert!(definition.contains("\"title\"") && !definition.contains("\"old\""), "{definition}");
    tools.check_error("aggregate_records", json!({"resource": "news"}), "invalid_argument", "news");
}

#[test]
fn a_table_that_is_dropped_is_served_again_when_it_is_back() {
    let database = Databases::new(TABLES);
    let tools = database.serve_everything();
    let count = json!({"resource": "others"});
    for is_asked_by_name in [true, false] {
        database.run("DROP TABLE others");
        tools.check_error("list_others", json!({}), "unavailable", "schema has changed");
        tools.check_ids("list_things", json!({}), &[1]);
        database.run("CREATE TABLE others (id INTEGER PRIMARY KEY); INSERT INTO others VALUES (2)");
        if is_asked_by_name {
            tools.check_ids("list_others", json!({}), &[2]);
        }
        eventually("the table is found", || {
            tools.replies("aggregate_records", &count).iter().all(|(_, reply)| reply["groups"] == json!([{"count": 1}]))
        });
    }
}

#[test]
fn what_the_settings_need_and_cannot_have_fails_closed() {
    let toml = "resources.things = { expose = 'all', hide = ['old'], rows = 'all' }
        resources.others = { expose = ['id'], rows = 'owner = 7' }";
    for (_, database) in Databases::new(TABLES).each() {
        let putlog = config(toml).database(database.iter().next().unwrap().url.as_str());
        let data = block_on(putlog.connect()).unwrap();
        let tools = database.serve(toml);
        tools.registry().replace(&putlog.build_on(&data).unwrap());

        // Under its new name, the hidden column would be served.
        database.run("ALTER TABLE things RENAME COLUMN old TO older; ALTER TABLE things DROP COLUMN name");
        tools.check_error("list_things", json!({}), "unavailable", "schema has changed");
        tools.check_ids("list_others", json!({}), &[1]);
        assert!(!block_on(data.answers()));
        database.run("ALTER TABLE things RENAME COLUMN older TO old");
        tools.check_rows("list_things", json!({}), json!([{"id": 1}]));
        eventually("all is well", || block_on(data.answers()));

        database.run("ALTER TABLE others RENAME COLUMN owner TO keeper");
        tools.check_error("list_others", json!({}), "unavailable", "schema has changed");
        tools.check_ids("list_things", json!({}), &[1]);
    }
}

#[test]
fn a_rule_that_could_take_its_lost_column_from_another_table_stops_every_tool() {
    let database = Databases::new(TABLES);
    let tools = database.serve(
        "resources.things = { expose = 'all', rows = 'all' }
         resources.others = { expose = ['id'], rows = 'EXISTS (SELECT 1 FROM (SELECT 7 AS n) own WHERE n = owner)' }",
    );
    database.run("ALTER TABLE others RENAME COLUMN owner TO keeper");
    for tool in ["list_others", "list_things"] {
        tools.check_error(tool, json!({}), "unavailable", "schema has changed");
    }
    database.run("ALTER TABLE others RENAME COLUMN keeper TO owner");
    tools.check_ids("list_others", json!({}), &[1]);
}

#[test]
fn a_secret_under_a_new_name_waits_for_the_operator() {
    let database = Databases::new(&format!("{TABLES}; ALTER TABLE things ADD COLUMN password VARCHAR(9)"));
    let tools = database.serve_everything();
    database.run("ALTER TABLE things RENAME COLUMN password TO phrase; ALTER TABLE things DROP COLUMN old");
    tools.check_error("list_things", json!({}), "unavailable", "schema has changed");
}

#[test]
fn a_rule_from_a_function_is_not_read_against_other_columns() {
    let database = Databases::new(&format!("{TABLES}; ALTER TABLE things ADD COLUMN owner INTEGER DEFAULT 8"));
    let rule = async |_| Ok(RowRule::new("EXISTS (SELECT 1 FROM others WHERE owner = 8)"));
    let tools =
        database.build(config("resources.things.expose = ['id']").amend("things", |it| it.rows(Rows::from_fn(rule))));
    tools.check_ids("list_things", json!({}), &[]);
    database.run("ALTER TABLE others RENAME COLUMN owner TO keeper");
    tools.check_error("list_things", json!({}), "unavailable", "schema has changed");
}
