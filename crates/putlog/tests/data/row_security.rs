//! `[row_security]` serves only what PostgreSQL's policies cover.

use serde_json::json;

use crate::support::{Databases, Engine, config};

const SQL: &str = "
    CREATE TABLE bills (id int PRIMARY KEY, payer int); CREATE TABLE memos (id int PRIMARY KEY);
    ALTER TABLE bills ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON bills USING (payer = current_setting('app.payer')::int);
    CREATE VIEW all_bills AS SELECT * FROM bills;
    CREATE VIEW own_bills WITH (security_invoker) AS SELECT * FROM bills;
    CREATE VIEW wrapped_bills WITH (security_invoker) AS SELECT * FROM all_bills;
    CREATE VIEW joined_bills WITH (security_invoker) AS SELECT bills.* FROM bills, memos;
    CREATE MATERIALIZED VIEW copied_bills AS SELECT * FROM bills;
    CREATE FUNCTION every_bill() RETURNS SETOF bills SECURITY DEFINER LANGUAGE sql AS 'SELECT * FROM bills';
    CREATE VIEW fetched_bills WITH (security_invoker) AS SELECT * FROM every_bill();
    INSERT INTO bills VALUES (1, 1), (2, 2)";
const SETTINGS: &str = "caller.id = 'integer'\nrow_security.'app.payer' = 'id'\ndefaults.expose = 'all'\n";

#[test]
fn a_resource_that_no_policy_covers_must_state_its_own_rows() {
    for (_, database) in Databases::on(&[Engine::Postgres], SQL).each() {
        let build = |resource: &str, rule: &str| {
            database.try_build(config(&format!("{SETTINGS}[resources.{resource}]\n{rule}")))
        };
        for covered in ["bills", "own_bills"] {
            build(covered, "").unwrap().caller(json!({"id": 1})).check_ids(&format!("list_{covered}"), json!({}), &[1]);
        }
        let refusal = |resource| build(resource, "").err().unwrap().to_string();
        for (resource, why) in [
            ("memos", "no row-level security"),
            ("joined_bills", "no row-level security"),
            ("copied_bills", "no row-level security"),
            ("fetched_bills", "reads as its owner"),
            ("all_bills", "reads as its owner"),
            ("wrapped_bills", "reads as its owner"),
        ] {
            assert!(refusal(resource).contains(why), "{}", refusal(resource));
            assert!(build(resource, "rows = 'all'").is_ok());
        }
        database.run(&format!("ALTER ROLE {} BYPASSRLS", database.iter().next().unwrap().name));
        assert!(refusal("bills").contains("the login bypasses"), "{}", refusal("bills"));
    }
}
