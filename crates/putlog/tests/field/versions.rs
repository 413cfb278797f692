//! What differs between PostgreSQL's versions. `bin/test` runs this on the oldest and the newest too.

use std::io::Write;

use serde_json::json;

use crate::{
    call, check_links, postgres, serve,
    servers::{Bouncer, ask, client},
    support::{Databases, config, take_log},
    url,
};

/// A database, when there is a server of this version or a later one.
fn since(version: u32, sql: &str) -> Option<Databases> {
    let database = postgres("")?;
    if ask(&client(url(&database)).unwrap(), "SHOW server_version_num").parse::<u32>().unwrap() < version * 10_000 {
        let test = std::thread::current().name().unwrap().to_owned();
        let notice = format!("SKIPPED: {test}, which needs PostgreSQL {version}.\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
        return None;
    }
    database.run(sql);
    Some(database)
}

#[test]
fn a_value_that_its_type_cannot_read_is_the_callers_mistake_and_is_not_logged() {
    let Some(database) =
        postgres("CREATE TABLE hosts (id int PRIMARY KEY, address inet, span int4range, words tsquery)")
    else {
        return;
    };
    let bouncer = Bouncer::start(&url(&database), "");
    for address in [url(&database), bouncer.url.clone()] {
        let registry = serve(config("").everything(), address);
        for column in ["address", "span", "words"] {
            take_log();
            let condition = json!({"column": column, "op": "equal", "value": "hunter two"});
            let reply = call(&registry, "list_hosts", json!({"where": [condition]}));
            assert_eq!(reply["error"]["code"], "invalid_argument", "{column}: {reply}");
            assert!(!json!(take_log()).to_string().contains("hunter"));
        }
    }
}

#[test]
fn tls_may_start_at_once() {
    let Some(database) = since(17, "CREATE TABLE things (id int PRIMARY KEY)") else { return };
    let registry = serve(config("").everything(), format!("{}?sslmode=require&sslnegotiation=direct", url(&database)));
    assert_eq!(call(&registry, "list_things", json!({}))["total_count"], 0);
}

#[test]
fn a_not_null_that_is_not_valid_is_not_trusted() {
    let Some(database) = since(
        18,
        "CREATE TABLE things (id int PRIMARY KEY, rank int);
         INSERT INTO things VALUES (1, 1), (2, NULL), (3, 2), (4, NULL), (5, NULL);
         ALTER TABLE things ADD CONSTRAINT ranked NOT NULL rank NOT VALID",
    ) else {
        return;
    };
    let (tools, mut arguments, mut ids) =
        (database.serve_everything(), json!({"sort": "rank", "limit": 1}), Vec::new());
    while ids.is_empty() || !arguments["cursor"].is_null() {
        let page = tools.call("list_things", arguments.clone());
        ids.push(page["records"][0]["id"].as_i64().unwrap());
        arguments["cursor"] = page["next_cursor"].clone();
    }
    ids.sort();
    assert_eq!(ids, [1, 2, 3, 4, 5]);
}

#[test]
fn a_temporal_foreign_key_is_no_link() {
    let Some(database) = since(
        18,
        "CREATE EXTENSION btree_gist;
         CREATE TABLE rooms (id int, valid daterange, PRIMARY KEY (id, valid WITHOUT OVERLAPS));
         CREATE TABLE guests (id int PRIMARY KEY);
         CREATE TABLE stays (id int PRIMARY KEY, guest_id int REFERENCES guests, room_id int, valid daterange,
           FOREIGN KEY (room_id, PERIOD valid) REFERENCES rooms (id, PERIOD valid));
         INSERT INTO rooms VALUES (7, '[2026-01-01,2027-01-01)');
         INSERT INTO stays VALUES (1, NULL, 7, '[2026-03-01,2026-03-05)')",
    ) else {
        return;
    };
    let tools = database.serve_everything();
    check_links(&tools, "stays", "guest>guests");
    tools.check_rows("show_stay", json!({"id": 1, "columns": ["room_id"]}), json!({"id": 1, "room_id": 7}));
}
