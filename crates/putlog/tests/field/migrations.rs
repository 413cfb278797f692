//! A schema that changes under a running server.

use std::time::Duration;

use putlog::{
    Call, Caller,
    data::{RowRule, Rows},
};
use serde_json::json;

use crate::{
    eventually, postgres,
    support::{Databases, Engine, block_on, config},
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

/// Serves `toml`, migrates, and checks that `tool` then waits for the operator.
#[track_caller]
fn check_waits(engines: &[Engine], tables: &str, toml: &str, migration: &str, tool: &str) {
    let database = Databases::on(engines, tables);
    let tools = database.serve(toml);
    database.run(migration);
    for (_, tools) in tools.each() {
        tools.check_error(tool, json!({}), "unavailable", "schema has changed");
    }
}

#[test]
fn a_column_that_becomes_the_key_is_not_shown() {
    check_waits(
        &Engine::ALL[1..],
        "CREATE TABLE people (id INTEGER PRIMARY KEY, name VARCHAR(9), ssn VARCHAR(11) NOT NULL UNIQUE)",
        "resources.people.expose = ['name']",
        "ALTER TABLE people DROP COLUMN id",
        "list_people",
    );
}

#[test]
fn a_column_that_loses_its_foreign_key_keeps_that_keys_rules() {
    let cases = [
        ("ssn", "columns.ssn.roles = ['admin']"),
        ("ssn", "columns.ssn.visible_when = 'id = 0'"),
        ("ssn", "hide = ['ssn']"),
        ("api_key", ""),
    ];
    for (key, rule) in cases {
        for rename in ["", "; ALTER TABLE slips RENAME COLUMN who TO whom"] {
            check_waits(
                &[Engine::Postgres, Engine::MySql],
                &format!(
                    "CREATE TABLE users (id INTEGER PRIMARY KEY, {key} VARCHAR(11) UNIQUE);
                     CREATE TABLE slips (id INTEGER PRIMARY KEY, who VARCHAR(11), old INTEGER,
                        CONSTRAINT whose FOREIGN KEY (who) REFERENCES users ({key}))"
                ),
                &format!("defaults.expose = 'all'\n[resources.slips]\n[resources.users]\n{rule}"),
                &format!("ALTER TABLE slips DROP CONSTRAINT whose; ALTER TABLE slips DROP COLUMN old{rename}"),
                "list_slips",
            );
        }
    }
}

#[test]
fn an_association_that_a_rule_names_is_not_followed_elsewhere() {
    check_waits(
        &[Engine::Postgres],
        "CREATE TABLE teams (id int PRIMARY KEY); CREATE TABLE clubs (id int PRIMARY KEY);
         CREATE TABLE notes (id int PRIMARY KEY, old int, owner_id int CONSTRAINT whose REFERENCES teams)",
        "defaults.expose = 'all'
         resources = { teams.rows = 'id = 1', clubs.rows = 'all', notes.rows_via = 'owner' }",
        "ALTER TABLE notes DROP old, DROP CONSTRAINT whose, ADD FOREIGN KEY (owner_id) REFERENCES clubs",
        "list_notes",
    );
}

#[test]
fn rules_that_stay_as_they_were_hold_up_no_migration() {
    let database = Databases::new(&format!("{TABLES}; ALTER TABLE others ADD COLUMN old INTEGER"));
    let tools = database.serve(
        "resources.others = { expose = 'all', columns.owner = { roles = ['admin'], visible_when = 'id = 1' } }
         resources.things = { expose = ['id'], views.named = { columns = ['name'], roles = ['admin'] } }",
    );
    database.run("ALTER TABLE others DROP COLUMN old");
    tools.check_rows("list_others", json!({}), json!([{"id": 1}]));
}

#[test]
fn a_secret_that_comes_back_under_a_new_name_waits_for_the_operator() {
    let database = Databases::new(&format!("{TABLES}; ALTER TABLE things ADD COLUMN password VARCHAR(9)"));
    let tools = database.serve_everything();
    database.run("DROP TABLE things");
    tools.check_error("list_things", json!({}), "unavailable", "schema has changed");
    database.run("CREATE TABLE things (id INTEGER PRIMARY KEY, phrase VARCHAR(9))");
    tools.check_error("list_things", json!({}), "unavailable", "schema has changed");
}

#[test]
fn a_columns_new_type_is_noticed_though_no_statement_fails() {
    let table = |kind: &str, value: &str| {
        format!("CREATE TABLE fees (id INTEGER PRIMARY KEY, due {kind}); INSERT INTO fees VALUES (1, '{value}')")
    };
    for (_, database) in Databases::new(&table("DATE", "2026-01-01")).each() {
        // A runtime of its own, whose clock can be put forward.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let putlog = config("").everything().database(database.iter().next().unwrap().url.as_str());
        let registry = runtime.block_on(putlog.build()).unwrap();
        database.run(&format!("DROP TABLE fees; {}", table("{timestamp}", "2026-01-01 15:30:00")));
        runtime.block_on(async {
            tokio::time::pause();
            tokio::time::advance(Duration::from_secs(30)).await;
            tokio::time::resume();
        });
        let on_that_day = json!([{"column": "due", "op": "equal", "value": "2026-01-01"}]);
        let call = Call::new("list_fees", Caller::anonymous()).argument("where", on_that_day);
        eventually("the row is found, with its time", || {
            let reply = runtime.block_on(registry.call(call.clone())).unwrap().value;
            reply["records"] == json!([{"id": 1, "due": "2026-01-01T15:30:00"}])
        });
    }
}

#[test]
fn a_call_is_unavailable_while_a_lock_keeps_the_schema_from_being_checked() {
    let Some(database) = postgres(TABLES) else { return };
    let tools = database.serve("defaults.expose = 'all'\nresources = { things = {}, others.scope = 'id > 0' }");
    database.run("ALTER TABLE things DROP COLUMN old");
    database.run("BEGIN; LOCK others");
    tools.check_error("list_things", json!({}), "unavailable", "can't be read just now");
    database.run("ROLLBACK");
    tools.check_ids("list_things", json!({}), &[1]);
}
