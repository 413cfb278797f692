use serde_json::json;

use crate::{
    server::{ask, await_answer, call, databases, reply},
    support::{Database, block_on, config},
};

const NOTES: &str = "CREATE TABLE notes (id INT PRIMARY KEY, body TEXT); INSERT INTO notes VALUES (1, 'a')";

/// Notes, and `slow_notes` that take ten minutes to read.
fn slow(timeout_ms: u32) -> String {
    format!(
        "[limits]\ntimeout_ms = {timeout_ms}\nconnections = 1\n[resources.notes]\nexpose = 'all'
         [resources.slow_notes]\ntable = 'notes'\nexpose = 'all'\nscope = 'SLEEP(600 + id) = 0'"
    )
}

/// A query for the number of statements that sleep.
fn sleepers(database: &Database) -> String {
    format!(
        "SELECT count(*) FROM information_schema.processlist WHERE db = '{}' AND state = 'User sleep'",
        database.name
    )
}

#[test]
fn a_statement_that_outlives_its_timeout_is_stopped() {
    let databases = databases(NOTES);
    databases.serve(&slow(2_000)).check_error("list_slow_notes", json!({}), "timeout", "");
    databases.iter().for_each(|database| await_answer(database, &sleepers(database), "0"));
}

#[test]
fn a_statement_that_outlives_its_caller_is_stopped_and_holds_up_no_call() {
    for (_, databases) in databases(NOTES).each() {
        let (tools, database) = (databases.serve(&slow(900_000)), databases.iter().next().unwrap());
        let registry = tools.registry().clone();
        let mut tasks = tokio::task::JoinSet::new();
        block_on(async { drop(tasks.spawn(async move { registry.call(call("list_slow_notes")).await })) });
        await_answer(database, &sleepers(database), "1");
        tasks.abort_all();
        tools.check_ids("list_notes", json!({}), &[1]);
        await_answer(database, &sleepers(database), "0");
    }
}

#[test]
fn a_session_has_its_own_timeout_zone_and_mode() {
    for (engine, databases) in databases(NOTES).each() {
        let is_mariadb = engine == crate::support::Engine::MariaDb;
        let timeout = if is_mariadb { "ROUND(@@max_statement_time * 1000)" } else { "@@max_execution_time" };
        let tools = databases.serve(&format!(
            "[limits]\ntimeout_ms = 90500\n[resources.notes]\nexpose = ['seen']
             columns.seen = {{ type = 'text', sql = \"CONCAT_WS(' ', {timeout}, @@time_zone, @@sql_mode)\" }}"
        ));
        tools.check_rows(
            "list_notes",
            json!({}),
            json!([{"id": 1, "seen": "90500 +00:00 NO_UNSIGNED_SUBTRACTION,ALLOW_INVALID_DATES"}]),
        );
    }
}

#[test]
fn a_locked_table_times_out_and_the_others_go_on() {
    let databases = databases(&format!("{NOTES}; CREATE TABLE tags (id INT PRIMARY KEY); INSERT INTO tags VALUES (2)"));
    let tools = databases.build(config("[limits]\ntimeout_ms = 900000\nconnections = 1").everything());
    databases.run("LOCK TABLES notes WRITE");
    let replies = [tools.replies("list_notes", &json!({})), tools.replies("list_tags", &json!({}))];
    databases.run("UNLOCK TABLES");
    assert!(replies[0].iter().all(|(_, reply)| reply["error"]["code"] == "timeout"), "{replies:?}");
    assert!(replies[1].iter().all(|(_, reply)| reply["total_count"] == 1), "{replies:?}");
    tools.check_ids("list_notes", json!({}), &[1]);
}

#[test]
fn a_computed_column_that_writes_fails_and_changes_nothing() {
    for storage in ["InnoDB", "MyISAM"] {
        let databases = databases(&format!(
            "{NOTES}; CREATE TABLE marks (n INT) ENGINE {storage};
             CREATE FUNCTION mark() RETURNS INT DETERMINISTIC BEGIN INSERT INTO marks VALUES (1); RETURN 1; END"
        ));
        for database in databases.iter() {
            let putlog =
                config("[resources.notes]\nexpose = 'all'\ncolumns.marked = { type = 'integer', sql = 'mark()' }");
            // The server may see the write as soon as it sees the statement.
            match block_on(putlog.database(database.url.as_str()).build()) {
                Ok(registry) => assert_eq!(reply(&registry, "list_notes")["error"]["code"], "internal"),
                Err(refusal) => assert!(refusal.to_string().contains("READ ONLY"), "{refusal}"),
            }
            assert_eq!(ask(database, "SELECT count(*) FROM marks"), "0");
        }
    }
}

#[test]
fn a_value_that_the_server_would_drop_fails_the_call() {
    let notes = "[resources.notes]\nexpose = 'all'\ncolumns.huge = { type = 'text', sql = 'REPEAT(body, 2000000000)' }";
    for (_, tools) in databases(NOTES).serve(notes).each() {
        assert_eq!(reply(tools.registry(), "list_notes")["error"]["code"], "internal");
    }
}

#[test]
fn rows_are_fresh_and_a_changed_table_gives_no_wrong_answer() {
    let databases = databases(NOTES);
    let tools = databases.serve_everything();
    tools.check_rows("list_notes", json!({}), json!([{"id": 1, "body": "a"}]));
    databases.run("ALTER TABLE notes ADD extra INT FIRST, MODIFY id BIGINT; UPDATE notes SET body = 'b'");
    tools.check_rows("list_notes", json!({}), json!([{"id": 1, "body": "b"}]));
    databases.run("ALTER TABLE notes DROP body");
    tools.check_rows("list_notes", json!({}), json!([{"id": 1, "extra": null}]));
}
