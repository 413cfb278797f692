//! The statements of typical calls, on each engine. `INSTA_UPDATE=always` records a change that is meant.

use putlog::{Call, Caller};
use serde_json::{Value, json};

use crate::support::{Databases, block_on, config, rewrites};

const SQL: &str = "
    CREATE TABLE firms (id INTEGER PRIMARY KEY, owner INTEGER, name VARCHAR(20));
    CREATE TABLE tags (id INTEGER PRIMARY KEY, name VARCHAR(20));
    CREATE TABLE jobs (id INTEGER PRIMARY KEY, firm_id INTEGER, title TEXT, phone VARCHAR(20), fee DECIMAL(8, 2), due_at {timestamp});
    CREATE TABLE job_tags (job_id INTEGER NOT NULL, tag_id INTEGER NOT NULL, PRIMARY KEY (job_id, tag_id),
        FOREIGN KEY (tag_id) REFERENCES tags (id));
    CREATE INDEX by_due_at ON jobs (due_at)";

const CONFIG: &str = r#"
    caller.id = "integer"
    resources.firms = { expose = ["name"], rows = "owner = {caller.id}" }
    resources.tags = { expose = ["name"], rows = "all" }
    [resources.jobs]
    tools = ["list", "show", "aggregate"]
    expose = ["title", "phone", "fee", "due_at", "half", "firm", "tags"]
    rows_via = "firm"
    columns.title.hide_secrets = true
    columns.phone.visible_when = "fee < 100"
    columns.half = { sql = "fee / 2", type = "decimal" }
"#;

fn calls() -> Vec<(&'static str, Value)> {
    let list = |mut arguments: Value| {
        arguments["columns"] = json!(["fee"]);
        ("list_jobs", arguments)
    };
    let with = |column, op, value| list(json!({"where": [{"column": column, "op": op, "value": value}]}));
    vec![
        ("show_job", json!({"id": 1})),
        with("phone", "equal", "555"),
        with("title", "contains", "pump"),
        with("half", "at_least", "5"),
        with("tags.name", "not_equal", "old"),
        with("due_at", "equal", "2026-03-01"),
        list(json!({"sort": "due_at"})),
        list(json!({"sort": "firm", "page": 3})),
        ("aggregate_records", json!({"resource": "jobs", "group_by": ["firm.name"]})),
        (
            "aggregate_records",
            json!({"resource": "jobs", "group_by": ["title", "due_at:month"], "measures": ["avg:fee"]}),
        ),
    ]
}

#[test]
fn statements_are_as_recorded() {
    for database in Databases::new(SQL).iter() {
        let data = block_on(config(CONFIG).rewrites(rewrites(1)).database(database.url.as_str()).connect()).unwrap();
        let statement = |(tool, arguments): (&str, Value)| {
            let call = Call::new(tool, Caller::new(1)).arguments(arguments.as_object().unwrap().clone());
            let sql = block_on(data.explain(&call)).0.remove(0).sql;
            format!("-- {tool} {arguments}\n{}\n", sql.replace(" FROM ", "\nFROM ").replace(" WHERE ", "\nWHERE "))
        };
        insta::assert_snapshot!(
            format!("{:?}", database.engine),
            calls().into_iter().map(statement).collect::<Vec<_>>().join("\n")
        );
    }
}
