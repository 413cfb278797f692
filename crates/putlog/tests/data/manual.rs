//! The SQL in the manual, on PostgreSQL.

#[path = "../../../../tests/docs/src/manual.rs"]
mod pages;

use pages::examples;
use serde_json::json;

use crate::support::{Databases, Engine};

fn desk() -> Databases {
    Databases::on(
        &[Engine::Postgres],
        "CREATE TABLE tickets (id INTEGER PRIMARY KEY, account_id BIGINT, subject TEXT, status TEXT);
        CREATE TABLE comments (id INTEGER PRIMARY KEY);
        CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT);
        INSERT INTO tickets VALUES (1, 1, 'Pump', 'open'), (2, 2, 'Bell', 'open')",
    )
}

fn example(page: &str, language: &str, words: &str) -> String {
    examples(page, language).into_iter().find(|example| example.contains(words)).expect(words)
}

#[test]
fn the_policy_and_its_configuration_give_each_account_its_own_rows() {
    let (page, databases) = ("docs/authorization.md", desk());
    databases.run(&example(page, "sql", "CREATE POLICY"));
    let tools = databases.serve(&example(page, "toml", "[row_security]"));
    for account in [1, 2] {
        tools.caller(json!({"account_id": account})).check_ids("list_tickets", json!({}), &[account]);
    }
}

#[test]
fn the_login_that_can_only_read_can_be_made() {
    // A role belongs to the whole server, so it is rolled back.
    desk().run(&format!("BEGIN; {} ROLLBACK", example("docs/databases.md", "sql", "CREATE ROLE")));
}
